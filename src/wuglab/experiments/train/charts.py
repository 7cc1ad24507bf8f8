"""The learning curve."""

import altair as alt
import pandas as pd

from wuglab.rendering.charts import tooltips
from wuglab.runs.plan import Figure


def perplexity_figure(losses: pd.DataFrame) -> Figure:
    frame = losses[["model", "split", "epoch", "perplexity"]]
    counted = frame["epoch"].isna()  # an n-gram model has no epochs
    y = alt.Y(
        "perplexity:Q", title="Perplexity", scale=alt.Scale(type="log", nice=False, padding=12)
    )
    color = alt.Color("model:N", legend=alt.Legend(title=None, orient="top"))
    curves = alt.Chart(frame[~counted]).encode(
        x=alt.X("epoch:Q", title="Epoch", axis=alt.Axis(tickMinStep=1)),
        y=y,
        color=color,
        tooltip=tooltips(frame, frame),
    )
    layers = [
        curves.transform_filter(alt.datum.split == "training").mark_line(
            strokeWidth=1, opacity=0.5
        ),
        curves.transform_filter(alt.datum.split == "held out").mark_line(
            strokeWidth=2, point=alt.OverlayMarkDef(size=50)
        ),
    ]
    caption = (
        "Dots give the perplexity on held-out text after each epoch. Thin lines estimate it on the "
        "training text, with dropout on."
    )
    if counted.any():
        level = alt.Chart(frame.loc[counted, ["model", "perplexity"]])
        layers.append(level.mark_rule(strokeDash=[5, 4], strokeWidth=2).encode(y=y, color=color))
        caption += " The dashed line is the n-gram model's on held-out text."
    return Figure(alt.layer(*layers).properties(width=420, height=260), caption)
