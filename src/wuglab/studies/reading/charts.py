import altair as alt
import pandas as pd

from wuglab.rendering.charts import mean_with_interval, tooltips, with_short_models
from wuglab.runs.plan import Figure
from wuglab.studies.reading.regression import ADAPTED, FROZEN, REGRESSIONS, slope_name

_REGIMES = {
    "frozen": "frozen",
    "reset": "adapted, reset for each story",
    "not_reset": "adapted, never reset",
}
_SLOPES = {
    ("frozen", FROZEN): "frozen, alone",
    ("both", FROZEN): "frozen, beside adapted",
    ("both", ADAPTED): "adapted, beside frozen",
}


def perplexity_figure(stories: pd.DataFrame) -> Figure:
    named = with_short_models(stories).rename(columns=_REGIMES)
    long = named.melt(["model", "story"], var_name="weights", value_name="perplexity")
    scale, legend = alt.Scale(domain=list(_REGIMES.values())), alt.Legend(title=None, orient="top")
    chart = (
        alt.Chart(long)
        .mark_point(filled=True, size=70, opacity=0.85)
        .encode(
            x=alt.X("story:N", sort=None, title="Story", axis=alt.Axis(labelAngle=0)),
            y=alt.Y("perplexity:Q", title="Perplexity per word", scale=alt.Scale(zero=False)),
            color=alt.Color("weights:N", scale=scale, legend=legend),
            shape=alt.Shape("weights:N", scale=scale, legend=legend),
            tooltip=tooltips(long, long),
        )
        .properties(width=440, height=220)
        .facet(row=alt.Row("model:N", sort=None, title=None))
        .resolve_scale(y="independent")
    )
    return Figure(chart, "Each story's perplexity. The stories were read in this order.")


def slope_figure(slopes: pd.DataFrame) -> Figure:
    labels = pd.DataFrame(
        [
            (slope_name(regression, *key), f"{regression.name} regression", label)
            for regression in REGRESSIONS
            for key, label in _SLOPES.items()
        ],
        columns=["analysis", "regression", "surprisal"],
    )
    shown = labels.merge(slopes, on="analysis").rename(columns={"observation": "story"})
    chart = mean_with_interval(
        shown,
        x="surprisal",
        y="estimate",
        y_title="Slope (ms a standard deviation)",
        x_title="Surprisal",
        color="regression",
        tooltip=["story"],
        row="model",
        zero=True,
        width=440,
    )
    return Figure(
        chart,
        "The effect of a word's surprisal on its reading time. A dot is one story's slope; bars "
        "are 95% intervals over stories.",
    )
