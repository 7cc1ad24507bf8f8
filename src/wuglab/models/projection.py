"""From a network's last states to probabilities, a block of the vocabulary at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from wuglab.models import forward
from wuglab.models.kernels import matmul_t
from wuglab.models.packing import side_by_side

if TYPE_CHECKING:
    from wuglab.models.model import Model

_TILE = 1 << 19  # logits at a time on a CPU: they stay in its cache
_BITS_PER_NAT = 1 / math.log(2)
_BLOCK = 1 << 23  # logits at a time where whole distributions are needed


def precise(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


class Projection:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.layer = model.network.get_output_embeddings()
        sample = model._sample_ids()[0]
        with forward.inference(model):
            logits = forward.call(model, torch.tensor([sample])).logits[0]
        self.size: int = logits.shape[-1]
        pack = next(side_by_side([sample], len(sample), longest_packable=0))
        states = forward.states(model, pack, torch.arange(len(sample), device=logits.device))
        self.gives_logits = states.shape == logits.shape and torch.allclose(states, logits)
        # Some networks scale or cap their logits after the projection.
        self.is_linear = (
            not self.gives_logits
            and type(self.layer) is nn.Linear
            and torch.equal(self._linear(states[None])[0], logits)
            and not getattr(model.network.config, "final_logit_softcapping", None)
        )

    @cached_property
    def classes(self) -> Tensor:
        """(token, class): is it any token, one that may follow a word, one that may open a text?"""
        vocabulary = self.model._vocabulary
        opens_word = torch.zeros(self.size, dtype=torch.bool)
        opens_word[[i for i in vocabulary.word_openers if i < self.size]] = True
        follows_word = opens_word.clone()
        if vocabulary.end is not None:
            follows_word[vocabulary.end] = True
        classes = torch.stack([torch.ones_like(opens_word), follows_word, ~opens_word], 1)
        return precise(classes.to(self.model.network.device, self.model.network.dtype))

    def distributions(self, states: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """Whole log-distributions, a few rows at a time."""
        step = max(1, _BLOCK // self.size)
        for start in range(0, len(states), step):
            rows = slice(start, start + step)
            yield rows, precise(self._logits(states[rows])).log_softmax(-1)

    @torch.no_grad()
    def tiled(self, states: Tensor, rows: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities of the targets at their rows, and of each class at every row."""
        weight, bias = self.layer.weight, self.layer.bias
        width = max(512, (_TILE if states.is_cpu else 8 * _BLOCK) // len(states) // 64 * 64)
        masses = []
        for start in range(0, self.size, width):
            tile = slice(start, start + width)
            logits = precise(matmul_t(states, weight[tile], None if bias is None else bias[tile]))
            peak = logits.amax(1, keepdim=True)
            powers = logits.sub_(peak).mul_(_BITS_PER_NAT).exp2_()  # exp is three times as slow
            masses.append(matmul_t(powers, self.classes[tile].T).log_() + peak)
        mass = torch.stack(masses).logsumexp(0)  # row, class
        chosen = (precise(states[rows]) * precise(weight[targets])).sum(1)
        if bias is not None:
            chosen += bias[targets]
        return (chosen - mass[rows, 0]).clamp_max(0), mass - mass[:, :1]

    @torch.no_grad()
    def _linear(self, states: Tensor) -> Tensor:
        return matmul_t(states, self.layer.weight, self.layer.bias)

    def _logits(self, states: Tensor) -> Tensor:
        if self.gives_logits:
            return states
        if self.is_linear:
            return self._linear(states)
        # Run the network on one token and slip our states in, so that it does its own last steps.
        swap = self.layer.register_forward_pre_hook(lambda module, inputs: (states[None],))
        with swap, forward.inference(self.model):
            return forward.call(self.model, torch.zeros((1, 1), dtype=torch.long)).logits[0]
