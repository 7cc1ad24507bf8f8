"""A trainable copy of a model, and one step on it."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from wuglab.models.kernels import fused_activations, replaced
from wuglab.models.model import Model
from wuglab.models.training.blocks import NO_LABEL, Block, Part, parts
from wuglab.models.training.recipe import MAX_GRADIENT_NORM, Recipe
from wuglab.models.training.shortcuts import CpuKernels, only_at, spare_embedding_gradient

# Tokens in one pass. A causal model has logits for all of them, so it takes fewer.
_PASS_TOKENS = {"masked": 2048, "causal": 1024}


class Learner:
    def __init__(self, model: Model, recipe: Recipe) -> None:
        self.network = _trainable_copy(model)
        self.optimiser = torch.optim.AdamW(
            _decay_groups(self.network, recipe.weight_decay), lr=recipe.lr, fused=True
        )
        self._pass_tokens = _PASS_TOKENS[model.kind]
        self._mixed_precision = recipe.mixed_precision

    def step(self, blocks: Sequence[Block], rate: float, random: np.random.Generator) -> float:
        """Update the weights on a batch, and return its mean loss in nats."""
        self.network.train()
        n, loss = _count_labels(blocks), 0.0
        with self._seeded(random):
            for part in parts(blocks, self._pass_tokens):
                share = self._summed_loss(part, random) / n
                share.backward()
                loss += share.item()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        self.optimiser.step()
        self.optimiser.zero_grad()
        return loss

    @torch.no_grad()
    def loss(self, blocks: Sequence[Block]) -> float:
        """The mean loss in nats, with dropout off."""
        self.network.eval()
        unused = np.random.default_rng(0)
        total = sum(self._summed_loss(p, unused).item() for p in parts(blocks, self._pass_tokens))
        return total / _count_labels(blocks)

    def _summed_loss(self, part: Part, random: np.random.Generator) -> torch.Tensor:
        device = self.network.device
        ids, labels = part.ids.to(device), part.labels.to(device)
        wanted = labels != NO_LABEL
        kernels = CpuKernels(random) if device.type == "cpu" else nullcontext()
        precision = torch.autocast(device.type, torch.bfloat16, enabled=self._mixed_precision)
        activations = replaced(fused_activations(self.network))
        with only_at(self.network, wanted), precision, kernels, activations:
            logits = self.network(input_ids=ids).logits
        rows = logits.flatten(0, 1)  # [position, word]
        targets = labels.flatten() if len(rows) == labels.numel() else labels[wanted]
        return F.cross_entropy(
            rows.to(self.network.dtype), targets, ignore_index=NO_LABEL, reduction="sum"
        )

    @contextmanager
    def _seeded(self, random: np.random.Generator) -> Iterator[None]:
        """Seed what torch draws for itself, and leave the caller's generator as it was."""
        device = self.network.device
        devices = [] if device.type == "cpu" else [device]
        with torch.random.fork_rng(devices, device_type=device.type):
            torch.manual_seed(int(random.integers(2**63)))
            yield


def _trainable_copy(model: Model) -> Any:
    network = copy.deepcopy(model.network).requires_grad_()
    network.zero_grad()
    if network.dtype != torch.float64:
        network.float()  # half-precision weights would round most updates away
    if network.device.type == "cpu":
        network.set_attn_implementation("eager")  # there, sdpa has no fast kernel with dropout
        spare_embedding_gradient(network)
    return network


def _decay_groups(network: Any, weight_decay: float) -> list[dict[str, Any]]:
    """Biases and the gains of normalisation layers do not decay."""
    weights = list(network.parameters())
    return [
        {"params": [w for w in weights if w.dim() > 1], "weight_decay": weight_decay},
        {"params": [w for w in weights if w.dim() <= 1], "weight_decay": 0.0},
    ]


def _count_labels(blocks: Sequence[Block]) -> int:
    return max(1, sum(int((block.labels != NO_LABEL).sum()) for block in blocks))
