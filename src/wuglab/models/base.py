"""The questions that shared code asks of a model. A family answers those of its abilities."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import numpy as np

from wuglab.errors import WuglabError, listing
from wuglab.models.abilities import has, require
from wuglab.models.encoding import Encoding, Vocabulary
from wuglab.models.head_names import Head, Heads, head_name, parse_heads
from wuglab.models.layer_names import Layers, parse_layers
from wuglab.models.origin import Origin
from wuglab.models.queries import Advance, Ids, Likeliest, Query, unheeded

if TYPE_CHECKING:
    from torch import Tensor

    from wuglab.models.stepping import Stepper
    from wuglab.models.training.recipe import Recipe
    from wuglab.models.training.trainer import Trainer


class BaseModel(ABC):
    network: Any
    tokenizer: Any
    max_tokens: int
    n_layers = 0
    n_heads = 0

    def __init__(self, origin: Origin, abilities: frozenset[str], vocabulary: Vocabulary) -> None:
        self.label = origin.label
        self.abilities = abilities
        self._spec = Origin(**origin.settings())
        self._vocabulary = vocabulary
        self._start_tokens: list[str] = []  # those used so far, for the record; the latest is last

    def can(self, ability: str) -> bool:
        """Whether this is among the model's `abilities`."""
        return has(self.abilities, ability)

    def _require(self, *needs: str, purpose: str) -> None:
        require(self.label, self.abilities, needs, purpose)

    def _heads(self, value: Heads) -> list[Head]:
        everything = isinstance(value, str) and value.strip().lower() == "all"
        heads = [] if everything else parse_heads(value)
        if not (everything or heads):
            return []
        self._require("attend", purpose="naming heads")
        layers = self._attention_layers
        if everything:
            return [(layer, head) for layer in layers for head in range(self.n_heads)]
        for layer, head in heads:
            if not (layer in layers and 0 <= head < self.n_heads):
                which = f"Its layers are 0 to {len(layers) - 1}"
                if list(layers) != list(range(self.n_layers)):
                    which = f"Its layers with attention are {listing(layers, 50)}"
                raise WuglabError(
                    f"{self.label} has no head {head_name(layer, head)}. {which}, each with heads "
                    f"0 to {self.n_heads - 1}."
                )
        return heads

    # predict, or fill

    @abstractmethod
    def _answer(
        self, queries: Sequence[Query], *, details: bool = False, advance: Advance = unheeded
    ) -> list[np.ndarray]:
        """For each query, (place, column). Entropy and rank may be missing without `details`."""

    @abstractmethod
    def _likeliest(self, queries: Sequence[Query], among: Sequence[int], k: int) -> list[Likeliest]:
        """For queries of one place each."""

    # layers

    def _layers(self, value: Layers) -> list[int]:
        self._require("layers", purpose="reading layers")
        return parse_layers(value, self._last_layer, self.label)

    @property
    def _last_layer(self) -> int:
        raise NotImplementedError

    def _answer_at(
        self, queries: Sequence[Query], layers: Sequence[int], *, details: bool, advance: Advance
    ) -> list[list[np.ndarray]]:
        """For each layer, what `_answer` would give if the model ended there."""
        raise NotImplementedError

    def _vectors(
        self, queries: Sequence[Query], layers: Sequence[int]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Each query's index and states (place, layer, width)."""
        raise NotImplementedError

    # attend

    @property
    def _attention_layers(self) -> Sequence[int]:
        return range(self.n_layers)

    def _attention(
        self, sentences: Sequence[Ids], layers: Sequence[int], *, value_norm: bool = False
    ) -> Iterator[tuple[int, Tensor]]:
        """Each sentence's index and weights (these layers in order, head, from, to)."""
        raise NotImplementedError

    # intervene

    def _ablation(
        self, heads: Sequence[Head], reference: Sequence[Encoding] | None
    ) -> AbstractContextManager[None]:
        """Replace these heads' outputs with zero, or with their mean over the reference."""
        raise NotImplementedError

    def _patched(
        self,
        queries: Sequence[Query],
        donors: Sequence[Ids],
        heads: Sequence[Head],
        advance: Advance,
    ) -> Iterator[list[np.ndarray]]:
        """For each head in turn, the answers when it attends as it does in each query's donor."""
        raise NotImplementedError

    # adapt

    def _stepper(self) -> Stepper:
        raise NotImplementedError

    # tune

    def _trainer(self, recipe: Recipe) -> Trainer:
        raise NotImplementedError

    # embed

    def _embeddings(self, ids: Sequence[int]) -> np.ndarray:
        raise NotImplementedError
