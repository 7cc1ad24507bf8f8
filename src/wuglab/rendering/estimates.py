"""Estimates with their intervals, and trends."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from wuglab.rendering.charts import means, tooltips
from wuglab.rendering.checkpoints import training_curve, training_steps
from wuglab.rendering.layers import dashed, in_panels, whole_axis, with_interval
from wuglab.rendering.theme import with_short_models
from wuglab.stats.results import Results

_INTERCEPT = "(Intercept)"
_LEAST_HEIGHT = 80  # pixels, of all panels together


def intervals(
    frame: pd.DataFrame | Results,
    *,
    y: str = "analysis",
    group: str | None = None,
    title: str = "Estimate",
    baseline: float | None = 0,
    domain: tuple[float, float] | None = None,
) -> alt.TopLevelMixin:
    """A dot at each result's or row's `estimate`, on a bar from `low` to `high`.

    Each `y` has a line, each `group` a panel and each model a colour. Checkpoints of one model are
    drawn along the training step instead. The dashed line is at `baseline`, and `domain` gives the
    ends of the axis.
    """
    frame = frame.table() if isinstance(frame, Results) else frame
    labels = dict.fromkeys(name for name in ("model", group, y) if name in frame)
    frame = frame.reindex(columns=[*labels, "estimate", "low", "high"]).dropna(subset="estimate")
    if group and frame[y].eq(_INTERCEPT).all():
        y, group = group, None
    if steps := training_steps(frame.get("model", ())):
        along = frame.assign(step=frame["model"].map(steps))
        how: dict[str, Any] = {"color": y, "panel": group} if group else {"panel": y}
        how |= {"baseline": baseline, "domain": domain}
        return training_curve(along, y="estimate", y_title=title, **how)
    frame = with_short_models(frame if "model" in frame else frame.assign(model=""))
    reach = pd.Series([baseline, *frame[["estimate", "low", "high"]].stack()], dtype=float)
    ends = domain or (reach.min(), reach.max())
    scale = alt.Scale(domain=list(ends), padding=10, nice=domain is None)
    parts = list(frame.groupby(group, sort=False)) if group else [("", frame)]
    panels = []
    for place, (name, part) in enumerate(parts, 1):
        axis = alt.Axis(title=title, grid=True, tickCount=5)
        if place < len(parts):
            axis.title, axis.labels, axis.ticks, axis.domain = None, False, False, False
        x = alt.X("estimate:Q", scale=scale, axis=axis)
        panel = _interval_panel(part, list(frame["model"].unique()), x, y, baseline)
        panel.height = max(panel.height, _LEAST_HEIGHT // len(parts))
        heading = alt.Title(str(name), fontSize=11, frame="group", offset=2)
        panels.append(panel.properties(title=heading) if name else panel)
    # A shared offset would move the marks off their labels where panels differ in spacing.
    return alt.vconcat(*panels, spacing=8).resolve_scale(yOffset="independent")


def differences(
    frame: pd.DataFrame,
    *,
    y: str,
    of: tuple[str, str],
    condition: str = "condition",
    item: str = "item",
    x: str | None = None,
    y_title: str | None = None,
    stars: Results | None = None,
) -> alt.TopLevelMixin:
    """For a paired design: a dot for each item's difference, and their mean with its 95% interval.

    The difference is `y` in the first of the two conditions `of`, minus `y` in the second. `x`
    sets groups of items side by side, and `stars` are as in `means`.
    """
    keys = [name for name in ("model", x, item) if name in frame]
    paired = frame.pivot_table(y, keys, condition, sort=False).reindex(columns=list(of))
    rows = (paired[of[0]] - paired[of[1]]).rename("difference").reset_index()
    compared = " − ".join(of)
    how: dict[str, Any] = {"x": x or "compared", "zero": True, "stars": stars}
    how["width"] = max(200, 105 * rows[x].nunique()) if x else 200
    title = y_title or f"Difference in {y}"
    rows = rows.assign(compared=compared)
    return means(rows, y="difference", y_title=title, tooltip=[item], **how)


def trend(
    frame: pd.DataFrame,
    *,
    x: str,
    y: str,
    x_title: str | None = None,
    y_title: str | None = None,
    color: str | None = None,
    tooltip: Sequence[str] = (),
    baseline: float | None = None,
) -> alt.TopLevelMixin:
    """A dot for each row and the least-squares line, for each `color`, in a panel a model."""
    shown = [name for name in ("model", color, x, y, *tooltip) if name in frame]
    frame = with_short_models(frame[list(dict.fromkeys(shown))]).dropna(subset=[x, y])
    across = alt.Scale(zero=False, nice=False, padding=12)
    axis = whole_axis() if pd.api.types.is_integer_dtype(frame[x]) else alt.Axis()
    base = alt.Chart().encode(
        x=alt.X(f"{x}:Q", title=x_title or x, scale=across, axis=axis),
        y=alt.Y(f"{y}:Q", title=y_title or y, scale=alt.Scale(zero=False)),
    )
    if color:
        legend = alt.Legend(title=None, orient="top")
        base = base.encode(color=alt.Color(f"{color}:N", legend=legend))
    layers = [
        base.mark_circle(size=28, opacity=0.45).encode(tooltip=tooltips(frame, frame)),
        base.transform_regression(x, y, groupby=[color] if color else []).mark_line(size=2.5),
    ]
    if baseline is not None:
        layers.append(dashed().encode(y=alt.datum(baseline)))
    panel = alt.layer(*layers, data=frame).properties(width=360, height=250)
    return in_panels(panel, frame, "model", 2) if "model" in frame else panel


def _interval_panel(
    frame: pd.DataFrame, models: list[str], x: alt.X, y: str, baseline: float | None
) -> alt.LayerChart:
    lines = list(frame[y].unique())
    legend = alt.Legend(title=None, orient="top", columns=3) if len(models) > 1 else None
    estimates = with_interval(alt.Chart(), x).encode(
        y=alt.Y(f"{y}:N", sort=lines, title=None, axis=alt.Axis(ticks=False, domain=False)),
        yOffset=alt.YOffset("model:N", scale=alt.Scale(domain=models)),
        color=alt.Color("model:N", scale=alt.Scale(domain=models), legend=legend),
        tooltip=tooltips(frame, frame),
    )
    layers: list[alt.Chart | alt.LayerChart] = [estimates]
    if baseline is not None:
        layers.append(dashed().encode(x=alt.datum(baseline)))
    height = len(lines) * (10 + 10 * len(models))
    return alt.layer(*layers, data=frame).properties(width=340, height=height)
