"""Adapting a model one sentence at a time (van Schijndel & Linzen 2018), and undoing it."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from wuglab.errors import Diverged, WuglabError
from wuglab.models.base import BaseModel
from wuglab.models.encoding import Encoding
from wuglab.models.memory import enough_memory
from wuglab.models.parts import Parts
from wuglab.models.queries import Advance, Example
from wuglab.models.scoring import (
    Passage,
    Scoring,
    TokenScores,
    mask_id,
    text_queries,
    token_scores,
    wanted_tokens,
)

if TYPE_CHECKING:
    from torch import Tensor

    from wuglab.models.stepping import Stepper

_MASKED_COPIES = 7  # each hides about 15% of the tokens, and together they hide each one once
_DIVERGING_RISE = 3.0  # nats a token
_FEWEST_TOKENS = 10  # a shorter text must rise as much in all, as a word or two may by chance


class Reading(NamedTuple):
    """A text that is scored and then learnt."""

    scored: Passage
    learnt: Passage
    encoding: Encoding


class Learner:
    """Steps a model. Made by `learning`, which also puts the weights back."""

    def __init__(self, model: BaseModel, stepper: Stepper, lr: float, seed: int) -> None:
        self.model, self.stepper, self.lr = model, stepper, lr
        self.originals = [parameter.data for parameter in stepper.parameters]
        self.seed, self.random = seed, random.Random(seed)
        self.steps = 0
        self.last: Example | None = None

    def start_again(self) -> None:
        """As a new learner would, but in the memory that this one has."""
        if self.steps:
            for parameter, original in zip(self.stepper.parameters, self.originals, strict=True):
                parameter.data.copy_(original)
        self.random.seed(self.seed)
        self.steps, self.last = 0, None

    def learn(self, passages: Sequence[tuple[Passage, Encoding]], advance: Advance) -> None:
        """For each passage, one step on the mean cross-entropy of its wanted tokens."""
        examples = [each for passage in passages if (each := self._example(*passage)).places]
        advance(len(passages) - len(examples))
        for example, (loss, _) in zip(examples, self.stepper.steps(examples, self.lr), strict=True):
            self._count(example, loss)
            advance(1)

    def score_and_learn(self, reading: Reading, scoring: Scoring) -> TokenScores:
        example = self._example(reading.learnt, reading.encoding)
        asked = text_queries(self.model, reading.scored, reading.encoding, scoring)
        if self.model.can("predict") and example.places:  # the step's pass gives the scores too
            log_ps = self._step(example)
            read = (self.stepper.answer(log_ps, query, scoring.details) for query in asked.queries)
            return token_scores(self.model, asked, read)
        answers = self.model.answer(asked.queries, details=scoring.details)
        if example.places:
            self._step(example)
        return token_scores(self.model, asked, iter(answers))

    def check_last_step(self) -> None:
        if self.last is not None:
            self._refuse_divergence(self.last, self.stepper.loss(self.last), self.steps)

    def _example(self, passage: Passage, encoding: Encoding) -> Example:
        ids, tokens = encoding.ids, wanted_tokens(passage, encoding)
        if self.model.can("predict"):
            tokens = [token for token in tokens if token > 0]
            end = self.model.vocabulary.end
            if self.model.vocabulary.closed and end not in (None, *ids[-1:]) and tokens:
                tokens.append(len(ids))  # as in its training, it learns that the sentence ends
            following = (*ids, end or 0)
            return Example([ids], [t - 1 for t in tokens], [following[t] for t in tokens])
        self.random.shuffle(tokens)
        copies = max(1, min(_MASKED_COPIES, len(tokens)))
        places = [i % copies * len(ids) + token for i, token in enumerate(tokens)]
        batch, mask = [list(ids) for _ in range(copies)], mask_id(self.model)
        for i, token in enumerate(tokens):
            batch[i % copies][token] = mask
        return Example([*map(tuple, batch)], places, [ids[token] for token in tokens])

    def _step(self, example: Example) -> Tensor:
        loss, log_ps = self.stepper.step(example, self.lr)
        self._count(example, loss)
        return log_ps

    def _count(self, example: Example, loss: float) -> None:
        self._refuse_divergence(example, loss, self.steps)
        self.steps, self.last = self.steps + 1, example

    def _refuse_divergence(self, example: Example, loss: float, steps: int) -> None:
        """Worse than guessing may be the sentence's fault, so ask the original weights too."""
        if not steps or loss <= math.log(self.model.vocabulary.size):
            return
        with self.stepper.using(self.originals):
            before = self.stepper.loss(example)
        if not loss <= before + _DIVERGING_RISE * max(1, _FEWEST_TOKENS / len(example.places)):
            raise Diverged(
                f"Adapting {self.model.label} diverged at the learning rate {self.lr:g}: after "
                f"step {steps} a sentence's loss was {loss / math.log(2):.1f} bits a token, "
                f"up from {before / math.log(2):.1f}. Use a lower --lr."
            )


def scores_while_learning(
    model: BaseModel,
    blocks: Sequence[Sequence[Reading]],
    scoring: Scoring,
    lr: float,
    seed: int,
    advance: Advance,
    learn: Parts | None = None,
) -> list[list[TokenScores]]:
    """Each block is an adaptation of its own, which starts from the model as it is."""
    scores: list[list[TokenScores]] = []
    with learning(model, lr, seed, learn) as learner:
        for block in blocks:
            learner.start_again()
            scores.append([])
            for reading in block:
                scores[-1].append(learner.score_and_learn(reading, scoring))
                advance(1)
    return scores


@contextmanager
def learning(
    model: BaseModel, lr: float, seed: int, learn: Parts | None = None
) -> Iterator[Learner]:
    """Steps change a copy of the weights that learn, so the originals come back bit for bit."""
    from wuglab.models.weights import copy_of, require_learnable  # imports torch

    model.require("adapt", purpose="adaptation")
    require_learnable(model.network, model.label, "adapted")
    if not 0 <= lr < math.inf:
        raise WuglabError(f"The learning rate must be a number, 0 or more, not {lr}.")
    if model.origin.dtype not in ("float32", "float64"):
        raise WuglabError(
            f"Steps this small are lost to rounding in {model.origin.dtype} precision. Use --dtype "
            "float32."
        )
    with enough_memory(f"adapting {model.label}, which copies its weights", "use a smaller model"):
        learner = Learner(model, model.new_stepper(model.learning_weights(learn)), lr, seed)
        with learner.stepper.using([copy_of(original) for original in learner.originals]):
            yield learner
