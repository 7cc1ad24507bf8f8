"""Layers and axes that many charts share."""

import altair as alt
import pandas as pd

from wuglab.rendering.theme import MUTED


def with_interval(
    base: alt.Chart,
    estimate: alt.X | alt.Y,
    ends: tuple[str, str] = ("low", "high"),
    *,
    band: bool = False,
    size: int = 60,
) -> alt.LayerChart:
    """A dot at each row's `estimate`, on a bar between its two `ends`.

    `base` has the other encodings, such as the other axis and the colour. With `band`, it is a
    line in a shaded band. `size` is the dot's area in pixels.
    """
    low = estimate.copy()
    low.shorthand = f"{ends[0]}:Q"
    high = (alt.X2 if isinstance(estimate, alt.X) else alt.Y2)(f"{ends[1]}:Q")
    if band:
        interval, mark = base.mark_area(opacity=0.18), base.mark_line(strokeWidth=2)
    else:
        interval = base.mark_rule(strokeWidth=2)
        mark = base.mark_point(filled=True, size=size, opacity=1)
    return alt.layer(interval.encode(low, high), mark.encode(estimate))


def dashed() -> alt.Chart:
    """One dashed line a panel, to be placed as in `dashed().encode(y=alt.datum(0))`."""
    once = alt.Chart().transform_aggregate(rows_="count()")
    return once.mark_rule(color=MUTED, strokeDash=[3, 3])


def in_panels(
    chart: alt.Chart | alt.LayerChart, frame: pd.DataFrame, column: str, columns: int
) -> alt.FacetChart:
    """A panel for each value of `column`, in the order of `frame`, and `columns` of them in a row.

    Each has its own horizontal axis, since a shared one would stand under the last row alone.
    """
    panels = alt.Facet(f"{column}:N", sort=frame[column].drop_duplicates().tolist(), title=None)
    return chart.facet(panels, columns=columns).resolve_axis(x="independent")


def whole_axis() -> alt.Axis:
    """For a count. Vega may put a tick between two whole numbers, which gets no label."""
    return alt.Axis(tickMinStep=1, labelExpr="datum.value % 1 ? '' : format(datum.value, ',d')")
