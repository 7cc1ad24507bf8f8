"""From a table with a word a row to the texts that its readers saw."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from wuglab.corpora.joining import PENN_ESCAPES, join_words, written_spaces
from wuglab.errors import WuglabError, require_choice, warn
from wuglab.measures.row_order import Groups, in_order, refuse_empty_words
from wuglab.measures.texts import Text, indices_by
from wuglab.models.passages import read_contexts
from wuglab.options import Spacing, WordRowOptions, fields_of
from wuglab.sentences.as_read import as_read
from wuglab.sentences.scripts import gap_between
from wuglab.tables.reading import Table

_ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "1", "1.0", "_"], True),
    **dict.fromkeys(["no", "n", "false", "0", "0.0"], False),
    **dict.fromkeys(["", "na", "nan", "#n/a", "."], None),
}


@dataclass(frozen=True)
class WordRows(fields_of(WordRowOptions)):  # type: ignore[misc]
    """The columns that make texts of a table's words."""

    def __post_init__(self) -> None:
        require_choice("spacing", self.spacing, get_args(Spacing))

    def texts(self, table: Table) -> list[Text]:
        """A text a group, in the order in which groups first appear."""
        table = as_read(table, ["context"], words=self.words)
        members = indices_by(table.items(self.group) if self.group else [""] * len(table))
        groups = in_order(table, list(members.values()), self.words, self.group, self.order)
        if self.order != "row":
            refuse_empty_words(table, groups, self.words, "--order row")
        return self.joined(table, groups)

    def joined(self, table: Table, groups: Groups) -> list[Text]:
        """A text for each group of rows, which are in order already."""
        cells, contexts = table.texts(self.words), read_contexts(table)
        if "" in cells:
            empty = table.place(cells.index(""))
            warn(f"{empty}: {self.words} is empty. Such rows get no score.")
        stated = _stated_spaces(table, self.space_after) if self.space_after else None
        texts = [
            self._text(rows, cells, stated, _context(table, rows, contexts)) for rows in groups
        ]
        if self.spacing == "written" and not stated:
            _say_how_joined(table, texts)
        return texts

    def _text(
        self, rows: Sequence[int], cells: list[str], stated: list[bool | None] | None, context: str
    ) -> Text:
        words = [cells[i] for i in rows]
        if self.spacing == "written":
            spaces = written_spaces(words)
            words = [PENN_ESCAPES.get(word, word) for word in words]
        else:
            spaces = [self.spacing == "words"] * len(words)
        if stated:
            said = (stated[i] for i in rows)
            spaces = [a if b is None else b for a, b in zip(spaces, said, strict=True)]
        text, spans = join_words(words, spaces)
        lead = context + gap_between(context, text) if context else ""
        parts = tuple((start + len(lead), end + len(lead)) for start, end in spans)
        return Text(lead + text, len(lead), rows, parts, delimited=True)


def _context(table: Table, rows: Sequence[int], contexts: list[str]) -> str:
    """A text's context stands in its first row, and the others repeat it or are empty."""
    for row in rows:
        if contexts[row] not in ("", contexts[rows[0]]):
            raise table.error(
                row,
                f"context differs from that of row {table.rows[rows[0]]}, where this text starts. "
                "The model reads one context before each text. Tell the texts apart with --group, "
                "or, if the model should not read this column, add --rename context=other.",
            )
    return contexts[rows[0]]


def _stated_spaces(table: Table, column: str) -> list[bool | None]:
    """Whether a space follows each row's word, or None where the cell does not say."""
    cells = [cell.casefold() for cell in table.texts(column)]
    if not any(cells):  # the column may hold the spaces themselves, as spaCy gives them
        spaces: list[bool | None] = [
            isinstance(cell, str) and cell.isspace() for cell in table.frame[table.column(column)]
        ]
        if not any(spaces):
            raise WuglabError(f"{column} is empty in {table.name}. Fill it with yes and no.")
        return spaces
    for index, cell in enumerate(cells):
        if cell not in _ANSWERS and "=" not in cell:
            raise table.error(
                index, f"{column} is {cell[:40]!r}. Write yes if a space follows the word, or no."
            )
    return [_ANSWERS.get(cell, "spaceafter=no" not in cell) for cell in cells]


def _say_how_joined(table: Table, texts: list[Text]) -> None:
    for text in texts:
        for place, ((start, end), (next_start, stop)) in enumerate(pairwise(text.parts)):
            if start < end == next_start < stop:
                logging.getLogger("wuglab").info(
                    f"The words are joined as people write, as in {text.text[start:stop]!r} "
                    f"({table.place(text.indices[place])}). See --spacing and --space-after."
                )
                return
