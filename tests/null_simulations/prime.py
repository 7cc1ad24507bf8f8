"""Priming scores in which no structure primes itself more than it primes the others."""

from functools import cache, partial

import numpy as np
import pandas as pd
from planted_priming import design_of, simulated
from scipy.stats import ttest_1samp

from null_simulations import Simulation
from wuglab import Priming, PrimingDesign
from wuglab.experiments.prime.comparisons import comparisons
from wuglab.experiments.prime.design import Setup
from wuglab.experiments.prime.effects import adaptation_effect, trial_table
from wuglab.experiments.prime.observations import Means
from wuglab.stats.corrections import adjust

STRUCTURES = ["a", "b", "c"]
# Standard deviations of a gain, in bits per token.
SENTENCE, PRIME, PRIME_ON_STRUCTURE, STRUCTURE_ON_SENTENCE, LIST, NOISE = (
    0.3,
    0.3,
    0.2,
    0.1,
    0.03,
    0.1,
)
RECENCY = 0.7  # a prime's weight, relative to that of the next


@cache
def layout(lists, shared_tests):
    """What is the same in every replication: the trials, and the primes that each one follows."""
    rows = [
        ("" if shared else name, phase, structure, f"{phase} {structure} {name} {number}.")
        for phase, size, shared in (("prime", 15, False), ("test", 25, shared_tests))
        for name in range(1, 2 if shared else lists + 1)
        for structure in STRUCTURES
        for number in range(size)
    ]
    frame = pd.DataFrame(rows, columns=["list", "phase", "structure", "sentence"]).astype(str)
    setup, design = Setup(PrimingDesign(frame), seed=0), design_of(frame)
    read = setup.runs(design)
    tables = simulated(design, lambda *cell: 0, repeats=setup.repeats)
    sets = read[["list", "repeat", "prime_set"]].drop_duplicates()
    trials = trial_table(design, tables["frozen"], tables["primed"].merge(sets), "weights")
    runs = read.groupby(["list", "repeat", "structure"])
    weights = np.zeros((runs.ngroups, len(frame)))  # run, prime
    weights[runs.ngroup(), read["index"]] = RECENCY ** runs.cumcount(ascending=False)
    return setup, trials, weights / weights.sum(axis=1, keepdims=True)


def experiment(lists, shared_tests, random):
    setup, trials, weights = layout(lists, shared_tests)

    def codes(*columns):
        return trials.groupby(list(columns)).ngroup().to_numpy()

    def drawn(sd, *columns):
        return random.normal(0, sd, len(trials))[codes(*columns)]

    n = weights.shape[1]
    luck = random.normal(0, PRIME, (n, 1)) + random.normal(0, PRIME_ON_STRUCTURE, (n, 3))
    gain = (weights @ luck)[codes("list", "repeat", "primed"), codes("tested")]
    surprisal = drawn(1, "sentence")
    gain += 0.5 + 0.1 * surprisal + drawn(SENTENCE, "sentence")
    gain += drawn(STRUCTURE_ON_SENTENCE, "primed", "sentence") + random.normal(0, NOISE, len(gain))
    if lists > 2:  # with fewer, the tests are about sentences like those of the lists at hand
        gain += drawn(LIST, "list", "primed", "tested")
    trials = trials.assign(surprisal=8 + surprisal, gain=gain)
    trials["effect"] = adaptation_effect(trials)
    p = {}
    for analysis, _, conditions in comparisons(Means(trials), setup):
        if not analysis.startswith("primed") or analysis == "primed a":
            values = Priming.independent_values(conditions["same"] - conditions["different"])
            p[analysis] = ttest_1samp(values["value"], 0).pvalue
    return {
        "same against different": p["same against different"],
        "tested X": p["tested a"],
        "any tested X, corrected": adjust([p[f"tested {s}"] for s in STRUCTURES], "holm").min(),
        "primed X": p["primed a"],
    }


SIMULATIONS = [
    Simulation("prime", "one list", partial(experiment, 1, False), full=600, quick=30),
    Simulation("prime", "three lists, same tests", partial(experiment, 3, True), full=300, quick=0),
    Simulation("prime", "five lists", partial(experiment, 5, False), full=400, quick=0),
]
