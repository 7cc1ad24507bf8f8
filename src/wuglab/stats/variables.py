"""The values of a formula's variables: numbers, or factors with their levels in order."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy.special import logit

from wuglab.errors import WuglabError, listing
from wuglab.stats.formula import Formula, is_factor_call
from wuglab.stats.syntax import Node

Values: TypeAlias = np.ndarray | pd.Categorical

_FUNCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "qlogis": logit,
    "scale": lambda x: (x - np.nanmean(x)) / np.nanstd(x, ddof=1),
    "I": lambda x: x,
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}


class RowError(WuglabError):
    """A fault in one row, which a caller that knows the row's file can name better."""

    def __init__(self, label: Any, problem: str) -> None:
        super().__init__(label, problem)
        self.label, self.problem = label, problem

    def __str__(self) -> str:
        return f"The row with index {self.label}: {self.problem}"


def evaluate(node: Node, frame: pd.DataFrame, complete: np.ndarray) -> Values:
    """On the complete rows. As in R, scale() sees the other rows too."""
    if is_factor_call(node) or (node.kind == "name" and not _holds_numbers(frame[node.text])):
        return as_factor(frame[node.columns()[0]][complete])
    return numbers(node, frame, complete)


def numbers(node: Node, frame: pd.DataFrame, complete: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        values = _compute(node, frame)
    for row in np.flatnonzero(complete & ~np.isfinite(values))[:1]:
        cells = ", ".join(f"{name} is {frame[name].iloc[row]}" for name in node.columns())
        raise RowError(
            frame.index[row],
            f"{node} is not a finite number ({cells}). Leave out such rows or change the formula.",
        )
    return values[complete]


def as_factor(column: pd.Series) -> pd.Categorical:
    """Levels that occur: in a Categorical's own order, by value, or else by code point."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        factor = pd.Categorical(column).remove_unused_categories()
    elif is_numeric_dtype(column):
        factor = pd.Categorical(column)
    else:
        factor = pd.Categorical(column.astype(str))
        values = pd.to_numeric(factor.categories, errors="coerce")
        if not values.isna().any():
            factor = factor.reorder_categories(factor.categories[np.argsort(values, kind="stable")])
    return factor


def level_name(level: object) -> str:
    if isinstance(level, bool | np.bool_):
        return "TRUE" if level else "FALSE"
    return f"{level:.15g}" if isinstance(level, float) else str(level)


def with_references(
    values: Mapping[Node, Values], reference: Mapping[str, object], formula: Formula
) -> dict[Node, Values]:
    """Put each chosen level first, as R's relevel does."""
    ordered = dict(values)
    factors = {n: v for n, v in values.items() if isinstance(v, pd.Categorical)}
    for column, level in reference.items():
        nodes = [node for node in factors if node.columns() == [column]]
        if not nodes:
            raise WuglabError(
                f"A reference level is given for {column}, which is not a factor among the "
                f"predictors of {formula.text}. A column of numbers needs factor({column})."
            )
        for node in nodes:
            ordered[node] = _relevel(factors[node], column, level)
    return ordered


def _relevel(factor: pd.Categorical, column: str, level: object) -> pd.Categorical:
    levels = list(factor.categories)
    first = [x for x in levels if level_name(level) in (level_name(x), str(x))][:1]
    if not first:
        raise WuglabError(
            f"The column {column} has no level {level!r} to be the reference. "
            f"Its levels are: {listing(map(level_name, levels))}."
        )
    return factor.reorder_categories(first + [x for x in levels if x not in first])


def _holds_numbers(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def _compute(node: Node, frame: pd.DataFrame) -> np.ndarray:
    if node.kind == "number":
        return np.full(len(frame), float(node.text))
    if node.kind == "name":
        column = frame[node.text]
        if not is_numeric_dtype(column):
            raise WuglabError(
                f"The formula needs numbers in {node.text}, which holds text such as "
                f"{column.dropna().iloc[0]!r}. Text can only be a predictor or a group."
            )
        return column.to_numpy(dtype=float, na_value=np.nan)
    parts = [_compute(part, frame) for part in node.parts]
    if node.kind == "operator":
        return reduce(_FUNCTIONS[node.text], parts)
    if node.kind == "call":
        return _FUNCTIONS[node.text](parts[0])
    return -parts[0] if node.text == "-" else parts[0]
