"""The figures of a priming run."""

from collections.abc import Iterator

import altair as alt
import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

from wuglab.experiments.prime.design import Setup
from wuglab.experiments.prime.wording import by_condition
from wuglab.rendering.charts import heat_map, with_short_models
from wuglab.rendering.theme import INK, PALETTE

_CAPTIONS = {
    "weights": "How much each structure's primes lower the surprisal of each structure's test "
    "sentences, adjusted for the surprisal before priming. A larger number means more priming.",
    "context": "How much less surprising each structure's test sentences are after each "
    "structure's primes than after the other structures' primes. A negative number means that "
    "these primes help less than the others, and not that they do harm.",
}


def matrix_chart(
    priming: Setup, matrix: pd.DataFrame
) -> Iterator[tuple[str, alt.TopLevelMixin, str]]:
    matrix = by_condition(matrix)
    chart = heat_map(
        matrix,
        x="tested",
        y="primed",
        value="effect",
        x_title="Tested on",
        y_title="Primed with",
        value_title="Priming (bits per token)",
        diverging=bool((matrix["effect"] < 0).any()),
        labels=".2f" if matrix["effect"].abs().max() >= 0.1 else ".3f",
        tooltip=["low", "high"],
        row=_models(matrix),
    )
    chart = chart.resolve_axis(x="independent") if _models(matrix) else chart
    yield "matrix", chart, _CAPTIONS[priming.design.via]


def tree_chart(priming: Setup, matrix: pd.DataFrame) -> alt.TopLevelMixin | None:
    """The structures, clustered by average linkage. The distance between two is how much less
    they prime each other than they prime themselves."""
    if len(structures := priming.lists.on_both_sides) < 3:
        return None
    matrix = by_condition(matrix)
    parts = [
        _branches(distances(cells, structures)).assign(model=model)
        for model, cells in matrix.groupby("model", sort=False)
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
    selves = np.diag(effects)
    apart = (selves[:, None] + selves[None, :] - effects - effects.T) / 2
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
