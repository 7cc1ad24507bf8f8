"""Which heads point from each source word to its target, and the counts of those hits."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wuglab.corpora.relations import instances
from wuglab.corpora.trees import Sentence

TO_GOVERNOR = "dependent>governor"
TO_DEPENDENT = "governor>dependent"
ENDS = {TO_GOVERNOR: ("dependent", "governor"), TO_DEPENDENT: ("governor", "dependent")}
BLOCKS = 100  # sentences are dealt into these in turn; resampling draws whole blocks


class Trial(NamedTuple):
    """One instance of a relation, in one direction."""

    relation: str
    direction: str
    source: int
    target: int


def trials_of(sentence: Sentence, *, causal: bool) -> list[Trial]:
    """A causal model cannot see a later word, and no model can part words fused as in "del"."""
    spans = sentence.spans
    return [
        Trial(relation, direction, source, target)
        for relation, governor, dependent in instances(sentence)
        if spans[governor] != spans[dependent]
        for direction, source, target in (
            (TO_GOVERNOR, dependent, governor),
            (TO_DEPENDENT, governor, dependent),
        )
        if not causal or target < source
    ]


def is_transposed(direction: str, transpose: bool) -> bool:
    return transpose and direction == TO_DEPENDENT


def hits(
    attention: NDArray[np.floating], sentence: Sentence, trials: list[Trial], *, transpose: bool
) -> NDArray[np.bool_]:
    """Whether the pair's attention exceeds every rival's, as [trial, layer, head]. A tie loses."""
    layers, heads, words, _ = attention.shape
    # With the heads last, every step below runs along them.
    weights = np.ascontiguousarray(attention.reshape(-1, words, words).transpose(1, 2, 0))
    source = np.array([trial.source for trial in trials])
    target = np.array([trial.target for trial in trials])
    rivals = weights[source]  # trial, to, layer x head
    if transpose:
        down = np.array([is_transposed(trial.direction, transpose) for trial in trials])
        rivals[down] = weights.swapaxes(0, 1)[target[down]]  # trial, from, layer x head
    place = np.array([start for start, _ in sentence.spans])  # fused words share theirs
    rivals[(place == place[source, None]) | (place == place[target, None])] = 0
    won = weights[source, target] > np.fmax.reduce(rivals, axis=1)
    return won.reshape(len(trials), layers, heads)


@dataclass
class Counts:
    """For one relation in one direction. Their size does not depend on the corpus."""

    hits: NDArray[np.int32]  # block, layer, head
    trials: NDArray[np.int32]  # block
    offsets: Counter[int] = field(default_factory=Counter)  # of target minus source

    @property
    def n(self) -> int:
        return int(self.trials.sum())


@dataclass
class Tally:
    layers: list[int]  # those that have attention
    relations: dict[str, dict[str, Counts]] = field(default_factory=dict)  # then by direction

    def add(self, sentence: int, trials: list[Trial], hits: NDArray[np.bool_]) -> None:
        block = sentence % BLOCKS
        for trial, won in zip(trials, hits, strict=True):
            directions = self.relations.setdefault(trial.relation, {})
            if trial.direction not in directions:
                directions[trial.direction] = Counts(
                    np.zeros((BLOCKS, *won.shape), np.int32), np.zeros(BLOCKS, np.int32)
                )
            counts = directions[trial.direction]
            counts.hits[block] += won
            counts.trials[block] += 1
            counts.offsets[trial.target - trial.source] += 1
