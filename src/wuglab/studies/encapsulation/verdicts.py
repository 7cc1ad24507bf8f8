"""Is any head encapsulated? The effect in every head, and evidence that an effect is small."""

from typing import Any

import numpy as np
import pandas as pd

import wuglab

from .materials import CONTROLS, PAIR
from .tables import ALPHA, KEYS, of, signs
from .trials import is_clipped, logit

PERMUTATIONS = 9999
VERDICTS = ["penetrable", "encapsulated", "undecided"]


def with_verdicts(tests: pd.DataFrame) -> pd.DataFrame:
    """A reliable effect is penetration, however small, and even if the sets cancel out. No effect
    alone is no evidence, and nor is a small one in a single set of words."""
    agreed = (tests["sets"] > 1) & (tests["sets_within_bound"] == tests["sets"])
    small = (tests["p_equivalence"] < ALPHA) & tests["powered"] & agreed
    moved = (tests["p_adjusted"] < ALPHA) | (tests["p_in_a_set"] < ALPHA)
    verdicts = np.select([moved, small], VERDICTS[:2], VERDICTS[2])
    return tests.assign(verdict=verdicts)


def judge_heads(weights: pd.DataFrame, bound: float, seed: int) -> pd.DataFrame:
    """A row a head, from one relation's `stimulus_set, item, condition, layer, head, attention`."""
    shares = weights.pivot(
        index=["condition", "stimulus_set", "item"], columns=["layer", "head"], values="attention"
    )
    logits, clipped = logit(shares), is_clipped(shares.loc[PAIR]).sum()
    # Clipping shrinks differences, so it could make any head look encapsulated.
    bounds = pd.Series(bound, clipped.index).where(clipped == 0)

    def tested(rows: pd.DataFrame, bound: pd.Series | None = bounds) -> pd.DataFrame:
        return wuglab.paired_tests(rows, bound=bound, permutations=PERMUTATIONS, seed=seed)

    differences = logits.loc[PAIR[0]] - logits.loc[PAIR[1]]  # item, head
    tests, sets = tested(differences), [own for _, own in differences.groupby("stimulus_set")]
    each = [tested(own) for own in sets] if len(sets) > 1 else [tests]
    tests = tests.assign(
        clipped=clipped,
        sets=len(sets),
        p_in_a_set=_least(
            pd.concat([own["p_adjusted"] for own in each], axis=1).min(axis=1), len(sets)
        ),
        holds_in=sum(signs(own) * signs(tests) > 0 for own in each),
        sets_within_bound=sum(_within_bound(own) for own in each),
        powered=np.all([_powered(own, bound, ALPHA / len(tests)) for own in sets], axis=0),
    )
    if CONTROLS[0] in logits.index.unique("condition"):
        controls = logits.loc[CONTROLS[0]] - logits.loc[CONTROLS[1]]
        found = tested(controls, None)[["estimate", "p_adjusted"]].add_prefix("control_")
        tests = tests.join(found).join(excess(differences, controls, seed))
    return with_verdicts(tests)


def excess(differences: pd.DataFrame, controls: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each head's effect minus that in the controls, by Welch's t. The family-wise error is
    controlled by the largest t when the signs of whole items' residuals are flipped."""
    random, groups = np.random.default_rng(seed), (differences.to_numpy(), controls.to_numpy())
    means, variances = [], []
    for values in groups:
        n, residuals = len(values), values - values.mean(axis=0)
        flipped = random.choice([-1.0, 1.0], (PERMUTATIONS, n)) @ residuals / n
        means.append(np.vstack([values.mean(axis=0), flipped]))  # the first row is as observed
        squares = (residuals**2).mean(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            variances.append(np.vstack([squares, squares - flipped**2]) / (n - 1))
    gap = means[0] - means[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.abs(gap) / np.sqrt(variances[0] + variances[1])
    largest = np.nan_to_num(t[1:]).max(axis=1, keepdims=True)
    p = np.where(np.isnan(t[0]), np.nan, (1 + (largest >= t[0]).sum(axis=0)) / (1 + PERMUTATIONS))
    return pd.DataFrame({"excess": gap[0], "excess_p_adjusted": p}, differences.columns)


def every_head(
    weights: pd.DataFrame, scores: pd.DataFrame, attention: pd.DataFrame, settings: Any, seed: int
) -> pd.DataFrame | None:
    if weights.empty:
        return None
    rows = weights.merge(attention[["model", "row", "stimulus_set", "item", "condition"]])
    groups = rows.groupby(KEYS, sort=False)
    judged = {key: judge_heads(own, settings.bound, seed) for key, own in groups}
    every = scores.merge(pd.concat(judged, names=KEYS).reset_index())
    every.insert(1, "analysis", every["relation"] + " every head")
    return every


def head_verdicts(every_head: pd.DataFrame) -> pd.DataFrame | None:
    """How many heads get each verdict. more and less: those that attend reliably more, or less, in
    plausible sentences of all sets; then how many do so in every set, and beyond the controls.
    in_controls: heads that reliably tell two plausible sentences apart. powered: those for which
    every set could detect an effect at the bound; only they can be encapsulated. The last column
    correlates specialisation with the effect. every_head.csv has each head."""
    if every_head.empty:
        return None
    heads, sign = every_head, signs(every_head)
    counts = {verdict: heads["verdict"] == verdict for verdict in VERDICTS}
    for name, own in {"more": sign > 0, "less": sign < 0}.items():
        counts[name] = own
        if heads["sets"].max() > 1:
            counts[f"{name}_in_every_set"] = own & (heads["holds_in"] == heads["sets"])
        if "excess" in heads:
            beyond = (heads["excess_p_adjusted"] < ALPHA) & (heads["excess"] * sign > 0)
            counts[f"{name}_beyond_controls"] = _if_controlled(own & beyond, heads)
    if "excess" in heads:
        counts["in_controls"] = _if_controlled(heads["control_p_adjusted"] < ALPHA, heads)
    table = pd.DataFrame(counts | {"powered": heads["powered"]}).astype("Int64")
    table = table.groupby([heads[key] for key in KEYS], sort=False).sum(min_count=1)
    groups = heads.groupby(KEYS, sort=False)[["specialisation", "estimate"]]
    return table.assign(rank_correlation=groups.apply(lambda own: own.corr("spearman").iloc[0, 1]))


def equivalence(
    judged: pd.DataFrame,
    in_sets: pd.DataFrame,
    chosen: pd.DataFrame,
    attention: pd.DataFrame,
    settings: Any,
) -> pd.DataFrame | None:
    """The tested heads. Penetrable: a reliable effect, over all sets or in one. Encapsulated: in
    each of two or more sets, no reliable effect, one reliably within the bound, and the power to
    detect one at the bound. Undecided: neither. The last two columns give the items that a
    corrected paired test needs for 80% power, at the observed effect and at the bound."""
    numbers = ["estimate", "low", "high", "p_adjusted", "p_equivalence", "holds_in", "sets"]
    if (main := of(judged, "main")).empty:
        return None
    each = of(in_sets, "main")
    each = each.assign(
        sets_within_bound=_within_bound(each), powered=each["detectable"] <= settings.bound
    )
    evidence = each.groupby(KEYS).agg({"sets_within_bound": "sum", "powered": "all"})
    p = each.groupby(KEYS)["p_adjusted"]
    evidence["p_in_a_set"] = _least(p.min(), p.size())
    table = chosen[[*KEYS, "layer", "head"]].merge(main[[*KEYS, *numbers]])
    table = with_verdicts(table.join(evidence, on=KEYS))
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


def _least(p: pd.Series, sets: int | pd.Series) -> pd.Series:
    """The least of the sets' p-values, corrected for their number."""
    return (p * sets).clip(upper=1)


def _within_bound(tests: pd.DataFrame) -> pd.Series:
    return (tests["p_equivalence"] < ALPHA) & (signs(tests) == 0)


def _powered(differences: pd.DataFrame, bound: float, alpha: float) -> pd.Series:
    needed = differences.std().map(lambda sd: wuglab.items_for_power(bound, sd, alpha=alpha))
    return needed <= len(differences)


def _if_controlled(counted: pd.Series, heads: pd.DataFrame) -> pd.Series:
    return counted.astype("Int64").where(heads["excess"].notna())
