"""Attention heads that are no better than the baseline, or that no condition moves."""

import numpy as np
import pandas as pd

import wuglab
from null_simulations import Simulation
from wuglab.experiments.heads.ranking import is_specialised, rank_heads, winner_results
from wuglab.experiments.heads.scoring import TO_GOVERNOR, Tally, Trial
from wuglab.experiments.heads.search import SearchSettings

HEADS = (12, 12)


def search(random):
    """The worst case: as few instances as can win, and every head as good as the baseline."""
    tally, settings = Tally(list(range(HEADS[0]))), SearchSettings()
    for sentence in range(settings.min_instances):
        trial = Trial("dobj", TO_GOVERNOR, 9, [8, 8, 7, 6, 5][sentence % 5])
        tally.add(sentence, [trial], random.random((1, *HEADS)) < 0.4)
    best, _ = rank_heads(tally, min_instances=settings.min_instances, seed=0)
    specialised = is_specialised(winner_results(best).corrected().one(), settings.margin)
    return {"the best head is called specialised": float(not specialised)}


def every_head(random):
    """Heavy tails, a spread for each head, and a part that all of an item's heads share."""
    differences = random.standard_t(5, (30, 1)) + random.standard_t(5, (30, np.prod(HEADS)))
    differences *= random.lognormal(size=differences.shape[1])
    tests = wuglab.paired_tests(pd.DataFrame(differences), permutations=499)
    return {"any head, corrected": tests["p_adjusted"].min()}


SIMULATIONS = [
    Simulation("heads", "144 heads, 50 instances", search, full=600, quick=30),
    Simulation("paired_tests", "144 heads, 30 items", every_head, full=1000, quick=60),
]
