"""Surprisal region by region, a line a condition."""

from itertools import cycle, product

import altair as alt
import numpy as np
import pandas as pd

from wuglab.experiments.factorial.contrasts import Factors, condition_name, condition_names
from wuglab.rendering.charts import group_means, tooltips
from wuglab.rendering.layers import in_panels, with_interval
from wuglab.rendering.theme import DASHES, PALETTE, short_labels
from wuglab.stats.wording import counted


def condition_means(cells: pd.DataFrame) -> pd.DataFrame:
    # The differences between items are taken out of the intervals (Morey 2008).
    cells, keys = cells[~cells["repeats"]], ["model", "role", "condition"]
    of_item = cells.groupby(["model", "role", "item"])["surprisal"].transform("mean")
    n = cells.groupby(["model", "role"])["condition"].transform("nunique")
    within = (cells["surprisal"] - of_item) * np.sqrt(n / (n - 1).clip(lower=1))
    cells = cells.assign(within=within.where(n > 1, cells["surprisal"]))
    centres = cells.groupby(keys)[["surprisal", "within"]].transform("mean")
    cells["mean"] = cells["within"] - centres["within"] + centres["surprisal"]
    return group_means(cells, keys, "mean")


def region_chart(means: pd.DataFrame, factors: Factors, spillover: int) -> alt.TopLevelMixin:
    """Colour tells the first factor, the line's pattern the second, and panels the rest."""
    means, factors = _with_panels(means, factors), dict(list(factors.items())[:2])
    roles, names = means["role"].unique().tolist(), condition_names(factors)
    others = dict(list(factors.items())[1:])
    patterns = condition_names(others) if others else [""]
    colours = [PALETTE[place // len(patterns) % len(PALETTE)] for place in range(len(names))]
    legend = alt.Legend(title=", ".join(factors), orient="top", columns=2)
    title = f"Region, with a spillover of {counted(spillover, 'word')}" if spillover else "Region"
    close = alt.Scale(paddingInner=0.7, paddingOuter=0.3)  # conditions stand just apart
    base = alt.Chart().encode(
        x=alt.X("role:N", sort=roles, title=title, axis=alt.Axis(labelAngle=0), scale=close),
        xOffset=alt.XOffset("condition:N", sort=names),
        color=alt.Color("condition:N", scale=alt.Scale(domain=names, range=colours), legend=legend),
    )
    y = alt.Y("mean:Q", title="Surprisal (bits)", scale=alt.Scale(zero=False))
    # The dots' shapes already tell the conditions apart, so the dashes need no legend.
    strokes = alt.Scale(domain=patterns, range=DASHES)
    dashes = alt.StrokeDash("pattern:N", scale=strokes, legend=None)
    bars, dots = with_interval(base, y).layer
    dots = dots.encode(tooltip=tooltips(means, means))
    means = means.assign(pattern=means["condition"].map(dict(zip(names, cycle(patterns)))))
    layers = [base.mark_line(strokeWidth=1.8).encode(y=y, strokeDash=dashes), bars, dots]
    panel = alt.layer(*layers, data=means).properties(width=max(240, 95 * len(roles)), height=250)
    return in_panels(panel, means, "model", 2)


def _with_panels(means: pd.DataFrame, factors: Factors) -> pd.DataFrame:
    """Factors after the second move from the condition's name to that of the panel."""
    if len(factors) <= 2:
        return means
    cells = {condition_name(levels): levels for levels in product(*factors.values())}
    levels = [cells[name] for name in means["condition"]]
    models = means["model"].map(short_labels(means["model"].unique()))
    panels = [", ".join([model, *each[2:]]) for model, each in zip(models, levels, strict=True)]
    lines = [condition_name(each[:2]) for each in levels]
    return means.assign(model=panels, condition=lines)
