"""The study's figures. Each has a row for a model and a panel for a relation."""

from collections.abc import Callable

import altair as alt
import numpy as np
import pandas as pd

from wuglab.rendering.charts import tooltips
from wuglab.rendering.theme import INK, MUTED, PALETTE, RULE, short_labels
from wuglab.stats.intervals import mean_interval
from wuglab.studies.claims import ALPHA
from wuglab.studies.encapsulation.heads import head_labels
from wuglab.studies.encapsulation.materials import CONDITIONS, PAIR

VERDICTS = ["penetrable", "encapsulated", "undecided"]
_WIDTH = 170
_GREY = "#B6BCC6"
_EFFECT = "Plausibility effect (logits)"
_KEYS = ["model", "relation"]


def attention_bars(
    trials: pd.DataFrame, main: pd.DataFrame, lure: pd.DataFrame
) -> alt.VConcatChart:
    """The paper's figure."""
    pairs = _with_panels(trials[trials["condition"].isin(PAIR)]).rename(
        columns={"text": "sentence"}
    )
    shared = [*_KEYS, "panel", "item", "condition", "sentence"]
    dots = pd.concat(
        pairs[shared].assign(role=role, word=pairs[role], attention=pairs[column])
        for role, column in (("dependent", "attention"), ("lure", "lure_attention"))
    ).dropna(subset="attention")
    cells = dots.groupby([*_KEYS, "panel", "role", "condition"], sort=False)["attention"]
    bars = cells.agg(attention="mean", se="sem").reset_index()
    bars = bars.assign(low=bars["attention"] - bars["se"], high=bars["attention"] + bars["se"])
    stars = pd.concat(
        tests[_KEYS].assign(role=role, stars=[_stars(p) for p in tests["p_adjusted"]])
        for role, tests in (("dependent", main), ("lure", lure))
    ).merge(pairs[[*_KEYS, "panel"]].drop_duplicates())
    jitter = np.random.default_rng(0).uniform(-0.13, 0.13, len(dots))
    data = pd.concat(
        [
            dots.assign(part="dot", x=_place(dots) + jitter),
            bars.assign(part="bar", x=_place(bars), x1=_place(bars) - 0.19, x2=_place(bars) + 0.19),
            stars.assign(part="stars", x=(stars["role"] == "lure").astype(float)),
        ]
    )
    roles = [0, 1] if (dots["role"] == "lure").any() else [0]
    axis = alt.Axis(
        values=roles,
        labelExpr="datum.value ? 'lure' : 'dependent'",
        grid=False,
        ticks=False,
        labelPadding=6,
    )
    across = alt.Scale(domain=[-0.55, roles[-1] + 0.55], nice=False)
    x, left = (alt.X(f"{name}:Q", scale=across, axis=axis, title=None) for name in ("x", "x1"))
    up = alt.Scale(domain=[0, 1])
    y, low = (alt.Y(f"{name}:Q", scale=up, title="Attention") for name in ("attention", "low"))
    hue = _colour("condition", PAIR, PALETTE[:2])
    layers = [
        _part("bar")
        .mark_rect(opacity=0.3)
        .encode(
            left,
            y,
            hue,
            x2="x2:Q",
            y2=alt.datum(0),
            tooltip=tooltips(data, ["condition", "attention", "se"]),
        ),
        _part("dot")
        .mark_circle(size=16, opacity=0.6)
        .encode(x, y, hue, tooltip=tooltips(data, ["sentence", "word", "item", "attention"])),
        _part("bar").mark_rule(strokeWidth=1.5).encode(left, y, x2="x2:Q"),
        _part("bar").mark_rule(strokeWidth=1.5).encode(x, low, y2="high:Q"),
        _part("stars").mark_text(dy=-8, fontSize=12).encode(x, text="stars:N", y=alt.value(0)),
    ]
    return _rows_of_panels(data, lambda _: layers, height=190, header_gap=18)


def condition_means(trials: pd.DataFrame) -> alt.VConcatChart:
    rows = _with_panels(trials[trials["condition"].isin(CONDITIONS)])
    means = pd.DataFrame(
        [
            (*key, *mean_interval(own["logit"]), len(own))
            for key, own in rows.groupby(["model", "panel", "condition"], sort=False)
        ],
        columns=["model", "panel", "condition", "mean", "low", "high", "items"],
    )
    order = ["plausible", "rare", "implausible", "control", "control-swapped"]
    colours = [PALETTE[0], PALETTE[2], PALETTE[1], MUTED, MUTED]
    hue = alt.Color("condition:N", scale=alt.Scale(domain=order, range=colours), legend=None)
    base = alt.Chart().encode(alt.Y("condition:N", sort=order, title=None), hue)
    mean, low = (
        alt.X(f"{name}:Q", title="Attention (logit)", scale=alt.Scale(zero=False))
        for name in ("mean", "low")
    )
    layers = [
        base.mark_rule(strokeWidth=2).encode(low, x2="high:Q"),
        base.mark_circle(size=60, opacity=1).encode(
            mean, tooltip=tooltips(means, means.columns[2:])
        ),
    ]
    return _rows_of_panels(means, lambda _: layers, height=alt.Step(20), own_x=True)


def effect_intervals(tests: pd.DataFrame) -> alt.VConcatChart:
    """An estimate and its interval for each `label`."""
    shown = ["label", "estimate", "low", "high", "p_adjusted"]
    data = tests[["model", *shown]].assign(panel=tests["relation"])
    reliable = alt.datum.p_adjusted < ALPHA

    def layers(own: pd.DataFrame) -> list[alt.Chart]:
        base = alt.Chart().encode(alt.Y("label:N", sort=own["label"].unique().tolist(), title=None))
        point = base.mark_point(size=50, opacity=1, stroke=PALETTE[0]).encode(
            alt.X("estimate:Q", title=_EFFECT),
            fill=alt.condition(reliable, alt.value(PALETTE[0]), alt.value("white")),
            tooltip=tooltips(data, shown),
        )
        interval = base.mark_rule(strokeWidth=2, color=PALETTE[0])
        return [_zero("x"), interval.encode(alt.X("low:Q", title=_EFFECT), x2="high:Q"), point]

    return _rows_of_panels(data, layers, height=alt.Step(20))


def specialisation_scatter(every: pd.DataFrame, bound: float) -> alt.VConcatChart:
    shown = ["head", "specialisation", "estimate", "p_adjusted", "p_equivalence", "verdict"]
    data = every.assign(head=head_labels(every), panel=every["relation"])
    data = data[["model", "panel", "chosen", "scored_on", *shown]]
    y = alt.Y("estimate:Q", title=_EFFECT)
    hue = _colour("verdict", VERDICTS, [PALETTE[1], PALETTE[2], _GREY])
    band = _once().mark_rect(color=RULE).encode(y=alt.datum(-bound), y2=alt.datum(bound))

    def layers(own: pd.DataFrame) -> list[alt.Chart]:
        titles = {"treebank": "Treebank score", "stimuli": "Mean attention"}
        title = " or ".join(titles[source] for source in own["scored_on"].unique())
        x = alt.X("specialisation:Q", title=title, scale=alt.Scale(domain=[0, 1]))
        heads = alt.Chart().encode(x, y, tooltip=tooltips(data, shown))
        chosen = heads.transform_filter(alt.datum.chosen)
        return [
            band,
            heads.mark_circle(size=24, opacity=0.8).encode(hue),
            chosen.mark_point(size=130, stroke=INK, strokeWidth=1.3, opacity=1),
            chosen.mark_text(dy=-14, fontSize=11).encode(text="head:N"),
        ]

    return _rows_of_panels(data, layers, height=180)


def layer_changes(means: pd.DataFrame) -> alt.VConcatChart:
    kinds = ["tested head", "other heads of its layer"]
    data = means.assign(
        head=head_labels(means), panel=means["relation"], kind=np.where(means["chosen"], *kinds)
    ).sort_values("chosen", kind="stable")
    dots = (
        alt.Chart()
        .mark_circle(opacity=0.85)
        .encode(
            alt.X("change:Q", title="Change in surprisal (bits)"),
            alt.Y("intervention:N", sort=means["intervention"].unique().tolist(), title=None),
            _colour("kind", kinds, [PALETTE[1], _GREY]),
            size=alt.condition(alt.datum.chosen, alt.value(80), alt.value(30)),
            tooltip=tooltips(data, ["head", "intervention", "change"]),
        )
    )
    return _rows_of_panels(data, lambda _: [_zero("x"), dots], height=alt.Step(28), own_x=True)


def rating_scatter(trials: pd.DataFrame) -> alt.VConcatChart:
    rated = _with_panels(trials.dropna(subset="rating")).rename(columns={"text": "sentence"})
    data = rated[["model", "panel", "sentence", "rating", "logit"]]
    base = alt.Chart().encode(
        alt.X("rating:Q", title="Rating", scale=alt.Scale(zero=False)),
        alt.Y("logit:Q", title="Attention (logit)", scale=alt.Scale(zero=False)),
    )
    layers = [
        base.mark_circle(size=24, opacity=0.6).encode(tooltip=tooltips(data, data.columns[2:])),
        base.transform_regression("rating", "logit").mark_line(color=INK),
    ]
    return _rows_of_panels(data, lambda _: layers, height=180)


def _rows_of_panels(
    data: pd.DataFrame,
    layers: Callable[[pd.DataFrame], list[alt.Chart]],
    *,
    height: int | alt.Step,
    own_x: bool = False,
    header_gap: int = 6,
) -> alt.VConcatChart:
    labels = short_labels(data["model"].unique())
    width = _WIDTH if data.groupby("model")["panel"].nunique().max() > 2 else 260
    rows = []
    for model, own in data.groupby("model", sort=False):
        header = alt.Header(labelPadding=header_gap, labelFontWeight="normal")
        column = alt.Column(
            "panel:N", sort=own["panel"].unique().tolist(), title=None, header=header
        )
        panel = alt.layer(*layers(own), data=own.drop(columns="model"))
        row = panel.properties(width=width, height=height).facet(column=column, title=labels[model])
        rows.append(row.resolve_scale(x="independent") if own_x else row)
    return alt.vconcat(*rows, spacing=26)


def _with_panels(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.assign(panel=trials["relation"] + ", head " + head_labels(trials))


def _place(rows: pd.DataFrame) -> pd.Series:
    return (rows["role"] == "lure") + np.where(rows["condition"] == PAIR[0], -0.21, 0.21)


def _stars(p: float) -> str:
    return "*" * sum(p < level for level in (ALPHA, 0.01, 0.001)) or "n.s."


def _part(name: str) -> alt.Chart:
    return alt.Chart().transform_filter(alt.datum.part == name)


def _once() -> alt.Chart:
    """A layer that draws one mark a panel, not one a row."""
    return alt.Chart().transform_aggregate(rows="count()")


def _zero(channel: str) -> alt.Chart:
    return _once().mark_rule(color=MUTED, strokeDash=[3, 3]).encode(**{channel: alt.datum(0)})


def _colour(column: str, names: list[str], colours: list[str]) -> alt.Color:
    legend = alt.Legend(title=None, orient="bottom", symbolType="circle")
    return alt.Color(f"{column}:N", scale=alt.Scale(domain=names, range=colours), legend=legend)
