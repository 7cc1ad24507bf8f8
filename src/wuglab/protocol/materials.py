"""What a study's table must hold, and reading it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing
from wuglab.sentences.as_read import AUTO, as_read, sentence_columns
from wuglab.sentences.counterbalancing import FILLER
from wuglab.tables.labels import likeness, tidy_label
from wuglab.tables.markup import read_marked
from wuglab.tables.table import Table

_TEXT = ("sentence", "context", "prime", "word")  # where NA is a word, not a missing label
Source: TypeAlias = str | Path | pd.DataFrame | Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Materials:
    """A study's stimuli, and the checks that they and a user's own table must pass.

    `bundled` and `published` are each a path from the study's folder, a DataFrame, or a function
    that gives one. `columns` must be filled in on every row. `optional` maps a column to the value
    that it takes if the table lacks it. `levels` maps a column to the values that it may have, in
    any letter case. `numbers` are read as numbers; every other cell is text.

    `conditions` are the values of `condition`, or a mapping of crossed columns to theirs: each
    `item` has every combination once. The first is the baseline in tests. Every sentence has the
    `roles` marked. With `fillers`, rows whose condition is "filler" need nothing but a sentence.
    `marks` is the study's default for `--marks`, such as "as-typed" for a corpus.

    `check` is called last, with the table, and raises `WuglabError(message, row=...)` at a fault.
    `named` are further tables, which `--stimuli NAME` chooses.
    """

    bundled: Source | None = None
    _: KW_ONLY
    published: Source | None = None
    columns: Sequence[str] = ("sentence",)
    optional: Mapping[str, Any] = field(default_factory=dict)
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    numbers: Sequence[str] = ()
    conditions: Sequence[str] | Mapping[str, Sequence[str]] = ()
    item: str | Sequence[str] = "item"
    roles: Sequence[str] = ()
    fillers: bool = False
    marks: str = AUTO
    check: Callable[[pd.DataFrame], object] | None = None
    named: Mapping[str, Source] = field(default_factory=dict)


def factors(materials: Materials) -> dict[str, list[str]]:
    given = materials.conditions
    crossed = given if isinstance(given, Mapping) else {"condition": given} if given else {}
    return {name: [str(level) for level in levels] for name, levels in crossed.items()}


def required_columns(materials: Materials) -> list[str]:
    declared = [*_filled(materials), *materials.levels, *materials.numbers]
    return [column for column in dict.fromkeys(declared) if column not in materials.optional]


def checked(materials: Materials, table: Table) -> Table:
    """The table with its declared columns in the study's spelling, as plain text or numbers."""
    crossed = factors(materials)
    levelled = {name: levels for name, levels in materials.levels.items() if table.has(name)}
    table = replace(table, marks=materials.marks) if table.marks == AUTO else table
    table = _with_optional(as_read(table, sentence_columns(table), words="word"), materials)
    filler = np.zeros(len(table), dtype=bool)
    if materials.fillers:
        marker = next(iter(crossed), "condition")
        filler = np.array([text.lower() == FILLER for text in table.texts(marker)])
        table = table.with_columns(**{marker: table.frame[marker].mask(filler, FILLER)})
    for column in _filled(materials):
        for index in np.flatnonzero(table.frame[column].eq("") & ~filler):
            raise table.error(int(index), f"{column} is empty or missing. Fill it in on every row.")
    for column, levels in (levelled | crossed).items():
        table = table.with_columns(**{column: _spelt(table, column, levels, filler)})
    table = table.with_columns(**{column: table.numbers(column) for column in materials.numbers})
    if "sentence" in materials.columns:
        _require_roles(table, materials.roles, filler)
    if crossed:
        _require_crossing(table.subset(~filler), _item(materials), crossed)
    return table


def _item(materials: Materials) -> list[str]:
    return [materials.item] if isinstance(materials.item, str) else list(materials.item)


def _filled(materials: Materials) -> list[str]:
    crossed = factors(materials)
    return [*(_item(materials) if crossed else ()), *crossed, *materials.columns]


def _with_optional(table: Table, materials: Materials) -> Table:
    present = {table.column(name): name for name in materials.optional if table.has(name)}
    table = replace(table, frame=table.frame.rename(columns=present))
    verbatim = [*_TEXT, *materials.levels, *factors(materials)]
    cells = {
        name: table.texts(name) if name in verbatim else table.labels(name)
        for name in (*required_columns(materials), *present.values())
        if name not in materials.numbers
    }
    absent = {name: cell for name, cell in materials.optional.items() if not table.has(name)}
    return table.with_columns(**cells, **absent)


def _spelt(table: Table, column: str, levels: Sequence[str], filler: np.ndarray) -> list[str]:
    alike = {likeness(level): level for level in levels}
    exact, texts = {tidy_label(level): level for level in levels}, table.texts(column)
    spelling = {text: exact.get(tidy_label(text), alike.get(likeness(text))) for text in set(texts)}
    for index, text in enumerate(texts):
        if spelling[text] is None and not filler[index]:
            raise table.error(index, f"{column} is {text!r}. Write one of: {listing(levels, 20)}.")
    return [spelling[text] or text for text in texts]


def _require_roles(table: Table, roles: Sequence[str], filler: np.ndarray) -> None:
    for index, sentence in enumerate(read_marked(table)):
        for role in () if filler[index] else roles:
            if role not in sentence.roles:
                message = f"the {role} is not marked. Write {{{role}:word}}, or use wuglab mark."
                raise table.error(index, message)


def _require_crossing(table: Table, item: list[str], crossed: dict[str, list[str]]) -> None:
    if not len(table):
        raise WuglabError(f"{table.name} has only fillers. Add the items.")
    cells = list(table.frame[list(crossed)].itertuples(index=False, name=None))
    seen: dict[str, dict[tuple[str, ...], int]] = {}
    for index, (name, cell) in enumerate(zip(table.items(item), cells, strict=True)):
        if seen.setdefault(name, {}).setdefault(cell, index) != index:
            raise table.error(
                index,
                f"item {name} has a second {', '.join(cell)} sentence. Give it one, or choose "
                "rows with --where.",
            )
    for (name, cell_rows), cell in product(seen.items(), product(*crossed.values())):
        if cell not in cell_rows:
            raise table.error(
                min(cell_rows.values()),
                f"item {name} has no {', '.join(cell)} sentence. Add it, or remove the item.",
            )
