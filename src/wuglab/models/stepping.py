"""One step of clipped SGD (van Schijndel & Linzen 2018), as a family that adapts provides it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wuglab.context import set_for_now
from wuglab.models.devices import without_cudnn
from wuglab.models.distributions import read
from wuglab.models.kernels import add_product, add_rows, precise
from wuglab.models.queries import Example, Query
from wuglab.models.weights import Learning

CLIP = 0.25


class Stepper(ABC):
    """Steps change `parameters`, the weights that learn, in place.

    The caller swaps their `data`, so hold no view of it.
    """

    classes: Tensor | None = None  # as `read` takes them

    def __init__(self, learning: Learning) -> None:
        self.learning, self.parameters = learning, list(learning)

    @abstractmethod
    def loss(self, example: Example) -> float:
        """The mean cross-entropy in nats. Nothing is learnt."""

    @abstractmethod
    def step(self, example: Example, lr: float) -> tuple[float, Tensor]:
        """Descend. Gives the loss before that and, if it predicts, each place's distribution."""

    def steps(self, examples: Sequence[Example], lr: float) -> Iterator[tuple[float, Tensor]]:
        """`step` on each in turn."""
        return (self.step(example, lr) for example in examples)

    def answer(self, log_ps: Tensor, query: Query, details: bool) -> np.ndarray:
        """Read a query about an example's text off what its step gave."""
        rows, targets = torch.tensor([query.places, query.targets], device=log_ps.device)
        return read(log_ps, rows, targets, self.classes, details).cpu().double().numpy()

    @torch.no_grad()
    def descend(
        self, factored: Mapping[Any, FactoredGradient], dense: Mapping[Any, Tensor], lr: float
    ) -> None:
        """Step on these gradients, of which only what learns counts, towards the norm too."""
        factored = {p: gradient for p, gradient in factored.items() if p in self.learning}
        dense = {p: gradient for p, gradient in dense.items() if p in self.learning}
        for weight in dense.keys() & factored.keys():
            dense[weight] = dense[weight].clone()
            factored.pop(weight).add_to(dense[weight], 1.0)
        some: dict[nn.Parameter, tuple[int, Tensor, Tensor]] = {}  # axis, indices, their gradient
        for weight, units in self.learning.items():
            if units is not None:
                place = units.axis, torch.tensor(units.indices, device=weight.device)
                if weight in factored:
                    some[weight] = *place, factored.pop(weight).index_select(*place)
                elif weight in dense:
                    some[weight] = *place, dense.pop(weight).index_select(*place)
        formed = [*dense.values(), *(gradient for *_, gradient in some.values())]
        squares = [gradient.squared_norm() for gradient in factored.values()]
        squares += [precise(gradient).square().sum() for gradient in formed]
        norm = torch.stack(squares).sum().clamp_min(0).sqrt().item()
        scale = -lr * min(1.0, CLIP / (norm + 1e-6))
        for weight, factors in factored.items():
            factors.add_to(weight, scale)
        for weight, gradient in dense.items():
            weight.add_(gradient, alpha=scale)
        for weight, change in some.items():
            weight.index_add_(*change, alpha=scale)

    @contextmanager
    def using(self, values: list[Tensor]) -> Iterator[None]:
        """Give the parameters other values for a while."""
        with ExitStack() as stack:
            for parameter, value in zip(self.parameters, values, strict=True):
                stack.enter_context(set_for_now(parameter, data=value))
            yield


@contextmanager
def with_gradients() -> Iterator[None]:
    """Compute a loss and its gradient inside this."""
    with torch.enable_grad(), without_cudnn():
        yield


def errors_of(log_ps: Tensor, example: Example) -> Tensor:
    """The gradient of a sentence's mean loss for the logits, as [token, word].

    No gradient reaches the tokens after the last place, so they have no rows.
    """
    errors = log_ps[: max(example.places) + 1].exp()
    errors[example.places, example.targets] -= 1
    shares = errors.new_zeros(len(errors), 1)  # of the loss: none for a context's tokens
    shares[example.places] = 1 / len(example.places)
    return errors.mul_(shares)


@dataclass
class FactoredGradient:
    """A parameter's gradient as a sum of parts. A tied embedding has parts of both kinds."""

    products: list[tuple[Tensor, Tensor]] = field(default_factory=list)  # left.T @ right
    lookups: list[tuple[Tensor, Tensor]] = field(default_factory=list)  # rows added at these ids

    def squared_norm(self) -> Tensor:
        total: Any = 0
        if self.products:
            left, right = map(precise, _joined(self.products))
            total += ((left @ left.T) * (right @ right.T)).sum()
        if self.lookups:
            ids, rows = _joined(self.lookups)
            rows = precise(rows)
            total += ((ids[:, None] == ids) * (rows @ rows.T)).sum()
        if self.products and self.lookups:
            total += 2 * (left[:, ids] * (right @ rows.T)).sum()
        return total

    def index_select(self, axis: int, indices: Tensor) -> Tensor:
        """Some of the rows or columns of a linear layer's gradient."""
        left, right = _joined(self.products)
        return left.T @ right[:, indices] if axis else left[:, indices].T @ right

    def add_to(self, matrix: Tensor, scale: float) -> None:
        for left, right in self.products:
            add_product(matrix, left, right, scale)
        for ids, rows in self.lookups:
            add_rows(matrix, ids, rows, scale)


def _joined(parts: list[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    if len(parts) == 1:
        return parts[0]
    return torch.cat([part[0] for part in parts]), torch.cat([part[1] for part in parts])
