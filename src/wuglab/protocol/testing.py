"""A study's tests: each fitted for every model, then corrected within its family."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import isnan, nan
from typing import Any

import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.protocol.checking import require_known
from wuglab.protocol.fitting import (
    JOINT_MODES,
    as_typed,
    fit_analysis,
    fit_mean,
    fit_options,
    is_tested,
    require_terms,
    shared_samples,
)
from wuglab.protocol.meaning import with_comparison
from wuglab.protocol.parts import Coding, Test
from wuglab.protocol.seeds import over_seeds
from wuglab.protocol.sizing import Sizes, sample_sizes
from wuglab.protocol.steps import Step, Values
from wuglab.stats.coding import NameParts
from wuglab.stats.corrections import Correction
from wuglab.stats.formula import Formula, parse_formula
from wuglab.stats.r_script import Refit
from wuglab.stats.result import FIELDS, Result
from wuglab.stats.results import Results

# tests.csv has these only in the studies that use them.
_OPTIONAL = ("bound", "p_equivalence", "side", "withheld", "other_factors")
_UNSAVED = ("effective_n", "chosen_from")


class Tester:
    """Runs tests, and keeps what R needs to fit them again."""

    def __init__(
        self,
        correction: Correction,
        baselines: Mapping[str, str],
        codings: Mapping[str, Coding] = {},
    ) -> None:
        self.refits: list[Refit] = []
        self.rows: dict[int, list[int]] = {}  # a test's id -> its rows in the results
        self.sizes: dict[tuple[int, str, str], Sizes] = {}  # by test's id, model and analysis
        self.n_rows: dict[tuple[str, str], int] = {}  # of the conditions compared, before a fit
        self.parts: dict[tuple[int, str], NameParts] = {}  # by test's id and coefficient
        self._correction, self._baselines, self._codings = correction, baselines, codings

    def corrected(self, tests: Sequence[Test], values: Values) -> Results:
        """One for each coefficient. Only the tested ones have `p_adjusted`."""
        results: list[Result] = []
        for test in tests:
            found = list(self._results(test, values))
            self.rows[id(test)] = list(range(len(results), len(results) + len(found)))
            results += found
        return Results(map(_keeping, results, Results(results).corrected(self._correction)))

    def results(self, tests: Sequence[Test], values: Values) -> pd.DataFrame:
        """A row a coefficient. The tested ones have their `result` in words."""
        results = self.corrected(tests, values)
        columns = [name for name in FIELDS if name not in (*_OPTIONAL, *_UNSAVED)]
        columns += [name for test in tests for name in (*test.by, *test.keep)]
        is_bounded = any(test.bound is not None for test in tests)
        if is_bounded or any(not isnan(each.p_equivalence) for each in results):
            columns += ["bound", "p_equivalence"]
        if "positive" in [test.side for test in tests] + [result.side for result in results]:
            columns.append("side")
        columns += [name for name in ("withheld", "other_factors") if any(results.column(name))]
        return results.table(*dict.fromkeys([*columns, "result"]))

    def with_seeds(
        self, tests: Sequence[Test], results: pd.DataFrame, groups: Mapping[str, list[str]]
    ) -> pd.DataFrame:
        """The results, and after them those of each group of seeds as one model."""
        pooled: list[Result] = []
        for test in tests:
            found, start = results.loc[self.rows[id(test)]], len(results) + len(pooled)
            for name, seeds in groups.items():
                fits = found[found["model"].isin(seeds) & found["tested_term"]]
                if fits.duplicated(["model", "analysis", "term"]).any():
                    raise test.place.error(
                        f"{test.name} has several results of one name, so the seeds' results "
                        "cannot be matched. Give each its term, or put a column in name=."
                    )
                pooled += [
                    replace(over_seeds(each), model=name, n=each["n"].min())
                    for _, each in fits.groupby(["analysis", "term"], sort=False)
                ]
                for model, analysis in fits[["model", "analysis"]].itertuples(index=False):
                    sizes = self.sizes[id(test), model, analysis]
                    self.sizes[id(test), name, analysis] = {**sizes, "seed": len(seeds)}
            self.rows[id(test)] += range(start, len(results) + len(pooled))
        table = Results(pooled).corrected(self._correction).table(*results, "seeds")
        return pd.concat([results, table], ignore_index=True)

    def _results(self, test: Test, values: Values) -> Iterator[Result]:
        if not test.on:
            for each in _given(test, values):
                sizes = {(*test.sampled, "observation")[0]: int(each.n)} if each.n else {}
                self.sizes[id(test), each.model, each.analysis] = sizes
                yield each
            return
        table = values(test.on)
        if table.empty:
            return
        if "model" not in table:
            raise test.place.error(
                f"{test.on} has no model column, so it would mix the models. Keep that column, as "
                "in groupby(['model', ...])."
            )
        means = [test.means] if test.means else []
        for column in (*test.by, *test.keep, *test.where, *test.sampled, *means):
            require_known(test.place, f"column in {test.on}:", column, list(table.columns))
        for column, value in test.where.items():
            table = table[table[column].isin(value if isinstance(value, list | tuple) else [value])]
        keys = ["model", *test.by]
        for key, rows in table.groupby(keys, sort=False):
            formula = self._formula(test, rows, values)
            if formula is not None:
                bound = _bound(test, values, rows=rows)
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
        complete = rows[[*formula.response.columns(), *needed]].notna().all(axis=1)
        return formula if complete.any() else None

    def _analysis(
        self,
        test: Test,
        rows: pd.DataFrame,
        formula: Formula,
        labels: dict[str, Any],
        bound: float | None,
    ) -> Iterator[Result]:
        name, typed = test.name.format(**labels), as_typed(rows, formula)
        if not isinstance(test.formula, Step):  # a function may leave a term out of some formulas
            require_terms(typed, formula, test)
        self.sizes[id(test), labels["model"], name] = sample_sizes(rows, formula, test)
        compared = [part for term in test.terms for part in term.split(":") if part in typed]
        self.n_rows[labels["model"], name] = len(typed.dropna(subset=compared))
        if samples := shared_samples(rows, test):
            terms, problem = fit_mean(typed, formula, rows[list(samples)], test), ""
        else:
            terms, problem = fit_analysis(typed, formula, test, self._baselines)
        # A single row is plainly untestable: it keeps its mean, and needs no warning.
        if problem and test.into == "tests" and len(rows) > 1:
            warn(f"{labels['model']}: the analysis {name!r} {problem}")
        if "formula" in terms:
            fitted = terms["formula"].iloc[0]
            how = fit_options(typed, parse_formula(fitted), test, self._baselines)
            how["joint_modes"] = terms["method"].iloc[0] == JOINT_MODES
            where = {**labels, **test.where}
            self.refits.append(Refit(name, test.on, fitted, where, sampled=samples, **how))
        shared = labels | {column: rows[column].iloc[0] for column in test.keep}
        parts = dict(zip(terms["term"], terms.pop("parts"), strict=True))
        self.parts |= {(id(test), coefficient): each for coefficient, each in parts.items()}
        for term in terms.to_dict("records"):
            tested = is_tested(term["term"], parts[term["term"]], test.terms, formula)
            row = shared | term | {"analysis": name, "unit": test.unit, "tested_term": tested}
            row |= {"family": test.family.format(**row) or "all", "side": test.side}
            result = Result.from_row(row | {"fit_warning": problem and f"It {problem}"})
            if tested:
                result = self._compared(result, test, typed, rows, parts)
                result = result if bound is None else replace(result, bound=bound)
            # A column of the study's own is never replaced by the engine's words.
            if "comparison" in shared:
                result = replace(result, comparison=shared["comparison"])
            yield result.with_interval()

    def _compared(
        self,
        result: Result,
        test: Test,
        typed: pd.DataFrame,
        rows: pd.DataFrame,
        parts: Mapping[str, NameParts],
    ) -> Result:
        """With what it compares. `typed` has the formula's columns of `rows`."""
        if not result.formula:
            return result
        formula, centred = parse_formula(result.formula), test.contrasts == "sum"
        fitted = typed.filter(formula.columns).notna().all(axis=1)
        if test.means and test.means not in typed:
            typed = typed.assign(**{test.means: rows[test.means]})
        return with_comparison(
            result, formula, typed[fitted], parts, self._codings, centred, test.means
        )


def _given(test: Test, values: Values) -> Iterator[Result]:
    """The results of a test that is not a formula, with what they leave to its declaration."""
    results = test.formula(values) if isinstance(test.formula, Step) else None
    if not isinstance(results, Results):
        raise test.place.error(f"{test.name} should return wuglab.Results, or be given on=.")
    bound = _bound(test, values)
    for each in results:
        for name in (*test.by, *test.keep):
            require_known(test.place, "label in its results:", name, [*each.labels, *FIELDS])
        result = replace(
            each,
            analysis=each.analysis or test.name.format_map(each),
            unit=each.unit or test.unit,
            family=each.family or test.family.format_map(each) or "all",
        )
        if bound is not None:
            _require_numbers(test, result, "bound", ("se", "df"))
            result = replace(result, bound=bound, p_equivalence=nan)
        if test.side not in ("both", each.side):
            _require_numbers(test, result, "side", ("t", "df"))
            result = replace(result, side=test.side, p_adjusted=nan)  # which was two-sided
        can_have_interval = not (isnan(each.df) and isnan(each.effective_n))
        yield result.with_interval() if isnan(each.low) and can_have_interval else result


def _bound(test: Test, values: Values, **more: Any) -> float | None:
    """A function gives None for an analysis that has no bound."""
    return test.bound(values.beside(**more)) if isinstance(test.bound, Step) else test.bound


def _require_numbers(test: Test, result: Result, option: str, names: tuple[str, str]) -> None:
    if result.tested and any(isnan(result[name]) for name in names):
        raise test.place.error(
            f"{option}= needs the {' and '.join(names)} of each result of {test.name}. Give the "
            f"results those columns, or leave out {option}=."
        )


def _keeping(given: Result, corrected: Result) -> Result:
    """A result keeps a correction that it came with, as from a permutation test."""
    names = (name for name in ("p_adjusted", "p_equivalence") if not isnan(given[name]))
    return replace(corrected, **{name: given[name] for name in names})
