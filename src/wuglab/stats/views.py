"""The tables that `fit` can show of one fitted model, and the note that goes under them."""

from collections.abc import Callable

import pandas as pd

from wuglab.errors import WuglabError
from wuglab.options import View
from wuglab.stats import margins, omnibus, predictions
from wuglab.stats.cautions import problems
from wuglab.stats.contrasts import IN_R, OTHERS, level_name
from wuglab.stats.design import Design
from wuglab.stats.likelihoods import Gamma
from wuglab.stats.margins import Margins
from wuglab.stats.mixed import Fit
from wuglab.stats.wording import rounded

OF_MARGINS = {"means": margins.means, "pairs": margins.pairs, "slopes": margins.slopes}
_OF_THE_FIT: dict[str, Callable[[Fit], pd.DataFrame]] = {
    "anova": omnibus.anova,
    "lr": omnibus.likelihood_ratios,
    "variances": predictions.variances,
    "random": predictions.random_effects,
}
_KINDS = {"gaussian": "Linear", "binomial": "Logistic", "ordinal": "Cumulative logit"}


def view(fit: Fit, show: View, asked: Margins, frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` has the rows that were left out, too. A table of tests has a column `hypothesis`."""
    if show == "terms":
        found = fit.terms.assign(hypothesis=fit.term_hypotheses)
    elif show == "predictions":
        found = predictions.predictions(fit, frame)
    else:
        found = OF_MARGINS[show](fit, asked) if show in OF_MARGINS else _OF_THE_FIT[show](fit)
    if found.empty:
        raise WuglabError(
            f"{fit.formula} has nothing to show as {show}. Add a term, or use --show variances."
        )
    converged = found.pop("converged") if "converged" in found else fit.converged
    return found.drop(columns="singular", errors="ignore").assign(
        singular=fit.singular, converged=converged
    )


def names_of(tests: pd.DataFrame) -> list[str]:
    """Each row's term, or its pair or slope with the levels at which it is taken."""
    if "estimate" not in tests:
        return list(tests["term"])
    labels = tests.iloc[:, : tests.columns.get_loc("estimate")].to_numpy()
    return [" ".join(map(level_name, row)) or "the slope" for row in labels]


def note(fit: Fit, show: View, asked: Margins) -> str:
    """What a reader of the table needs to know of the model."""
    groups = ", ".join(f"{g.name}: {g.n_levels:,} levels" for g in fit.design.groupings)
    linear, weights = fit.family == "gaussian", fit.design.coding.formula.weights
    kind = _KINDS.get(fit.family, fit.family.capitalize()) + (" mixed" if groups else "")
    method = "ML" if not fit.reml or show == "lr" else "REML"
    if linear and not groups:
        method = "least squares"
    elif groups and not linear:
        method = "the Laplace approximation"
    parts = [
        f"{kind} model, {fit.formula}, fitted by {method} "
        f"to {fit.n:,} rows{f' ({groups})' if groups else ''}"
        f"{f', weighted by {weights}' if weights else ''}."
    ]
    if show in ("anova", "lr"):
        parts.append("Type III likelihood-ratio tests." if show == "lr" else "Type III tests.")
    if show in ("terms", "anova", *OF_MARGINS) and (groups or not fit.has_df):
        parts.append("Satterthwaite's degrees of freedom." if linear else "Wald's approximation.")
    if show in ("terms", *OF_MARGINS) and not linear:
        parts.append(f"Estimates are {fit.response.link}.")
    if show == "pairs" and asked.adjust != "none":
        parts.append(f"{asked.adjust.capitalize()}'s correction within each set of pairs.")
    if show == "terms":
        parts += [*_codings(fit), _spreads(fit)]
        if isinstance(fit.response, Gamma):
            parts.append(f"The shape is {rounded(fit.response.k)}.")
    parts += [f"The model {problem}" for problem in problems(fit)]
    return " ".join(filter(None, parts))


def term_labels(design: Design) -> dict[str, str]:
    """For a paper: each coefficient of a factor with its level set apart, as in "verb (hard)"."""
    return {
        term: ":".join(f"{name} ({level})" if level else name for name, level in parts.items())
        for term, parts in design.parts.items()
        if parts
    }


def _codings(fit: Fit) -> list[str]:
    coding, found = fit.design.coding, []
    for node, levels in coding.variables.levels.items():
        schemes = coding.schemes or {}
        scheme = schemes.get(node.columns()[0], schemes[OTHERS])
        name = scheme.replace("helm", "Helm") if scheme in list(IN_R) else "custom"
        order = f"baseline {level_name(levels[0])}"
        if name not in ("treatment", "simple"):
            order = f"levels {', '.join(map(level_name, levels))}"
        if name == "sum" and f"{node}1" in fit.design.names:
            first, second, *more = map(level_name, levels)
            half = f"half the difference, {first} − {second}"
            order += f"; {node} (1) is {f'{first} minus the mean of the levels' if more else half}"
        found.append(f"{node}, {name} ({order})")
    return [f"Contrasts: {'; '.join(found)}."] if found else []


def _spreads(fit: Fit) -> str:
    found, labels = [], term_labels(fit.design)
    for group, rows in predictions.variances(fit).groupby("group", sort=False):
        spreads = rows.dropna(subset="sd").fillna({"effect": ""})
        sds = (
            f"{labels.get(e, e.strip('()'))} {rounded(sd)}".strip()
            for e, sd in spreads[["effect", "sd"]].values
        )
        correlations = ", ".join(map(rounded, rows["correlation"].dropna(), [1] * len(rows)))
        name = f"by {group}, " if spreads["effect"].any() else "residual "
        found.append(name + ", ".join(sds) + (f" (r = {correlations})" if correlations else ""))
    return f"Standard deviations: {'; '.join(found)}." if found else ""
