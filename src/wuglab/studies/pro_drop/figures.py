"""The change in bias, apart from the overall change in pronoun probability."""

from typing import Any

import altair as alt
import pandas as pd

import wuglab

from .materials import ROLES


def bias(verbs: pd.DataFrame) -> alt.TopLevelMixin:
    """The choice between the two pronouns, which their overall probability does not affect. The
    gap between the verb classes is the bias. A small dot is a verb; black marks give the mean
    and its 95% interval over verbs."""
    return _by_class(verbs, "stage", "log_odds", "Log odds of subject's pronoun")


def interaction(changes: pd.DataFrame) -> alt.TopLevelMixin:
    """What tuning changed. The claims are about "edited - baseline": the bias grew if
    subject-biased verbs lie above object-biased ones, and shrank if they lie below. A small dot is
    a verb, and black marks give the mean and its 95% interval."""
    verbs = changes.groupby(["model", "contrast", "verb", "bias"], sort=False)["log_odds"].mean()
    title = "Change in log odds of subject's pronoun"
    return _by_class(verbs.reset_index(), "contrast", "log_odds", title)


def pronoun_probability(verbs: pd.DataFrame) -> alt.TopLevelMixin:
    """How much each model expects a pronoun at all, with a dot for each verb. A change here scales
    every raw difference, whether or not the bias changes."""
    return _by_class(verbs, "stage", "p_pronoun", "Probability of either pronoun")


def cells(verbs: pd.DataFrame) -> alt.TopLevelMixin:
    """The probability of each pronoun after each class of verb, with a dot for each verb."""
    long = pd.concat(verbs.assign(pronoun=f"{r}'s", probability=verbs[f"p_{r}"]) for r in ROLES)
    return _by_class(long, "pronoun", "probability", "Probability", width=190, column="stage")


def loss(losses: pd.DataFrame) -> alt.TopLevelMixin | None:
    """Thin lines give the loss on the training batches, with dropout on. Dots give the loss on the
    validation sentences, before tuning and after each epoch."""
    if losses.empty:
        return None
    base = alt.Chart(width=360, height=220).encode(
        alt.X(
            "epoch:Q",
            title="Epoch",
            axis=alt.Axis(tickMinStep=1, labelExpr="datum.value % 1 ? '' : datum.value"),
        ),
        alt.Y("loss:Q", title="Loss (bits per token)", scale=alt.Scale(zero=False)),
        alt.Color("stage:N", legend=alt.Legend(title=None, orient="top")),
        alt.Detail("repeat:N"),
    )
    curves = alt.layer(
        base.transform_filter(alt.datum.split == "training").mark_line(strokeWidth=1, opacity=0.5),
        base.transform_filter(alt.datum.split == "validation").mark_line(point=True),
        data=losses.drop(columns="lr"),
    )
    panels = curves.facet(alt.Facet("model:N", title=None, sort=None), columns=2)
    return panels.resolve_scale(y="independent")


def _by_class(
    verbs: pd.DataFrame, x: str, y: str, title: str, width: int = 420, **how: Any
) -> alt.TopLevelMixin:
    verbs = verbs.sort_values("bias", kind="stable")
    verbs = verbs.assign(verb_class=verbs["bias"] + "-biased verbs")
    how |= {"color": "verb_class", "tooltip": ["verb"], "zero": True, "width": width}
    return wuglab.charts.means(verbs, x=x, y=y, y_title=title, **how)
