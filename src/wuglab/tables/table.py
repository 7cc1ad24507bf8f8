"""The user's table: its cells, and where each row came from, so that errors can say."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing, warn
from wuglab.tables.cells import cell_text, decimal_mark, is_missing, parse_number, plain_numbers
from wuglab.tables.columns import column_list, matching_columns
from wuglab.tables.labels import find_spellings, missing_labels, named_groups, tidy_label
from wuglab.tables.linger import refuse_words_with_questions
from wuglab.tables.missing import NO_CODES, coded_cells, likely_codes


@dataclass(frozen=True, eq=False)
class Table:
    """Methods find a column whatever its case and spacing; `column` gives its name in `frame`."""

    frame: pd.DataFrame
    name: str
    rows: np.ndarray  # among the data rows, from 1, before any selection
    lines: np.ndarray | None = None  # in the file
    semicolons: bool = False
    source: Path | None = None
    files: np.ndarray | None = None  # each row's, in a table of several
    similar_labels: str | None = None
    marks: str = "auto"
    missing: tuple[str, ...] = ()  # the codes for no response, as `--missing` gave them
    # As stored with R's factors: a row a level and a column a contrast, or a name like contr.sum.
    contrasts: Mapping[str, pd.DataFrame | str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def checksum(self) -> str:
        """Of the content, so the same whatever the file's format."""
        digest = hashlib.sha256()
        for column in self.frame.columns:
            digest.update(json.dumps([column, self.texts(column)]).encode())
        return digest.hexdigest()

    def place(self, index: int) -> str:
        within = [] if self.files is None else [self.files[index]]
        within += [] if self.lines is None else [f"line {self.lines[index]}"]
        row = f"{self.name}, row {self.rows[index]}"
        return f"{row} ({', '.join(within)})" if within else row

    def error(self, index: int, message: str) -> WuglabError:
        return WuglabError(f"{self.place(index)}: {message}")

    def has(self, column: str) -> bool:
        return bool(matching_columns(column, self.frame.columns))

    def column(self, name: str, remedy: str = "") -> str:
        found = matching_columns(name, self.frame.columns)
        if not found:
            remedy = remedy or (
                f"Name the right one with --rename OLD={name}. If the file has no header, name all "
                "its columns in order with --columns A,B,C."
            )
            raise WuglabError(
                f"{self.name} has no column {name!r}. Its columns are: "
                f"{listing((c[:40] for c in self.frame.columns), 30).rstrip('.')}. {remedy}"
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
        return list(map(str.strip, self._as_typed(self.column(column))))

    def distinct_texts(self, column: str) -> list[str]:
        """As typed. A column of numbers or a factor has none."""
        cells = self.frame[self.column(column)]
        if not pd.api.types.is_string_dtype(cells.dtype):
            return []
        every = cells.tolist() if cells.dtype == object else cells.unique()  # may hold lists
        return list(dict.fromkeys(cell for cell in every if isinstance(cell, str)))

    def _as_typed(self, name: str) -> list[str]:
        cells = self.frame[name].tolist()
        return cells if set(map(type, cells)) <= {str} else list(map(cell_text, cells))

    def spellings(self, column: str) -> dict[str, str]:
        """Each distinct text's label. Those that may or may not be one label stay apart."""
        return find_spellings(self.column(column), self.texts(column), self.similar_labels)[0]

    def labels(self, column: str) -> list[str]:
        """The cells of a column that groups rows. `Easy` is `easy`, and missing is empty."""
        texts = self.texts(column)
        labels = self._labels(self.column(column), texts)
        return [labels[text] for text in texts]

    def _labels(self, name: str, texts: list[str]) -> dict[str, str]:
        labels, doubtful = find_spellings(name, texts, self.similar_labels)
        if doubtful:
            raise self.error(
                max(map(texts.index, doubtful[0])),
                f"{name} has {named_groups(doubtful)}, which are nearly alike. If they are one "
                "label, add --similar-labels merge; if not, --similar-labels keep.",
            )
        self.note_merged(name, labels)
        missing = missing_labels(name, set(labels.values()))
        return {text: "" if label in missing else label for text, label in labels.items()}

    def note_merged(self, column: str, labels: Mapping[str, str]) -> None:
        """Say which visibly different spellings count as one, unless that was asked for."""
        pairs = [p for p in labels.items() if p[0] != p[1] and tidy_label(p[0]) != tidy_label(p[1])]
        if pairs and self.similar_labels is None:
            warn(
                f"{column} in {self.name} has {named_groups(pairs)}, which are read as one label. "
                "If they differ, add --similar-labels keep."
            )

    def factor(self, column: str) -> pd.Series:
        """A categorical column with its levels in their stored order, and one spelling of each."""
        cells, texts = self.frame[self.column(column)], self.texts(column)
        labels = self._labels(self.column(column), texts)
        if all(label in (text, "") for text, label in labels.items()):
            return cells
        stored = (cell_text(level).strip() for level in cells.cat.categories)
        spelt = {text: labels.get(text) or text for text in stored}
        levels = pd.CategoricalDtype(list(dict.fromkeys(spelt.values())), cells.cat.ordered)
        return pd.Series([spelt.get(text) for text in texts], cells.index, levels, cells.name)

    def numbers(self, column: str) -> pd.Series:
        cells = self.frame[self.column(column)]
        if pd.api.types.is_numeric_dtype(cells):
            return cells.astype(float)
        texts = self.texts(column)
        if not self.semicolons and (plain := plain_numbers(texts)) is not None:
            return pd.Series(plain, name=cells.name)
        distinct = list(dict.fromkeys(texts))
        mark = decimal_mark(distinct, semicolons=self.semicolons)
        if mark is None:
            marked = (t for t in distinct if not is_missing(t) and ("," in t or "." in t))
            index = texts.index(next(marked))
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

    def responses(self, column: str) -> pd.Series:
        """The numbers of a measured column, in which the codes for no response are missing."""
        refuse_words_with_questions(self.frame, self.name)
        table = self.without_codes(column, [code for code in self.missing if code != NO_CODES])
        numbers = table.numbers(column)
        if NO_CODES not in self.missing and (codes := likely_codes(numbers.to_numpy())):
            coded, named = numbers.isin(codes), ",".join(map(cell_text, codes))
            raise self.error(
                int(coded.argmax()),
                f"{column} is {cell_text(numbers[coded].iloc[0])}, which looks like a code for no "
                f"response: {coded.sum():,} of {len(self):,} rows have {named}, and the others lie "
                f"between {numbers[~coded].min():g} and {numbers[~coded].max():g}. If it is a "
                f"code, add --missing {named}. If it is a real value, add --missing {NO_CODES}.",
            )
        return numbers

    def without_codes(self, column: str, codes: Sequence[str]) -> Table:
        """With the cells that hold one of these codes left empty."""
        name = self.column(column)
        texts = self.texts(name) if codes else []
        if not (coded := coded_cells(texts, codes)):
            return self
        cells, found = self.frame[name], np.array([text in coded for text in texts])
        blank = cells.mask(found, "") if cells.dtype == "str" else cells.mask(found)
        return self.with_columns(**{name: blank})

    def is_numeric(self, column: str) -> bool:
        """Whether every cell is a number or missing."""
        texts = set(self.texts(column))
        if plain_numbers(texts) is not None:
            return True
        return any(all(parse_number(text, mark) is not None for text in texts) for mark in ".,")

    def items(self, columns: str | Sequence[str]) -> list[str]:
        """Each row's item: its values in one column, or in several, as `A,B` or a list."""
        whole = isinstance(columns, str) and self.has(columns)
        names = [str(columns)] if whole else column_list(columns)
        if not names:
            raise WuglabError("No item column was named. Name one with --item.")
        parts = [self.labels(name) for name in names]
        for name, texts in zip(names, parts, strict=True):
            if "" in texts:
                raise self._unlabelled(name, texts)
        if len(parts) == 1:
            return parts[0]
        return ["/".join(v.replace("/", "\\/") for v in key) for key in zip(*parts, strict=True)]

    def _unlabelled(self, column: str, labels: list[str]) -> WuglabError:
        """Leaving such rows out unasked would change a text, a pair or a block for the others."""
        index = labels.index("")
        if not (mark := self.texts(column)[index]):
            return self.error(index, f"{column} is empty. Fill it in on every row.")
        return self.error(
            index,
            f"{column} is {mark}, which means missing ({labels.count('')} of {len(self)} rows have "
            f"no {column}). Give these rows a label, or leave them out with "
            f"--where '{column}!={mark}'.",
        )

    def subset(self, indices: Any) -> Table:
        """The rows at these positions, or where a mask is true."""
        chosen = _positions(indices)
        frame = self.frame.iloc[chosen].reset_index(drop=True)
        lines = None if self.lines is None else self.lines[chosen]
        files = None if self.files is None else self.files[chosen]
        return replace(self, frame=frame, rows=self.rows[chosen], lines=lines, files=files)

    def renamed(self, names: Mapping[str, str]) -> Table:
        contrasts = {names.get(name, name): stored for name, stored in self.contrasts.items()}
        return replace(self, frame=self.frame.rename(columns=names), contrasts=contrasts)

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


def _positions(indices: Any) -> np.ndarray:
    chosen = np.asarray(indices if hasattr(indices, "__len__") else list(indices))
    return np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(int)
