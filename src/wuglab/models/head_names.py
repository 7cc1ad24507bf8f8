"""Attention heads are written 7-9: layer 7, head 9, both from zero."""

import re
from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeAlias

from wuglab.errors import WuglabError

Head: TypeAlias = tuple[int, int]
Heads: TypeAlias = str | Head | Iterable[str | Head]


def head_name(layer: int, head: int) -> str:
    return f"{layer}-{head}"


def head_in_words(layer: int, head: int) -> str:
    """For a sentence, in which "head 2-8" would be read as a range of heads."""
    return f"head {head} of layer {layer}"


def parse_heads(value: Heads) -> list[Head]:
    """Read "7-9", "7-9,3-4", a (layer, head) pair, or a list of these. Repeats are dropped."""
    return list(dict.fromkeys(_parse(value)))


def with_names(value: Any) -> Any:
    """The same value, with each (layer, head) pair in it written as a name."""
    if not isinstance(value, list | tuple):
        return value
    if len(value) == 2 and all(isinstance(part, Integral) for part in value):
        return head_name(*value)
    return [with_names(part) for part in value]


def _parse(value: Any) -> list[Head]:
    if isinstance(value, str):
        return [_parse_name(name) for name in value.split(",") if name.strip()]
    if not isinstance(value, Iterable):
        return [_parse_name(str(value))]
    named = with_names(list(value))
    return _parse(named) if isinstance(named, str) else [h for part in named for h in _parse(part)]


def _parse_name(name: str) -> Head:
    match = re.fullmatch(r"\s*(\d{1,6})-(\d{1,6})\s*", name)
    if not match:
        raise WuglabError(
            f"{name!r} is not a head. Write LAYER-HEAD, both counted from zero, such as 7-9."
        )
    return int(match[1]), int(match[2])
