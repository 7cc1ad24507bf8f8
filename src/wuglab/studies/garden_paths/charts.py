import altair as alt
import pandas as pd

from wuglab.rendering.charts import tooltips, with_short_models
from wuglab.rendering.theme import MUTED
from wuglab.runs.plan import Figure
from wuglab.studies.garden_paths.stimuli import CRITICAL


def penalty_figure(penalties: pd.DataFrame) -> Figure:
    frozen = penalties.groupby("model")["frozen_penalty"].transform("mean")
    levelled = penalties["adapted_penalty"] - penalties["frozen_penalty"] + frozen
    shown = penalties[["model", "item_order", "item"]].assign(penalty=levelled, frozen=frozen)
    level = alt.Chart().transform_aggregate(level="mean(frozen)")
    rule = level.mark_rule(color=MUTED, strokeDash=[4, 3]).encode(y="level:Q")
    return Figure(
        _trend(shown, "penalty", "Ambiguity penalty (bits a word)", rule),
        "The penalty over trials, with its linear trend. A dot is an item at one place in a list, "
        "moved by how far its frozen penalty lies from the mean, which is the dashed line.",
    )


def change_figure(trials: pd.DataFrame) -> Figure:
    shown = trials[["model", "list", "item_order", "condition", "sentence", "change"]]
    zero = alt.Chart().transform_aggregate(rows="count()")
    rule = zero.mark_rule(color=MUTED, strokeDash=[4, 3]).encode(y=alt.datum(0))
    return Figure(
        _trend(shown, "change", "Adapted minus frozen surprisal (bits a word)", rule),
        "How far adapting has moved the surprisal of the disambiguating region. A dot is a trial; "
        "lines are linear trends.",
    )


def _trend(frame: pd.DataFrame, y: str, title: str, rule: alt.Chart) -> alt.TopLevelMixin:
    frame = with_short_models(frame)
    order = alt.Scale(domain=[0, int(frame["item_order"].max()) + 1], nice=False)
    base = alt.Chart().encode(
        x=alt.X("item_order:Q", title="Item order", scale=order), y=alt.Y(f"{y}:Q", title=title)
    )
    groups = ["condition"] if "condition" in frame else []
    if groups:
        legend = alt.Legend(title=None, orient="top")
        base = base.encode(color=alt.Color("condition:N", sort=list(CRITICAL), legend=legend))
    dots = base.mark_circle(size=28, opacity=0.45).encode(tooltip=tooltips(frame, frame))
    line = base.transform_regression("item_order", y, groupby=groups).mark_line(strokeWidth=2.5)
    panel = alt.layer(dots, line, rule, data=frame).properties(width=400, height=260)
    return panel.facet(alt.Facet("model:N", sort=None, title=None), columns=2)
