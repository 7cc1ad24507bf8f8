"""The tokens of a Hugging Face tokenizer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tokenizers import Tokenizer

from wuglab.models.encoding import Tokens, Vocabulary


class Subwords(Vocabulary):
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
        self.mask = tokenizer.mask_token_id
        self.end = tokenizer.eos_token_id
        self.special = frozenset(tokenizer.all_special_ids)
        self.size = self.backend.get_vocab_size()
        starts = (tokenizer.bos_token_id, getattr(config, "bos_token_id", None), self.end)
        self.start = next((i for i in starts if i is not None and i < self.size), None)
        self.unknown = tokenizer.unk_token_id

    @cached_property
    def word_openers(self) -> frozenset[int]:
        """The tokens that begin with a space. Empty where tokens mark the ends of words instead."""
        tokens = self.backend.get_vocab()
        if marker := getattr(self.backend.model, "continuing_subword_prefix", None):
            return frozenset(
                i for t, i in tokens.items() if t[:1].isalnum() and not t.startswith(marker)
            )
        return frozenset(i for token, i in tokens.items() if token.startswith(("Ġ", "▁", " ")))

    def tokenise(self, texts: Sequence[str]) -> Sequence[Tokens]:
        return self.backend.encode_batch(texts, add_special_tokens=False)

    def token(self, token_id: int) -> str:
        return self.backend.id_to_token(token_id) or ""

    def text(self, token_id: int) -> str:
        return self.backend.decode([token_id]).strip()
