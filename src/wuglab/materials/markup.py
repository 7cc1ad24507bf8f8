"""Roles marked in a sentence: `The clerk {governor:handed} over a {dependent:road map}.`"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from wuglab.characters import require_whole
from wuglab.errors import WuglabError, warn
from wuglab.materials.grid import MAX_CHARACTERS
from wuglab.materials.table import Table

Span = tuple[int, int]

ROLE_NAME = re.compile(r"[^\W\d][\w-]*")
_BRACE = re.compile(rf"\{{(?:({ROLE_NAME.pattern}):)?|\}}")
_WORD = re.compile(r"\S+")
_STRAY_BRACE = re.compile(r"[{｛][^{}｛｝]{0,60}[}｝]?|\S{0,30}[}｝]")
_MISTYPED = re.compile(
    r"[{｛][^{}｛｝:：;=]{0,40}[:：;=][^{}｛｝]{0,200}[}｝)\]]"  # {verb :ran}
    r"|(?:[\[(<]|\b)[^\W\d]\w{0,30}:[^{}]{1,200}[}｝]"  # verb:ran}
    r"|[\[(<](?!(?i:mailto):)[^\W\d]\w{0,30}:[^\W\d][^\[\]()<>]{0,200}[\])>]"  # [verb:ran]
)
_LABELLED = re.compile(
    r"(?:[\w.-]{1,40}(?:[;|] ?|,))+?[a-z]?\d+[a-z]?(?:[;|] ?|,(?!\d))"  # plural;1;The
    r"|(?:[\w.-]{1,40}[;|,])+(?=[A-Z])"  # plural,The
    r"|(?:\(?\d+[a-z]?[.):]|\(?[a-z][.)]|\d+[a-z]?(?= +[A-Z])) +"  # (1a) The
    r"|[^\t]{1,80}\t|# \S+ \d+ \S+$",  # a tab, or the heading of an item in Linger
    re.ASCII,
)


@dataclass(frozen=True)
class Marked:
    text: str
    roles: dict[str, Span]  # in the order in which they open


def parse_markup(text: str) -> Marked:
    """Only `{name:text}` is markup; other braces are text. Roles may nest."""
    if len(text) > MAX_CHARACTERS:
        raise WuglabError(
            f"the sentence has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it over several rows."
        )
    pieces, length, done = [], 0, 0
    spans: dict[str, Span] = {}
    opened: list[str | None] = []  # None is a brace that is text, inside a role
    for brace in _BRACE.finditer(text):
        name = brace[1]
        if name is None and brace[0] == "{":
            opened += [None] if opened else []
            continue
        if name is None and (not opened or (name := opened.pop()) is None):
            continue
        pieces.append(text[done : brace.start()])
        length, done = length + len(pieces[-1]), brace.end()
        if brace[0] == "}":
            spans[name] = (spans[name][0], length)
        elif name in spans:
            raise WuglabError(f"the role {name} is marked twice. Give each span its own name.")
        else:
            spans[name] = (length, length)
            opened.append(name)
    if opened:
        raise WuglabError(f"{{{opened[0]}: is never closed. Write {{{opened[0]}:words}}.")
    plain = "".join(pieces) + text[done:]
    return Marked(plain, {name: _trimmed(plain, name, span) for name, span in spans.items()})


def read_marked(table: Table, column: str = "sentence") -> list[Marked]:
    sentences = []
    for index, text in enumerate(table.texts(column)):
        if not text:
            raise table.error(index, f"{column} is empty. Fill it in, or remove the row.")
        try:
            require_whole(text)
            sentences.append(parse_markup(text))
        except WuglabError as error:
            raise table.error(index, str(error)) from None
    _warn_of_mistyped_marks(table, sentences)
    _warn_of_labels(table, sentences)
    return sentences


def _warn_of_mistyped_marks(table: Table, sentences: list[Marked]) -> None:
    """Where other sentences have roles, any brace that is left over is suspect."""
    patterns = [_MISTYPED, *[_STRAY_BRACE] * any(sentence.roles for sentence in sentences)]
    found = {
        index: match[0]
        for index, sentence in enumerate(sentences)
        if any(sign in sentence.text for sign in "{}｛:")
        for pattern in reversed(patterns)
        if (match := pattern.search(sentence.text))
    }
    if found:
        index, mark = next(iter(found.items()))
        warn(
            f"{table.place(index)}: {mark!r} is not a role, so the model reads it as typed "
            f"({len(found)} of {len(table)} rows have such a mark). A role is written "
            "{name:words}, with no space before the colon or in the name."
        )


def _warn_of_labels(table: Table, sentences: list[Marked]) -> None:
    found = {i: m[0] for i, s in enumerate(sentences) if (m := _LABELLED.match(s.text))}
    if found and 3 * len(found) >= len(sentences):
        index, label = next(iter(found.items()))
        warn(
            f"{len(found)} of {len(table)} sentences seem to start with a label, such as "
            f"{label!r} in {table.place(index)}, and the model reads it as part of the sentence. "
            "Give labels columns of their own, under a header such as item,condition,sentence."
        )


def render_markup(text: str, roles: Mapping[str, Span]) -> str:
    """The inverse of `parse_markup`."""
    pieces, done = [], 0
    opened: list[tuple[str, int]] = []
    by_opening = sorted(roles.items(), key=lambda role: (role[1][0], -role[1][1]))
    for name, (start, end) in [*by_opening, ("", (len(text), len(text)))]:
        while opened and opened[-1][1] <= start:
            close = opened.pop()[1]
            pieces += [text[done:close], "}"]
            done = close
        if opened and opened[-1][1] < end:
            raise WuglabError(f"the roles {opened[-1][0]} and {name} overlap only in part.")
        pieces += [text[done:start], f"{{{name}:" if name else ""]
        done = start
        opened.append((name, end))
    return "".join(pieces)


def word_spans(text: str) -> list[Span]:
    """A word is what stands between spaces, punctuation included."""
    return [word.span() for word in _WORD.finditer(text)]


def _trimmed(text: str, name: str, span: Span) -> Span:
    inside = text[span[0] : span[1]]
    if not inside.strip():
        raise WuglabError(f"the role {name} is empty. Write {{{name}:words}}, or remove it.")
    return span[1] - len(inside.lstrip()), span[0] + len(inside.rstrip())
