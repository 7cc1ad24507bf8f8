"""Made-up scores for a priming design, for simulations in which whole runs would be too slow."""

import numpy as np
import pandas as pd

from wuglab.experiments.prime.lists import read_lists
from wuglab.tables.reading import read_table


def design_of(frame, role=None):
    return read_lists(read_table(frame), role)


def simulated(design, gain, *, repeats=1, kinds=("intact",), model="m", noise=0.01, seed=0):
    """The units' tables for a model whose surprisal falls by `gain(primed, tested, kind)`."""
    random = np.random.default_rng(seed)
    tests = design.phase("test").assign(model=model, n_tokens=2)
    tests["row"] = design.table.rows[tests["index"]]
    frozen = tests.assign(surprisal=20.0)
    primed = []
    for structure in design.primed:
        for repeat in range(1, repeats + 1):
            for kind in kinds:
                falls = [gain(structure, tested, kind) for tested in tests["structure"]]
                after = 10 - np.array(falls) + random.normal(0, noise, len(tests))
                labels = {"primed": structure, "repeat": repeat, "primes": kind, "lr": 0.02}
                primed.append(tests.assign(surprisal=2 * after, **labels))
    columns = ["model", "list", "row", "surprisal", "n_tokens"]
    return {
        "models": pd.DataFrame({"model": [model], "kind": "causal", "lr": 0.02}),
        "frozen": frozen[columns],
        "primed": pd.concat(primed, ignore_index=True)[[*columns, *labels]],
    }
