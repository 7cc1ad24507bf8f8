"""The user's table: its cells, and where each row came from, so that errors can say."""

from __future__ import annotations

import hashlib
import json
import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing, warn
from wuglab.materials.cells import cell_text, decimal_mark, parse_number
from wuglab.materials.columns import (
    OWN_COLUMNS,
    assignments,
    column_key,
    column_list,
    matching_columns,
)
from wuglab.materials.files import STANDARD_INPUT, read_grid


class Checksum(str):
    """A SHA-256 that knows its file, so that a run can refuse to replace its own input."""

    source: Path | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """Methods find a column whatever its case and spacing; `column` gives its name in `frame`."""

    frame: pd.DataFrame
    name: str
    rows: np.ndarray  # among the data rows, from 1, before any selection
    lines: np.ndarray | None = None  # in the file
    semicolons: bool = False
    source: Path | None = None

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def checksum(self) -> Checksum:
        """Of the content, so the same whatever the file's format."""
        digest = hashlib.sha256()
        for column in self.frame.columns:
            digest.update(json.dumps([column, self.texts(column)]).encode())
        checksum = Checksum(digest.hexdigest())
        checksum.source = self.source
        return checksum

    def place(self, index: int) -> str:
        line = "" if self.lines is None else f" (line {self.lines[index]})"
        return f"{self.name}, row {self.rows[index]}{line}"

    def error(self, index: int, message: str) -> WuglabError:
        return WuglabError(f"{self.place(index)}: {message}")

    def has(self, column: str) -> bool:
        return bool(matching_columns(column, self.frame.columns))

    def column(self, name: str) -> str:
        found = matching_columns(name, self.frame.columns)
        if not found:
            raise WuglabError(
                f"{self.name} has no column {name!r}. Its columns are: "
                f"{listing((c[:40] for c in self.frame.columns), 30).rstrip('.')}. "
                f"Name the right one with --rename OLD={name}, or add the column and its header."
            )
        if len(found) > 1:
            raise WuglabError(
                f"{self.name} has several columns that could be {name!r}: {listing(found)}. "
                f"Choose one with --rename OLD={name}."
            )
        return found[0]

    def require(self, *columns: str) -> None:
        for column in columns:
            self.column(column)

    def texts(self, column: str) -> list[str]:
        """The cells without their outer spaces; missing is empty."""
        return [cell_text(cell).strip() for cell in self.frame[self.column(column)].tolist()]

    def numbers(self, column: str) -> pd.Series:
        cells = self.frame[self.column(column)]
        if pd.api.types.is_numeric_dtype(cells):
            return cells.astype(float)
        texts = self.texts(column)
        distinct = list(dict.fromkeys(texts))
        mark = decimal_mark(distinct, semicolons=self.semicolons)
        if mark is None:
            index = next(i for i, text in enumerate(texts) if "," in text or "." in text)
            raise self.error(
                index,
                f"{column} is {texts[index]!r}, which could mean decimals or thousands. Save the "
                "table as .xlsx, or with commas between cells, decimal points and no thousands "
                "separators.",
            )
        values = {text: parse_number(text, mark) for text in distinct}
        for text, value in values.items():
            if value is None:
                message = f"{column} is {text!r}, not a number. Correct it, or leave it empty."
                raise self.error(texts.index(text), message)
        return pd.Series([values[text] for text in texts], name=cells.name, dtype=float)

    def is_numeric(self, column: str) -> bool:
        """Whether every cell is a number or missing."""
        texts = set(self.texts(column))
        return any(all(parse_number(text, mark) is not None for text in texts) for mark in ".,")

    def items(self, columns: str | Sequence[str]) -> list[str]:
        """Each row's item: its values in one column, or in several, as `A,B` or a list."""
        whole = isinstance(columns, str) and self.has(columns)
        names = [str(columns)] if whole else column_list(columns)
        if not names:
            raise WuglabError("No item column was named. Name one with --item.")
        parts = [self.texts(name) for name in names]
        for name, texts in zip(names, parts, strict=True):
            if "" in texts:
                raise self.error(texts.index(""), f"{name} is empty. Fill it in on every row.")
        if len(parts) == 1:
            return parts[0]
        return ["/".join(v.replace("/", "\\/") for v in key) for key in zip(*parts, strict=True)]

    def subset(self, indices: Any) -> Table:
        """The rows at these positions, or where a mask is true."""
        chosen = _positions(indices)
        frame = self.frame.iloc[chosen].reset_index(drop=True)
        lines = None if self.lines is None else self.lines[chosen]
        return replace(self, frame=frame, rows=self.rows[chosen], lines=lines)

    def with_columns(self, /, **columns: Any) -> Table:
        return replace(self, frame=self.frame.assign(**columns))

    def extend(self, indices: Any, outputs: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
        """A measure's result: `row`, the input's columns at those positions, then the outputs."""
        source = self.subset(indices)
        added = pd.DataFrame(outputs).reset_index(drop=True)
        if len(added.columns) and len(added) != len(source):
            raise ValueError(f"{len(added)} outputs for {len(source)} rows")
        inputs = source.frame.rename(columns=self.renamed_inputs(["row", *added.columns]))
        return pd.concat([pd.DataFrame({"row": source.rows}), inputs, added], axis=1)

    def renamed_inputs(self, outputs: Sequence[str]) -> dict[str, str]:
        """New names for the columns that clash with outputs. Warns of each."""
        names: dict[str, str] = {}
        for column in (column for column in self.frame.columns if column in outputs):
            name = f"input_{column}"
            while name in self.frame.columns or name in names.values():
                name = f"input_{name}"
            warn(f"The result has a column {column}, so the one in {self.name} is now {name}.")
            names[column] = name
        return names


TableSource: TypeAlias = pd.DataFrame | str | Path | Table


def read_table(
    source: TableSource, options: Mapping[str, Any] = {}, *, required: Sequence[str] = ("sentence",)
) -> Table:
    """Read a table and apply `rename`, then `where`.

    Columns in `required`, and wuglab's own, take that spelling; the others stay as typed.
    """
    if isinstance(source, Table):
        source.require(*required)
        return source
    renames = assignments(options.get("rename"), "--rename", "OLD=NEW")
    conditions = assignments(options.get("where"), "--where", "COLUMN=VALUE")
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source)
    elif isinstance(source, str | os.PathLike):
        wanted = {column_key(name) for name in required} - {column_key(n) for _, n in renames}
        wanted |= {column_key(old) for old, _ in renames}
        table = _from_file(Path(source).expanduser(), wanted, options)
    else:
        raise WuglabError(
            f"A {type(source).__name__} is not a table. Give a file's path or a DataFrame, such "
            "as pandas.DataFrame({'sentence': sentences})."
        )
    table = _respelt(_renamed(_distinct(table, required), renames), required)
    if not len(table):
        raise WuglabError(f"{table.name} has a header but no rows.")
    new_names = {column_key(old): new for old, new in renames}
    return _selected(table, conditions, new_names)


def _from_frame(frame: pd.DataFrame) -> Table:
    frame = frame.reset_index(drop=True)
    frame.columns = [str(column) for column in frame.columns]
    return Table(frame, "the table", np.arange(1, len(frame) + 1))


def _from_file(path: Path, wanted: set[str], options: Mapping[str, Any]) -> Table:
    name = "standard input" if str(path) == STANDARD_INPUT else path.name or str(path)
    if path.suffix.lower() in (".json", ".jsonl"):
        from wuglab.materials.suites.files import suite_table  # which needs this module

        return suite_table(path, name, options.get("encoding"))
    grid = read_grid(
        path, name, wanted, encoding=options.get("encoding"), sheet=options.get("sheet")
    )
    frame = pd.DataFrame([cells for _, cells in grid.records], columns=grid.header, dtype="str")
    lines = np.array([line for line, _ in grid.records], dtype=int)
    source = None if str(path) == STANDARD_INPUT else path.resolve()
    return Table(frame, name, np.arange(1, len(frame) + 1), lines, grid.semicolons, source)


def _distinct(table: Table, required: Sequence[str]) -> Table:
    names: list[str] = []
    for column in table.frame.columns:
        name, copy = column, 1
        while name in names or (copy > 1 and name in table.frame.columns):
            copy += 1
            name = f"{column}_{copy}"
        if copy > 1 and matching_columns(column, required):
            raise WuglabError(f"{table.name} has two columns named {column!r}. Rename one.")
        if copy > 1:
            warn(f"{table.name} has several columns named {column!r}; one is now {name}.")
        names.append(name)
    return replace(table, frame=table.frame.set_axis(names, axis=1))


def _renamed(table: Table, renames: list[tuple[str, Any]]) -> Table:
    names: dict[str, str] = {}
    for old, new in renames:
        if not table.has(old):
            raise WuglabError(
                f"--rename {old}={new}: {table.name} has no column {old!r}. The old name comes "
                f"first, and the columns are: {listing(table.frame.columns, 30)}."
            )
        if not new or new in names.values() or table.column(old) in names:
            raise WuglabError(f"--rename {old}={new}: give each column one name of its own.")
        names[table.column(old)] = new
    for column in table.frame.columns:
        if column not in names and column in names.values():
            warn(f"{table.name} already has a column {column}, which is now input_{column}.")
            names[column] = f"input_{column}"
    return _distinct(replace(table, frame=table.frame.rename(columns=names)), ())


def _respelt(table: Table, required: Sequence[str]) -> Table:
    names = {}
    for name in OWN_COLUMNS:
        if len(found := matching_columns(name, table.frame.columns)) == 1:
            names[found[0]] = name
    names |= {table.column(name): name for name in required}
    frame = table.frame.rename(columns=names)
    if table.lines is not None:  # a space after a condition would make another condition
        frame = frame.assign(**{name: frame[name].str.strip() for name in names.values()})
    return replace(table, frame=frame)


def _selected(table: Table, conditions: list[tuple[str, Any]], renames: dict[str, str]) -> Table:
    """Values given for one column are alternatives; different columns must all match."""
    matches: dict[tuple[str, bool], np.ndarray] = {}
    for name, value in conditions:
        unless, name = name.endswith("!"), name.removesuffix("!").strip()
        column = table.column(name if table.has(name) else renames.get(column_key(name), name))
        found = _matching_rows(table, column, value)
        matches[column, unless] = matches.get((column, unless), False) | found
    if not matches:
        return table
    keep = np.all([found != unless for (_, unless), found in matches.items()], axis=0)
    if not keep.any():
        raise WuglabError(f"No row of {table.name} meets every --where. Leave one out.")
    return table.subset(keep)


def _matching_rows(table: Table, column: str, value: Any) -> np.ndarray:
    cells = pd.Series([unicodedata.normalize("NFC", text) for text in table.texts(column)])
    present = dict.fromkeys(cells)
    several = pd.api.types.is_list_like(value)
    texts = [unicodedata.normalize("NFC", cell_text(v)) for v in (value if several else [value])]
    if not several and texts[0] not in present:
        texts = [part.strip() for part in texts[0].split(",")]
    for text in texts:
        if text not in present:
            raise WuglabError(
                f"No row of {table.name} has {column} = {text!r}. Its values are: "
                f"{listing(present, 20)}."
            )
    return cells.isin(texts).to_numpy()


def _positions(indices: Any) -> np.ndarray:
    chosen = np.asarray(indices if hasattr(indices, "__len__") else list(indices))
    return np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(int)
