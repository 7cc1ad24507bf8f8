"""The counts of a search. Their size depends on the model and the relations, not on the corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wuglab.experiments.heads.scoring import Trial

BLOCKS = 100  # sentences are dealt into these in turn; resampling draws whole blocks


@dataclass
class Counts:
    """For one relation in one direction."""

    hits: NDArray[np.int32]  # block, layer, head
    trials: NDArray[np.int32]  # block
    layers: Sequence[int]
    offsets: Counter[int] = field(default_factory=Counter)

    @property
    def n(self) -> int:
        return int(self.trials.sum())

    @property
    def scores(self) -> NDArray[np.float64]:
        return self.hits.sum(axis=0) / self.n  # layer, head

    @property
    def offset(self) -> int:
        """The most common signed distance, target minus source; of equals, the shortest."""
        return min(self.offsets, key=lambda offset: (-self.offsets[offset], abs(offset), offset))

    @property
    def baseline(self) -> float:
        return self.offsets[self.offset] / self.n


class Tally:
    def __init__(self, layers: Sequence[int] = ()) -> None:
        self.layers = layers  # their numbers, if not simply 0, 1, 2...
        self.relations: dict[str, dict[str, Counts]] = {}  # by relation, then direction

    def add(self, sentence: int, trials: list[Trial], hits: NDArray[np.bool_]) -> None:
        block = sentence % BLOCKS
        for trial, won in zip(trials, hits, strict=True):
            directions = self.relations.setdefault(trial.relation, {})
            if trial.direction not in directions:
                directions[trial.direction] = Counts(
                    np.zeros((BLOCKS, *won.shape), np.int32),
                    np.zeros(BLOCKS, np.int32),
                    self.layers or range(len(won)),
                )
            counts = directions[trial.direction]
            counts.hits[block] += won
            counts.trials[block] += 1
            counts.offsets[trial.target - trial.source] += 1
