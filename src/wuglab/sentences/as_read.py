"""A table's text as its readers saw it, without the marks that only the experimenter sees."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from wuglab.disk import note_marks
from wuglab.errors import WuglabError
from wuglab.sentences.mark_rules import RULES, Doubt, Texts
from wuglab.tables.table import Table

AUTO, TEXT, AS_TYPED = "auto", "text", "as-typed"
SENTENCE_COLUMNS = ("sentence", "context")
_ENDS_A_SENTENCE = re.compile(r"""[.!?。！？]["'”’»)]*$""")


@dataclass(frozen=True)
class Finding:
    index: int  # of the row
    kind: str
    doubt: Doubt | None  # None if the mark was removed


def as_read(
    table: Table,
    columns: Iterable[str] = SENTENCE_COLUMNS,
    *,
    words: str | None = None,
    who: str = "The model reads",
) -> Table:
    """The table with the marks taken out of those columns that it has, and of its `words`.

    `table.marks` says what becomes of a mark that could be text. The result has no doubts left,
    so any part of it can come through here again.
    """
    read, findings = examine(table, columns, words=words)
    if doubts := [(found.index, found.doubt) for found in findings if found.doubt]:
        raise _refusal(table, doubts)
    if changed := _rows_changed(table, findings):
        kinds = " and ".join(
            f"{kind} ({n:,} row{'s' if n > 1 else ''})" for kind, n in changed.items()
        )
        first = table.place(min(found.index for found in findings))
        logging.getLogger("wuglab").info(
            f"{who} the text without its {kinds}, starting with {first}. To keep the "
            f"text exactly as typed, add --marks {AS_TYPED}."
        )
    return read


def examine(
    table: Table, columns: Iterable[str] = SENTENCE_COLUMNS, *, words: str | None = None
) -> tuple[Table, list[Finding]]:
    """The same without refusing, and with what was found in each row."""
    if table.marks == AS_TYPED:
        note_marks(table.name, {"option": AS_TYPED, "rows_changed": {}})
        return table, []
    named = _named(table.marks)
    words = table.column(words) if words and table.has(words) else None
    names = [table.column(name) for name in [*columns, words] if name and table.has(name)]
    typed = {name: table.texts(name) for name in names}
    cells, findings = typed, _labels_as_context(typed, words) if table.marks == AUTO else []
    texts = _texts(cells, words, named)
    for kind, rule in RULES.items():
        changes: dict[str, str] = {}
        doubts: dict[str, list[Doubt]] = {}
        for found in rule(texts):
            if isinstance(found, Doubt):
                doubts.setdefault(found.text, []).append(found)
            elif found.read != found.text:
                changes[found.text] = found.read.strip()
        if doubts and table.marks == AUTO:
            for index, cell in _rows(cells, doubts).items():
                findings += [Finding(index, kind, doubt) for doubt in doubts[cell]]
        if changes:
            findings += [Finding(index, kind, None) for index in _rows(cells, changes)]
            cells = {name: [changes.get(c, c) for c in column] for name, column in cells.items()}
            texts = _texts(cells, words, named)
    note_marks(table.name, {"option": table.marks, "rows_changed": _rows_changed(table, findings)})
    changed = {name: column for name, column in cells.items() if column != typed[name]}
    return replace(table.with_columns(**changed), marks=TEXT), findings


def sentence_columns(table: Table) -> list[str]:
    """For an experiment, in which a prime or a control may be a sentence or only a label."""
    others = [name for name in ("prime", "control") if table.has(name)]
    return [*SENTENCE_COLUMNS, *(name for name in others if " " in "".join(table.texts(name)))]


def _named(marks: str) -> str:
    if marks in (AUTO, TEXT):
        return ""
    if not isinstance(marks, str) or not marks or re.search(r"[^\W_]|[{}]", marks):
        raise WuglabError(
            f"--marks cannot be {marks!r}. Give {AUTO}, {TEXT}, {AS_TYPED}, or the characters that "
            "are marks, as in --marks '/*'."
        )
    return "".join(marks.split())


def _labels_as_context(cells: dict[str, list[str]], words: str | None) -> list[Finding]:
    """A column named context may be a factor, with values such as short and long."""
    contexts = set(cells.get("context", ())) - {""}
    if not contexts or not all(re.fullmatch(r"[\w-]+", cell, re.ASCII) for cell in contexts):
        return []
    index = next(i for i, cell in enumerate(cells["context"]) if cell)
    following = cells.get(words or "sentence", ())
    if not following or not re.match(r"(\{[\w-]+:)?[A-Z][a-z]", following[index]):
        return []
    label = cells["context"][index]
    problem = (
        f"context is {label!r}, which seems to be a label, but the model reads that column before "
        "the sentence. Call it something else, as in --rename context=context_type"
    )
    return [Finding(index, "labels", Doubt(label, problem))]


def _texts(cells: dict[str, list[str]], words: str | None, named: str) -> Texts:
    counts: Counter[str] = Counter()
    openings: set[str] = set()
    for name, column in cells.items():
        counts.update(column)
        if name == words:
            ends = set(filter(_ENDS_A_SENTENCE.search, set(column)))
            column = [column[0], *(b for a, b in pairwise(column) if a in ends)]
        openings.update(column)
    del counts[""]
    return Texts(counts, frozenset(openings), named)


def _rows(cells: dict[str, list[str]], wanted: Iterable[str]) -> dict[int, str]:
    """The rows that hold one of the wanted texts, and which."""
    texts = set(wanted)
    return {i: cell for column in cells.values() for i, cell in enumerate(column) if cell in texts}


def _rows_changed(table: Table, findings: Sequence[Finding]) -> dict[str, int]:
    """By kind. A pair, or a sentence with several candidates, is one row of the file."""
    rows = dict.fromkeys((f.kind, table.rows[f.index]) for f in findings if not f.doubt)
    return dict(Counter(kind for kind, _ in rows))


def _refusal(table: Table, doubts: Sequence[tuple[int, Doubt]]) -> WuglabError:
    """One flag settles all doubts, so the first of each kind is named."""
    firsts: dict[str, tuple[int, Doubt]] = {}
    for index, doubt in sorted(doubts, key=lambda found: found[0]):
        firsts.setdefault(doubt.mark, (index, doubt))
    places = [f"{table.place(index)}: {doubt.problem}." for index, doubt in firsts.values()]
    if (n := len({table.rows[index] for index, _ in doubts})) > 1:
        places.append(f"{n:,} rows have such marks.")
    if marks := "".join(firsts):
        places.append(f"If readers did not see it, add --marks '{marks}' to remove it.")
    return WuglabError(" ".join([*places, f"If it is part of the text, add --marks {TEXT}."]))
