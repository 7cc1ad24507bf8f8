"""The sentences of a text file, a table, a treebank or a named corpus, for training and tuning."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wuglab.corpora.tagged import TAGGED_CORPORA, as_written, tagged_sentences
from wuglab.corpora.treebanks import TREEBANK_SUFFIXES, read_treebank, treebank_names
from wuglab.disk import note_input
from wuglab.errors import WuglabError, listing, warn
from wuglab.sentences.as_read import AS_TYPED, AUTO, as_read
from wuglab.tables.columns import assignments, column_key
from wuglab.tables.delimited import OPENING_LINES, is_prose
from wuglab.tables.encodings import guessed_encoding, text_lines
from wuglab.tables.files import STANDARD_INPUT
from wuglab.tables.markup import parse_markup, read_marked
from wuglab.tables.reading import Table, TableSource, read_table
from wuglab.tables.stacking import several_files

_TEXT_SUFFIXES = ("", ".txt", ".text", ".tokens", ".raw")


class Text(NamedTuple):
    name: str
    sentences: Iterator[str]
    is_table: bool = False


def read_texts(
    sources: Sequence[TableSource], options: Mapping[str, Any] = {}, *, tokenised: bool = False
) -> list[Text]:
    """The sentences without role markup. Their readers saw other marks, unless --marks is given.

    `tokenised` leaves the spaces that Brown and MASC have around their punctuation.
    """
    marks = options.get("marks") or AUTO
    texts = []
    for source in sources:
        text = _outside_a_table(source, options, tokenised)
        if text is None:
            table = read_table(source, options)
            text = Text(table.name, _table_sentences(table, marks), is_table=True)
        elif marks in (AUTO, AS_TYPED):
            text = Text(text.name, map(_without_roles, text.sentences))
        else:
            text = Text(text.name, map(_without_roles, _without_marks(text, marks)))
        texts.append(text)
    if options.get("where") and not any(text.is_table for text in texts):
        raise WuglabError(
            "--where picks the rows of a table, and no corpus here is one. Leave it out. To pick "
            "genres of a named corpus, write them after its name, as in brown:news."
        )
    return texts


def validation_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """--where and --sheet pick out the corpus; they would empty or miss a second table."""
    return {name: options.get(name) for name in ("rename", "encoding", "marks")}


def without_held_out(sentences: Sequence[str], held_out: Sequence[str], name: str) -> list[str]:
    """A held-out sentence that was also learnt would lower the held-out loss."""
    excluded = set(held_out)
    kept = [sentence for sentence in sentences if sentence not in excluded]
    report_overlap(len(sentences), len(kept), name)
    return kept


def report_overlap(given: int, kept: int, name: str) -> None:
    if given and not kept:
        raise WuglabError(
            f"Every sentence of {name} is in the validation text too. Hold out other sentences."
        )
    if kept < given:
        warn(
            f"Sentences of {name} that are held out too are not trained on: {given - kept} in all."
        )


def _table_sentences(table: Table, marks: str) -> Iterator[str]:
    read = table if marks == AUTO else as_read(table, ["sentence"])
    return (marked.text for marked in read_marked(read))


def _without_marks(text: Text, marks: str) -> list[str]:
    """The rules for marks weigh all sentences together, so these are held in memory."""
    frame = pd.DataFrame({"sentence": list(text.sentences)}, dtype="str")
    table = Table(frame, text.name, np.arange(1, len(frame) + 1), marks=marks)
    return [sentence for sentence in as_read(table).texts("sentence") if sentence]


def _without_roles(sentence: str) -> str:
    if "{" in sentence:
        with suppress(WuglabError):  # running text may hold any braces, as in a line of code
            return parse_markup(sentence).text
    return sentence


def _outside_a_table(
    source: TableSource, options: Mapping[str, Any], tokenised: bool
) -> Text | None:
    if not isinstance(source, str | os.PathLike) or os.fspath(source) == STANDARD_INPUT:
        return None
    given = os.fspath(source)
    path, name = Path(given).expanduser(), given.partition(":")[0]
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        if path.suffix.lower() in TREEBANK_SUFFIXES:
            return Text(path.name, (sentence.text for sentence in read_treebank(path)))
        return _prose(path, options) if path.suffix.lower() in _TEXT_SUFFIXES else None
    if name in TAGGED_CORPORA:
        sentences = (sentence.text for sentence in tagged_sentences(given))
        return Text(given, sentences if tokenised else map(as_written, sentences))
    if name in treebank_names():
        return Text(given, (sentence.text for sentence in read_treebank(given)))
    if os.path.exists(path) or several_files(path):  # noqa: PTH110 (a pipe, a folder or a pattern)
        return None
    raise WuglabError(
        f"There is no file or corpus {given!r}. Give a text file, a table, a CoNLL-U file, or one "
        f"of: {listing([*TAGGED_CORPORA, *treebank_names()])}."
    )


def _prose(path: Path, options: Mapping[str, Any]) -> Text | None:
    """A text file's lines, or None if it is a table."""
    if options.get("columns") or options.get("sheet"):
        return None
    note_input(path)
    try:
        with path.open("rb") as file:
            encoding = options.get("encoding") or guessed_encoding(file, path.name)
    except OSError as error:
        raise WuglabError(f"{path} cannot be read: {error.strerror}.") from None
    renamed = [old for old, _ in assignments(options.get("rename"), "--rename", "OLD=NEW")]
    opening = list(islice(text_lines(path, encoding), OPENING_LINES))
    if not is_prose(opening, path.name, {"sentence", *map(column_key, renamed)}):
        return None
    return Text(path.name, filter(None, map(str.strip, text_lines(path, encoding))))
