"""The ambiguity penalty, and how it changes with item order."""

import numpy as np
import pandas as pd

from wuglab.studies.adaptation import estimates_table
from wuglab.studies.garden_paths.stimuli import AMBIGUOUS, UNAMBIGUOUS

PENALTY_SLOPE = "penalty slope"
AMBIGUOUS_SLOPE = "ambiguous slope"
UNAMBIGUOUS_SLOPE = "unambiguous slope"
FROZEN_PENALTY = "frozen penalty"


def with_change(trials: pd.DataFrame) -> pd.DataFrame:
    """Taking away the frozen surprisal removes what is due to the item and not to its place."""
    return trials.assign(change=trials["adapted_surprisal"] - trials["surprisal"])


def penalties(trials: pd.DataFrame) -> pd.DataFrame:
    """Each item's penalty, from the two lists that show its versions at the same trial."""
    keys = ["model", "sequence", "item_order", "item"]
    ambiguous, unambiguous = (
        trials[trials["condition"] == condition].set_index(keys)[["surprisal", "adapted_surprisal"]]
        for condition in (AMBIGUOUS, UNAMBIGUOUS)
    )
    difference = ambiguous - unambiguous.reindex(ambiguous.index)
    return difference.set_axis(["frozen_penalty", "adapted_penalty"], axis=1).reset_index()


def estimates(trials: pd.DataFrame, by_item: pd.DataFrame) -> pd.DataFrame:
    """Slopes have a list as their observation. The frozen penalty has an item."""
    grouped = trials.groupby(["model", "list", "condition"], sort=False)
    slopes = grouped[["item_order", "change"]].apply(_slope).unstack("condition")
    of_lists = {
        PENALTY_SLOPE: slopes[AMBIGUOUS] - slopes[UNAMBIGUOUS],
        UNAMBIGUOUS_SLOPE: slopes[UNAMBIGUOUS],
        AMBIGUOUS_SLOPE: slopes[AMBIGUOUS],
    }
    frozen = by_item.groupby(["model", "item"], sort=False)["frozen_penalty"].mean()
    wide = [pd.DataFrame(of_lists), frozen.to_frame(FROZEN_PENALTY)]
    return pd.concat(map(estimates_table, wide), ignore_index=True)


def _slope(trials: pd.DataFrame) -> float:
    return float(np.polyfit(trials["item_order"], trials["change"], 1)[0])
