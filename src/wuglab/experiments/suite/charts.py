"""The figures of `suite`."""

import altair as alt
import numpy as np
import pandas as pd

from wuglab.rendering.charts import means, tooltips
from wuglab.rendering.checkpoints import training_steps
from wuglab.rendering.estimates import intervals
from wuglab.rendering.layers import dashed, in_panels, whole_axis
from wuglab.rendering.theme import PALETTE, with_short_models

_BINS = 20  # on each side of zero, at most


def accuracy_chart(accuracy: pd.DataFrame, y: str, chance: float | None) -> alt.TopLevelMixin:
    """A line for each "suite" or "category", with the most accurate category first."""
    rows, group = accuracy.rename(columns={"accuracy": "estimate"}), None
    if "category" in rows:
        mean = rows.groupby("category")["estimate"].transform("mean")
        rows = rows.loc[mean.sort_values(ascending=False, kind="stable").index]
        rows["category"] = rows["category"].str.replace("_", " ")
        # Checkpoints get a panel for each suite, which leaves no room for categories.
        group = "category" if y == "suite" and not training_steps(rows["model"]) else None
    title = "Accuracy (share of items)"
    return intervals(rows, y=y, group=group, title=title, baseline=chance, domain=(0, 1))


def margin_chart(items: pd.DataFrame) -> alt.TopLevelMixin:
    """A histogram whose bins meet at zero."""
    width = float(2 ** np.ceil(np.log2(max(items["margin"].abs().max(), 0.1) / _BINS)))
    correct = items["result"] == "correct"
    start = np.floor(items["margin"] / width) * width
    frame = (
        with_short_models(items)
        .assign(start=start.where(correct, start.clip(upper=-width)))
        .assign(result=np.where(correct, "correct", "wrong or tied"))
        .groupby(["model", "suite", "result", "start"], sort=False)
        .size()
        .reset_index(name="items")
        .assign(end=lambda bins: bins["start"] + width)
    )
    frame = frame.sort_values("suite", key=lambda names: pd.factorize(names)[0], kind="stable")
    n_models = frame["model"].nunique()
    frame["panel"] = frame["suite"] + ", " + frame["model"] if n_models > 1 else frame["suite"]
    colours = alt.Scale(domain=["correct", "wrong or tied"], range=PALETTE[:2])
    bars = (
        alt.Chart()
        .mark_bar(binSpacing=0.5)
        .encode(
            x=alt.X("start:Q", title="Margin (bits)", axis=alt.Axis(grid=False)),
            x2="end:Q",
            y=alt.Y("items:Q", title="Items", axis=whole_axis()),
            y2=alt.datum(0),
            color=alt.Color("result:N", scale=colours, legend=alt.Legend(title=None, orient="top")),
            tooltip=tooltips(frame, ["result", "start", "end", "items"]),
        )
    )
    chart = alt.layer(bars, dashed().encode(x=alt.datum(0)), data=frame, width=280, height=120)
    columns = 2 if n_models in (2, 4) else 3
    return in_panels(chart, frame, "panel", columns).resolve_scale(y="independent")


def region_chart(regions: pd.DataFrame, suite: str) -> alt.TopLevelMixin:
    numbers = regions["region"].astype(int)
    frame = regions.assign(place=numbers.astype(str) + " " + regions["role"].str.replace("_", " "))
    return means(
        frame.sort_values("region", kind="stable"),
        x="place",
        y="surprisal",
        x_title=f"Region of {suite}",
        y_title="Surprisal (bits)",
        color="condition",
        dots=False,
        width=min(720, 90 * numbers.nunique()),
    )
