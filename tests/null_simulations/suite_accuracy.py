"""How often the interval of a suite's accuracy misses the true accuracy."""

from functools import partial

import numpy as np
import pandas as pd

from null_simulations import Simulation
from wuglab.experiments.suite.study import suite_results


def misses(distinct, most_copies, random):
    """A copy of an item has its original's result. A miss is given as a p of 0."""
    true = random.uniform(0.5, 0.98)
    original = np.repeat(range(distinct), random.integers(1, most_copies + 1, distinct))
    result = np.where(random.random(distinct) < true, "correct", "wrong")[original]
    items = pd.DataFrame({"model": "m", "suite": "s", "item": range(len(result)), "result": result})
    found = suite_results(items, {"s": pd.Series(original)}).one().with_interval()
    return {"the interval misses the accuracy": float(found.low <= true <= found.high)}


SIMULATIONS = [
    Simulation("suite", "24 items", partial(misses, 24, 1), full=600, quick=0),
    Simulation("suite", "100 items, each up to 4 times", partial(misses, 100, 4), 600, quick=30),
]
