"""The blocked design: adapt on half of the items in one version, and test on the other half."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import wuglab

PRIMES = {"ambiguous": "garden paths", "unambiguous": "their controls", "filler": "fillers"}
CONTRASTS = {f"garden paths − {PRIMES[rival]}": rival for rival in ("unambiguous", "filler")}
ANSWERED = ["after garden paths", "after their controls", "garden paths − their controls"]


def in_region(words: pd.DataFrame) -> pd.DataFrame:
    return words[words["position"].between(words["first"], words["last"]).fillna(False)]


def units(regions: pd.DataFrame, settings: Any, seed: int) -> Iterator[dict[str, Any]]:
    filler = regions["condition"] == "filler"
    names = regions.loc[~filler, "item"].unique()
    for split in range(1, settings.splits + 1):
        random = np.random.default_rng([seed, split])
        read = random.permutation(names)[: len(names) // 2]
        tests = regions[~filler & ~regions["item"].isin(read)]
        for condition, rows in regions.groupby("condition", sort=False):
            if condition == "filler":
                places = random.permutation(len(rows))[: len(read)]
            else:  # the two versions are read in the same order
                places = pd.Index(rows["item"]).get_indexer(pd.Index(read))
            lessons = rows.iloc[places][["sentence"]]
            yield {"split": split, "primes": condition, "lessons": lessons, "test_rows": tests}


def blocks(
    model: wuglab.Model, lessons: pd.DataFrame, test_rows: pd.DataFrame, settings: Any
) -> pd.DataFrame:
    with model.adapted(lessons, lr=settings.lr):
        region = in_region(wuglab.surprisal(test_rows, model))
    means = region.groupby(["item", "condition"], sort=False)["surprisal"].mean().unstack()
    return (means["ambiguous"] - means["unambiguous"]).to_frame("adapted_penalty")


def block_changes(blocks: pd.DataFrame, penalties: pd.DataFrame) -> wuglab.Results:
    """How each kind of primes changes the penalty, and how the kinds differ."""
    frozen = penalties.groupby(["model", "item"], as_index=False)["frozen_penalty"].mean()
    found = []
    for model, rows in blocks.merge(frozen).groupby("model", sort=False):
        change = rows["adapted_penalty"] - rows["frozen_penalty"]
        splits = change.groupby([rows["split"], rows["primes"]]).mean().unstack()
        n = frozen["model"].eq(model).sum()
        for name, rival in CONTRASTS.items():
            if rival in splits:
                differences = splits["ambiguous"] - splits[rival]
                found.append(_over_splits(differences, n, str(model), name, "blocks"))
        found += [
            _over_splits(splits[kind], n, str(model), f"after {label}", "changes")
            for kind, label in PRIMES.items()
            if kind in splits
        ]
    return wuglab.Results(found)


def _over_splits(
    values: pd.Series, items: int, model: str, analysis: str, family: str
) -> wuglab.Result:
    """The corrected resampled t test (Nadeau & Bengio 2003).

    All splits draw on the same items, so more of them do not remove the error that is due to those.
    """
    splits, primes = len(values), items // 2
    return wuglab.Result(
        model=model,
        analysis=analysis,
        family=family,
        term="(Intercept)",
        estimate=values.mean(),
        se=np.sqrt(values.var() * (1 / splits + (items - primes) / primes)),
        df=splits - 1,
        n=int(items),
        method="over splits",
    ).with_t_test()
