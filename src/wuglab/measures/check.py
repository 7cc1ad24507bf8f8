"""What a model will make of a table, and what in it would spoil an experiment."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from statistics import median_low

import pandas as pd

from wuglab.errors import warn
from wuglab.measures.several import Models, with_each
from wuglab.measures.tabulation import result
from wuglab.measures.texts import CHAT_MARKER, LOOKS_TOKENISED, indices_by, words_from
from wuglab.models.encoding import Encoding, encode
from wuglab.models.model import Model
from wuglab.models.passages import in_context
from wuglab.options import Arguments, MeasureOptions
from wuglab.sentences.as_read import AS_TYPED, examine
from wuglab.sentences.locating import differences
from wuglab.tables.markup import Marked
from wuglab.tables.reading import Table, TableSource, read_table

_Problem = tuple[int, str, str]  # the row's index, the kind, and the detail
# By spelling alone, so without words such as unit, one and hour.
_WRONG_ARTICLE = re.compile(
    r"\b(?:a|^A) (?!eu|ewe|onc?e)(?:[aeio]|u[glmp]|un[^ia])[a-z]+|\b[Aa]n [b-df-gj-np-tv-wyz][a-z]+"
)


def check_table(
    table: TableSource, model: Models, settings: Arguments, options: MeasureOptions
) -> pd.DataFrame:
    item, start_token = settings.item, settings.start_token
    stimuli = read_table(table, options)
    read, marks = examine(stimuli)
    placed = in_context(read)
    items = stimuli.items(item) if item else stimuli.labels("item") if stimuli.has("item") else []
    conditions = stimuli.labels("condition") if stimuli.has("condition") else [""] * len(stimuli)

    def measure(loaded: Model) -> pd.DataFrame:
        sentences = [sentence for sentence, _ in placed]
        texts, starts = [s.text for s in sentences], [start for _, start in placed]
        encodings = encode(loaded, texts, starts=starts, start_token=start_token, scoring=True)
        frame = pd.DataFrame(
            [_overview(loaded, *where, e) for where, e in zip(placed, encodings, strict=True)]
        )
        problems = [
            (found.index, found.kind, found.doubt.problem if found.doubt else "not read")
            for found in marks
        ]
        problems += [*_duplicates(stimuli, sentences), *_wrong_articles(texts)]
        for index, (sentence, encoding) in enumerate(zip(sentences, encodings, strict=True)):
            problems += [
                (index, *found) for found in _sentence_problems(loaded, sentence, encoding)
            ]
        if any(items):
            problems += _item_problems(items, conditions, sentences, frame)
        by_row: list[list[str]] = [[] for _ in sentences]
        for index, kind, detail in problems:
            by_row[index].append(f"{kind}: {detail}")
        if problems:
            counts = Counter(kind for _, kind in {(index, kind) for index, kind, _ in problems})
            listed = ", ".join(f"{kind} ({n})" for kind, n in sorted(counts.items()))
            whose = f" for {loaded.label}" if isinstance(model, list | tuple) else ""
            warn(f"Rows of {stimuli.name} with problems{whose}: {listed}. See the problems column.")
        return result(stimuli, loaded, frame.assign(problems=["; ".join(row) for row in by_row]))

    # A chat template's marker is a problem to list, not to refuse.
    return with_each(model, options, replace(stimuli, marks=AS_TYPED), measure)


def _overview(model: Model, sentence: Marked, start: int, encoding: Encoding) -> dict[str, object]:
    text = sentence.text
    words = words_from(text, start)
    tokens = encoding.tokens_in((start, len(text)))
    split = [span for span in words if _is_split(text, span, encoding)]
    return {
        "n_words": len(words),
        "n_tokens": len(tokens),
        "tokens": " ".join(model.vocabulary.token(encoding.ids[token]) for token in tokens),
        "roles": "; ".join(f"{name}: {text[a:b]}" for name, (a, b) in sentence.roles.items()),
        "split_words": " ".join(text[a:b] for a, b in split),
    }


def _is_split(text: str, word: tuple[int, int], encoding: Encoding) -> bool:
    """Punctuation around a word is nearly always a token of its own, and does not count."""
    letters = [i for i in range(*word) if unicodedata.category(text[i])[0] != "P"]
    return bool(letters) and len(encoding.tokens_in((letters[0], letters[-1] + 1))) > 1


def _duplicates(table: Table, sentences: list[Marked]) -> Iterator[_Problem]:
    seen: dict[str, int] = {}
    for index, sentence in enumerate(sentences):
        first = seen.setdefault(" ".join(sentence.text.split()), index)
        if first != index:
            yield index, "duplicate", f"the same as row {table.rows[first]}"


def _wrong_articles(texts: list[str]) -> Iterator[_Problem]:
    """In other languages, a and an are other words."""
    if any(re.search(r"\b(?:[Tt]he|[Ss]he|and|with|that)\b", text) for text in texts):
        for index, text in enumerate(texts):
            if found := _WRONG_ARTICLE.search(text):
                yield index, "wrong article", found[0]


def _sentence_problems(
    model: Model, sentence: Marked, encoding: Encoding
) -> Iterator[tuple[str, str]]:
    text = sentence.text
    if len(encoding.ids) > model.max_tokens:
        yield "too long", f"{len(encoding.ids)} tokens, and the model takes {model.max_tokens}"
    if LOOKS_TOKENISED.search(text):
        yield "looks tokenised", "a space before punctuation"
    if marker := CHAT_MARKER.search(text):
        yield "chat marker", f"{marker[0]} is read as ordinary characters"
    for character in dict.fromkeys(text):
        if character != " " and unicodedata.category(character) in ("Zs", "Cf"):
            yield "invisible character", unicodedata.name(character, repr(character)).lower()
    for unknown in model.vocabulary.unknown_text(text, encoding):
        yield "unknown to the model", unknown
    for name, (start, end) in sentence.roles.items():
        if any(_is_split(text, word, encoding) for word in words_from(text[:end], start)):
            yield "split word", f"the role {name} is {len(encoding.tokens_in((start, end)))} tokens"
        if encoding.overhangs((start, end)):
            yield "role cuts a token", name


def _item_problems(
    items: list[str], conditions: list[str], sentences: list[Marked], frame: pd.DataFrame
) -> Iterator[_Problem]:
    members = indices_by(items)
    members.pop("", None)  # a filler may have no item
    sizes = Counter(len(indices) for indices in members.values())
    usual = max(sizes, key=lambda size: (sizes[size], size))
    words, tokens = frame["n_words"].tolist(), frame["n_tokens"].tolist()
    for indices in members.values():
        roles = {name for i in indices for name in sentences[i].roles}
        unequal = len({(words[i], tokens[i]) for i in indices}) > 1
        for i in indices:
            if len(indices) != usual:
                yield i, "unpaired item", f"{len(indices)} of the usual {usual} rows"
            if unequal:
                yield i, "unequal length", f"{words[i]} words and {tokens[i]} tokens here"
            for name in sorted(roles - sentences[i].roles.keys()):
                yield i, "missing role", name
    yield from _repeated_conditions(list(members.values()), conditions)
    yield from _further_differences(list(members.values()), sentences)


def _repeated_conditions(items: list[list[int]], conditions: list[str]) -> Iterator[_Problem]:
    """If every item repeats its conditions, another column is the second factor."""
    counts = [Counter(conditions[i] for i in rows) for rows in items]
    usual = min(max(count.values()) for count in counts) if len(items) > 1 else 1
    for rows, count in zip(items, counts, strict=True):
        for i in rows:
            if conditions[i] and count[conditions[i]] > usual:
                yield i, "repeated condition", f"{count[conditions[i]]} rows are {conditions[i]}"


def _further_differences(items: list[list[int]], sentences: list[Marked]) -> Iterator[_Problem]:
    """Items whose sentences differ, outside their roles, in more places than most items' do."""
    found: list[tuple[int, str, list[tuple[int, int]]]] = []
    for rows in (rows for rows in items if len(rows) > 1 and all(sentences[i].roles for i in rows)):
        texts = [_outside_roles(sentences[i]) for i in rows]
        found += zip(rows, texts, differences(texts), strict=True)
    usual = median_low(len(places) for _, _, places in found) if found else 0
    for index, text, places in found:
        if len(places) > usual:
            words = [" ".join(text.split()[first:stop]) or "nothing" for first, stop in places]
            yield index, "differs outside its roles", ", ".join(words)


def _outside_roles(sentence: Marked) -> str:
    characters = list(sentence.text)
    for start, end in sentence.roles.values():
        characters[start:end] = [""] * (end - start)
    return "".join(characters)
