"""Estimates that differ in unit, each claim in a panel of its own."""

import textwrap

import altair as alt
import pandas as pd

from wuglab.rendering.charts import tooltips
from wuglab.rendering.theme import MUTED

_WIDTH, _TITLE_CHARACTERS = 230, 42


def interval_panels(rows: pd.DataFrame) -> alt.TopLevelMixin:
    """From `claim`, `unit`, `run`, `label`, `estimate`, `ci_low` and `ci_high`."""
    colour = alt.Color("run:N", scale=alt.Scale(domain=rows["run"].unique().tolist()), legend=None)
    panels = []
    for (claim, unit), part in rows.groupby(["claim", "unit"], sort=False):
        data = part[["run", "label", "estimate", "ci_low", "ci_high"]]
        axis = alt.Axis(ticks=False, domain=False, labelPadding=6)
        base = alt.Chart(data).encode(y=alt.Y("label:N", sort=None, title=None, axis=axis))
        title = alt.Title(textwrap.wrap(str(claim), _TITLE_CHARACTERS), fontSize=12, frame="group")
        panel = alt.layer(
            alt.Chart(data[:1]).mark_rule(color=MUTED, strokeDash=[3, 3]).encode(x=alt.datum(0)),
            base.mark_rule(strokeWidth=2).encode(
                x=alt.X("ci_low:Q", title=unit), x2="ci_high:Q", color=colour
            ),
            base.mark_point(filled=True, size=60, opacity=1).encode(
                x=alt.X("estimate:Q", title=unit),
                color=colour,
                tooltip=tooltips(data, data.columns[1:]),
            ),
        )
        panels.append(panel.properties(width=_WIDTH, height=alt.Step(20), title=title))
    return alt.concat(*panels, columns=2 if len(panels) <= 4 else 3, spacing=24)
