import altair as alt
import pandas as pd

import wuglab

_SLOPES = {
    "frozen alone": "frozen, alone",
    "frozen": "frozen, beside adapted",
    "adapted": "adapted, beside frozen",
}
_WEIGHTS = {
    "surprisal": "frozen",
    "adapted_surprisal": "adapted, reset for each story",
    "corpus_surprisal": "adapted, never reset",
}


def slopes(slopes: pd.DataFrame) -> alt.TopLevelMixin | None:
    """The effect of a word's surprisal on its reading time. A dot is one story's slope; bars are
    95% intervals over stories."""
    labels = pd.DataFrame(
        [
            (f"{regression} slope, {kind}", f"{regression} regression", label)
            for regression in ("published", "controlled")
            for kind, label in _SLOPES.items()
        ],
        columns=["analysis", "regression", "surprisal"],
    )
    if slopes["estimate"].isna().all():
        return None
    return wuglab.charts.means(
        labels.merge(slopes.dropna(), on="analysis"),
        x="surprisal",
        y="estimate",
        x_title="Surprisal",
        y_title="Slope (ms a standard deviation)",
        color="regression",
        tooltip=["story"],
        zero=True,
        width=440,
    )


def perplexity(words: pd.DataFrame) -> alt.TopLevelMixin:
    """Each story's perplexity. The stories were read in this order."""
    means = words.groupby(["model", "story"], sort=False)[list(_WEIGHTS)].mean()
    stories = (2**means).rename(columns=_WEIGHTS).reset_index()
    scale, legend = alt.Scale(domain=list(_WEIGHTS.values())), alt.Legend(title=None, orient="top")
    return (
        alt.Chart(stories.melt(["model", "story"], var_name="weights", value_name="perplexity"))
        .mark_point(filled=True, size=70, opacity=0.85, tooltip=True)
        .encode(
            x=alt.X("story:N", sort=None, title="Story", axis=alt.Axis(labelAngle=0)),
            y=alt.Y("perplexity:Q", title="Perplexity per word", scale=alt.Scale(zero=False)),
            color=alt.Color("weights:N", scale=scale, legend=legend),
            shape=alt.Shape("weights:N", scale=scale, legend=legend),
        )
        .properties(width=440, height=220)
        .facet(row=alt.Row("model:N", sort=None, title=None))
        .resolve_scale(y="independent")
    )
