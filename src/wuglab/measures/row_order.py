"""Signs that the rows of a word-a-row table do not make the text that was read."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from wuglab.errors import WuglabError, warn
from wuglab.materials.columns import column_key, column_list
from wuglab.materials.tables import Table

Groups = Sequence[Sequence[int]]  # each text's rows, as the model will read them

_POSITION = re.compile(
    r"(word|token|ia|w)\.?(pos|position|order|index|idx|number|num|nr|no|id)(in\w+)?"
    r"|position|pos|zone|order|index|region"
)
_PHRASE = 4  # words: a phrase this long seldom comes again by chance
_REPEATED = 0.45  # of a text's words; a second reading makes it half
_SORTED_BY_CHANCE = 7  # distinct words that could be in alphabetical order in a real sentence
_SORTED = 0.9  # of neighbours; alphabets differ on accents and punctuation
_LATE_START = 5
_SCORE_FIRST = (
    "If rows were removed, the model reads a text with words missing: score first and remove rows "
    "afterwards."
)


def warn_of_sorting(table: Table, groups: Groups, cells: list[str]) -> bool:
    """Say whether a text's words are in alphabetical order, by any program's alphabet."""
    for rows in groups:
        pairs = [(cells[a], cells[b]) for a, b in pairwise(rows) if cells[a] != cells[b]]
        rising = max(sum(key(a) <= key(b) for a, b in pairs) for key in (str, str.casefold))
        if len(pairs) >= _SORTED_BY_CHANCE and rising >= _SORTED * len(pairs):
            warn(
                f"{table.place(rows[0])}: the words are in alphabetical order, and the model reads "
                "them so. Name the column of their positions with --order."
            )
            return True
    return False


def warn_of_repeats(
    table: Table, groups: Groups, cells: list[str], words: str, group: str | Sequence[str] | None
) -> bool:
    """Say whether a text holds its words again, as when each reader has rows of their own."""
    for rows in groups:
        if (again := _repetition(rows, cells)) is not None:
            named = [*column_list(group or []), _reader_column(table, rows, cells) or "COLUMN"]
            warn(
                f"{table.place(again)}: the text in {words} repeats itself from here, so the model "
                "predicts words that it has just read. If each reader or condition has its own "
                f"rows, name the column that tells them apart: --group {','.join(named)}."
            )
            return True
    return False


def _repetition(rows: Sequence[int], cells: list[str]) -> int | None:
    """Where the longest repetition starts, if the text repeats as a whole or word by word."""
    rows = [row for row in rows if cells[row]]
    words = [cells[row] for row in rows]
    doubled = {i for i in range(1, len(words)) if words[i] == words[i - 1]}
    length = max(2, min(_PHRASE, len(words) // 2))
    first_seen: dict[tuple[str, ...], int] = {}
    again: set[int] = set()
    for i in range(len(words) - length + 1):
        if first_seen.setdefault(tuple(words[i : i + length]), i) != i:
            again.update(range(i, i + length))
    for places in (doubled, again):
        if len(places) >= max(2, _REPEATED * len(words)):
            runs = groupby(range(len(words)), key=places.__contains__)
            return rows[max((list(run) for repeats, run in runs if repeats), key=len)[0]]
    return None


def _reader_column(table: Table, rows: Sequence[int], cells: list[str]) -> str | None:
    """The column that parts these rows into the fewest readings, none of which repeats."""
    distinct = len({cells[row] for row in rows})
    own, counts = table.subset(rows), {}
    for column in table.frame.columns:
        readings: dict[str, list[int]] = {}
        for row, value in zip(rows, own.texts(column), strict=True):
            readings.setdefault(value, []).append(row)
        fullest = max(len({cells[row] for row in part}) for part in readings.values())
        if 2 * fullest > distinct and all(_repetition(p, cells) is None for p in readings.values()):
            counts[column] = len(readings)
    return min(counts, key=counts.__getitem__, default=None)


def warn_of_order(table: Table, groups: Groups, *, grouped: bool) -> None:
    """For a table that is read from the top: does a column of positions say otherwise?"""
    for column in (c for c in table.frame.columns if _POSITION.fullmatch(column_key(c))):
        try:
            places = table.numbers(column).tolist()
        except WuglabError:  # parts of speech, perhaps
            continue
        if _warn_of_positions(table, groups, places, column, grouped):
            return


def _warn_of_positions(
    table: Table, groups: Groups, places: list[float], column: str, grouped: bool
) -> bool:
    steps = [b - a for rows in groups for a, b in pairwise(sorted({places[i] for i in rows}))]
    if not steps or 2 * steps.count(1) < len(steps):  # these numbers do not count words
        return False
    for rows in groups:
        back = next((b for a, b in pairwise(rows) if places[b] < places[a]), None)
        if back is None:
            continue
        if len({places[row] for row in rows}) == len(rows):
            warn(
                f"{table.place(back)}: {column} goes back here, but the model reads the rows from "
                f"the top. If they are out of order, add --order {column}."
            )
            return True
        if not grouped:
            warn(
                f"{table.place(back)}: {column} starts again here, but the model reads all the "
                "rows as one text. If they are several, name the column that tells them apart "
                f"with --group, and add --order {column}."
            )
            return True
    return warn_of_gaps(table, groups, places, column)


def warn_of_gaps(
    table: Table, groups: Groups, places: list[float], column: str, remedy: str = _SCORE_FIRST
) -> bool:
    """Say whether positions that count words skip some, within a text or before its first."""
    steps = {b: places[b] - places[a] for rows in groups for a, b in pairwise(rows)}
    if min((step for step in steps.values() if step > 0), default=0) != 1:
        return False
    ends = {places[rows[-1]] for rows in groups}  # positions may run on from text to text
    starts = {rows[0]: places[rows[0]] for rows in groups}
    lowest = min(starts.values())
    problems = [(row, "skips a number here") for row, step in steps.items() if step > 1] or [
        (row, f"starts at {start:g} in this text")
        for row, start in starts.items()
        if (start > 1 or start > lowest) and start <= _LATE_START and start - 1 not in ends
    ]
    for row, problem in problems[:1]:
        warn(f"{table.place(row)}: {column} {problem}. {remedy}")
    return bool(problems)
