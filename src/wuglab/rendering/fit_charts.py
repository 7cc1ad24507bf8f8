"""The figures of `fit` and `power`. A user's columns get fixed names, which Vega cannot misread."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from scipy.special import ndtri

from wuglab.rendering.charts import group_means
from wuglab.rendering.estimates import intervals
from wuglab.rendering.layers import dashed, in_panels, with_interval
from wuglab.rendering.paper import with_intervals
from wuglab.rendering.theme import INK, PALETTE
from wuglab.stats.contrasts import level_name

_MOST_DOTS = 3000
_MOST_NAMED = 40  # levels of a random effect
_SIZE = {"width": 260, "height": 220}
_FREE = alt.Scale(zero=False, padding=8, nice=False)


def fit_chart(frame: pd.DataFrame) -> alt.TopLevelMixin:
    show, split, response = (frame.attrs[key] for key in ("show", "split", "response"))
    if show == "predictions":
        chart = _diagnostics(frame, split, frame.attrs["linear"])
    elif show == "random":
        chart = _caterpillars(frame, split)
    elif show == "means":
        chart = _means(frame, split)
    else:
        chart = _forest(frame, split, show, response)
    if frame["converged"].all():
        return chart
    problem = "Not every estimate converged" if frame["converged"].any() else "Did not converge"
    return alt.vconcat(chart).properties(title=alt.Title(problem, color=PALETTE[1]))


def _labels(frame: pd.DataFrame, names: Sequence[str], named: bool = True) -> list[str]:
    def text(name: str, value: Any) -> str:
        shown = f"{value:.4g}" if isinstance(value, float) else level_name(value)
        return f"{name.removeprefix('input_')} = {shown}" if named else shown

    rows = frame[list(names)].astype(object).to_numpy()
    return [", ".join(map(text, names, row)) for row in rows]


def _keys(frame: pd.DataFrame, split: list[str]) -> list[str]:
    return list(frame.columns[len(split) : frame.columns.get_loc("estimate")])


def _forest(frame: pd.DataFrame, split: list[str], show: str, response: str) -> alt.TopLevelMixin:
    keys = _keys(frame, split)
    if show == "terms":
        effects = frame[~frame["term"].isin(frame.attrs["intercepts"])]  # which would dwarf them
        frame = effects if len(effects) else frame
    if show == "slopes":
        lines, panels = [label or "overall" for label in _labels(frame, keys)], split
    else:
        lines, panels = list(frame[keys[-1]]), [*split, *keys[:-1]]
    ends = (with_intervals(frame) if show == "terms" else frame)[["estimate", "low", "high"]]
    shown = ends.assign(line=lines, panel=_labels(frame, panels))
    shown.loc[shown["low"].isna(), "line"] += " (no interval)"  # or a lone dot would look exact
    kind = {"terms": "Coefficient", "pairs": "Difference", "slopes": "Slope"}[show]
    title = f"{kind} ({response}), with 95% interval"
    if shown["estimate"].isna().all():
        return alt.Chart(shown).mark_point().encode(x=alt.X("estimate:Q", title=title))
    return intervals(shown, y="line", group="panel" if panels else None, title=title)


def _means(frame: pd.DataFrame, split: list[str]) -> alt.TopLevelMixin:
    """The first column runs along x, the second has colours, and the rest have panels."""
    keys = _keys(frame, split)
    along, colours, panels = keys[:1], keys[1:2], [*split, *keys[2:]]
    curve = bool(along) and frame[along[0]].dtype == float and frame[along[0]].nunique() > 4
    back = "response_low" in frame
    ends = ["response", "response_low", "response_high"] if back else ["estimate", "low", "high"]
    shown = frame[ends].set_axis(["mean", "low", "high"], axis=1)
    shown["x"] = frame[along[0]] if curve else _labels(frame, along, named=False)
    shown = shown.assign(colour=_labels(frame, colours, False), panel=_labels(frame, panels))
    title = f"Predicted {frame.attrs['outcome' if back else 'response']}, with 95% interval"
    y = alt.Y("mean:Q", title=title, scale=alt.Scale(zero=False))
    x_title, colour_title = (",".join(k).removeprefix("input_") or None for k in (along, colours))
    base = alt.Chart().encode(color=alt.value(PALETTE[0]))
    order = alt.Scale(domain=list(shown["colour"].unique()))
    if colours:
        base = base.encode(color=alt.Color("colour:N", scale=order, title=colour_title))
    if curve:
        base = base.encode(x=alt.X("x:Q", title=x_title, scale=alt.Scale(zero=False, nice=False)))
        width = 320
    else:
        levels = list(shown["x"].unique())
        step = max(56, 16 * len(order.domain) + 24, 7 * max(map(len, levels)))
        width = min(700, max(140, step * len(levels)))
        axis = alt.Axis(labelAngle=0 if step * len(levels) <= 700 else -45)
        x = alt.X("x:N", sort=levels, title=x_title, axis=axis, scale=alt.Scale(paddingInner=0.5))
        base = base.encode(x=x, xOffset=alt.XOffset("colour:N", scale=order))
    width = max(width, 7 * max(map(len, shown["panel"])))  # a panel is as wide as its title
    chart = with_interval(base, y, band=curve).properties(data=shown, width=width, height=240)
    return in_panels(chart, shown, "panel", 3) if panels else chart


def _caterpillars(frame: pd.DataFrame, split: list[str]) -> alt.TopLevelMixin:
    panels = []
    for _, part in frame.groupby([*split, "group", "effect"], sort=False):
        part = part.sort_values("estimate")
        title = ", ".join([*_labels(part[:1], split)[: len(split)], part["effect"].iloc[0]])
        named, group = len(part) <= _MOST_NAMED, part["group"].iloc[0]
        shown = part[["level", "estimate", "low", "high"]].assign(rank=np.arange(len(part)) + 1)
        y = alt.Y("rank:Q", title=f"{group}, in order", scale=_FREE)
        if named:
            y = alt.Y("level:N", sort=list(shown["level"])[::-1], title=group)
        x = alt.X("estimate:Q", title="Deviation, with 95% interval")
        base = alt.Chart().encode(y=y, color=alt.value(PALETTE[0]))
        layers = [with_interval(base, x, band=not named, size=30), dashed().encode(x=alt.datum(0))]
        height = max(80, 13 * len(part)) if named else 300
        panel = alt.layer(*layers, data=_thinned(shown))
        panels.append(panel.properties(title=title, width=220, height=height))
    return alt.concat(*panels, columns=3)


def _thinned(frame: pd.DataFrame) -> pd.DataFrame:
    """Of sorted rows, both tails whole and the middle at even steps."""
    n, tail = len(frame), _MOST_DOTS // 10
    if n <= _MOST_DOTS:
        return frame
    middle = np.linspace(tail, n - tail - 1, _MOST_DOTS - 2 * tail).astype(int)
    return frame.iloc[np.r_[:tail, middle, n - tail : n]]


def _diagnostics(frame: pd.DataFrame, split: list[str], linear: bool) -> alt.TopLevelMixin:
    frame = frame.dropna(subset="scaled_residual")
    rows = []
    for label, part in frame.groupby(np.array(_labels(frame, split)), sort=False):
        shown = part[["predicted", "scaled_residual"]].set_axis(["x", "y"], axis=1)
        # Against the whole prediction, shrinkage would tilt even a true model's residuals.
        panels = [_binned(shown.assign(x=part["predicted_fixed"]))]
        if linear:
            shown = shown.sort_values("y")
            normal = ndtri((np.arange(len(shown)) + 0.5) / len(shown))
            dots = _thinned(shown.assign(normal=normal))
            panels = [_scatter(dots), *panels, _quantiles(dots)]
        else:
            panels.append(_binned(shown.assign(y=shown["y"] ** 2), spread=True))
        rows.append(alt.hconcat(*panels, **{"title": label} if label else {}))
    return alt.vconcat(*rows)


def _scatter(dots: pd.DataFrame) -> alt.LayerChart:
    x, y = alt.X("x:Q", title="Predicted", scale=_FREE), alt.Y("y:Q", title="Scaled residual")
    marks = alt.Chart().mark_circle(size=14, opacity=0.35).encode(x=x, y=y)
    title = alt.Title("Even spread?", subtitle="The band should keep its width")
    return alt.layer(marks, dashed().encode(y=alt.datum(0)), data=dots, title=title, **_SIZE)


def _binned(rows: pd.DataFrame, spread: bool = False) -> alt.LayerChart:
    """Means within bins of the prediction, since single counts show little (Gelman & Hill 2007)."""
    rows = rows.dropna()
    ranks = rows["x"].rank(method="min") - 1  # ties stay together
    rows = rows.assign(bin=ranks * min(20, max(2, len(rows) // 20)) // max(len(rows), 1))
    shown = group_means(rows, ["bin"], "y").join(rows.groupby("bin")["x"].mean(), on="bin")
    x_title = f"Predicted{'' if spread else ' from the fixed effects'}, in bins"
    base = alt.Chart().encode(x=alt.X("x:Q", title=x_title, scale=_FREE))
    y = alt.Y("y:Q", title=f"Mean {'squared' if spread else 'scaled'} residual, with 95% interval")
    title = alt.Title("Right shape?", subtitle="The means should show no curve")
    if spread:
        title = alt.Title("Right variance?", subtitle="The means should not lie above 1")
    means = with_interval(base.encode(color=alt.value(PALETTE[0])), y, size=40)
    layers = [means, dashed().encode(y=alt.datum(int(spread)))]
    return alt.layer(*layers, data=shown, title=title, **_SIZE)


def _quantiles(dots: pd.DataFrame) -> alt.LayerChart:
    base = alt.Chart().encode(x=alt.X("normal:Q", title="Normal quantile"))
    left, right = ndtri([0.25, 0.75])
    low, high = np.interp([left, right], dots["normal"], dots["y"])
    dots = dots.assign(line=low + (dots["normal"] - left) * (high - low) / (right - left))
    layers = [
        base.mark_circle(size=14, opacity=0.5).encode(y=alt.Y("y:Q", title="Scaled residual")),
        base.mark_line(color=INK, size=1).encode(y="line:Q"),
    ]
    title = alt.Title("Normal residuals?", subtitle="The dots should follow the line")
    return alt.layer(*layers, data=dots, title=title, **_SIZE)


def power_chart(frame: pd.DataFrame, target: float) -> alt.TopLevelMixin:
    """Along the group that has most sizes, with a curve for each size of the others."""
    groups = list(frame.columns[: frame.columns.get_loc("n")])
    x = max(reversed(groups), key=lambda name: frame[name].nunique())
    together = [name for name in groups if frame[name].equals(frame[x])]
    others = [name for name in groups if name not in together]
    shown = frame[["power", "low", "high"]].assign(x=frame[x], curve=_labels(frame, others))
    sizes = sorted(set(frame[x]))
    scale = alt.Scale(type="log", nice=False, padding=14)
    axis = alt.Axis(
        values=sizes, tickCount=50, labelExpr="datum.value", labelOverlap="greedy", grid=False
    )
    title = f"Number of {' and of '.join(together)} levels".replace("rows levels", "rows")
    along = alt.X("x:Q", title=title, scale=scale, axis=axis)
    base = alt.Chart().encode(x=along, color=alt.value(PALETTE[0]))
    if others:
        order = alt.Scale(domain=list(shown["curve"].unique()))
        base = base.encode(color=alt.Color("curve:N", scale=order, title=None))
    percent = alt.Axis(format="%", title="Power, with 95% interval")
    y = alt.Y("power:Q", scale=alt.Scale(domain=[0, 1]), axis=percent)
    layers = [
        base.mark_line().encode(y=y),
        with_interval(base, y, size=40),
        dashed().encode(y=alt.datum(target)),
    ]
    return alt.layer(*layers, data=shown).properties(width=380, height=250)
