"""The overall change in pronoun probability, apart from the change in bias."""

import pandas as pd

from wuglab.experiments.tune.charts import loss_figure
from wuglab.rendering.charts import mean_with_interval
from wuglab.runs.plan import Figure
from wuglab.studies.implicit_causality.charts import LOG_ODDS, cells_figure, with_classes

_MARKS = "A coloured dot is a verb; black marks give the mean and its 95% interval over verbs."


def figures(verbs: pd.DataFrame, changes: pd.DataFrame, losses: pd.DataFrame) -> dict[str, Figure]:
    row = "model" if verbs["model"].nunique() > 1 else None
    keys = ["model", "contrast", "verb", "bias"]
    by_verb = changes.groupby(keys, sort=False)["log_odds"].mean().reset_index()

    def by_class(frame: pd.DataFrame, x: str, y: str, title: str, caption: str) -> Figure:
        chart = mean_with_interval(
            with_classes(frame),
            x=x,
            y=y,
            y_title=title,
            color="verb_class",
            tooltip=["verb"],
            row=row,
            zero=True,
            width=420,
            height=260,
        )
        return Figure(chart, f"{caption} {_MARKS}")

    return {
        "pronoun_probability": by_class(
            verbs,
            "stage",
            "p_pronoun",
            "Probability of either pronoun",
            "How much each model expects a pronoun at all. A change here scales every raw "
            "difference, whether or not the bias changes.",
        ),
        "bias": by_class(
            verbs,
            "stage",
            "log_odds",
            LOG_ODDS,
            "The choice between the two pronouns, which their overall probability does not affect. "
            "The gap between the verb classes is the bias.",
        ),
        "interaction": by_class(
            by_verb,
            "contrast",
            "log_odds",
            "Change in log odds of subject's pronoun",
            "What tuning changed. The bias grew where subject-biased verbs lie above object-biased "
            "ones.",
        ),
        "cells": cells_figure(verbs, column="stage", row=row),
        "loss": loss_figure(losses, color="stage"),
    }
