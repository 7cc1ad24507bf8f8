"""Conditions on rows, as `--where` and `--exclude` give them."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing
from wuglab.tables.cells import cell_text, parse_number
from wuglab.tables.labels import tidy_label
from wuglab.tables.table import Table

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISON = re.compile(r"([^=]+?)\s*([<>]=?)([^=]*)", re.DOTALL)
_EQUALITY = re.compile(r"([^=]+?)\s*(!?=)(.*)", re.DOTALL)


class Condition(NamedTuple):
    column: str
    relation: str  # =, !=, <, <=, > or >=
    value: Any


def conditions(given: Any, flag: str) -> list[Condition]:
    """From texts such as `list=A,B` and `rt<2000`, or a mapping such as {"rt<": 2000}."""
    if isinstance(given, Mapping):
        keys = (str(key) if str(key).endswith(("<", ">", "=")) else f"{key}=" for key in given)
        pairs = zip(keys, given.values(), strict=True)
        return [_parsed(key, flag)._replace(value=value) for key, value in pairs]
    return [
        _parsed(str(text), flag) for text in ([given] if isinstance(given, str) else given or [])
    ]


def _parsed(text: str, flag: str) -> Condition:
    if not (parts := _COMPARISON.fullmatch(text.strip()) or _EQUALITY.fullmatch(text.strip())):
        raise WuglabError(
            f"{flag} takes COLUMN=VALUE, COLUMN!=VALUE or a comparison such as 'rt<2000', not "
            f"{text!r}. Put a comparison in quotation marks."
        )
    return Condition(parts[1], parts[2], parts[3].strip())


def selected(table: Table, wanted: list[Condition]) -> Table:
    """Values that one column may equal are alternatives. All other conditions must hold."""
    if not wanted:
        return table
    keep, alternatives = np.ones(len(table), bool), dict[str, np.ndarray]()
    for condition in wanted:
        found, column = meeting(table, condition), table.column(condition.column)
        if condition.relation == "=":
            alternatives[column] = alternatives.get(column, False) | found
        else:
            keep &= found
    if not (keep := np.all([keep, *alternatives.values()], axis=0)).any():
        raise WuglabError(f"No row of {table.name} meets every --where. Leave one out.")
    return table.subset(keep)


def meeting(table: Table, condition: Condition) -> np.ndarray:
    """The rows that meet it. A missing number meets no comparison."""
    column, relation, value = condition
    if not table.has(column):
        holding = [name for name in table.frame if str(value) in table.texts(name)]
        instead = f", as in '{holding[0]}{relation}{value}'" if holding else ""
        table.column(column, f"Choose the rows by one of these{instead}.")
    if relation not in _COMPARISONS:
        return matching_rows(table, table.column(column), value) == (relation == "=")
    limit = parse_number(cell_text(value), ".")
    if limit is None or np.isnan(limit):
        raise WuglabError(
            f"{column}{relation}{value} needs a number after {relation}, such as 2000 or 0.5."
        )
    return _COMPARISONS[relation](table.numbers(column).to_numpy(), limit)


def matching_rows(table: Table, column: str, value: Any) -> np.ndarray:
    """A value matches every spelling of its label."""
    spellings = table.spellings(column)
    present = {tidy_label(cell): label for cell, label in spellings.items()}
    several = pd.api.types.is_list_like(value)
    texts = [tidy_label(cell_text(each)) for each in (value if several else [value])]
    if not several and texts[0] not in present:
        texts = [part.strip() for part in texts[0].removeprefix("=").split(",")]  # R's ==
    for text in texts:
        if text not in present:
            raise WuglabError(
                f"No row of {table.name} has {column} = {text!r}. Its values are: "
                f"{listing(present, 20)}."
            )
    chosen = {present[text] for text in texts}
    return np.array([spellings[cell] in chosen for cell in table.texts(column)], dtype=bool)
