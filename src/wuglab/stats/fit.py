"""The work of `fit`: a user's table and a formula in, a row a term out."""

import warnings
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, WuglabWarning, listing, warn
from wuglab.options import (
    Arguments,
    Columns,
    Family,
    FitOptions,
    FormulaOptions,
    ScreenedFitOptions,
    View,
    by_name,
    chosen,
)
from wuglab.progress import progress
from wuglab.stats import mixed
from wuglab.stats.cautions import cautions
from wuglab.stats.ceiling import by_one_method
from wuglab.stats.contrasts import OTHERS, Contrasts, given_contrasts, stored_scheme
from wuglab.stats.design import complete_rows
from wuglab.stats.dispersion import (
    allowing_overdispersion,
    has_row_effect,
    repaired,
    with_row_effect,
)
from wuglab.stats.exclusions import READERS, Exclusions, Screening, excluded_rows, tally
from wuglab.stats.formula import Formula, parse_formula
from wuglab.stats.functions import function_name
from wuglab.stats.margins import Margins, response_scale
from wuglab.stats.nesting import comparison, restrictions
from wuglab.stats.pooling import withhold
from wuglab.stats.r_script import check_script, write_script
from wuglab.stats.typed_columns import check_linear, typed_column
from wuglab.stats.variables import RowError
from wuglab.stats.views import OF_MARGINS, names_of, note, term_labels, view
from wuglab.tables.columns import (
    assignments,
    column_key,
    column_list,
)
from wuglab.tables.reading import Table, TableSource, read_table


def fit_table(
    table: TableSource, formula: str, settings: Arguments, options: ScreenedFitOptions
) -> pd.DataFrame:
    rules, script = by_name(Exclusions, options), settings.script
    if (settings.of or settings.by or settings.at) and settings.show not in OF_MARGINS:
        raise WuglabError("--of, --by and --at go with --show means, pairs or slopes.")
    if settings.compare is not None and settings.show != "terms":
        raise WuglabError("--compare gives a table of its own. Leave out --show, or --compare.")
    if script is not None:
        check_script(script := Path(script).expanduser())
    texts = [text for text in (formula, settings.compare) if text is not None]
    analysis, frame, source = _read(table, texts, rules, options)
    kept, counts = _screened(
        analysis.formulas[0], frame, source, rules, options.get("reader"), settings.split_by
    )
    if settings.show == "exclusions":
        counts.attrs["show"] = settings.show
        return counts
    if not kept.all():
        frame, source = frame[kept].reset_index(drop=True), source.subset(kept)
    held = assignments(settings.at, "--at", "COLUMN=VALUE")
    names = [
        [_spelt(name, frame) for name in _names(each, source)]
        for each in (settings.of, settings.by)
    ]
    asked = Margins(
        names[0], names[1], {_spelt(name, frame): v for name, v in held}, settings.adjust
    )
    analysis = replace(
        analysis, reml=settings.reml, show=settings.show, asked=asked, kept={} if script else None
    )
    result = _by_group(analysis, frame, source, settings.split_by)
    if script and analysis.kept:
        write_script(analysis.kept, Path(script))
    result.attrs |= counts.attrs | {
        "note": f"{counts.attrs['note']} {result.attrs['note']}".strip()
    }
    return result


def _screened(
    formula: Formula,
    frame: pd.DataFrame,
    table: Table,
    rules: Exclusions,
    reader: Columns | None,
    split_by: Columns | None = None,
) -> tuple[np.ndarray, pd.DataFrame]:
    """The rows to keep, and a table that counts the others. Its `note` is for a paper, and its
    `exclusions` also names the participants."""
    name, *others = formula.response.columns()
    is_measured = not others and pd.api.types.is_numeric_dtype(frame[name])
    if (rules.within is not None or rules.trim) and not is_measured:
        raise WuglabError("--within and --trim are for a response that is one column of numbers.")
    readers = _names(reader, table) or list(filter(table.has, READERS))[:1]
    # A model of accuracy needs the wrong answers.
    is_modelled = _spelt(str(rules.correct).partition("=")[0], frame) in (name, *others)
    screening = Screening(
        table, rules, readers, apart=_names(split_by, table), keep_wrong=is_modelled
    )
    values = frame[name].to_numpy(float, na_value=np.nan) if is_measured else np.zeros(len(frame))
    faults = screening.faults(np.where(frame[name].isna(), np.nan, values))
    used, counts = tally(faults)
    sentence = screening.sentence(name, counts)
    if sentence and not used.any():
        raise WuglabError(f"No row is left to fit. {sentence}")
    reasons = screening.reasons | {"missing": "with no response", "n": "kept"}
    found = pd.DataFrame(
        [(reasons[reason], n) for reason, n in counts.items() if reason in reasons],
        columns=["responses", "n"],
    )
    is_chosen = found["responses"] == reasons.get("excluded")  # the others are of what it leaves
    found["percent"] = 100 * found["n"] / (len(frame) - np.where(is_chosen, 0, counts["excluded"]))
    names = screening.inaccurate_readers()
    named = f"\nThe participants who were excluded: {listing(names, len(names))}." if names else ""
    found.attrs = {"note": sentence, "exclusions": sentence + named}
    # A row that only lacks its response stays, to be predicted.
    kept = ~np.any([rows for reason, rows in faults.items() if reason != "missing"], axis=0)
    return kept, found


def fitted_to(
    table: TableSource, formula: str, options: ScreenedFitOptions
) -> tuple[mixed.Fit, str]:
    """The model behind the tables of `fit`, and what it says of the exclusions."""
    rules = by_name(Exclusions, options)
    analysis, frame, source = _read(table, [formula], rules, options)
    kept, counts = _screened(analysis.formulas[0], frame, source, rules, options.get("reader"))
    frame, source = frame[kept].reset_index(drop=True), source.subset(kept)
    with _naming(source, ""):
        found = analysis.fit(frame, analysis.formulas[0])
        found = found if analysis.as_written else repaired(found)
        return analysis.reported(found, frame), counts.attrs["exclusions"]


def _read(
    table: TableSource, texts: list[str], rules: Exclusions, options: FitOptions
) -> tuple["_Analysis", pd.DataFrame, Table]:
    regression = chosen(options, FormulaOptions)
    family, weights = regression["family"], regression["weights"]
    formulas = [parse_formula(text, weights) for text in texts]
    schemes = given_contrasts(regression["contrasts"])
    columns = list(dict.fromkeys(name for parsed in formulas for name in parsed.columns))
    source = read_table(table, options, required=columns)
    outcome = formulas[0].response.text if family in ("binomial", "ordinal") else None
    used = ~excluded_rows(source, rules)
    frame = pd.DataFrame(
        {name: typed_column(source, name, formulas, outcome, used) for name in columns}
    )
    for name in formulas[0].response.columns():
        if pd.api.types.is_any_real_numeric_dtype(frame[name]):
            frame[name] = source.responses(name)
    if family == "gaussian" and not regression["as_written"]:
        check_linear(frame, formulas[0])
    given = assignments(regression["reference"], "--reference", "COLUMN=LEVEL")
    levels = {_spelt(name, frame): level for name, level in given}
    schemes = {name and _spelt(name, frame): scheme for name, scheme in schemes.items()}
    for node in formulas[0].predictors:
        name = node.text
        stored = source.contrasts.get(source.column(name)) if node.kind == "name" else None
        if stored is not None and {OTHERS, name}.isdisjoint(schemes) and name not in levels:
            schemes[name] = stored_scheme(stored, name, frame.dropna()[name].unique())
    analysis = _Analysis(formulas, family, weights, schemes, levels)
    return replace(analysis, as_written=regression["as_written"]), frame, source


def _spelt(name: str, frame: pd.DataFrame) -> str:
    """As in the formula."""
    spellings = {column_key(column): column for column in frame}
    return name if name in frame else spellings.get(column_key(name), name)


def _names(given: str | Sequence[str] | None, table: Table) -> list[str]:
    return [given] if isinstance(given, str) and table.has(given) else column_list(given or [])


@dataclass(frozen=True)
class _Analysis:
    formulas: list[Formula]
    family: Family
    weights: str | None
    contrasts: Contrasts
    reference: dict[str, Any]
    reml: bool = True
    as_written: bool = False
    show: View = "terms"
    asked: Margins = field(default_factory=Margins)
    kept: dict[str, tuple[mixed.Fit, pd.DataFrame]] | None = None  # for the script

    def run(self, frame: pd.DataFrame, place: str = "") -> pd.DataFrame:
        if len(self.formulas) > 1:
            return self._compared(frame[complete_rows(frame, list(frame.columns))], place)
        found = self.fit(frame, self.formulas[0])
        if not self.as_written:
            found = repaired(found)
        result = view(self.reported(found, frame, place), self.show, self.asked, frame)
        said: list[str] = []
        if "hypothesis" in result:
            hypotheses = list(result.pop("hypothesis"))
            result, said = self._checked(found, result, hypotheses, names_of(result))
        result.attrs = {"note": " ".join([note(found, self.show, self.asked), *said])}
        result.attrs |= _scales(found) | {"labels": term_labels(found.design)}
        effects = set(found.design.names) - {"(Intercept)"}
        result.attrs["intercepts"] = [term for term in found.terms["term"] if term not in effects]
        return result

    def _compared(self, frame: pd.DataFrame, place: str) -> pd.DataFrame:
        # Neither contrasts nor a predictor's reference level change a likelihood.
        failure = {k: v for k, v in self.reference.items() if k == self.formulas[0].response.text}
        plain = replace(self, reml=False, contrasts="treatment", reference=failure)
        fits = (plain.fit(frame, formula) for formula in self.formulas)
        smaller, larger = sorted(fits, key=lambda found: found.n_parameters)
        if not self.as_written and has_row_effect(larger := allowing_overdispersion(larger)):
            smaller = with_row_effect(smaller)
        if not self.as_written:
            smaller, larger = by_one_method(smaller, larger)
        result = comparison(*(self.reported(found, frame, place) for found in (smaller, larger)))
        hypothesis, said = restrictions(smaller.design, larger.design), []
        if hypothesis is None:
            result[["chi2", "p"]] = np.nan
            said = [
                f"There is no test: {smaller.formula} is not a special case of the other model."
            ]
            warn(f"{said[0]} Compare their aic, or test each against a model that holds both.")
        elif len(hypothesis):
            result, said = self._checked(larger, result, [hypothesis] * 2, ["the comparison"] * 2)
        problems = [*cautions(smaller), *cautions(larger), *said]
        result.attrs = {"note": " ".join(["Both models are fitted by ML.", *problems])}
        return result

    def _checked(
        self, found: mixed.Fit, tests: pd.DataFrame, hypotheses: list[np.ndarray], names: list[str]
    ) -> tuple[pd.DataFrame, list[str]]:
        """Also gives the sentences for the table's note."""
        tests, said = (tests, []) if self.as_written else withhold(found, tests, hypotheses, names)
        for advice in said:
            warn(str(advice))
        return tests, [advice.finding for advice in said]

    def fit(self, frame: pd.DataFrame, formula: Formula) -> mixed.Fit:
        return mixed.fit_model(
            frame,
            formula.text,
            family=self.family,
            weights=self.weights,
            reml=self.reml,
            contrasts=self.contrasts,
            reference=self.reference,
        )

    def reported(self, found: mixed.Fit, frame: pd.DataFrame, place: str = "") -> mixed.Fit:
        """Warns of its problems, and keeps it for the script."""
        for caution in cautions(found):
            warn(caution)
        if self.kept is not None:
            self.kept[f"{place}: {found.formula}" if place else found.formula] = found, frame
        return found


def _scales(found: mixed.Fit) -> dict[str, Any]:
    """For a figure's axes: what the estimates are in, and what they stand for."""
    response, linear = found.design.coding.formula.response, found.family == "gaussian"
    if linear:
        plain = response.columns()[0] if response_scale(found) else response
        return {"response": str(response), "outcome": str(plain), "linear": True}
    name = response.parts[0] if function_name(response) == "cbind" else response
    if found.family == "ordinal":
        return {
            "response": f"log odds of higher {name}",
            "outcome": f"mean {name}",
            "linear": False,
        }
    if found.family != "binomial":
        return {"response": f"log {name}", "outcome": str(name), "linear": False}
    return {"response": f"log odds of {name}", "outcome": f"share of {name}", "linear": False}


def _by_group(
    analysis: _Analysis, frame: pd.DataFrame, table: Table, split_by: str | Sequence[str] | None
) -> pd.DataFrame:
    names = [table.column(name) for name in _names(split_by, table)]
    keys = pd.DataFrame({name: table.labels(name) for name in names}, index=frame.index)
    if not names:
        with _naming(table, ""):
            result = analysis.run(frame)
        return _labelled(analysis, table, keys, [("", result, 0)])
    groups = list(keys[complete_rows(keys, list(keys))].groupby(list(keys), sort=False))
    results, failures = [], []
    with progress("Fitting", len(groups)) as advance:
        for key, rows in groups:
            place = ", ".join(f"{name} = {value}" for name, value in zip(keys, key, strict=True))
            try:
                with _naming(table, f"Where {place}: "):
                    result = analysis.run(frame.loc[rows.index], place)
                results.append((f"Where {place}: ", result, rows.index[0]))
            except WuglabError as error:
                failures.append(error)
            advance(1)
    if not results:
        others = " No other group can be fitted." if len(groups) > 1 else ""
        raise WuglabError(f"{failures[0]}{others}")
    if failures:
        warn(
            f"{len(failures)} of {len(groups)} groups could not be fitted, and are not in the "
            "result." + "".join(f"\n  {failure}" for failure in failures)
        )
    return _labelled(analysis, table, keys, results)


def _labelled(
    analysis: _Analysis,
    table: Table,
    keys: pd.DataFrame,
    parts: list[tuple[str, pd.DataFrame, int]],
) -> pd.DataFrame:
    """One table, from each group's place, result and first row."""
    names, result = list(keys), pd.concat([part for _, part, _ in parts])
    if analysis.show == "predictions":
        result = result.sort_index()
        names = [f"input_{name}" if name in ("row", *result) else name for name in names]
        result = table.extend(result.index, result)
    else:
        firsts = [first for _, part, first in parts for _ in range(len(part))]
        usual = {name: keys[name].tolist() for name in names if table.frame[name].dtype == "str"}
        labels = table.frame[names].assign(**usual).loc[firsts].reset_index(drop=True)
        labels = labels.rename(columns=table.renamed_inputs([n for n in names if n in result]))
        names, result = list(labels), pd.concat([labels, result.reset_index(drop=True)], axis=1)
    notes = " ".join(place + part.attrs["note"] for place, part, _ in parts)
    result.attrs = parts[0][1].attrs | {"note": notes, "split": names, "show": analysis.show}
    intercepts = {term for _, part, _ in parts for term in part.attrs.get("intercepts", ())}
    result.attrs["intercepts"] = sorted(intercepts)
    result.attrs["labels"] = dict(ChainMap(*(part.attrs.get("labels", {}) for _, part, _ in parts)))
    return result


@contextmanager
def _naming(table: Table, prefix: str) -> Iterator[None]:
    """Say which row, or which group of rows, an error or a warning is about."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", WuglabWarning)
            yield
    except RowError as error:
        raise WuglabError(f"{prefix}{table.error(error.label, error.problem)}") from None
    except WuglabError as error:
        raise WuglabError(f"{prefix}{error}") from None
    for warning in caught:
        warnings.warn(f"{prefix}{warning.message}", warning.category, stacklevel=2)
