"""From patched values to the part of a difference that each site carries."""

import numpy as np
import pandas as pd

from wuglab.stats.paired import paired_tests

SITE = ["site", "layer", "head", "role"]
CLIP = 1e-6  # float32 tells little more than this apart from 1
_ROUNDING = 1e-4  # bits or logits: the same states can differ by this much between two batches
_NUMBERS = ["estimate", "se", "df", "t", "p", "p_adjusted"]


def item_effects(trace: pd.DataFrame, is_first: pd.Series, in_logits: bool) -> pd.DataFrame:
    """A row for each `item` and site of one model's trace: the whole `difference`, first minus
    second, and the `effect`, which is how far a swap moves a sentence towards its partner's value,
    averaged over the two sentences."""
    values = trace[["value", "patched_value"]].astype(float)
    if in_logits:
        shares = values.clip(CLIP, 1 - CLIP)
        values = np.log(shares / (1 - shares))
    sign = np.where(is_first, 1, -1)
    parts = trace[["item", *SITE]].assign(
        difference=sign * values["value"],
        effect=sign * (values["value"] - values["patched_value"]) / 2,
    )
    return parts.groupby(["item", *SITE], sort=False, dropna=False).sum(min_count=2).reset_index()


def site_effects(items: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A row a site, corrected over all of them. A site that changes nothing is not tested."""
    number = items.groupby(SITE, sort=False, dropna=False).ngroup()
    effects = items.assign(number=number).pivot(index="item", columns="number", values="effect")
    effects = effects.where(effects.abs().max().gt(_ROUNDING) | effects.isna(), 0.0)
    tests = paired_tests(effects, seed=seed)[_NUMBERS]
    # The share is of the difference in the same pairs, which need not be all of them.
    whole = items["difference"].where(items["effect"].notna()).groupby(number).mean()
    tests["share"] = tests["estimate"] / whole
    sites = items[SITE].groupby(number).first(skipna=False)
    return sites.join(tests).assign(n=effects.count()).reset_index(drop=True)
