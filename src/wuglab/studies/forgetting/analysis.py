"""Surprisal per token of the first genre's held-out text, at each stage."""

import pandas as pd

from wuglab.studies.adaptation import estimates_table

STAGES = ["before", "after_first", "after_both"]
LEARNT, FORGOTTEN, KEPT = "learnt", "forgotten", "kept"
CONTRASTS = {  # the stage that the paper found higher, then the lower
    LEARNT: ("before", "after_first"),
    FORGOTTEN: ("after_both", "after_first"),
    KEPT: ("before", "after_both"),
}


def by_pair(trials: pd.DataFrame) -> pd.DataFrame:
    """Bits a token, indexed by model, repeat and the two genres."""
    grouped = trials.groupby(["model", "repeat", "first", "second"], sort=False)
    sums = grouped[[*STAGES, "n_tokens"]].sum(min_count=1)
    return sums[STAGES].div(sums["n_tokens"], axis=0)


def by_adaptation(pairs: pd.DataFrame) -> pd.DataFrame:
    """Second genres that continue from one first adaptation are averaged, not counted apart."""
    rows = pairs.reset_index()
    name = rows["first"] + ", sample " + rows["repeat"].astype(str)
    return rows.groupby([rows["model"], name.rename("adaptation")], sort=False)[STAGES].mean()


def estimates(adaptations: pd.DataFrame) -> pd.DataFrame:
    wide = {name: adaptations[high] - adaptations[low] for name, (high, low) in CONTRASTS.items()}
    return estimates_table(pd.DataFrame(wide))
