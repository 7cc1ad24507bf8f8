"""A transformers network and its tokenizer, answering the shared questions."""

from __future__ import annotations

import copy
import timeit
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from wuglab.errors import WuglabError
from wuglab.models.encoding import Encoding
from wuglab.models.head_names import Head
from wuglab.models.kernels import without_dropout
from wuglab.models.memory import enough_memory
from wuglab.models.model import Model
from wuglab.models.origin import Origin
from wuglab.models.queries import Advance, Ids, Query, unheeded
from wuglab.models.training.recipe import Recipe
from wuglab.models.transformer import answers, architecture, forward, interventions
from wuglab.models.transformer.attention import token_attention
from wuglab.models.transformer.heads import HeadMap
from wuglab.models.transformer.projection import Projection
from wuglab.models.transformer.step import FusedStepper
from wuglab.models.transformer.trainer import TransformerTrainer
from wuglab.models.transformer.trial import require_gradients, require_sound
from wuglab.models.transformer.vocabulary import Subwords


def abilities_of(config: Any, masked: bool) -> frozenset[str]:
    _, has_heads = architecture.layers_and_heads(config)
    of_heads = ["attend", "intervene"] if has_heads else []
    return frozenset(["fill" if masked else "predict", "adapt", "tune", "embed", *of_heads])


class Transformer(Model):
    def __init__(
        self, origin: Origin, network: Any, tokenizer: Any, masked: bool, commit: str | None
    ) -> None:
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise WuglabError(
                f"The tokenizer of {origin.label} gives no character offsets, which wuglab needs "
                "to align words with tokens. Use a model that comes with a tokenizer.json."
            )
        vocabulary = Subwords(tokenizer, network)
        if vocabulary.size <= len(vocabulary.special) + 1:
            raise WuglabError(
                f"{origin.label} has no tokenizer. Save one beside it with "
                "tokenizer.save_pretrained."
            )
        origin = replace(origin, device=str(network.device))
        super().__init__(origin, abilities_of(network.config, masked), vocabulary)
        self.network, self.tokenizer, self._commit = network, tokenizer, commit
        self._runner = forward.Runner(network, vocabulary, self.label, causal=not masked)
        self.n_layers, self.n_heads = self._runner.n_layers, self._runner.n_heads
        self.max_tokens = architecture.window(network)
        self._head_map = HeadMap(self._runner)
        self._has_gradients = False  # not known yet
        require_sound(self._runner)

    @property
    def _attention_layers(self) -> Sequence[int]:
        with self._running():
            return self._head_map.layers

    def _running(self) -> AbstractContextManager[None]:
        return enough_memory(f"running {self.label}", "use shorter texts or a smaller model")

    @cached_property
    def _projection(self) -> Projection:
        return Projection(self._runner)

    def _answer(
        self, queries: Sequence[Query], *, details: bool = False, advance: Advance = unheeded
    ) -> list[np.ndarray]:
        with self._running():
            return answers.answer(self._projection, queries, details=details, advance=advance)

    def _likeliest(
        self, queries: Sequence[Query], k: int, advance: Advance
    ) -> list[list[tuple[int, float]]]:
        with self._running():
            return answers.likeliest(self._projection, queries, k, advance)

    def _attention(
        self, sentences: Sequence[Ids], layers: Sequence[int], *, value_norm: bool = False
    ) -> Iterator[tuple[int, Tensor]]:
        with self._running():
            yield from token_attention(self._head_map, sentences, layers, value_norm=value_norm)

    @contextmanager
    def _ablation(
        self, heads: Sequence[Head], reference: Sequence[Encoding] | None
    ) -> Iterator[None]:
        with self._running(), interventions.ablation(self._head_map, heads, reference):
            yield

    def _patched(
        self,
        queries: Sequence[Query],
        donors: Sequence[Ids],
        heads: Sequence[Head],
        advance: Advance,
    ) -> Iterator[list[np.ndarray]]:
        with self._running():
            projection, places = self._projection, self._head_map
            yield from interventions.patched(projection, places, queries, donors, heads, advance)

    def _stepper(self) -> FusedStepper:
        stepper = FusedStepper(self._projection)
        if not self._has_gradients:
            with stepper.unfrozen(), without_dropout(self.network):
                require_gradients(self._runner, self.network, "adapted")
            self._has_gradients = True
        return stepper

    def _trainer(self, recipe: Recipe) -> TransformerTrainer:
        return TransformerTrainer(self._runner, self.tokenizer, recipe)

    def _embeddings(self, ids: Sequence[int]) -> np.ndarray:
        return self.network.get_input_embeddings().weight[ids].detach().cpu().double().numpy()

    def _untrained(self, seed: int) -> Transformer:
        origin, network = replace(self._spec, untrained_seed=seed), random_copy(self.network, seed)
        return Transformer(origin, network, self.tokenizer, self.can("fill"), self._commit)

    def _size(self) -> str:
        return f"{self.n_layers} layers of {self.n_heads} heads"

    def _tokens_per_second(self) -> float:
        """The time of a pass and its vocabulary projection."""
        runner, projection = self._runner, self._projection
        pack = next(forward.packs(runner, [runner.sample_ids()[0]] * 64, share_prefixes=False))

        def one_pass() -> None:
            for _, log_ps in projection.distributions(runner.all_states(pack)):
                log_ps[0, 0].item()  # waits for an accelerator

        with self._running():  # the first pass is cold
            return len(pack.ids) / min(timeit.repeat(one_pass, number=1, repeat=2))


def random_copy(network: Any, seed: int) -> Any:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        fresh = type(network)(copy.deepcopy(network.config))
    return fresh.to(network.device, network.dtype).eval()
