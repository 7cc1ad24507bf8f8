"""The figure of `surprisal --plot`: surprisal along the sentence, a line for each condition."""

import textwrap
from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from wuglab.rendering.charts import group_means, means, tooltips, with_short_models
from wuglab.rendering.checkpoints import training_curve, training_steps
from wuglab.rendering.layers import with_interval
from wuglab.tables.columns import column_list, matching_columns

_MOST_LINES = 6  # of sentences that get a line each, where there are no conditions
_MOST_LABELLED = 40  # positions that have room for their words
_MOST_PANELS = 12
_LONGEST_LINE = 24  # characters of the words under a position
_HEIGHT, _CHARACTER, _LINE = 220, 6.4, 15  # pixels


def surprisal_chart(result: pd.DataFrame, settings: Mapping[str, Any]) -> alt.TopLevelMixin:
    """`settings` holds the arguments with which `surprisal` gave the result."""
    unit = {"2": "bits", "10": "log10 units"}.get(str(settings["base"]).removesuffix(".0"), "nats")
    more = f", with a spillover of {settings['spillover']}" if settings["spillover"] else ""
    y_title = f"Surprisal ({unit}){more}"
    several_models = len(result.attrs.get("models", ())) > 1
    points = _points(result, settings)
    points["model"] = result["model"] if several_models else ""
    if steps := training_steps(points["model"].unique()):
        return _along_training(points, steps, y_title, settings["by"])
    if settings["by"] == "sentence":
        return means(
            _by_item(points),
            x="line",
            y="surprisal",
            y_title=y_title,
            tooltip=["label"],
            width=110 * points["line"].nunique(),
        )
    x_title = {"role": "Role", "token": "Token position", "word": "Word position"}[settings["by"]]
    chart = _lines(_means(with_short_models(points)), x_title, y_title)
    if not several_models:
        return chart
    panels = chart.facet(row=alt.Row("model:N", title=None, sort=None))
    return panels.resolve_axis(x="independent")  # each panel has its words under its own axis


def _along_training(
    points: pd.DataFrame, steps: dict[str, int], y_title: str, by: str
) -> alt.TopLevelMixin:
    """A panel for each role or position or, where they are too many, the mean of them all."""
    in_panels = by != "sentence" and points["place"].nunique() <= _MOST_PANELS
    if by != "sentence" and not in_panels:
        points, y_title = points.assign(place=0), f"{y_title}, mean by {by}"
    averages = _means(points)
    if by != "role" and in_panels:
        example = averages.groupby("place")["example"].transform("first")
        averages["place"] = averages["place"].astype(int).astype(str) + "  " + example
    return training_curve(
        averages.assign(step=averages["model"].map(steps)),
        y="surprisal",
        y_title=y_title,
        color="line",
        panel="place" if in_panels else None,
    )


def _points(result: pd.DataFrame, settings: Mapping[str, Any]) -> pd.DataFrame:
    """The result under fixed names: which text, which line, where along it, and the words."""

    def cells(name: str) -> pd.Series:
        return result[matching_columns(name, result.columns)[0]]

    by = settings["by"]
    if settings["words"]:
        groups = [cells(name).astype(str) for name in column_list(settings["group"] or [])]
        text = groups[0].str.cat(groups[1:], sep="/") if groups else pd.Series("", result.index)
        order = pd.to_numeric(cells(settings["order"] or "row"), errors="coerce")
        place = order.groupby(text).rank(method="dense")
        label = cells(settings["words"])
    else:
        text = "row " + result["row"].astype(str)
        place = 0 if by == "sentence" else result["role" if by == "role" else "position"]
        label = result[{"role": "text"}.get(by, by)]
    line: Any = text if text.nunique() <= _MOST_LINES and by != "sentence" else "all"
    if "condition" in result:
        line = result["condition"].astype(str)
    item = result["item"].astype(str) if "item" in result and not settings["words"] else text
    columns = {"text": text, "item": item, "line": line, "place": place, "label": label}
    return pd.DataFrame(columns | {"surprisal": result["surprisal"]})


def _by_item(points: pd.DataFrame) -> pd.DataFrame:
    """An item's rows are not independent, so the intervals count each item once."""
    groups = points.groupby(["model", "line", "place", "item"], sort=False, as_index=False)
    return groups.agg(surprisal=("surprisal", "mean"), label=("label", "max"))


def _means(points: pd.DataFrame) -> pd.DataFrame:
    """Each line's mean at each place, with the words of the line's first text as its example."""
    first = points["text"] == points.groupby("line")["text"].transform("first")
    points = _by_item(points.assign(label=points["label"].where(first, "")))
    keys = ["model", "line", "place"]
    examples = points.groupby(keys, sort=False)["label"].max().to_numpy()
    return group_means(points, keys, "surprisal").assign(example=examples)


def _lines(averages: pd.DataFrame, x_title: str, y_title: str) -> alt.LayerChart:
    lines, places = averages["line"].unique().tolist(), averages["place"].unique().tolist()
    numbered = x_title != "Role"
    labelled = len(places) <= _MOST_LABELLED and len(lines) <= 2 * _MOST_LINES
    averages = averages.assign(
        step=averages["place"] if numbered else averages["place"].map(places.index) + 1,
        lane=averages["line"].map(lines.index),
    )
    averages["x"] = averages["step"] + 0.3 * ((averages["lane"] + 0.5) / len(lines) - 0.5)
    if numbered:
        axis = alt.Axis(format="d", tickMinStep=1, grid=False)
    else:  # roles are names of letters and digits, so they are safe in an expression
        axis = alt.Axis(labelExpr=f"{places}[datum.value - 1]", grid=False)
    width, last = 720.0, int(averages["step"].max())
    if labelled:
        wrapped = [textwrap.wrap(text, _LONGEST_LINE) for text in averages["example"]]
        averages["words"] = ["\n".join(text) for text in wrapped]
        longest = max(len(str(line)) for text in (*wrapped, places) for line in text)
        lane_height = _LINE * max(1, *map(len, wrapped))
        width = max(240, last * (longest * _CHARACTER + 8))
        axis.values, axis.tickCount = list(range(1, last + 1)), last
        axis.titlePadding = lane_height * len(lines) + 12
    scale = alt.Scale(domain=[0.5, last + 0.5], nice=False, zero=False)
    legend = alt.Legend(title=None, orient="top", columns=4) if len(lines) > 1 else None
    base = alt.Chart().encode(
        x=alt.X("x:Q", title=x_title, scale=scale, axis=axis),
        color=alt.Color("line:N", scale=alt.Scale(domain=lines), legend=legend),
    )
    y = alt.Y("surprisal:Q", title=y_title)
    tips = tooltips(averages, ["line", "example", "surprisal", "n"])
    layers = [
        base.mark_line(strokeWidth=1.8 if labelled else 0.8).encode(y=y),
        with_interval(base.encode(tooltip=tips), y, size=45 if labelled else 0),
    ]
    if labelled:
        words = base.mark_text(fontSize=11, lineBreak="\n").encode(
            x=alt.X("step:Q", title=x_title, scale=scale, axis=axis),
            y=alt.value(alt.expr(f"{_HEIGHT + 30} + {lane_height} * datum.lane")),
            text="words:N",
        )
        layers.append(words)
    return alt.layer(*layers, data=averages).properties(width=width, height=_HEIGHT)
