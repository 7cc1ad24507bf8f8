"""The loss curve."""

import altair as alt
import pandas as pd

from wuglab.rendering.charts import tooltips, with_short_models
from wuglab.runs.plan import Figure

_MOST_POINTS = 2000


def loss_figure(losses: pd.DataFrame, color: str = "split") -> Figure:
    curves = list(dict.fromkeys(["model", "repeat", color, "split"]))
    frame = with_short_models(_thinned(losses[[*curves, "epoch", "loss"]], curves))
    base = alt.Chart().encode(
        x=alt.X("epoch:Q", title="Epoch", axis=alt.Axis(tickMinStep=1)),
        y=alt.Y("loss:Q", title="Loss (bits per token)", scale=alt.Scale(zero=False)),
        color=alt.Color(f"{color}:N", legend=alt.Legend(title=None, orient="top")),
        detail="repeat:N",
        tooltip=tooltips(frame, frame),
    )
    training = base.transform_filter(alt.datum.split == "training")
    validation = base.transform_filter(alt.datum.split == "validation")
    chart = alt.layer(
        training.mark_line(strokeWidth=1, opacity=0.5),
        validation.mark_line(strokeWidth=2, point=alt.OverlayMarkDef(size=50)),
        data=frame,
    ).properties(width=360, height=220)
    models = alt.Facet("model:N", title=None, sort=frame["model"].unique().tolist())
    return Figure(
        chart.facet(models, columns=2).resolve_scale(y="independent"),
        "Thin lines give the loss on the training batches, with dropout on. Dots give the loss on "
        "the validation sentences, before tuning and after each epoch.",
    )


def _thinned(losses: pd.DataFrame, curves: list[str]) -> pd.DataFrame:
    """Average neighbouring training steps, where there are too many to draw."""
    width = len(losses) // _MOST_POINTS + 1
    place = losses.groupby(curves, sort=False).cumcount()
    bins = place.where(losses["split"] == "validation", place // width).rename("bin")
    means = losses.groupby([*curves, bins], sort=False).mean()
    return means.reset_index().drop(columns="bin")
