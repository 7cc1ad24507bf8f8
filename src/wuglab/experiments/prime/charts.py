"""The figures of a priming run."""

import altair as alt
import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

from wuglab.rendering.charts import heat_map, tooltips, with_short_models
from wuglab.rendering.theme import INK, MUTED, PALETTE


def matrix_chart(matrix: pd.DataFrame, measure: str) -> alt.TopLevelMixin:
    return heat_map(
        matrix,
        x="tested",
        y="primed",
        value="effect",
        x_title="Tested on",
        y_title="Primed with",
        value_title=measure,
        diverging=bool((matrix["effect"] < 0).any()),
        labels=".2f",
        tooltip=["low", "high"],
        row=_models(matrix),
    )


def means_chart(means: pd.DataFrame, title: str, baseline: float = 0) -> alt.TopLevelMixin:
    """A dot and an interval for each `condition`, in a panel for each `group`."""
    means = with_short_models(means)
    models = list(means["model"].unique())
    reach = [baseline, *means[["estimate", "low", "high"]].astype(float).stack().dropna()]
    scale = alt.Scale(domain=[min(reach), max(reach)], padding=10, nice=True)
    groups = list(means.groupby("group", sort=False))
    panels = []
    for name, own in groups:
        axis = alt.Axis(title=title, grid=True, tickCount=5)
        if name != groups[-1][0]:
            axis = alt.Axis(
                title=None, grid=True, tickCount=5, labels=False, ticks=False, domain=False
            )
        panel = _panel(own, models, alt.X("estimate:Q", scale=scale, axis=axis), baseline)
        panels.append(panel.properties(title=alt.Title(name, fontSize=11, frame="group", offset=2)))
    return alt.vconcat(*panels, spacing=8)


def _panel(means: pd.DataFrame, models: list[str], x: alt.X, baseline: float) -> alt.LayerChart:
    conditions = list(means["condition"].unique())
    legend = alt.Legend(title=None, orient="top") if len(models) > 1 else None
    base = alt.Chart().encode(
        y=alt.Y(
            "condition:N", sort=conditions, title=None, axis=alt.Axis(ticks=False, domain=False)
        ),
        yOffset=alt.YOffset("model:N", scale=alt.Scale(domain=models)),
        color=alt.Color("model:N", scale=alt.Scale(domain=models), legend=legend),
        tooltip=tooltips(means, means),
    )
    line = alt.Chart().transform_aggregate(rows_="count()")
    layers = [
        base.mark_point(filled=True, size=60, opacity=1).encode(x=x),
        base.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q"),
        line.mark_rule(color=MUTED, strokeDash=[3, 3]).encode(x=alt.datum(baseline)),
    ]
    height = len(conditions) * (8 + 10 * len(models))
    return alt.layer(*layers, data=means).properties(width=380, height=height)


def tree_chart(matrix: pd.DataFrame, structures: list[str]) -> alt.TopLevelMixin:
    parts = [
        _branches(distances(own, structures)).assign(model=model)
        for model, own in matrix.groupby("model", sort=False)
    ]
    branches = with_short_models(pd.concat(parts, ignore_index=True))
    scale = alt.Scale(reverse=True, domainMin=0)
    base = alt.Chart().encode(
        x=alt.X(
            "distance:Q", title="Distance (bits per token)", scale=scale, axis=alt.Axis(grid=False)
        ),
        y=alt.Y(
            "place:Q", axis=None, scale=alt.Scale(domain=[len(structures) - 0.5, -0.5], nice=False)
        ),
    )
    lines = base.mark_rule(strokeWidth=2, color=PALETTE[0], strokeCap="square").encode(
        x2="to_distance:Q",
        y2="to_place:Q",
        tooltip=alt.Tooltip("to_distance:Q", title="joined at", format=".3f"),
    )
    names = base.transform_filter(alt.datum.structure != "").mark_text(
        align="left", dx=6, fontSize=12, color=INK
    )
    chart = alt.layer(lines, names.encode(text="structure:N"), data=branches)
    chart = chart.properties(width=300, height=24 * len(structures))
    if not _models(matrix):
        return chart
    return chart.facet(row=alt.Row("model:N", sort=list(branches["model"].unique()), title=None))


def distances(matrix: pd.DataFrame, structures: list[str]) -> pd.DataFrame:
    """How much less two structures prime each other than themselves.

    A structure that is a strong prime, or an easy test, throughout is no nearer for that.
    """
    square = matrix.pivot(index="primed", columns="tested", values="effect")
    effects = square.loc[structures, structures].to_numpy()
    own = np.diag(effects)
    apart = (own[:, None] + own[None, :] - effects - effects.T) / 2
    return pd.DataFrame(apart.clip(min=0), structures, structures)


def _branches(apart: pd.DataFrame) -> pd.DataFrame:
    """The straight pieces of an average-linkage tree, and a piece of no length at each leaf."""
    joins = linkage(squareform(apart.to_numpy(), checks=False), "average")
    tree = dendrogram(joins, no_plot=True, labels=list(apart.index))
    rows = [(0.0, place, 0.0, place, name) for place, name in enumerate(tree["ivl"])]
    for heights, coordinates in zip(tree["dcoord"], tree["icoord"], strict=True):
        places = [(coordinate - 5) / 10 for coordinate in coordinates]  # scipy's leaves: 5, 15, ...
        rows += [
            (heights[a], places[a], heights[b], places[b], "") for a, b in ((0, 1), (1, 2), (3, 2))
        ]
    return pd.DataFrame(rows, columns=["distance", "place", "to_distance", "to_place", "structure"])


def _models(frame: pd.DataFrame) -> str | None:
    return "model" if frame["model"].nunique() > 1 else None
