"""Whether models differ in accuracy by more than they vary from suite to suite."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.rendering.checkpoints import training_steps
from wuglab.stats.cautions import separation
from wuglab.stats.mixed import fit_model
from wuglab.stats.r_script import Refit, refit_script
from wuglab.stats.result import Result
from wuglab.stats.results import Results

FEWEST_SUITES = 20  # with fewer, the variance between suites is too poorly estimated
FORMULA = "cbind(correct, n - correct) ~ model + (1|suite) + (1|suite:model)"


def differences(accuracy: pd.DataFrame) -> Results:
    """Each `other` model against the first. They name no model, so they are corrected together."""
    first, *others = models = accuracy["model"].unique()
    scored = accuracy[accuracy["n"] > 0]
    if not others or scored["suite"].nunique() < FEWEST_SUITES or training_steps(models):
        return Results()
    try:
        return Results(_difference(scored, first, model) for model in others)
    except WuglabError as error:
        warn(f"The models' accuracies are not compared. {error}")
        return Results()


def comparison(differences: Results) -> pd.DataFrame | None:
    """Each model against the first, in log odds of a correct item on a typical suite, with its
    95% interval. The column z is the estimate over its standard error. Its p-value and the interval
    use a t distribution, with one degree of freedom fewer than there are suites."""
    columns = ["other", "against", "estimate", "low", "high", "t", "p", "p_adjusted"]
    table = differences.table(*columns).rename(columns={"other": "model", "t": "z"})
    return table.assign(odds_ratio=np.exp(table["estimate"])) if len(table) else None


def _difference(accuracy: pd.DataFrame, first: str, other: str) -> Result:
    """One fit of all the models would pool the variances of similar and dissimilar ones."""
    pair = accuracy[accuracy["model"].isin([first, other])]
    fit = fit_model(pair, FORMULA, family="binomial", reference={"model": first})
    if problem := separation(fit) if fit.converged else "did not converge.":
        raise WuglabError(f"The logistic model {problem}")
    term, df = fit.term(f"model{other}"), accuracy["suite"].nunique() - 1
    labels = {"other": other, "against": first}
    return Result(estimate=term["estimate"], se=term["se"], df=df, labels=labels).with_t_test()


def comparison_script(comparison: pd.DataFrame) -> Iterator[str]:
    if len(comparison):
        first = comparison["against"].iloc[0]
        how: dict[str, Any] = {"reference": {"model": first}, "family": "binomial"}
        yield refit_script(
            Refit("comparison", "accuracy", FORMULA, {"model": [first, other]}, **how)
            for other in comparison["model"]
        ).removesuffix("\n")
