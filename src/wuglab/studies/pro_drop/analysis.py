"""Each stage's bias, and what changes between stages.

Every stage scores the same sentences, so the interaction of stage with verb class is the effect of
verb class on a sentence's change in score.
"""

from dataclasses import replace

import pandas as pd

from wuglab.studies.implicit_causality.analysis import (
    EFFECT,
    MEASURES,
    Analysis,
    bias_analyses,
    pair_means,
    random_terms,
)
from wuglab.studies.pro_drop.units import STAGES

CONTRASTS = [("edited", "baseline"), ("edited", "original"), ("baseline", "original")]
MAIN = "edited - baseline"


def seed_means(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each stage and sentence, so that more seeds do not count as more sentences."""
    groups = trials.groupby(["model", "stage", "row", "verb", "bias", EFFECT, "pair"], sort=False)
    return groups[["norm", *MEASURES, "congruent"]].mean().reset_index()


def change_table(trials: pd.DataFrame) -> pd.DataFrame:
    """The later stage's scores minus the earlier one's, for each verb, noun pair and seed."""
    pairs = pair_means(trials, ["model", "stage", "repeat"])
    changes = []
    for later, earlier in CONTRASTS:
        after, before = (pairs[pairs["stage"] == stage] for stage in (later, earlier))
        keys = ["model", "verb", "pair", *([] if earlier == "original" else ["repeat"])]
        matched = after[keys].merge(before[[*keys, *MEASURES]], on=keys, how="left")
        change = after[MEASURES] - matched[MEASURES].to_numpy()
        labels = after[["model", "verb", "bias", EFFECT, "pair"]].assign(
            contrast=f"{later} - {earlier}",
            seed=after["repeat"],  # "repeat" is a keyword in R
        )
        changes.append(labels.join(change).assign(p_gap=change["p_subject"] - change["p_object"]))
    return pd.concat(changes, ignore_index=True)


def stage_analyses(pairs: pd.DataFrame) -> list[Analysis]:
    return [
        replace(
            analysis,
            name=f"{stage} {analysis.name}",
            family=f"{stage} {analysis.family}",
            where={"stage": stage},
        )
        for stage in STAGES
        for analysis in bias_analyses(pairs, "seed_means")
    ]


def change_analyses(changes: pd.DataFrame) -> list[Analysis]:
    random = random_terms(changes)
    if changes["seed"].nunique() > 1:
        item = " + (1|verb:pair)" if "verb" in random else " + (1|verb)"
        random += f"{item} + (1|seed) + (0 + {EFFECT}|seed)"
    measures = [
        ("log odds interaction", "log_odds", "interaction", EFFECT),
        ("probability interaction", "p_gap", "interaction", EFFECT),
        ("pronoun probability", "p_pronoun", "overall", "(Intercept)"),
    ]
    return [
        Analysis(
            f"{contrast} {name}",
            response,
            EFFECT,
            random,
            f"{contrast} {family}",
            "changes",
            {"contrast": contrast},
            term,
        )
        for contrast in changes["contrast"].unique()
        for name, response, family, term in measures
    ]


def stage_table(trials: pd.DataFrame) -> pd.DataFrame:
    """For each stage and seed: how likely a pronoun is at all, and the bias on both scales."""
    keys = ["model", "stage", "repeat"]
    overall = trials.groupby(keys, sort=False)[["p_pronoun", "congruent"]].mean()
    subject, object_ = (
        trials[trials["bias"] == bias].groupby(keys, sort=False)[MEASURES].mean()
        for bias in ("subject", "object")
    )
    effect = subject - object_
    return overall.assign(
        bias_log_odds=effect["log_odds"], bias_probability=effect["p_subject"] - effect["p_object"]
    ).reset_index()
