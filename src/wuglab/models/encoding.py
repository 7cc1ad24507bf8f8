"""Text to tokens, and the one alignment between the two: by character offsets."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from tokenizers import Tokenizer

from wuglab.errors import WuglabError, require_choice
from wuglab.options import StartToken

if TYPE_CHECKING:
    from wuglab.models.model import Model

Span = tuple[int, int]
_STRAY_SPACE = re.compile(r"^[ \t\r\n]|[ \t\r\n]$|[\t\r\n]|  ")
_UNBROKEN = re.compile(r"[^ \t\r\n]+")


@dataclass(frozen=True)
class Encoding:
    ids: tuple[int, ...]
    first: int  # the text's own tokens are ids[first:end]; those around them are special
    starts: tuple[int, ...]  # of each own token, in characters
    stops: tuple[int, ...]
    pieces: tuple[int | None, ...]  # of each own token, its word as the tokenizer sees words

    @property
    def end(self) -> int:
        return self.first + len(self.starts)

    def tokens_in(self, span: Span) -> range:
        """The places in `ids` of the tokens that overlap these characters."""
        if span[0] >= span[1]:
            return range(0)
        low, high = bisect_right(self.stops, span[0]), bisect_left(self.starts, span[1])
        return range(self.first + low, self.first + max(low, high))

    def span_of(self, token: int) -> Span:
        return self.starts[token - self.first], self.stops[token - self.first]


class Vocabulary:
    """A private copy of a tokenizer, so that the caller's settings neither matter nor change."""

    def __init__(self, tokenizer: Any, config: Any) -> None:
        self.backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.backend.no_padding()
        self.backend.no_truncation()
        self.backend.encode_special_tokens = True  # a typed [SEP] is text
        sample = self.backend.encode("a")
        own = [i for i, special in enumerate(sample.special_tokens_mask) if not special]
        self.prefix = tuple(sample.ids[: own[0]] if own else ())
        self.suffix = tuple(sample.ids[own[-1] + 1 :] if own else ())
        self.mask: int | None = tokenizer.mask_token_id
        self.end: int | None = tokenizer.eos_token_id
        self.special = frozenset(tokenizer.all_special_ids)
        self.size: int = self.backend.get_vocab_size()
        starts = (tokenizer.bos_token_id, getattr(config, "bos_token_id", None), self.end)
        self.start = next((i for i in starts if i is not None and i < self.size), None)
        self.unknown: int | None = tokenizer.unk_token_id

    @cached_property
    def word_openers(self) -> frozenset[int]:
        """The tokens that begin with a space. Empty where tokens mark the ends of words instead."""
        tokens = self.backend.get_vocab()
        if marker := getattr(self.backend.model, "continuing_subword_prefix", None):
            return frozenset(
                i for t, i in tokens.items() if t[:1].isalnum() and not t.startswith(marker)
            )
        return frozenset(i for token, i in tokens.items() if token.startswith(("Ġ", "▁", " ")))

    def unknown_text(self, text: str, encoding: Encoding) -> list[str]:
        """The characters that reach the model as its unknown token."""
        own = range(encoding.first, encoding.end)
        return [text[slice(*encoding.span_of(t))] for t in own if encoding.ids[t] == self.unknown]

    def token(self, token_id: int) -> str:
        return self.backend.id_to_token(token_id) or ""

    def text(self, token_id: int) -> str:
        return self.backend.decode([token_id]).strip()


def encode(
    model: Model, texts: Sequence[str], *, start_token: StartToken = "auto", scoring: bool = False
) -> list[Encoding]:
    """Tokenise. Line breaks and runs of spaces reach the model as one space."""
    prefix = _start_tokens(model, start_token, scoring)
    suffix = model._vocabulary.suffix if model.kind == "masked" else ()
    tidied = [_tidy(text) for text in texts]
    raw = model._vocabulary.backend.encode_batch([t for t, _ in tidied], add_special_tokens=False)
    encodings = []
    for (text, origins), tokens in zip(tidied, raw, strict=True):
        spans = [_without_space(text, *span) for span in tokens.offsets]
        if origins:
            spans = [(origins[start], origins[stop - 1] + 1) for start, stop in spans]
        starts, stops = tuple(span[0] for span in spans), tuple(span[1] for span in spans)
        ids = (*prefix, *tokens.ids, *suffix)
        encodings.append(Encoding(ids, len(prefix), starts, stops, tuple(tokens.word_ids)))
    return encodings


def _start_tokens(model: Model, start_token: StartToken, scoring: bool) -> tuple[int, ...]:
    require_choice("start_token", start_token, get_args(StartToken))
    vocabulary = model._vocabulary
    if start_token == "none":
        return ()
    if vocabulary.prefix or (start_token == "auto" and not (scoring and model.kind == "causal")):
        return vocabulary.prefix
    if vocabulary.start is None:
        raise WuglabError(
            f"{model.label} has neither a start token nor an end token to use as one. "
            "Use --start-token none, which leaves the first word unscored."
        )
    return (vocabulary.start,)


def _tidy(text: str) -> tuple[str, list[int] | None]:
    """The text with single spaces, and where each of its characters came from."""
    if not _STRAY_SPACE.search(text):
        return text, None
    parts = list(_UNBROKEN.finditer(text))
    origins = [i for part in parts for i in range(part.start(), part.end() + 1)]
    return " ".join(part[0] for part in parts), origins


def _without_space(text: str, start: int, stop: int) -> Span:
    """A token's characters. One that is only space belongs to the character after it."""
    while start < len(text) - 1 and text[start].isspace():
        start += 1
    start = min(start, len(text) - 1)
    return start, max(stop, start + 1)
