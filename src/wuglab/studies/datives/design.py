"""Which sentences each repetition adapts to and is tested on, and at which rates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, require_at_least
from wuglab.materials.tables import Table
from wuglab.studies.adaptation import require_rate
from wuglab.studies.datives.settings import Settings
from wuglab.studies.datives.stimuli import PHASES, STRUCTURES, Stimuli


@dataclass(frozen=True)
class Size:
    primes: int
    tests: int
    fillers: int
    repeats: int
    rates: tuple[float, ...]


SIZES = {
    "quick": Size(10, 10, 10, 4, (0.002, 0.2)),
    "paper": Size(100, 100, 1000, 10, (0.002, 0.2, 2.0, 20.0)),
}


@dataclass(frozen=True)
class Sample:
    """One repetition. Both structures and all rates share its items, fillers and order."""

    lessons: dict[str, Table]  # by the primes' structure, among the fillers
    datives: Table  # the primes and the tests, in both structures

    def tests_after(self, primed: str) -> Table:
        """All but the very sentences that the model adapted to."""
        frame = self.datives.frame
        return self.datives.subset((frame["phase"] == "test") | (frame["structure"] != primed))


def choose_size(name: str, settings: Settings, stimuli: Stimuli) -> Size:
    """The named size, within what the materials hold. No sentence is used twice."""
    size = SIZES[name]
    repeats = size.repeats if settings.repeats is None else settings.repeats
    require_at_least("repeats", repeats, 1)
    rates = [settings.lr, *(size.rates if settings.rates is None else _rates(settings.rates))]
    for rate in rates:
        require_rate(rate)
    primes, tests = (len(stimuli.items[phase]) for phase in PHASES)
    return Size(
        min(size.primes, primes),
        min(size.tests, tests),
        min(size.fillers, len(stimuli.fillers)),
        repeats,
        tuple(sorted(set(map(float, rates)))),
    )


def draw_sample(stimuli: Stimuli, size: Size, seed: int, repeat: int) -> Sample:
    random = np.random.default_rng([abs(seed), repeat])
    primes = stimuli.items["prime"].sample(size.primes, random_state=random)
    tests = stimuli.items["test"].sample(size.tests, random_state=random)
    fillers = random.choice(stimuli.fillers, size.fillers, replace=False)
    order = random.permutation(size.primes + size.fillers)
    lessons = {
        structure: stimuli.table.subset(np.concatenate([primes[structure], fillers])[order])
        for structure in STRUCTURES
    }
    return Sample(lessons, stimuli.table.subset(pd.concat([primes, tests]).to_numpy().ravel()))


def _rates(given: object) -> list[float]:
    parts = given if isinstance(given, list | tuple) else str(given).split(",")
    try:
        return [float(part) for part in parts]
    except ValueError:
        raise WuglabError(
            f"rates cannot be {given!r}. Give numbers with commas between, such as 0.002,0.2."
        ) from None
