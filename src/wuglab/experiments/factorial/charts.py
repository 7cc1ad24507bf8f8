"""Surprisal region by region, a line a condition."""

import altair as alt
import numpy as np
import pandas as pd

from wuglab.experiments.factorial.contrasts import Factors
from wuglab.rendering.charts import tooltips
from wuglab.rendering.theme import PALETTE
from wuglab.stats.intervals import mean_interval

_DASHES = [[1, 0], [5, 3], [2, 2], [7, 2, 2, 2]]
_SHAPES = ["circle", "triangle-up", "square", "diamond"]


def condition_means(cells: pd.DataFrame) -> pd.DataFrame:
    """With intervals from which the differences between items are taken out (Morey 2008)."""
    region = cells.groupby(["model", "role"], sort=False)
    of_item = cells.groupby(["model", "role", "item"])["surprisal"].transform("mean")
    n = region["condition"].transform("nunique")
    within = (cells["surprisal"] - of_item) * np.sqrt(n / (n - 1).clip(lower=1))
    cells = cells.assign(within=within.where(n > 1, cells["surprisal"]))
    rows = []
    for key, own in cells.groupby(["model", "role", "condition"], sort=False):
        (centre, low, _), mean = mean_interval(own["within"]), own["surprisal"].mean()
        rows.append((*key, mean, mean - (centre - low), mean + (centre - low), len(own)))
    return pd.DataFrame(rows, columns=["model", "role", "condition", "mean", "low", "high", "n"])


def region_chart(means: pd.DataFrame, factors: Factors, names: list[str]) -> alt.TopLevelMixin:
    """Colour tells the first factor's levels, and the line's pattern the other factors'."""
    roles = means["role"].unique().tolist()
    others = len(names) // len(next(iter(factors.values())))
    styles = [divmod(place, others) for place in range(len(names))]
    legend = alt.Legend(title=", ".join(factors), orient="top", columns=2, symbolStrokeWidth=0)

    def style(channel: type, values: list, part: int) -> alt.FieldChannelMixin:
        chosen = [values[each[part] % len(values)] for each in styles]
        return channel("condition:N", scale=alt.Scale(domain=names, range=chosen), legend=legend)

    close = alt.Scale(paddingInner=0.7, paddingOuter=0.3)  # conditions stand just apart
    base = alt.Chart().encode(
        x=alt.X("role:N", sort=roles, title="Region", axis=alt.Axis(labelAngle=0), scale=close),
        xOffset=alt.XOffset("condition:N", sort=names),
        color=style(alt.Color, PALETTE, 0),
    )
    y = alt.Y("mean:Q", title="Surprisal (bits)", scale=alt.Scale(zero=False))
    dashes = style(alt.StrokeDash, _DASHES, 1).legend(None)
    layers = [
        base.mark_line(strokeWidth=1.8).encode(y=y, strokeDash=dashes),
        base.mark_rule(strokeWidth=1.5).encode(y="low:Q", y2="high:Q"),
        base.mark_point(filled=True, size=60, opacity=1).encode(
            y=y, shape=style(alt.Shape, _SHAPES, 1), tooltip=tooltips(means, means)
        ),
    ]
    panel = alt.layer(*layers, data=means).properties(width=max(240, 95 * len(roles)), height=250)
    return panel.facet(alt.Facet("model:N", sort=None, title=None), columns=2)
