"""A claim, and the verdict that a test gives it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import pandas as pd

ALPHA = 0.05
Expectation = Literal["positive", "negative", "none", "negligible"]
NUMBERS = ["estimate", "ci_low", "ci_high", "unit", "p", "p_adjusted", "n", "detectable"]
COLUMNS = ["model", "claim", "published", "observed", "verdict", "deviations", *NUMBERS, "source"]


@dataclass(frozen=True)
class Claim:
    """What a test is expected to show.

    `expect` is the sign of the estimate; or "none", where a paper found nothing; or "negligible",
    which takes the test's `bound`. A claim with a `published` figure is the paper's, and any other
    is the study's own. Where a test has several analyses or terms, `analysis` and `term` choose
    one; without them the claim is made of each, and its text may name their columns in braces.
    `observed` opens the result's description, as in "0.85 against 0.43", or says why there is
    none. `figure` replaces the test's. `untrained` judges the claim on the untrained control.
    """

    text: str
    _: KW_ONLY
    expect: Expectation
    published: str | float | None = None
    analysis: str | None = None
    term: str | None = None
    observed: str = ""
    figure: Any = None
    untrained: bool = False


def verdict(expect: Expectation, test: Mapping[str, Any]) -> str:
    """From the estimate and the corrected p-values. A test that was not run has no estimate."""
    if pd.isna(test.get("estimate")):
        return "not_run"
    if pd.isna(test["p_adjusted"]):
        return "inconclusive"
    significant = test["p_adjusted"] < ALPHA
    if expect == "none":
        return "new_effect" if significant else "also_null"
    if expect == "negligible":
        if test["p_equivalence"] < ALPHA:
            return "replicated"
        return "new_effect" if significant else "inconclusive"
    if not significant:
        return "inconclusive"
    return "replicated" if (test["estimate"] > 0) == (expect == "positive") else "reversed"
