"""The probability of each pronoun in each sentence, and the trial-level table made from them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wuglab.materials.tables import Table
from wuglab.measures.cloze import cloze
from wuglab.options import StartToken

if TYPE_CHECKING:
    from wuglab.models.model import Model


def score_pronouns(stimuli: Table, model: Model, start_token: StartToken) -> pd.DataFrame:
    """A row for each sentence; `trial` is its place among the stimuli."""
    frame = stimuli.frame
    asked = pd.DataFrame(
        {
            "sentence": frame["sentence"],
            "candidates": frame["subject_pronoun"] + "," + frame["object_pronoun"],
        }
    )
    scores = cloze(replace(stimuli, frame=asked), model, start_token=start_token)
    probability = scores["probability"].to_numpy().reshape(-1, 2)  # [sentence, subject or object]
    return pd.DataFrame(
        {
            "trial": np.arange(len(frame)),
            "p_subject": probability[:, 0],
            "p_object": probability[:, 1],
            "n_tokens": scores["n_tokens"].to_numpy().reshape(-1, 2).max(axis=1),
            "kind": model.kind,
        }
    )


def trial_table(stimuli: Table, scores: pd.DataFrame) -> pd.DataFrame:
    """The scores beside their stimuli, with the measures that the analyses use."""
    subject, object_ = scores["p_subject"], scores["p_object"]
    subject_biased = stimuli.frame["bias"].to_numpy()[scores["trial"]] == "subject"
    with np.errstate(divide="ignore", invalid="ignore"):
        log_odds = np.log(subject / object_).replace([np.inf, -np.inf], np.nan)
    outputs = scores.drop(columns=["trial", "kind"]).assign(
        p_pronoun=subject + object_,
        log_odds=log_odds,
        congruent=(log_odds * np.where(subject_biased, 1, -1) > 0)
        .astype(float)
        .where(log_odds.notna()),
        subject_biased=np.where(subject_biased, 0.5, -0.5),
    )
    trials = stimuli.extend(scores["trial"], outputs)
    first = [column for column in ("model", "stage", "repeat") if column in outputs]
    return trials[[*first, *trials.columns.drop(first)]]


def split_notes(scores: pd.DataFrame) -> Iterator[str]:
    for model, rows in scores.groupby("model", sort=False):
        if split := rows.loc[rows["n_tokens"] > 1, "trial"].nunique():
            yield f"{model} splits a pronoun into several tokens in {split:,} sentences."


def scoring_workload(stimuli: Table) -> int:
    return sum(len(text.encode()) // 4 + 2 for text in stimuli.texts("sentence"))
