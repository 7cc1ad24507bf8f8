"""The four cells, and each verb's bias."""

import altair as alt
import pandas as pd

from wuglab.rendering.charts import mean_with_interval, tooltips, with_short_models
from wuglab.rendering.theme import INK, MUTED
from wuglab.runs.plan import Figure
from wuglab.studies.implicit_causality.analysis import PRONOUNS

LOG_ODDS = "Log odds of subject's over object's pronoun"
CLASSES = ["object-biased verbs", "subject-biased verbs"]


def with_classes(verbs: pd.DataFrame) -> pd.DataFrame:
    ordered = verbs.sort_values("bias", kind="stable")
    return ordered.assign(verb_class=ordered["bias"] + "-biased verbs")


def cells_figure(verbs: pd.DataFrame, *, column: str = "model", row: str | None = None) -> Figure:
    long = pd.concat(
        with_classes(verbs).assign(pronoun=f"{p}'s", probability=lambda v, p=p: v[f"p_{p}"])
        for p in PRONOUNS
    )
    chart = mean_with_interval(
        long,
        x="pronoun",
        y="probability",
        x_title="Pronoun",
        y_title="Probability",
        color="verb_class",
        tooltip=["verb"],
        column=column,
        row=row,
        width=190,
    )
    return Figure(
        chart,
        "The probability of each pronoun after each class of verb. A coloured dot is a verb; black "
        "marks give the mean and its 95% interval over verbs.",
    )


def verbs_figure(verbs: pd.DataFrame) -> Figure:
    frame = with_short_models(with_classes(verbs))[
        ["model", "verb", "verb_class", "norm", "log_odds"]
    ]
    if frame["norm"].nunique() > 1:
        chart = _against_norm(frame.dropna(subset="norm"))
        caption = "Each verb's bias in the model against its human norm, with a least-squares line."
    else:
        chart = _ranked(frame.drop(columns="norm"))
        caption = "Each verb's bias in the model. These stimuli have verb classes but no norms."
    models = alt.Facet("model:N", title=None, sort=frame["model"].unique().tolist())
    return Figure(chart.facet(models, columns=2), caption)


def _hue() -> alt.Color:
    legend = alt.Legend(title=None, orient="top")
    return alt.Color("verb_class:N", scale=alt.Scale(domain=CLASSES), legend=legend)


def _against_norm(frame: pd.DataFrame) -> alt.LayerChart:
    base = alt.Chart().encode(
        x=alt.X("norm:Q", title="Human norm (higher is more subject-biased)"),
        y=alt.Y("log_odds:Q", title=LOG_ODDS, scale=alt.Scale(zero=False)),
    )
    dots = base.mark_circle(size=40, opacity=0.7).encode(
        color=_hue(), tooltip=tooltips(frame, frame)
    )
    line = base.transform_regression("norm", "log_odds").mark_line(color=INK, strokeWidth=1.5)
    return alt.layer(dots, line, data=frame).properties(width=320, height=280)


def _ranked(frame: pd.DataFrame) -> alt.LayerChart:
    order = frame.groupby("verb")["log_odds"].mean().sort_values(ascending=False).index.tolist()
    dots = (
        alt.Chart()
        .mark_circle(size=55, opacity=1)
        .encode(
            x=alt.X("log_odds:Q", title=LOG_ODDS),
            y=alt.Y("verb:N", sort=order, title=None, axis=alt.Axis(grid=True)),
            color=_hue(),
            tooltip=tooltips(frame, frame),
        )
    )
    zero = alt.Chart().transform_aggregate(rows="count()").mark_rule(color=MUTED, strokeDash=[3, 3])
    chart = alt.layer(zero.encode(x=alt.datum(0)), dots, data=frame)
    return chart.properties(width=280, height=alt.Step(13))
