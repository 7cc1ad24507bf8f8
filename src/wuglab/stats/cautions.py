"""What a reader of a fit's table has to be told."""

from collections.abc import Iterator

from scipy.special import chdtrc

from wuglab.errors import listing
from wuglab.stats.mixed import Fit

_OVERDISPERSED = 1.1  # below it, standard errors are within 5%


def cautions(fit: Fit) -> Iterator[str]:
    if not fit.converged:
        remedy = "Check that the response varies within each group, or drop a slope."
        if fit.family == "binomial":
            remedy = "Most groups may have one outcome only. Drop a slope, or a random effect."
        yield (
            f"{fit.formula} did not converge, so it has no standard errors or p-values, and its "
            f"estimates are only where the search stopped. {remedy if fit.random else ''}"
        ).strip()
    elif fit.singular:
        yield (
            f"{fit.formula} is singular: a random effect has no variance, or two are "
            "perfectly correlated. Simpler random effects would fit as well."
        )
    for problem in filter(None, (separation(fit), overdispersion(fit))):
        yield f"{fit.formula} {problem}"


def separation(fit: Fit) -> str:
    if not fit.separated:
        return ""
    return (
        f"has separation: the predictors foretell the response in {fit.n_foretold} of {fit.n} "
        f"rows, so there is no finite estimate of {listing(fit.separated)}. A likelihood-ratio "
        "test can still test such a term."
    )


def overdispersion(fit: Fit) -> str:
    df = fit.n - fit.n_foretold - fit.n_parameters
    if not (fit.dispersion > _OVERDISPERSED and chdtrc(df, fit.dispersion * df) < 0.01):
        return ""
    return (
        f"is overdispersed: its residuals vary {fit.dispersion:.1f} times as much as a "
        f"{fit.family} model allows, so its p-values are too small. Add a column that numbers the "
        "rows, and a random effect for it, such as (1|row)."
    )
