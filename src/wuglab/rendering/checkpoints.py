"""Figures along training: checkpoints of one model, told by their labels, and learning curves."""

import re
from collections.abc import Iterable

import altair as alt
import pandas as pd

from wuglab.rendering.charts import tooltips
from wuglab.rendering.layers import dashed, in_panels, whole_axis, with_interval

# As in pythia-70m@step1000, OLMo-1B@step1000-tokens4B, models/step-1000 and lstm_step1000.pt.
_CHECKPOINT = re.compile(
    r"(?i)(.*?)(?<![a-z])step[-_]?([0-9]{1,12})(?:-tokens[0-9]+[bmt])?(\.[a-z.]+)?[/\\]*"
)
_MOST_TICKS = 8


def training_steps(models: Iterable[str]) -> dict[str, int] | None:
    """Each label's step, if all are checkpoints of one model."""
    found = {model: _CHECKPOINT.fullmatch(str(model)) for model in models}
    matches = {model: match for model, match in found.items() if match}
    steps = {model: int(match[2]) for model, match in matches.items()}
    one_model = len({(match[1], match[3]) for match in matches.values()}) == 1
    if not one_model or len(found) < 2 or len(set(steps.values())) < len(found):
        return None
    return steps


def training_curve(
    frame: pd.DataFrame,
    *,
    y: str,
    y_title: str,
    interval: tuple[str, str] | None = ("low", "high"),
    color: str | None = None,
    panel: str | None = None,
    baseline: float | None = None,
    domain: tuple[float, float] | None = None,
) -> alt.TopLevelMixin:
    """A value and its interval along the column `step`, which is a row's training step.

    `color` gives a line to each of its values and `panel` a panel. `baseline` draws a dashed line,
    as for chance. Steps that grow by factors get a logarithmic axis, which has room for step 0.
    """
    shown = list(dict.fromkeys(n for n in (panel, color, "step", y, *(interval or ())) if n))
    data = frame[shown]
    base = alt.Chart().encode(x=_step_axis(sorted(set(data["step"].tolist()))))
    if color:
        lines = data[color].drop_duplicates().tolist()
        legend = alt.Legend(title=None, orient="top", columns=3) if len(lines) > 1 else None
        base = base.encode(color=alt.Color(f"{color}:N", sort=lines, legend=legend))
    scale = alt.Scale(domain=list(domain)) if domain else alt.Scale(zero=False)
    value = alt.Y(f"{y}:Q", title=y_title, scale=scale)
    line = base.mark_line(strokeWidth=2).encode(y=value)
    layers = [
        with_interval(base, value, interval, band=True) if interval else line,
        base.mark_circle(size=40, opacity=1).encode(y=value, tooltip=tooltips(data, shown)),
    ]
    if baseline is not None:
        layers.insert(0, dashed().encode(y=alt.datum(baseline)))
    chart = alt.layer(*layers, data=data)
    if not panel:
        return chart.properties(width=420, height=240)
    return in_panels(chart.properties(width=230, height=140), data, panel, 3)


def learning_curves(losses: pd.DataFrame, y: alt.Y, color: str) -> alt.LayerChart:
    """By `epoch`: a thin line where `split` is "training", and a line with dots for the other."""
    base = alt.Chart().encode(
        x=alt.X("epoch:Q", title="Epoch", axis=whole_axis()),
        y=y,
        color=alt.Color(f"{color}:N", legend=alt.Legend(title=None, orient="top")),
        tooltip=tooltips(losses, losses),
    )
    if "repeat" in losses:
        base = base.encode(detail="repeat:N")
    training = base.transform_filter(alt.datum.split == "training")
    held_out = base.transform_filter(alt.datum.split != "training")
    return alt.layer(
        training.mark_line(strokeWidth=1, opacity=0.5),
        held_out.mark_line(strokeWidth=2, point=alt.OverlayMarkDef(size=50)),
        data=losses,
    ).properties(width=380, height=240)


def _step_axis(steps: list[int]) -> alt.X:
    positive = [step for step in steps if step > 0] or [1]
    by_factors = positive[-1] >= 8 * positive[(len(positive) - 1) // 2]
    scale = alt.Scale(domain=[steps[0], steps[-1]], nice=False, zero=False, padding=8)
    axis = alt.Axis(grid=False, labelOverlap="greedy", labelSeparation=6)
    axis.labelExpr = "format(datum.value, '.4~s')"  # one format for all would write 10 as 0k
    if by_factors:
        scale.type, scale.constant = "symlog", positive[0] / 2
    if len(steps) <= _MOST_TICKS:
        axis.values, axis.tickCount = steps, len(steps)
    elif by_factors:
        ticks = [t for t in (0, *(10**power for power in range(13))) if t <= steps[-1]]
        ticks = [t for t in ticks if t >= positive[0] or t == steps[0]]
        axis.values, axis.tickCount = ticks, len(ticks)
    title = "Training step (log scale)" if by_factors else "Training step"
    return alt.X("step:Q", title=title, scale=scale, axis=axis)
