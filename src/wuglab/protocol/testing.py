"""A study's tests: each fitted for every model, then corrected within its family."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from wuglab.errors import WuglabError, warn
from wuglab.protocol.checking import require_known
from wuglab.protocol.claims import ALPHA
from wuglab.protocol.fitting import INTERCEPT, as_typed, fit_analysis, is_term, usable_references
from wuglab.protocol.meaning import comparison
from wuglab.protocol.parts import Correction, Test
from wuglab.protocol.seeds import over_seeds
from wuglab.protocol.steps import Step, Values
from wuglab.stats.corrections import adjust
from wuglab.stats.equivalence import detectable_effect, equivalence_test
from wuglab.stats.formula import Formula, parse_formula
from wuglab.stats.r_script import Refit
from wuglab.stats.wording import describe_result

_NUMBERS = ["estimate", "se", "df", "t", "p", "p_adjusted", "low", "high", "detectable"]
_COLUMNS = ["model", "analysis", "term", *_NUMBERS[:5], "singular", "converged", *_NUMBERS[5:]]
_COLUMNS += ["unit", "n", "tested_term", "family", "method", "formula", "comparison"]


class Tester:
    """Runs tests, and keeps what R needs to fit them again."""

    def __init__(self, correction: Correction, baselines: Mapping[str, str]) -> None:
        self.refits: list[Refit] = []
        self.rows: dict[int, list[int]] = {}  # a test's id -> its rows in the results
        self._correction, self._baselines = correction, baselines

    def results(self, tests: Sequence[Test], values: Values) -> pd.DataFrame:
        """A row a coefficient. Only the tested ones have `p_adjusted`, and `result` in words."""
        records: list[dict[str, Any]] = []
        for test in tests:
            found = list(self._records(test, values))
            self.rows[id(test)] = list(range(len(records), len(records) + len(found)))
            records += found
        more = [name for test in tests for name in (*test.by, *test.keep)]
        more += ["bound", "p_equivalence"] * any(test.bound is not None for test in tests)
        more += ["side"] * any(test.side != "both" for test in tests)
        columns = list(dict.fromkeys([*_COLUMNS, *more]))
        return self._corrected(pd.DataFrame(records, columns=columns))

    def with_seeds(
        self, tests: Sequence[Test], results: pd.DataFrame, groups: Mapping[str, list[str]]
    ) -> pd.DataFrame:
        """The results, and after them those of each group of seeds as one model."""
        records: list[dict[str, Any]] = []
        for test in tests:
            own, start = results.loc[self.rows[id(test)]], len(results) + len(records)
            for name, seeds in groups.items():
                fits = own[own["model"].isin(seeds) & own["tested_term"]]
                records += [
                    over_seeds(each) | {"model": name, "n": each["n"].min()}
                    for _, each in fits.groupby(["analysis", "term"], sort=False)
                ]
            self.rows[id(test)] += range(start, len(results) + len(records))
        pooled = self._corrected(pd.DataFrame(records, columns=[*results, "seeds"]))
        return pd.concat([results, pooled], ignore_index=True)

    def _corrected(self, table: pd.DataFrame) -> pd.DataFrame:
        numbers = table.columns.intersection([*_NUMBERS, "bound", "p_equivalence"])
        table = table.astype(dict.fromkeys(numbers, float) | {"tested_term": bool})
        table["df"] = table["df"].fillna(np.inf)  # a test that has none is a z test
        half = table["se"] * stdtrit(table["df"], 1 - ALPHA / 2)
        table["low"], table["high"] = table["estimate"] - half, table["estimate"] + half
        for _, family in table[table["tested_term"]].groupby(["model", "family"]):
            one_sided = family.reindex(columns=["side"])["side"].eq("positive")
            p = family["p"].mask(one_sided, stdtr(family["df"], -family["t"]))
            table.loc[family.index, "p_adjusted"] = adjust(p, self._correction)
            alpha = (1 + one_sided) * ALPHA / max(1, p.count())
            least = detectable_effect(family["se"], family["df"], alpha)
            table.loc[family.index, "detectable"] = least
            if "bound" in table:
                small = [
                    np.nan if np.isnan(row.bound) else equivalence_test(*row)
                    for row in family[["estimate", "se", "df", "bound"]].itertuples(index=False)
                ]
                table.loc[family.index, "p_equivalence"] = adjust(small, self._correction)
        table["df"] = table["df"].replace(np.inf, np.nan)
        worded = table[table["tested_term"]].to_dict("index")
        table["result"] = pd.Series({i: _worded(row) for i, row in worded.items()}, dtype=str)
        return table

    def _records(self, test: Test, values: Values) -> Iterator[dict[str, Any]]:
        table = values(test.on)
        if table.empty:
            return
        if "model" not in table:
            raise test.place.error(
                f"{test.on} has no model column, so it would mix the models. Keep that column, as "
                "in groupby(['model', ...])."
            )
        for column in (*test.by, *test.keep, *test.where):
            require_known(test.place, f"column in {test.on}:", column, list(table.columns))
        for column, value in test.where.items():
            table = table[table[column].isin(value if isinstance(value, list | tuple) else [value])]
        bound = test.bound(values) if isinstance(test.bound, Step) else test.bound
        keys = ["model", *test.by]
        for key, rows in table.groupby(keys, sort=False):
            formula = self._formula(test, rows, values)
            if formula is not None:
                yield from self._analysis(
                    test, rows, formula, dict(zip(keys, key, strict=True)), bound
                )

    def _formula(self, test: Test, rows: pd.DataFrame, values: Values) -> Formula | None:
        """None where there is nothing to fit."""
        given = test.formula
        text = given(values.beside(rows=rows)) if isinstance(given, Step) else given
        if text is None:
            return None
        try:
            formula = parse_formula(text)
        except WuglabError as error:
            raise test.place.error(str(error)) from None
        for column in formula.columns:
            require_known(test.place, f"column in {test.on}:", column, list(rows.columns))
        needed = [part for term in test.terms for part in term.split(":") if part in rows]
        return formula if len(rows.dropna(subset=[*formula.response.columns(), *needed])) else None

    def _analysis(
        self,
        test: Test,
        rows: pd.DataFrame,
        formula: Formula,
        labels: dict[str, Any],
        bound: float | None,
    ) -> Iterator[dict[str, Any]]:
        name, typed = test.name.format(**labels), as_typed(rows, formula)
        reference = {**self._baselines, **test.reference}
        # R's sum codes would halve an effect, and flip the sign that a claim expects.
        centred = test.contrasts == "sum"
        how: dict[str, Any] = {"reml": test.reml, "contrasts": "simple" if centred else "treatment"}
        how["family"] = test.distribution
        terms, problem = fit_analysis(typed, formula, test.terms, reference=reference, **how)
        # A single row is plainly untestable: it keeps its mean, and needs no warning.
        if problem and test.into == "tests" and len(rows) > 1:
            warn(f"{labels['model']}: the analysis {name!r} {problem}")
        if "formula" in terms:
            fitted = terms["formula"].iloc[0]
            reference = usable_references(reference, typed, parse_formula(fitted))
            where = {**labels, **test.where}
            self.refits.append(Refit(name, test.on, fitted, where, reference=reference, **how))
        variables = [str(node) for node in formula.predictors]
        shared = labels | {column: rows[column].iloc[0] for column in test.keep}
        for term in terms.to_dict("records"):
            if test.terms:
                tested = any(is_term(term["term"], each, variables) for each in test.terms)
            else:
                tested = term["term"] != INTERCEPT or not formula.fixed.terms
            record = shared | term | {"analysis": name, "unit": test.unit, "tested_term": tested}
            record["family"] = test.family.format(**record) or "all"
            if tested and "formula" in term:
                used = parse_formula(term["formula"])
                record["comparison"] = comparison(
                    term["term"], terms["term"].tolist(), used, typed, centred
                )
            if tested and bound is not None:
                record["bound"] = bound
            yield record | {"side": test.side}


def _worded(row: Mapping[str, Any]) -> str:
    return describe_result(row) if pd.notna(row["estimate"]) else "not tested"
