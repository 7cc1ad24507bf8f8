"""The four cells, and each verb's bias."""

import altair as alt
import pandas as pd

import wuglab

from .materials import ROLES

LOG_ODDS = "Log odds of subject's over object's pronoun"


def cells(verbs: pd.DataFrame) -> alt.TopLevelMixin:
    """The probability of each pronoun after each class of verb. A small dot is a verb; black
    marks give the mean and its 95% interval over verbs."""
    verbs = _with_classes(verbs)
    long = pd.concat(verbs.assign(pronoun=f"{r}'s", probability=verbs[f"p_{r}"]) for r in ROLES)
    return wuglab.charts.means(
        long,
        x="pronoun",
        y="probability",
        x_title="Pronoun",
        y_title="Probability",
        color="verb_class",
        tooltip=["verb"],
        width=220,
    )


def verbs(verbs: pd.DataFrame) -> alt.TopLevelMixin:
    """Each verb's bias in the model: against its human norm, if the stimuli have norms."""
    if verbs["norm"].nunique() > 1:
        title = "Human norm (higher is more subject-biased)"
        return wuglab.charts.trend(
            verbs, x="norm", y="log_odds", x_title=title, y_title=LOG_ODDS, tooltip=["verb"]
        )
    order = verbs.groupby("verb")["log_odds"].mean().sort_values(ascending=False).index.tolist()
    shown = _with_classes(verbs)[["model", "verb", "verb_class", "log_odds"]]
    dots = alt.Chart(shown, width=280, height=alt.Step(13)).mark_circle(size=55, opacity=1)
    return dots.encode(
        alt.X("log_odds:Q", title=LOG_ODDS),
        alt.Y("verb:N", sort=order, title=None, axis=alt.Axis(grid=True)),
        alt.Color("verb_class:N", legend=alt.Legend(title=None, orient="top")),
        tooltip=["verb", alt.Tooltip("log_odds:Q", format=".2f")],
    ).facet(alt.Facet("model:N", title=None, sort=None), columns=2)


def _with_classes(verbs: pd.DataFrame) -> pd.DataFrame:
    ordered = verbs.sort_values("bias", kind="stable")
    return ordered.assign(verb_class=ordered["bias"] + "-biased verbs")
