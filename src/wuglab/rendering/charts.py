"""Chart pieces that several experiments share.

Each takes a frame whose columns have plain names (no dots or brackets), and keeps categories in
the order in which they first appear.
"""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from wuglab.rendering.layers import dashed, in_panels, with_interval
from wuglab.rendering.theme import DIVERGING, INK, SEQUENTIAL, with_short_models
from wuglab.stats.intervals import mean_interval
from wuglab.stats.results import Results

_CHARACTER_WIDTH = 6.2  # pixels, at the size of an axis label
_ENDS = ("low_", "high_")  # a frame may have its own low and high
_MOST_DOTS, _MOST_OPAQUE_DOTS = 3000, 100  # in all, and around one mean
_LETTER_WIDTH = 6  # pixels, on average, in a panel's heading
_PAGE_WIDTH = 1000  # pixels, beyond which the models' panels go on in a new row


def means(
    frame: pd.DataFrame,
    *,
    x: str,
    y: str,
    x_title: str | None = None,
    y_title: str | None = None,
    color: str | None = None,
    column: str | None = None,
    tooltip: Sequence[str] = (),
    stars: Results | None = None,
    dots: bool = True,
    zero: bool = False,
    width: int | None = None,
) -> alt.TopLevelMixin:
    """Each `x`'s mean and its 95% interval over a dot for each row, with panels for the models.

    The interval takes the rows as independent, so pass one for each unit of analysis. `color` sets
    groups side by side, `column` makes panels, and `zero` draws a line at 0. `stars` are results
    that have the columns `x` and `column`; each one's significance is marked above its place.
    The `dots` are left out if there are more than 3,000.
    """
    by_model = "model" in frame and "model" not in (x, color, column)
    panels = ["model"] if by_model and frame["model"].nunique() > 1 else []
    panels += [column] if column else []
    dots = dots and len(frame) <= _MOST_DOTS
    groups = list(dict.fromkeys(name for name in (*panels, x, color) if name))
    frame = with_short_models(frame[list(dict.fromkeys([*groups, y, *tooltip]))]).dropna(subset=y)
    points = frame.assign(part_="dot", jitter_=np.random.default_rng(0).uniform(-1, 1, len(frame)))
    centres = group_means(frame, groups, y, _ENDS, "n_").assign(part_="mean", jitter_=0.0)
    data = pd.concat([points, centres] if dots else [centres], ignore_index=True)

    dodge = color if color and color != x else None
    lanes = _order(frame, dodge) if dodge else [None]
    lane = data[dodge].map(lanes.index).astype(float) if dodge else 0
    data["offset_"] = (lane + 0.5 + 0.3 * data.pop("jitter_")) / len(lanes)
    if stars:
        marks = with_short_models(stars.table(*panels, x, "stars"))
        marks = marks.rename(columns={"stars": "stars_"}).assign(part_="stars", offset_=0.5)
        data = pd.concat([data, marks], ignore_index=True)
    categories = _order(frame, x)
    heading = _LETTER_WIDTH * max(map(len, map(str, frame[column])), default=0) if column else 0
    width = width or max(heading, len(categories) * max(76, 34 * len(lanes)))
    base = alt.Chart().encode(
        x=alt.X(f"{x}:N", sort=categories, title=x_title, axis=_x_axis(categories, width)),
        xOffset=alt.XOffset("offset_:Q", scale=alt.Scale(domain=[0, 1])),
    )
    hue = alt.Color(
        f"{color or x}:N",
        scale=alt.Scale(domain=_order(frame, color or x)),
        legend=alt.Legend(title=None, orient="top") if dodge else None,
    )
    summary = base.transform_filter(alt.datum.part_ == "mean")
    ink = alt.value(INK) if dots else hue
    position = alt.Y(f"{y}:Q", title=y_title or y, scale=alt.Scale(zero=zero))
    tips = [
        *tooltips(frame, groups),
        alt.Tooltip(f"{y}:Q", title="mean", format=".3~f"),
        alt.Tooltip("low_:Q", title="95% interval, from", format=".3~f"),
        alt.Tooltip("high_:Q", title="95% interval, to", format=".3~f"),
        alt.Tooltip("n_:Q", title="n"),
    ]
    marked = with_interval(summary.encode(color=ink, tooltip=tips), position, _ENDS, size=70)
    layers = [marked]
    if dots:  # in grey, a black mean would be lost in a dense cloud
        marked.layer[1].mark.stroke, marked.layer[1].mark.strokeWidth = "white", 0.8
        opacity = 0.5 if centres["n_"].max() <= _MOST_OPAQUE_DOTS else 0.2
        cloud = base.transform_filter(alt.datum.part_ == "dot").mark_circle(
            size=26, opacity=opacity
        )
        layers.insert(0, cloud.encode(y=position, color=hue, tooltip=tooltips(frame, frame)))
    if stars:
        above = base.transform_filter(alt.datum.part_ == "stars").mark_text(dy=-6, fontSize=12)
        layers.append(above.encode(y=alt.value(0), text="stars_:N"))
    if zero:
        layers.insert(0, dashed().encode(y=alt.datum(0)))
    chart = alt.layer(*layers).properties(width=width, height=220)
    if column and len(panels) > 1:
        return model_rows(chart, data, column).resolve_scale(y="shared")
    chart = chart.properties(data=data)
    if panels == ["model"]:
        return in_panels(chart, frame, "model", max(1, _PAGE_WIDTH // width))
    return _panels(chart, frame, column)


def model_rows(
    chart: alt.LayerChart, frame: pd.DataFrame, column: str, *, free_scales: bool = False
) -> alt.VConcatChart:
    """A row for each model, with a panel of `chart` for each value of `column` that the model has.

    `chart` has no data of its own. With `free_scales`, each panel has its own vertical scale.
    """
    header, rows = alt.Header(labelPadding=16, labelFontWeight="normal"), []
    for model, part in with_short_models(frame).groupby("model", sort=False):
        panels = alt.Column(f"{column}:N", sort=_order(part, column), title=None, header=header)
        row = chart.facet(column=panels, data=part, title=model)
        rows.append(row.resolve_scale(y="independent") if free_scales else row)
    return alt.vconcat(*rows, spacing=26)


def heat_map(
    frame: pd.DataFrame,
    *,
    x: str,
    y: str,
    value: str,
    x_title: str | None = None,
    y_title: str | None = None,
    value_title: str | None = None,
    diverging: bool = False,
    labels: str | None = None,
    tooltip: Sequence[str] = (),
    column: str | None = None,
    row: str | None = None,
    cell: int | None = None,
) -> alt.TopLevelMixin:
    """A coloured cell for each row.

    `diverging` centres the colours on 0. `labels` is a number format, such as ".2f", with which
    each cell shows its value. `cell` is a cell's side in pixels.
    """
    shown = list(dict.fromkeys(name for name in (row, column, y, x, value, *tooltip) if name))
    frame = with_short_models(frame[shown])
    cell = cell or (44 if labels else 16)
    values = frame[value].replace([np.inf, -np.inf], np.nan).dropna()
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if diverging:
        reach = max(-low, high) or 1.0
        scale = alt.Scale(domain=list(np.linspace(-reach, reach, 5)), range=DIVERGING)
        dark = abs(alt.datum[value]) > 0.7 * reach
    else:
        scale = alt.Scale(scheme=SEQUENTIAL)
        dark = alt.datum[value] > low + 0.6 * (high - low)
    across = _order(frame, x)
    axis = _x_axis(across, cell * len(across), domain=False, ticks=False)
    base = alt.Chart().encode(
        x=alt.X(f"{x}:O", sort=across, title=x_title or x, axis=axis),
        y=alt.Y(
            f"{y}:O",
            sort=_order(frame, y),
            title=y_title or y,
            axis=alt.Axis(domain=False, ticks=False, labelPadding=4),
        ),
        tooltip=tooltips(frame, shown),
    )
    # Left to itself, Vega would label the end of a scale at 0.73 as 1.
    legend = alt.Legend(format=".3~r", values=[-reach, 0, reach] if diverging else alt.Undefined)
    hue = alt.Color(f"{value}:Q", scale=scale, title=value_title or value, legend=legend)
    layers = [base.mark_rect(stroke="white", strokeWidth=1).encode(color=hue)]
    if labels:
        layers.append(
            base.transform_filter(alt.expr.isValid(alt.datum[value]))
            .mark_text(fontSize=11)
            .encode(
                text=alt.Text(f"{value}:Q", format=labels),
                color=alt.condition(dark, alt.value("white"), alt.value(INK)),
            )
        )
    chart = alt.layer(*layers, data=frame).properties(width=alt.Step(cell), height=alt.Step(cell))
    return _panels(chart, frame, column, row)


def tooltips(frame: pd.DataFrame, columns: Sequence[str] | pd.DataFrame) -> list[alt.Tooltip]:
    """A tooltip line for each column, with fractions rounded."""
    return [
        alt.Tooltip(f"{name}:Q", format=".4~g", title=name.replace("_", " "))
        if pd.api.types.is_float_dtype(frame[name])
        else alt.Tooltip(f"{name}:N", title=name.replace("_", " "))
        for name in columns
    ]


def group_means(
    frame: pd.DataFrame,
    groups: list[str],
    y: str,
    ends: tuple[str, str] = ("low", "high"),
    count: str = "n",
) -> pd.DataFrame:
    """A row a group: its mean of `y`, the `ends` of its 95% interval, and its number of values."""
    rows = [
        (*key, *mean_interval(part[y]), part[y].count())
        for key, part in frame.groupby(groups, sort=False, observed=True)
    ]
    return pd.DataFrame(rows, columns=[*groups, y, *ends, count])


def _order(frame: pd.DataFrame, column: str) -> list[Any]:
    return frame[column].dropna().drop_duplicates().tolist()


def _x_axis(categories: list[Any], width: float, **more: Any) -> alt.Axis:
    """Labels lie flat where they fit."""
    longest = max((len(str(category)) for category in categories), default=0)
    fits = longest * _CHARACTER_WIDTH * len(categories) <= width
    return alt.Axis(labelAngle=0 if fits else -40, labelPadding=4, **more)


def _panels(
    chart: alt.LayerChart, frame: pd.DataFrame, column: str | None, row: str | None = None
) -> alt.TopLevelMixin:
    facets = {
        side: channel(f"{name}:N", sort=_order(frame, name), title=None)
        for side, channel, name in (("column", alt.Column, column), ("row", alt.Row, row))
        if name
    }
    return chart.facet(**facets) if facets else chart
