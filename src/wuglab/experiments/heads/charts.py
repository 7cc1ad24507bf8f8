"""The figures of a head search."""

from math import ceil

import altair as alt
import numpy as np
import pandas as pd

from wuglab.corpora.relations import glossed
from wuglab.experiments.heads.scoring import TO_GOVERNOR, is_transposed
from wuglab.models.head_names import head_in_words, head_name
from wuglab.rendering.charts import tooltips
from wuglab.rendering.layers import with_interval
from wuglab.rendering.theme import INK, MUTED, PALETTE, SEQUENTIAL

_PAGE_WIDTH = 720  # pixels
_MAP_SIDE = 108
_CHARACTER_WIDTH = 7.5
_WORD_GAP = 14
_ARC_HEIGHT = 46
_FAINTEST_ARC = 0.005
_GREY = "#9CA3AF"
_SCORE = "Score (share of instances)"


def _names(rows: pd.DataFrame) -> list[str]:
    return [head_name(*pair) for pair in zip(rows["layer"], rows["head"], strict=True)]


def winners_chart(best: pd.DataFrame) -> alt.TopLevelMixin:
    """Each relation's best head, with its interval, against the baseline."""
    best = best.assign(relation=best["relation"].map(glossed))
    lead = (best["score"] - best["baseline"]).groupby(best["relation"]).mean()
    order = lead.sort_values(ascending=False).index.tolist()
    shown = ["relation", "direction", "score", "held_out_score", "baseline", "n", "win_rate"]
    kinds = ["specialised", "not specialised"]
    data = best[["model", *shown, "low", "high"]].assign(
        best_head=_names(best), kind=np.where(best["specialised"], *kinds)
    )
    axis = alt.Axis(grid=True, ticks=False, labelLimit=0, labelPadding=5)
    base = alt.Chart().encode(
        y=alt.Y("relation:N", sort=order, title=None, axis=axis),
        tooltip=tooltips(data, ["best_head", *shown]),
    )
    colours = alt.Scale(domain=kinds, range=[PALETTE[0], _GREY])
    hue = alt.Color("kind:N", scale=colours, legend=alt.Legend(title=None, orient="top"))
    score = alt.X("score:Q", scale=alt.Scale(domain=[0, 1]), title=_SCORE)
    layers = [
        with_interval(base.encode(color=hue), score, size=45),
        base.mark_tick(color=INK, thickness=2, size=10).encode(x=alt.X("baseline:Q", title=_SCORE)),
        base.mark_text(align="left", dx=8, fontSize=10).encode(
            x=alt.value("width"), text="best_head:N"
        ),
    ]
    chart = alt.layer(*layers, data=data).properties(width=280, height=alt.Step(14))
    models = data["model"].unique().tolist()
    return chart.facet(alt.Facet("model:N", sort=models, title=None), columns=2)


def head_maps(best: pd.DataFrame, scores: pd.DataFrame) -> alt.TopLevelMixin:
    """A layer-by-head map for each relation of one model, in the winner's direction."""
    winners = best[["relation", "direction"]].assign(best_layer=best["layer"], best=best["head"])
    cells = scores.merge(winners).round({"score": 3})
    arrows = cells["direction"].map(lambda way: "dep→gov" if way == TO_GOVERNOR else "gov→dep")
    # A row for each layer keeps the page small, and the chart unfolds it.
    keys = [(cells["relation"] + " " + arrows).rename("panel"), "layer", "best_layer", "best"]
    data = cells.groupby(keys, sort=False)[["head", "score"]].agg(list).reset_index()
    layers, heads = int(cells["layer"].max()) + 1, int(cells["head"].max()) + 1
    cell = max(5, _MAP_SIDE // heads)
    base = alt.Chart().encode(
        x=alt.X("head:O", title="Head", axis=_sparse_axis(heads, cell)),
        y=alt.Y("layer:O", title="Layer", axis=_sparse_axis(layers, cell)),
    )
    hue = alt.Color(
        "score:Q",
        scale=alt.Scale(domain=[0, 1], scheme=SEQUENTIAL),
        legend=alt.Legend(title=_SCORE, orient="top", gradientLength=180, titleLimit=300),
    )
    tiles = base.mark_rect(aria=False).encode(
        color=hue,
        tooltip=[alt.Tooltip("panel:N", title="relation"), "layer:O", "head:O", "score:Q"],
    )
    is_best = (alt.datum.layer == alt.datum.best_layer) & (alt.datum["head"] == alt.datum.best)
    ring = base.transform_filter(is_best).mark_rect(
        filled=False, stroke=PALETTE[1], strokeWidth=2, aria=False
    )
    halo = ring.mark_rect(filled=False, stroke="white", strokeWidth=4.5, aria=False)  # for grey
    chart = alt.layer(tiles, halo, ring, data=data)
    chart = chart.properties(width=cell * heads, height=cell * layers)
    header = alt.Header(labelFontSize=10, labelPadding=3)
    columns = min(len(best), max(1, _PAGE_WIDTH // (cell * heads + 12)))
    panel = alt.Facet("panel:N", title=None, header=header)
    return chart.facet(panel, columns=columns, spacing=12).transform_flatten(["head", "score"])


def _sparse_axis(count: int, cell: int) -> alt.Axis:
    values = list(range(0, count, ceil(18 / cell)))
    return alt.Axis(values=values, labelAngle=0, labelFontSize=9, domain=False, ticks=False)


def example_arcs(
    examples: pd.DataFrame, best: pd.DataFrame, *, transpose: bool
) -> alt.TopLevelMixin:
    """One model's example sentences, one above another."""
    directions = dict(zip(best["relation"], best["direction"], strict=True))
    panels = [
        _sentence(words, directions[words["relation"].iloc[0]], transpose)
        for _, words in examples.groupby("example")
    ]
    return alt.vconcat(*panels, spacing=14).resolve_scale(strokeWidth="shared")


def _sentence(words: pd.DataFrame, direction: str, transpose: bool) -> alt.LayerChart:
    first = words.iloc[0]
    outcome = "hit" if first["hit"] else "miss"
    head = head_in_words(first["layer"], first["head"])
    title = f"{first['relation']}, {head}, {direction}: {outcome}"
    widths = words["word"].str.len() * _CHARACTER_WIDTH + _WORD_GAP
    x = widths.cumsum() - widths / 2
    anchor = "target" if is_transposed(direction, transpose) else "source"
    data = words[["word", "role", "attention"]].assign(
        x=x, reach=x[words["role"] == anchor].iloc[0] - x
    )
    width = float(widths.sum())
    base = alt.Chart(data).encode(tooltip=["word:N", alt.Tooltip("attention:Q", format=".3f")])
    across = alt.X("x:Q", scale=alt.Scale(domain=[0, width], nice=False), axis=None)
    rival, paired = alt.datum.role == "other", alt.datum.role != "other"
    drawn = (alt.datum.role != anchor) & ((alt.datum.attention >= _FAINTEST_ARC) | paired)
    arcs = (
        base.transform_filter(drawn)
        .transform_calculate(angle="sequence(0, PI * 1.01, PI / 24)", end="datum.x")
        .transform_flatten(["angle"])
        .transform_calculate(
            x="datum.end + datum.reach * (1 - cos(datum.angle)) / 2",
            y=f"sin(datum.angle) * sqrt(abs(datum.reach) / {width})",
        )
        .mark_line(aria=False, opacity=0.85)
        .encode(
            x=across,
            y=alt.Y("y:Q", scale=alt.Scale(domain=[0, 1]), axis=None),
            detail="end:Q",
            order="angle:Q",
            color=alt.condition(rival, alt.value(_GREY), alt.value(PALETTE[0])),
            strokeWidth=alt.StrokeWidth(
                "attention:Q",
                scale=alt.Scale(domain=[0, 1], range=[0.4, 9]),
                legend=alt.Legend(title="Attention", orient="top", values=[0.1, 0.5, 1]),
            ),
        )
    )
    text = base.encode(x=across, y=alt.value(_ARC_HEIGHT + 10), text="word:N")
    labels = [
        text.transform_filter(rival).mark_text(fontSize=13, color=INK),
        text.transform_filter(paired).mark_text(fontSize=13, color=PALETTE[0], fontWeight="bold"),
    ]
    return alt.layer(arcs, *labels).properties(
        width=width,
        height=_ARC_HEIGHT,
        title=alt.Title(title, fontSize=11, fontWeight="normal", color=MUTED, offset=0),
    )
