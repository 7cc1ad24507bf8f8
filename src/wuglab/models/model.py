"""A loaded model: a network, its tokenizer, and what wuglab has found out about them."""

from __future__ import annotations

import copy
import hashlib
import timeit
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from wuglab.errors import WuglabError
from wuglab.materials.tables import TableSource
from wuglab.models import adaptation, architecture, forward, interventions
from wuglab.models.encoding import Vocabulary
from wuglab.models.head_names import Head, Heads, head_name, parse_heads
from wuglab.models.packing import Ids, Pack, prefix_trees, side_by_side
from wuglab.models.passages import whole_passages
from wuglab.models.projection import Projection
from wuglab.models.spec import ModelSpec
from wuglab.options import StartToken
from wuglab.progress import progress


class Model:
    """A causal or masked language model. Get one from `wuglab.load`.

    `network` and `tokenizer` are the transformers objects. `kind` is "causal" or "masked".
    `max_tokens` is the longest input that the network takes.
    """

    def __init__(
        self, spec: ModelSpec, network: Any, tokenizer: Any, kind: str, commit: str | None
    ) -> None:
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise WuglabError(
                f"The tokenizer of {spec.label} gives no character offsets, which wuglab needs to "
                "align words with tokens. Use a model that comes with a tokenizer.json."
            )
        config = network.config.get_text_config()
        self.label = spec.label
        self.network, self.tokenizer, self.kind = network, tokenizer, kind
        self.n_layers: int = getattr(config, "num_hidden_layers", 0)
        self.n_heads: int = getattr(config, "num_attention_heads", 0)
        self.max_tokens = architecture.window(network)
        self._spec = replace(spec, device=str(network.device), loaded=None)
        self._commit = commit
        self._handed_over = False  # the caller may change such a network at any time
        self._changes: list[str] = []
        self._vocabulary = Vocabulary(tokenizer, config)
        self._token_budget = 1024 if network.device.type == "cpu" else 8192
        if self._vocabulary.size <= len(self._vocabulary.special) + 1:
            raise WuglabError(
                f"{spec.label} has no tokenizer. Save one beside it with tokenizer.save_pretrained."
            )

    def __repr__(self) -> str:
        size = f"{self.n_layers} layers of {self.n_heads} heads"
        return f"<wuglab.Model {self.label}: {self.kind}, {size}>"

    @contextmanager
    def adapted(
        self,
        sentences: TableSource | Sequence[str],
        *,
        lr: float = 0.02,
        seed: int = 0,
        start_token: StartToken = "auto",
    ) -> Iterator[Model]:
        """Within this block the model has taken one step on each sentence, in order."""
        lessons = whole_passages(self, sentences, start_token)
        with adaptation.learner(self, lr, seed) as learner:
            with progress("Adapting", len(lessons)) as advance:
                for passage, encoding in lessons:
                    learner.learn(passage, encoding)
                    advance(1)
            learner.check_last_step()
            with self._changed("adapted", lessons, lr, seed):
                yield self

    @contextmanager
    def ablated(
        self,
        heads: Heads,
        *,
        reference: TableSource | Sequence[str] | None = None,
        start_token: StartToken = "auto",
    ) -> Iterator[Model]:
        """Within this block the heads give zero, or their mean output over `reference`."""
        chosen, encodings = self._heads(heads), None
        if reference is not None:
            encodings = [encoding for _, encoding in whole_passages(self, reference, start_token)]
            if not encodings:
                raise WuglabError("The reference has no sentences to take a mean over.")
        with (
            interventions.ablation(self, chosen, encodings),
            self._changed("ablated", chosen, encodings),
        ):
            yield self

    @contextmanager
    def _changed(self, how: str, *settings: object) -> Iterator[None]:
        """Note a change for the record, so that a run never resumes on another model's results."""
        self._changes.append(f"{how} {hashlib.sha256(repr(settings).encode()).hexdigest()[:12]}")
        try:
            yield
        finally:
            self._changes.pop()

    def _heads(self, value: Heads) -> list[Head]:
        everything = isinstance(value, str) and value.strip().lower() == "all"
        heads = [] if everything else parse_heads(value)
        if (everything or heads) and not self.n_heads:
            raise WuglabError(f"{self.label} has no attention heads.")
        if everything:
            return [(layer, head) for layer in range(self.n_layers) for head in range(self.n_heads)]
        for layer, head in heads:
            if not (0 <= layer < self.n_layers and 0 <= head < self.n_heads):
                raise WuglabError(
                    f"{self.label} has no head {head_name(layer, head)}. Its layers are 0 to "
                    f"{self.n_layers - 1}, each with heads 0 to {self.n_heads - 1}."
                )
        return heads

    def _describe(self) -> dict[str, Any]:
        return {
            "model": self.label,
            "revision": self._commit,
            "kind": self.kind,
            "dtype": self._spec.dtype,
            "device": self._spec.device,
            "changes": [*self._changes, *([self._weights_digest()] if self._handed_over else [])],
        }

    def _weights_digest(self) -> str:
        digest = hashlib.sha256()
        for parameter in self.network.parameters():
            sample = parameter.detach().flatten()[:: parameter.numel() // 4096 + 1]
            digest.update(sample.cpu().double().numpy().tobytes())
        return f"weights {digest.hexdigest()[:12]}"

    @property
    def _adds_start(self) -> bool:
        """Whether the tokenizer puts a start token before a text by itself."""
        return bool(self._vocabulary.prefix)

    def _embeddings(self, ids: Sequence[int]) -> np.ndarray:
        return self.network.get_input_embeddings().weight[ids].detach().cpu().double().numpy()

    def _untrained(self, seed: int) -> Model:
        spec = replace(self._spec, untrained_seed=seed)
        return Model(spec, random_copy(self.network, seed), self.tokenizer, self.kind, self._commit)

    @cached_property
    def _projection(self) -> Projection:
        return Projection(self)

    @cached_property
    def _longest_packable(self) -> int:
        """0 unless a trial shows that packing leaves this network's states as they are."""
        limit = architecture.longest_packable(self.network)
        sample = self._sample_ids()
        if limit < len(sample[0]):
            return 0
        fast = (
            prefix_trees(sample, 64) if self.kind == "causal" else side_by_side(sample, 64, limit)
        )
        packed = self._all_states(next(fast))
        plain = self._all_states(next(side_by_side(sample, 64, 0)))
        tolerance = max(0.01, 20 * torch.finfo(plain.dtype).eps)
        return limit if (packed - plain).norm() <= tolerance * plain.norm() else 0

    def _all_states(self, pack: Pack) -> torch.Tensor:
        nodes = [
            node for _, path in sorted(zip(pack.members, pack.nodes, strict=True)) for node in path
        ]
        return forward.states(self, pack, torch.tensor(nodes, device=self.network.device))

    def _sample_ids(self) -> list[Ids]:
        """Two short sequences of ordinary tokens that begin alike."""
        size, special = self._vocabulary.size, self._vocabulary.special
        ordinary = [i for i in range(size // 2, min(size, size // 2 + 50)) if i not in special]
        a, b, c, d = (ordinary * 4)[:4]
        return [(a, b, c, d), (a, d, b, c)]

    def _tokens_per_second(self) -> float:
        """Roughly, when scoring: the time of a pass and its vocabulary projection."""
        sentences = [self._sample_ids()[0]] * 64
        pack = next(forward.packs(self, sentences, share_prefixes=False))
        projection = self._projection

        def one_pass() -> None:
            for _, log_ps in projection.distributions(self._all_states(pack)):
                log_ps[0, 0].item()  # waits for an accelerator

        return len(pack.ids) / min(timeit.repeat(one_pass, number=1, repeat=2))  # the first is cold


def random_copy(network: Any, seed: int) -> Any:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        fresh = type(network)(copy.deepcopy(network.config))
    return fresh.to(network.device, network.dtype).eval()
