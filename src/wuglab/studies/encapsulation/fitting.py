"""Fitting one formula for each model and relation, and keeping the record of every fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from scipy.special import stdtrit

from wuglab.errors import WuglabError, warn
from wuglab.stats.corrections import adjust
from wuglab.stats.mixed import fit_or_least_squares
from wuglab.stats.r_script import Refit

COLUMNS = ["model", "analysis", "term", "estimate", "se", "df", "t", "p", "singular", "converged"]
COLUMNS += ["method", "p_adjusted", "n", "relation", "formula"]


@dataclass
class Fits:
    tables: list[pd.DataFrame] = field(default_factory=list)
    refits: list[Refit] = field(default_factory=list)

    def test(
        self,
        trials: pd.DataFrame,
        name: str,
        response: str,
        terms: Sequence[str],
        covariates: Sequence[str] = (),
        *,
        where: Mapping[str, str] = {},
        table: str = "attention",
    ) -> pd.DataFrame:
        """The rows of `terms`, with intervals, Bonferroni-corrected over a model's relations.

        With no terms, the test is of the mean. The analysis is called `<relation> <name>`.
        """
        needed = [response, *dict.fromkeys(v for term in terms for v in term.split(":"))]
        rows = trials.reindex(columns=trials.columns.union([*needed, *covariates]))
        for column, value in where.items():
            rows = rows[rows[column] == value]
        found = []
        for key, part in rows.dropna(subset=needed).groupby(["model", "relation"], sort=False):
            formula, part = _formula(part, response, terms, covariates)
            place = dict(zip(["model", "relation"], key, strict=True))
            refit = Refit(f"{key[1]} {name}", table, formula, place | dict(where), fall_back=True)
            if (fitted := _fit(part, refit)) is not None:
                found.append(fitted.assign(**place))
                self.refits.append(refit)
        if not found:
            return with_intervals(pd.DataFrame(columns=COLUMNS))
        tests = pd.concat(found, ignore_index=True)
        focal = tests["term"].isin(terms or ["(Intercept)"])
        tests["p_adjusted"] = tests[focal].groupby(["model", "term"])["p"].transform(adjust)
        self.tables.append(tests[COLUMNS])
        return with_intervals(tests.loc[focal, COLUMNS])

    @property
    def tests(self) -> pd.DataFrame:
        return stacked([pd.DataFrame(columns=COLUMNS), *self.tables])


def stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One table, whose types the empty frames do not spoil."""
    return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)


def with_intervals(tests: pd.DataFrame) -> pd.DataFrame:
    half: Any = tests["se"] * stdtrit(tests["df"].astype(float), 0.975)
    return tests.assign(low=tests["estimate"] - half, high=tests["estimate"] + half)


def informative(rows: pd.DataFrame, covariates: Sequence[str]) -> list[str]:
    """The covariates that vary, and that would not cost the fit half of its sentences."""
    return [c for c in covariates if rows[c].nunique() > 1 and rows[c].notna().mean() > 0.5]


def _formula(
    rows: pd.DataFrame, response: str, terms: Sequence[str], covariates: Sequence[str]
) -> tuple[str, pd.DataFrame]:
    kept = informative(rows, covariates)
    rows = rows.dropna(subset=kept)
    grouping = ["(1|item)"] if rows["item"].duplicated().any() else []
    return f"{response} ~ {' + '.join([*(terms or ['1']), *kept, *grouping])}", rows


def _fit(rows: pd.DataFrame, refit: Refit) -> pd.DataFrame | None:
    try:
        fit = fit_or_least_squares(rows, refit.formula)
    except WuglabError as error:
        warn(f"{refit.where['model']}, {refit.analysis}, was not fitted: {error}")
        return None
    return fit.terms.assign(analysis=refit.analysis, n=fit.n, formula=refit.formula)
