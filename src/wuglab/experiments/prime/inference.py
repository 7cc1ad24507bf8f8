"""Intervals and tests in which a run, not a test sentence, is the observation.

A run is one list in one prime order. Every quantity is worked out for each run and matched set
of test sentences, and is estimated as the intercept of a mixed model over those values.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from wuglab.errors import WuglabError
from wuglab.stats.corrections import adjust
from wuglab.stats.mixed import fit_model
from wuglab.stats.r_script import Refit, refit_script
from wuglab.stats.wording import describe_test

Conditions = Mapping[str, pd.Series]
_FIT_COLUMNS = ["term", "estimate", "se", "df", "t", "p", "singular", "converged"]


@dataclass(frozen=True)
class Comparison:
    """The first condition less the second, or the only one against zero."""

    analysis: str
    conditions: Conditions
    family: str = ""  # the tests that are corrected together

    @property
    def difference(self) -> pd.Series:
        first, *rest = self.conditions.values()
        return first - rest[0] if rest else first


@dataclass
class Ledger:
    """Fits the models, and keeps their data so that R can fit them again."""

    _values: list[pd.DataFrame] = field(default_factory=list)
    _refits: list[Refit] = field(default_factory=list)

    def estimate(self, model: str, analysis: str, values: pd.Series) -> dict[str, Any]:
        """`fit`'s columns with `low` and `high`. A single run has an estimate and no more."""
        frame = values.dropna().rename("value").reset_index()
        runs, mean = frame["run"].nunique(), frame["value"].mean()
        found = {"model": model, "analysis": analysis, "runs": runs}
        if runs < 2:
            return found | _unfitted("(Intercept)", mean)
        fit = fitted_term(frame, _formula(frame), "(Intercept)", mean)
        if fit["formula"]:
            self._values.append(frame.assign(model=model, analysis=analysis))
            where = {"model": model, "analysis": analysis}
            self._refits.append(Refit(analysis, "observations", fit["formula"], where))
        return found | fit

    def tests(self, model: str, comparisons: Iterable[Comparison]) -> pd.DataFrame:
        """A row a comparison, with Holm's correction within each family."""
        rows = [
            self.estimate(model, each.analysis, each.difference)
            | {"family": each.family, "means": _means(each)}
            for each in comparisons
        ]
        more = ["low", "high", "means", "runs", "family", "formula"]
        tests = pd.DataFrame(
            rows, columns=["model", "analysis", *_FIT_COLUMNS, "p_adjusted", *more]
        )
        for _, family in tests.groupby("family"):
            tests.loc[family.index, "p_adjusted"] = adjust(family["p"], "holm")
        return tests.astype({"p_adjusted": float})

    def means(self, model: str, groups: Mapping[str, Conditions]) -> pd.DataFrame:
        """Each condition's mean and interval, for a figure."""
        rows = [
            self.estimate(model, f"mean: {group}: {condition}", values)
            | {"group": group, "condition": condition}
            for group, conditions in groups.items()
            for condition, values in conditions.items()
            if values.notna().any()
        ]
        return pd.DataFrame(
            rows, columns=["model", "group", "condition", "estimate", "low", "high"]
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        if not self._values:
            return {}
        values = pd.concat(self._values, ignore_index=True)
        labels = ["model", "analysis"]
        return {"observations": values[labels + [name for name in values if name not in labels]]}

    def files(self) -> dict[str, str]:
        return {"refit.R": refit_script(self._refits)} if self._refits else {}


def fitted_term(frame: pd.DataFrame, formula: str, term: str, plain: float) -> dict[str, Any]:
    """`fit`'s columns with an interval; only the `plain` estimate if the values do not vary."""
    try:
        fit = dict(fit_model(frame, formula).term(term))
    except WuglabError:
        return _unfitted(term, plain)
    half = stdtrit(fit["df"], 0.975) * fit["se"]
    return fit | {"low": fit["estimate"] - half, "high": fit["estimate"] + half, "formula": formula}


def describe(test: pd.Series) -> str:
    """A row of `Ledger.tests`, as a paper would report it."""
    if pd.isna(test["estimate"]):
        return "not measured"
    opening = f"{test['means']}; difference " if " against " in test["means"] else ""
    estimate, low, high = (_rounded(test[n], test["estimate"]) for n in ("estimate", "low", "high"))
    if pd.isna(test["p"]):
        return f"{opening}{estimate}, not tested"
    corrected = describe_test({"t": test["t"], "df": test["df"], "p": test["p_adjusted"]})
    return f"{opening}{estimate} [{low}, {high}], {corrected}"


def _rounded(value: float, difference: float) -> str:
    """With enough digits to show the difference."""
    return f"{value:.{2 if abs(difference) >= 0.05 else 3}f}"


def _unfitted(term: str, estimate: float) -> dict[str, Any]:
    missing = dict.fromkeys([*_FIT_COLUMNS, "low", "high"], np.nan)
    return missing | {"term": term, "estimate": estimate, "formula": ""}


def _means(comparison: Comparison) -> str:
    means = [values.mean() for values in comparison.conditions.values()]
    if pd.isna(means).any():
        return ""
    return " against ".join(_rounded(mean, means[0] - means[-1]) for mean in means)


def _formula(frame: pd.DataFrame) -> str:
    """A random intercept for each grouping that the design can tell from the others."""
    lists, runs, sets = (frame[name].nunique() for name in ("list", "run", "matched_set"))
    groupings = {
        "list": 1 < lists < runs,
        "run": runs < len(frame),
        "matched_set": 1 < sets < len(frame)
        and frame.groupby("list")["matched_set"].nunique().max() > 1,
    }
    return "value ~ 1" + "".join(f" + (1|{name})" for name, used in groupings.items() if used)
