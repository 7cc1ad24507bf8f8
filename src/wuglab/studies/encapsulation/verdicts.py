"""Is any head encapsulated? The effect in every head, and evidence that an effect is small."""

from typing import Any

import numpy as np
import pandas as pd

import wuglab

from .tables import KEYS, of
from .trials import is_clipped, logit

ALPHA, PERMUTATIONS = 0.05, 9999
VERDICTS = ["penetrable", "encapsulated", "undecided"]


def with_verdicts(tests: pd.DataFrame) -> pd.DataFrame:
    """A reliable effect is penetration, however small. No effect alone is no evidence."""
    passed = [tests["p_adjusted"] < ALPHA, tests["p_equivalence"] < ALPHA]
    return tests.assign(verdict=np.select(passed, VERDICTS[:2], VERDICTS[2]))


def judge_heads(weights: pd.DataFrame, bound: float, seed: int) -> pd.DataFrame:
    """A row a head, from one relation's `item, condition, layer, head, attention`."""
    shares = weights.pivot(
        index=["condition", "item"], columns=["layer", "head"], values="attention"
    )
    logits, clipped = logit(shares), is_clipped(shares).sum()
    # Clipping shrinks differences, so it could make any head look encapsulated.
    bounds = pd.Series(bound, clipped.index).where(clipped == 0)
    differences = logits.loc["plausible"] - logits.loc["implausible"]  # item, head
    tests = wuglab.paired_tests(differences, bound=bounds, permutations=PERMUTATIONS, seed=seed)
    return with_verdicts(tests.assign(clipped=clipped))


def every_head(
    weights: pd.DataFrame, scores: pd.DataFrame, attention: pd.DataFrame, settings: Any, seed: int
) -> pd.DataFrame | None:
    if weights.empty:
        return None
    rows = weights.merge(attention[["model", "row", "item", "condition"]]).groupby(KEYS, sort=False)
    judged = {key: judge_heads(own, settings.bound, seed) for key, own in rows}
    every = scores.merge(pd.concat(judged, names=KEYS).reset_index())
    every.insert(1, "analysis", every["relation"] + " every head")
    return every


def head_verdicts(every_head: pd.DataFrame) -> pd.DataFrame | None:
    """How many heads get each verdict, and the rank correlation over heads of specialisation with
    the effect. every_head.csv has each head."""

    def summary(heads: pd.DataFrame) -> list[float]:
        rank_correlation = heads[["specialisation", "estimate"]].corr("spearman").iloc[0, 1]
        return [*(heads["verdict"].eq(verdict).sum() for verdict in VERDICTS), rank_correlation]

    if every_head.empty:
        return None
    rows = [(*key, *summary(own)) for key, own in every_head.groupby(KEYS, sort=False)]
    return pd.DataFrame(rows, columns=[*KEYS, *VERDICTS, "rank_correlation"])


def equivalence(
    tests: pd.DataFrame, chosen: pd.DataFrame, attention: pd.DataFrame, settings: Any
) -> pd.DataFrame | None:
    """The tested heads. Penetrable: a reliable effect. Encapsulated: no reliable effect, and
    reliably within the bound. Undecided: neither. The last two columns give the items that a
    corrected paired test needs for 80% power, at the observed effect and at the bound."""
    main = of(tests, "main")[[*KEYS, "estimate", "low", "high", "p_adjusted", "p_equivalence"]]
    if main.empty:
        return None
    table = with_verdicts(chosen[[*KEYS, "layer", "head"]].merge(main))
    pairs = attention.dropna(subset="plausibility")
    logits = pairs.pivot(index=[*KEYS, "item"], columns="condition", values="logit")
    differences = (logits["plausible"] - logits["implausible"]).groupby(KEYS)
    table = table.join(differences.agg(items="count", sd="std"), on=KEYS)
    alphas = ALPHA / table.groupby("model")["relation"].transform("size")
    for column, sizes in {
        "effect": table["estimate"],
        "bound": [settings.bound] * len(table),
    }.items():
        table[f"items_for_{column}"] = [
            wuglab.items_for_power(size, sd, alpha=alpha)
            for size, sd, alpha in zip(sizes, table["sd"], alphas, strict=True)
        ]
    return table.drop(columns="sd")
