"""Several results: choosing among them, correcting them, and listing them in a sentence."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from math import inf, isnan, nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from wuglab.errors import WuglabError
from wuglab.stats.corrections import Correction, adjust
from wuglab.stats.equivalence import detectable_effect, equivalence_test
from wuglab.stats.intervals import ALPHA
from wuglab.stats.result import FIELDS, Result
from wuglab.stats.wording import joined

Name = str | Callable[[Result], str]  # a template such as "{relation}", or a function


class Results:
    """A list of `Result`s, given as such or as the rows of a table like tests.csv.

    For a table with other headings, `columns` names the one that holds a field, as in
    `Results(power, estimate="delta_loglik")`.
    """

    def __init__(self, rows: pd.DataFrame | Iterable[Result] = (), **columns: str) -> None:
        if isinstance(rows, pd.DataFrame):
            cells = {name: column.tolist() for name, column in rows.items()}
            cells |= {name: cells[column] for name, column in columns.items()}
            records = (
                dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)
            )
            rows = map(Result.from_row, records)
        self._results = list(rows)

    def __iter__(self) -> Iterator[Result]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return "\n".join(f"{each.model}, {each.analysis}, {each.term}: {each}" for each in self)

    @property
    def tested(self) -> Results:
        """Without covariates, and without the results that have no p-value."""
        return Results(each for each in self if each.tested)

    def where(self, **values: Any) -> Results:
        """Those with these values, as in `where(family="main", sign=1)`. A list allows several."""
        kept = self._results
        for name, value in values.items():
            allowed = value if isinstance(value, list | tuple | set) else [value]
            kept = [each for each in kept if pd.notna(each[name]) and each[name] in allowed]
        return Results(kept)

    def one(self, **values: Any) -> Result:
        """The only one with these values. If there is none, a result that reads "not tested"."""
        if len(found := self.where(**values)) > 1:
            raise WuglabError(
                f"{len(found)} results have {values}, where one was asked for. Name the model, "
                "the analysis and the term."
            )
        return next(iter(found), Result())

    def by(self, name: str) -> dict[Any, Results]:
        """The results for each value of `name`, in their order."""
        groups: dict[Any, list[Result]] = {}
        for each in self:
            groups.setdefault(each[name], []).append(each)
        return {value: Results(group) for value, group in groups.items()}

    def column(self, name: str) -> np.ndarray:
        """Each result's `name`, ready to be a column of the table that they came from."""
        return np.array([each[name] for each in self])

    def table(self, *columns: str) -> pd.DataFrame:
        """A row a result, with these fields, properties and labels; by default, fields and labels.

        The column `result` is the result in words.
        """
        names = columns or [*FIELDS, *dict.fromkeys(name for each in self for name in each.labels)]
        rows = [[_cell(each, name) for name in names] for each in self]
        table = pd.DataFrame(rows, columns=list(names))
        kinds = {name: type(FIELDS[name]) for name in names if FIELDS.get(name) is not None}
        return table if rows else table.astype(kinds)

    def describe_count(self, **values: Any) -> str:
        """How many have these values: `describe_count(sign=1)` gives "3 of 4"."""
        return f"{len(self.where(**values)) or 'none'} of {len(self)}"

    def describe_each(self, template: Name) -> str:
        """Such as "dobj and nsubj" for "{relation}". With several models, each is named.

        A function that names a result can stand in for the template, here and below.
        """
        if len(self.by("model")) < 2 or "{model}" in str(template):
            return joined(map(_naming(template), self))
        return self.describe_in_models(template, "; ")

    def describe_in_models(self, template: Name, between: str = ", and for ") -> str:
        """To follow "for": "dobj in a and b, and for nsubj in c"."""
        models: dict[str, list[str]] = {}
        for model, results in self.by("model").items():
            models.setdefault(joined(map(_naming(template), results)), []).append(model)
        return between.join(f"{names} in {joined(alike)}" for names, alike in models.items())

    def describe_signs(self, template: Name, positive: str, negative: str, neither: str) -> str:
        """Such as "higher for dobj and pobj; not reliably different for iobj"."""
        words = (f"{each} for" for each in (positive, negative, neither))
        return "; ".join(self.clauses(template, *words))

    def clauses(
        self, template: Name, positive: str, negative: str, neither: str = "", negligible: str = ""
    ) -> list[str]:
        """The words that `Result.choose` gives, each followed by the results that it gives them to.

        Such as ["helps dobj and pobj", "harms iobj"]. Results whose words are empty are left out.
        """
        names: dict[str, list[str]] = {w: [] for w in (positive, negative, negligible, neither)}
        for each in self:
            words = each.choose(positive, negative, neither, negligible)
            names[words].append(_naming(template)(each))
        return [f"{words} {joined(alike)}" for words, alike in names.items() if words and alike]

    def corrected(self, method: Correction = "holm") -> Results:
        """With `p_adjusted`, `detectable` and `p_equivalence`, within each model and family."""
        families: dict[tuple[str, str], list[int]] = {}
        for place, each in enumerate(self):
            if each.tested_term:
                families.setdefault((each.model, each.family), []).append(place)
        results = list(self)
        for places in families.values():
            family = _corrected([results[place] for place in places], method)
            for place, each in zip(places, family, strict=True):
                results[place] = each
        return Results(results)

    def strongest(self) -> Result:
        """The one with the least `p_adjusted`, Bonferroni-corrected again for their number.

        It tests whether any of them shows an effect, such as one of several sets of items.
        """
        best = min(self.tested, key=lambda each: each.judged_p, default=Result())
        return replace(best, p_adjusted=adjust([best.judged_p], "bonferroni", len(self))[0])


def _naming(template: Name) -> Callable[[Result], str]:
    return template.format_map if isinstance(template, str) else template


def _corrected(family: list[Result], method: Correction) -> Iterator[Result]:
    p = [stdtr(each.df, -each.t) if each.side == "positive" else each.p for each in family]
    # A withheld test stays in its family, so that withholding it does not favour the others.
    p = [1.0 if each.withheld else value for each, value in zip(family, p, strict=True)]
    small = [1.0 if each.withheld else _p_within_bound(each) for each in family]
    tests = sum(each.chosen_from for each, value in zip(family, p, strict=True) if not isnan(value))
    alpha = ALPHA / max(1, tests)
    for each, p_adjusted, p_equivalence in zip(
        family, adjust(p, method, tests), adjust(small, method), strict=True
    ):
        if each.withheld:
            yield each
            continue
        least = detectable_effect(each.se, each.df, 2 * alpha if each.side == "positive" else alpha)
        yield replace(each, p_adjusted=p_adjusted, p_equivalence=p_equivalence, detectable=least)


def _p_within_bound(result: Result) -> float:
    if isnan(result.bound):
        return nan
    sides = 1 if result.side == "positive" else 2
    return float(equivalence_test(result.estimate, result.se, result.df, result.bound, sides))


def _cell(result: Result, name: str) -> Any:
    """What is missing is NaN, as is the df of a z test."""
    if name == "result":
        return str(result) if result.tested_term else nan
    try:
        value = result[name]
    except KeyError:  # a label of other results
        return nan
    if name in ("method", "formula"):
        return value or nan
    return nan if value is None or (name == "df" and value == inf) else value
