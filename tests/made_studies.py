"""Studies whose measure hands back given numbers, so that the engine's results are known."""

import numpy as np
import pandas as pd

import wuglab

ITEMS = pd.DataFrame(
    [
        (item, condition, f"The {noun} {{verb:{verb}}} here.")
        for item, noun in enumerate(["cat", "dog", "man", "car"], 1)
        for condition, verb in (("good", "is"), ("bad", "are"))
    ],
    columns=["item", "condition", "sentence"],
)


def new_study(**more):
    materials = wuglab.Materials(ITEMS, conditions=["good", "bad"], roles=["verb"])
    return wuglab.Study("made", question="Is it so?", **{"materials": materials} | more)


def with_scores(frame, **more):
    study = new_study(**more)
    study.measure(_scores(frame))
    return study


def _scores(frame):
    def scores(model):
        return frame

    return scores


def paired(effects, n=12, seed=0, spread=3.0):
    """For each part, `n` items in two conditions; `bad` is higher by that part's effect."""
    random = np.random.default_rng(seed)
    rows = [
        (part, f"i{item}", condition, level + effect * (condition == "bad") + random.normal())
        for part, effect in effects.items()
        for item, level in enumerate(random.normal(0, spread, n))
        for condition in ("good", "bad")
    ]
    return pd.DataFrame(rows, columns=["part", "item", "condition", "y"])
