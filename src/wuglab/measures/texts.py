"""What a table asks to have scored: texts, and the parts of them that become result rows."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from wuglab.errors import WuglabError, warn
from wuglab.materials.markup import Marked, Span, word_spans
from wuglab.materials.tables import Table
from wuglab.models.passages import in_context
from wuglab.models.scoring import Passage

LOOKS_TOKENISED = re.compile(r"\w (?:[.,;:!?](?: |$)|n't\b|'s\b)")


@dataclass(frozen=True)
class Text:
    text: str
    start: int  # what comes before this is context
    indices: Sequence[int]  # for each part, its row in the table
    parts: tuple[Span, ...]
    roles: Sequence[str] = ()

    @property
    def scored(self) -> Passage:
        return Passage(self.text, self.parts)

    @property
    def whole(self) -> Passage:
        return Passage(self.text, ((self.start, len(self.text)),))


def sentence_texts(table: Table, by: str, spillover: int = 0) -> list[Text]:
    """A text a row."""
    texts = []
    for index, (sentence, start) in enumerate(in_context(table)):
        parts = _parts(sentence, start, by, spillover)
        roles = list(sentence.roles) if by == "role" else []
        texts.append(Text(sentence.text, start, [index] * len(parts), tuple(parts), roles))
    unmarked = [index for index, text in enumerate(texts) if not text.parts]
    if len(unmarked) == len(texts):
        raise WuglabError(
            f"{table.name} has no roles. Mark them as {{name:words}}, or with `wuglab mark`."
        )
    if unmarked:
        warn(
            f"{len(unmarked)} sentences have no role and so no result, starting with "
            f"{table.place(unmarked[0])}."
        )
    warn_if_tokenised(table, [text.text for text in texts])
    _warn_if_unseen(table, [text.text for text in texts])
    return texts


def _parts(sentence: Marked, start: int, by: str, spillover: int) -> list[Span]:
    if by == "sentence":
        return [(start, len(sentence.text))]
    words = [span for span in word_spans(sentence.text) if span[0] >= start]
    if by != "role":
        return words
    parts = []
    for begin, end in sentence.roles.values():
        following = [stop for first, stop in words if first >= end][:spillover]
        parts.append((begin, max([end, *following])))
    return parts


def word_row_texts(
    table: Table, words: str, group: str | Sequence[str] | None, order: str | None
) -> list[Text]:
    """A table with a word a row: a text a group, in the order in which groups first appear."""
    cells = table.texts(words)
    members: dict[str, list[int]] = {}
    for index, name in enumerate(table.items(group) if group else [""] * len(table)):
        members.setdefault(name, []).append(index)
    groups = list(members.values())
    if order is not None:
        groups = _in_order(table, groups, order)
    if "" in cells:
        warn(f"{table.place(cells.index(''))}: {words} is empty. Such rows get no score.")
    texts = []
    for indices in groups:
        parts, start = [], 0
        for index in indices:
            parts.append((start, start + len(cells[index])))
            start += len(cells[index]) + 1
        texts.append(Text(" ".join(cells[i] for i in indices), 0, indices, tuple(parts)))
    return texts


def _in_order(table: Table, groups: list[list[int]], order: str) -> list[list[int]]:
    numbers = table.numbers(order)
    if numbers.isna().any():
        raise table.error(int(numbers.isna().argmax()), f"{order} is empty. Give every word one.")
    places: list[Any] = numbers.tolist()
    groups = [sorted(indices, key=places.__getitem__) for indices in groups]
    neighbours = [pair for indices in groups for pair in pairwise(indices)]
    for first, second in neighbours:
        if places[first] == places[second]:
            raise table.error(
                second,
                f"{order} = {places[second]:g} is also in row {table.rows[first]} of the same "
                "text. Name the columns that tell texts and readers apart with --group, as in "
                "--group story,reader.",
            )
    steps = [places[second] - places[first] for first, second in neighbours]
    if steps and min(steps) == 1 and max(steps) > 1:
        after_gap = neighbours[next(i for i, step in enumerate(steps) if step > 1)][1]
        warn(
            f"{table.place(after_gap)}: {order} skips a number here. If rows were removed, the "
            "model reads a text with words missing: score first and remove rows afterwards."
        )
    return groups


def unseen_differences(text: str) -> Iterator[tuple[str, str]]:
    """What a reader cannot see and a model can: each kind, with its detail."""
    for character in dict.fromkeys(text):
        if character != " " and unicodedata.category(character) in ("Zs", "Cf"):
            yield "invisible character", unicodedata.name(character, repr(character)).lower()
    if not unicodedata.is_normalized("NFC", text):
        yield "decomposed accents", "a model may read these differently from composed ones"


def _warn_if_unseen(table: Table, texts: Sequence[str]) -> None:
    found = [i for i, text in enumerate(texts) if any(unseen_differences(text))]
    if found:
        warn(
            f"{len(found)} of {len(texts)} texts have no-break spaces, invisible characters or "
            f"decomposed accents, starting with {table.place(found[0])}. They are scored as typed, "
            "which can raise surprisal. `wuglab check` names them."
        )


def warn_if_tokenised(table: Table, texts: Sequence[str]) -> None:
    found = [index for index, text in enumerate(texts) if LOOKS_TOKENISED.search(text)]
    if found:
        warn(
            f"The text looks tokenised in {len(found)} of {len(texts)} rows, starting with "
            f"{table.place(found[0])}: it has a space before punctuation. It is scored as typed, "
            "but models learn from ordinary spacing."
        )
