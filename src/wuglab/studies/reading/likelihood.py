"""What each surprisal adds to the likelihood of the times of a story that the fit has not seen.

The two surprisals are nearly collinear, so their slopes in one regression mean little.
"""

from itertools import product

import numpy as np
import pandas as pd

from .regression import CONTROLS, MIN_WORDS, surprisals

UNIT = "bits per 1,000 words"
ADDED = {  # the variant with the predictor, and that without it
    "frozen alone": ("frozen", None),
    "adapted": ("both", "frozen"),
    "frozen": ("both", "adapted"),
}


def held_out(times: pd.DataFrame) -> pd.DataFrame:
    # A row for each story and comparison, named as in "published likelihood, frozen alone".
    found = []
    for (model, own), regression in product(times.groupby("model", sort=False), CONTROLS):
        rows = own[own[f"in_{regression}"]]
        rows = rows[rows.groupby("story")["zone"].transform("nunique") >= MIN_WORDS]
        if rows["story"].nunique() < 2:
            continue
        fits = {
            variant: _log_likelihoods(rows, CONTROLS[regression] + surprisals(regression, variant))
            for variant in ("frozen", "adapted", "both")
        }
        base = _log_likelihoods(rows, CONTROLS[regression])
        for kind, (larger, smaller) in ADDED.items():
            gains = 1000 * (fits[larger] - (fits[smaller] if smaller else base))
            name = f"{regression} likelihood, {kind}"
            found += [(model, story, name, gain) for story, gain in gains.items()]
    return pd.DataFrame(found, columns=["model", "story", "analysis", "estimate"])


def _log_likelihoods(rows: pd.DataFrame, predictors: list[str]) -> pd.Series:
    """Each story's mean, in bits, under least squares on the others, less a constant."""
    values = rows[["rt", *predictors]].astype(float)
    # Centring gives each reader an intercept in each story, the held-out one too.
    values -= values.groupby([rows[n] for n in ("story", "reader") if n in rows]).transform("mean")
    y, x, stories = values["rt"].to_numpy(), values[predictors].to_numpy(), rows["story"]
    means = {}
    for story in stories.unique():
        out = stories.eq(story).to_numpy()
        squares = (y - x @ np.linalg.lstsq(x[~out], y[~out], rcond=None)[0]) ** 2
        variance = squares[~out].mean() or np.nan
        means[story] = -(np.log(variance) + squares[out].mean() / variance) / (2 * np.log(2))
    return pd.Series(means)
