"""Each stage's bias, and what changes between stages.

Every stage scores the same sentences, so the interaction of stage with verb class is the effect of
verb class on a sentence's change in score.
"""

from dataclasses import replace

import pandas as pd

from wuglab.studies.implicit_causality.analysis import EFFECT, Analysis, bias_analyses, random_terms
from wuglab.studies.pro_drop.units import STAGES

CONTRASTS = [("edited", "baseline"), ("edited", "original"), ("baseline", "original")]
MAIN = "edited - baseline"
_MEASURES = ["p_subject", "p_object", "p_pronoun", "log_odds"]
_SENTENCE = ["row", "verb", "bias", "pair", EFFECT]


def seed_means(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each stage and sentence, so that more seeds do not count as more sentences."""
    groups = trials.groupby(["model", "stage", *_SENTENCE], sort=False)
    return groups[["norm", *_MEASURES, "congruent"]].mean().reset_index()


def change_table(trials: pd.DataFrame) -> pd.DataFrame:
    """The later stage's scores minus the earlier one's, for each sentence and seed."""
    changes = []
    for later, earlier in CONTRASTS:
        after, before = (trials[trials["stage"] == stage] for stage in (later, earlier))
        keys = ["model", "row"] if earlier == "original" else ["model", "row", "repeat"]
        matched = after[keys].merge(before[[*keys, *_MEASURES]], on=keys, how="left")
        change = after[_MEASURES] - matched[_MEASURES].to_numpy()
        labels = after[["model", *_SENTENCE]].assign(
            contrast=f"{later} - {earlier}",
            seed=after["repeat"],  # "repeat" is a keyword in R
        )
        changes.append(labels.join(change).assign(p_gap=change["p_subject"] - change["p_object"]))
    return pd.concat(changes, ignore_index=True)


def stage_analyses(means: pd.DataFrame) -> list[Analysis]:
    return [
        replace(
            analysis,
            name=f"{stage} {analysis.name}",
            family=f"{stage} {analysis.family}",
            table="seed_means",
            where={"stage": stage},
        )
        for stage in STAGES
        for analysis in bias_analyses(means)
    ]


def change_analyses(changes: pd.DataFrame) -> list[Analysis]:
    random = random_terms(changes)
    if changes["seed"].nunique() > 1:
        random += f" + (1|row) + (1|seed) + (0 + {EFFECT}|seed)"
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
        trials[trials["bias"] == bias].groupby(keys, sort=False)[_MEASURES].mean()
        for bias in ("subject", "object")
    )
    effect = subject - object_
    return overall.assign(
        bias_log_odds=effect["log_odds"], bias_probability=effect["p_subject"] - effect["p_object"]
    ).reset_index()
