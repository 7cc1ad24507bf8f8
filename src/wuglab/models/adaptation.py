"""Adapting a model one sentence at a time (van Schijndel & Linzen 2018), and undoing it."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from wuglab.errors import Diverged, WuglabError
from wuglab.models import forward
from wuglab.models.answers import answer, read
from wuglab.models.encoding import Encoding
from wuglab.models.kernels import without_dropout
from wuglab.models.projection import precise
from wuglab.models.scoring import (
    Passage,
    Scoring,
    TokenScores,
    assemble,
    inquire,
    mask_id,
    wanted_tokens,
)
from wuglab.models.step import Stepper

if TYPE_CHECKING:
    from wuglab.models.model import Model

_MASKED_COPIES = 7  # each hides about 15% of the tokens, and together they hide each one once
_RUINOUS_RISE = 3.0  # nats a token


@dataclass(frozen=True)
class _Lesson:
    """A batch, the flat places in it whose outputs count, and the tokens expected there."""

    ids: Tensor
    places: list[int]
    targets: list[int]


class Learner:
    """Steps a model. Made by `learner`, which also puts the weights back."""

    def __init__(self, model: Model, lr: float, seed: int, originals: list[Tensor]) -> None:
        self.model, self.lr, self.originals = model, lr, originals
        self.stepper = Stepper(model.network)
        self.random = random.Random(seed)
        self.steps = 0
        self.last: _Lesson | None = None

    def learn(self, passage: Passage, encoding: Encoding) -> None:
        """One step on the mean cross-entropy of the passage's wanted tokens."""
        self._step(self._lesson(passage, encoding))

    def score_and_learn(
        self, scored: Passage, learnt: Passage, encoding: Encoding, scoring: Scoring
    ) -> TokenScores:
        inquiry = inquire(self.model, scored, encoding, scoring)
        if self.model.kind == "masked":
            answers = answer(self.model, inquiry.queries, details=scoring.details)
            self.learn(learnt, encoding)
        else:  # the step's own forward pass serves for the scores
            log_ps = self._step(self._lesson(learnt, encoding))
            answers = []
            for query in inquiry.queries:
                rows, targets = torch.tensor([query.places, query.targets], device=log_ps.device)
                answers.append(read(self.model, log_ps, rows, targets).cpu().double().numpy())
        return assemble(self.model, inquiry, iter(answers), scoring)

    def check_last_step(self) -> None:
        if self.last is not None:
            with forward.inference(self.model):
                self._refuse_divergence(self.last, self._loss(self.last)[0].item())

    def _lesson(self, passage: Passage, encoding: Encoding) -> _Lesson:
        ids, tokens = encoding.ids, wanted_tokens(passage, encoding)
        if self.model.kind == "causal":
            tokens = [token for token in tokens if token > 0]
            return _Lesson(torch.tensor([ids]), [t - 1 for t in tokens], [ids[t] for t in tokens])
        self.random.shuffle(tokens)
        copies = max(1, min(_MASKED_COPIES, len(tokens)))
        places = [i % copies * len(ids) + token for i, token in enumerate(tokens)]
        batch = torch.tensor([ids] * copies)
        batch.view(-1)[places] = mask_id(self.model)
        return _Lesson(batch, places, [ids[token] for token in tokens])

    def _step(self, lesson: _Lesson) -> Tensor:
        with without_dropout(self.model.network), self.stepper.recording():
            loss, log_ps = self._loss(lesson)
            if lesson.places:
                if self.steps:
                    self._refuse_divergence(lesson, loss.item())
                self.stepper.descend(loss, self.lr)
                self.steps, self.last = self.steps + 1, lesson
        return log_ps.detach()

    def _loss(self, lesson: _Lesson) -> tuple[Tensor, Tensor]:
        """The loss and the log-distributions: at every place for a causal model."""
        projection, rows = self.model._projection, lesson.places
        with ExitStack() as stack:
            if self.model.kind == "masked" and not projection.gives_logits:
                only_hidden = projection.layer.register_forward_pre_hook(
                    lambda module, inputs: (inputs[0].flatten(0, -2)[None, lesson.places],)
                )
                stack.enter_context(only_hidden)
                rows = list(range(len(rows)))
            logits = forward.call(self.model, lesson.ids).logits
        log_ps = precise(logits.flatten(0, -2)).log_softmax(-1)
        return -log_ps[rows, lesson.targets].mean(), log_ps

    def _refuse_divergence(self, lesson: _Lesson, loss: float) -> None:
        """Worse than guessing may be the sentence's fault, so ask the original weights too."""
        if loss <= math.log(self.model._projection.size):
            return
        with _using(self.stepper.parameters, self.originals), torch.no_grad():
            before = self._loss(lesson)[0].item()
        if not loss <= before + _RUINOUS_RISE:
            raise Diverged(
                f"Adapting {self.model.label} diverged at the learning rate {self.lr:g}: after "
                f"step {self.steps} a sentence's loss was {loss / math.log(2):.1f} bits a token, "
                f"up from {before / math.log(2):.1f}. Use a lower --lr."
            )


@contextmanager
def learner(model: Model, lr: float, seed: int) -> Iterator[Learner]:
    """Steps change a copy of the weights, so the originals come back bit for bit."""
    if not 0 <= lr < math.inf:
        raise WuglabError(f"The learning rate must be a number, 0 or more, not {lr}.")
    if model.network.dtype not in (torch.float32, torch.float64):
        raise WuglabError(
            f"Steps this small are lost to rounding in {model._spec.dtype}. Use --dtype float32."
        )
    parameters = [p for p in model.network.parameters() if p.is_floating_point()]
    originals = [parameter.data for parameter in parameters]
    _ = model._projection, model._longest_packable  # their one-off checks want the original weights
    with _using(parameters, [original.clone() for original in originals]):
        yield Learner(model, lr, seed, originals)


@contextmanager
def _using(parameters: list[torch.nn.Parameter], values: list[Tensor]) -> Iterator[None]:
    before = [parameter.data for parameter in parameters]
    try:
        for parameter, value in zip(parameters, values, strict=True):
            parameter.data = value
        yield
    finally:
        for parameter, value in zip(parameters, before, strict=True):
            parameter.data = value
