"""What a coefficient compares: in words, and as the means of its two conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan

import pandas as pd

from wuglab.protocol.parts import Coding
from wuglab.stats.coding import NameParts
from wuglab.stats.contrasts import level_name
from wuglab.stats.formula import Formula
from wuglab.stats.result import Result


@dataclass(frozen=True)
class _Predictor:
    """`levels` has each row's level, and `zero` is where the other predictors' effects are given.

    A number that has no coding has no levels, and so no `baseline`.
    """

    name: str
    levels: pd.Series | None = None
    baseline: str = ""
    zero: str = ""
    other: str = ""  # the level that a coded number compares with its baseline


def with_comparison(
    result: Result,
    formula: Formula,
    rows: pd.DataFrame,
    coefficients: Mapping[str, NameParts],
    codings: Mapping[str, Coding],
    centred: bool,
    mean_of: str,
) -> Result:
    """Adds words such as "plural − singular, where verb is grammatical", and a main effect's means.

    It adds nothing unless the term is of plain columns. `rows` and `coefficients` are the fit's.
    `centred` factors are averaged over, not held at a level. The means are of the column
    `mean_of`, or else of the response.
    """
    mean_of = mean_of or str(formula.response)
    columns = [name for name in map(str, formula.predictors) if name in rows]
    parts = coefficients[result.term]
    crossed = [
        name
        for term in formula.fixed.terms
        if parts.keys() < set(map(str, term))
        for name in map(str, term)
        if name not in parts
    ]
    if not parts or not all(name in columns for name in (*parts, *crossed)):
        return result
    known = {n: _predictor(rows[n], coefficients, codings, centred) for n in (*parts, *crossed)}
    if any(level and not known[name].baseline for name, level in parts.items()):
        return result
    held = [known[name] for name in dict.fromkeys(crossed)]
    said = [_contrast(known[name], level) for name, level in parts.items()]
    contrast = " × ".join(f"({each})" for each in said) if said[1:] else said[0]
    others = ", ".join(map(_held, held))
    comparison = f"{contrast}, {others}" if others else contrast
    result = replace(result, comparison=comparison, other_factors=others)
    if len(parts) > 1 or mean_of not in rows:
        return result
    ((name, level),) = parts.items()
    return _with_means(result, rows[mean_of], known[name], level, held)


def _predictor(
    column: pd.Series,
    coefficients: Mapping[str, NameParts],
    codings: Mapping[str, Coding],
    centred: bool,
) -> _Predictor:
    name = str(column.name)
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        labels = {number: label for label, number in codings.get(name, {}).items()}
        if not column.isin(labels).all():
            return _Predictor(name, zero="0")
        baseline, other = labels[min(labels)], labels[max(labels)]
        zero = "" if sum(labels) == 0 else labels.get(0, "0")
        return _Predictor(name, column.map(labels), baseline, zero, other)
    levels = column.map({level: level_name(level) for level in column.unique()})
    coded = {parts.get(name) for parts in coefficients.values()}
    lacking = [level for level in levels.unique() if level not in coded]
    if len(lacking) != 1:
        return _Predictor(name, zero="0")
    return _Predictor(name, levels, lacking[0], "" if centred else lacking[0])


def _contrast(predictor: _Predictor, level: str) -> str:
    if not predictor.baseline:
        return f"for an increase of 1 in {predictor.name}"
    return f"{predictor.other or level} − {predictor.baseline}"


def _held(predictor: _Predictor) -> str:
    name = predictor.name
    return f"where {name} is {predictor.zero}" if predictor.zero else f"averaged over {name}"


def _with_means(
    result: Result,
    response: pd.Series,
    predictor: _Predictor,
    level: str,
    held: Sequence[_Predictor],
) -> Result:
    """Of the cells that the coefficient compares. They are not adjusted for covariates."""
    if any(each.levels is None for each in (predictor, *held)):
        return result
    if not pd.api.types.is_numeric_dtype(response):
        return result
    for each in (each for each in held if each.zero):
        response = response.where(each.levels == each.zero)
    means = response.astype(float).groupby([each.levels for each in (predictor, *held)]).mean()
    means = means.groupby(level=0).mean() if held else means
    first, second = predictor.other or level, predictor.baseline
    return replace(
        result,
        mean_of=str(response.name),
        first_label=first,
        first_mean=means.get(first, nan),
        second_label=second,
        second_mean=means.get(second, nan),
    )
