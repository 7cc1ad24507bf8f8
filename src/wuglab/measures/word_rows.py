"""From a table with a word a row to the texts that its readers saw."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, get_args

from wuglab.errors import WuglabError, require_choice, warn
from wuglab.materials.joining import PENN_ESCAPES, join_words, written_spaces
from wuglab.materials.tables import Table
from wuglab.measures.row_order import warn_of_gaps, warn_of_order, warn_of_repeats, warn_of_sorting
from wuglab.measures.texts import Text, warn_of_characters

Spacing = Literal["written", "words", "none"]
_ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "1", "1.0", "_"], True),
    **dict.fromkeys(["no", "n", "false", "0", "0.0"], False),
    **dict.fromkeys(["", "na", "nan", "#n/a", "."], None),
}


@dataclass(frozen=True)
class WordRows:
    """The columns that make texts of a table's words."""

    words: str
    group: str | Sequence[str] | None = None
    order: str | None = None
    spacing: Spacing = "written"
    space_after: str | None = None

    def __post_init__(self) -> None:
        require_choice("spacing", self.spacing, get_args(Spacing))

    def texts(self, table: Table) -> list[Text]:
        """A text a group, in the order in which groups first appear."""
        cells = table.texts(self.words)
        groups = self._groups(table, cells)
        if "" in cells:
            empty = table.place(cells.index(""))
            warn(f"{empty}: {self.words} is empty. Such rows get no score.")
        if table.has("context"):
            warn(
                f"With --words, the model does not read the context column of {table.name}. To "
                "have it read, give its words rows of their own in the same text."
            )
        stated = _stated_spaces(table, self.space_after) if self.space_after else None
        texts = [self._joined(indices, cells, stated) for indices in groups]
        if self.spacing == "written" and not stated:
            _say_how_joined(table, texts)
        warn_of_characters(table, texts)
        return texts

    def _groups(self, table: Table, cells: list[str]) -> list[list[int]]:
        members: dict[str, list[int]] = {}
        for index, name in enumerate(table.items(self.group) if self.group else [""] * len(table)):
            members.setdefault(name, []).append(index)
        groups = list(members.values())
        if self.order is not None:
            groups = _in_order(table, groups, self.order)
        elif warn_of_sorting(table, groups, cells):
            return groups
        repeats = warn_of_repeats(table, groups, cells, self.words, self.group)
        if self.order is None and not repeats:
            warn_of_order(table, groups, grouped=bool(self.group))
        return groups

    def _joined(self, rows: list[int], cells: list[str], stated: list[bool | None] | None) -> Text:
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
        return Text(text, 0, rows, tuple(spans), delimited=True)


def _in_order(table: Table, groups: list[list[int]], order: str) -> list[list[int]]:
    numbers = table.numbers(order)
    if numbers.isna().any():
        raise table.error(int(numbers.isna().argmax()), f"{order} is empty. Give every word one.")
    places: list[Any] = numbers.tolist()
    groups = [sorted(indices, key=places.__getitem__) for indices in groups]
    for first, second in (pair for indices in groups for pair in pairwise(indices)):
        if places[first] == places[second]:
            raise table.error(
                second,
                f"{order} = {places[second]:g} is also in row {table.rows[first]} of the same "
                "text. Name the columns that tell texts and readers apart with --group, as in "
                "--group story,reader.",
            )
    warn_of_gaps(table, groups, places, order)
    return groups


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
