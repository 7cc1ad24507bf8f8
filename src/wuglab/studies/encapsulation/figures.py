"""The study's figures. Each is None where the run has nothing for it."""

from typing import Any, TypeAlias

import altair as alt
import numpy as np
import pandas as pd

import wuglab

from .accounts import ITEM, tells_apart
from .materials import PAIR, RATED
from .tables import ALPHA, KEYS, head_names, of
from .verdicts import VERDICTS

Chart: TypeAlias = alt.TopLevelMixin | None
INK, PALETTE, GREY = wuglab.charts.INK, wuglab.charts.PALETTE, "#B6BCC6"
EFFECT = "Plausibility effect (logits)"


def surprisal(
    attention: pd.DataFrame, contrasts: pd.DataFrame, accounts: pd.DataFrame, chosen: pd.DataFrame
) -> Chart:
    """Attention against the dependent's surprisal, each relative to its item's mean, in the items
    whose rare and implausible words are about equally surprising to the model. Large marks are
    means with 95% intervals; a dot is a sentence, with the farthest 5% left out. A head that
    follows predictability alone treats rare words as it does implausible ones. One that follows
    plausibility alone treats them as it does plausible ones."""
    if not tells_apart(accounts, chosen):
        return None
    names = ["plausible", "rare", "implausible"]
    items = contrasts.query("contrast == 'matched' and in_test == 'yes'").merge(accounts[KEYS])
    dots = attention[attention["condition"].isin(names)].merge(items[ITEM])
    dots = chosen[KEYS].merge(dots)
    dots[["surprisal", "logit"]] -= dots.groupby(ITEM)[["surprisal", "logit"]].transform("mean")
    dots["panel"] = dots["relation"] + ", head " + head_names(dots)
    dots = dots[["model", "panel", "condition", "text", "surprisal", "logit"]]
    cells = dots.groupby(["model", "panel", "condition"], sort=False, as_index=False)
    means = cells.agg(surprisal=("surprisal", "mean"), logit=("logit", "mean"), se=("logit", "sem"))
    means = means.eval("low = logit - 1.96 * se\nhigh = logit + 1.96 * se")
    # A few far dots would squeeze the means together.
    reach = dots["logit"].abs().groupby([dots["model"], dots["panel"]]).transform("quantile", 0.95)
    data = pd.concat(
        [dots[dots["logit"].abs() <= reach].assign(part="dot"), means.assign(part="mean")]
    )
    x = alt.X("surprisal:Q", title="Relative surprisal (bits)", axis=alt.Axis(tickCount=4))
    title, axis = "Relative attention (logits)", alt.Axis(tickCount=4)
    y, low = (alt.Y(f"{name}:Q", title=title, axis=axis) for name in ("logit", "low"))
    hue = _colour("condition", names, [PALETTE[0], PALETTE[2], PALETTE[1]])
    layers = [
        _part("dot").mark_circle(size=13, opacity=0.3).encode(x, y, hue, tooltip="text:N"),
        _part("mean").mark_rule(strokeWidth=1.5).encode(x, low, y2="high:Q"),
        _part("mean")
        .mark_point(size=70, filled=True, opacity=1, stroke=INK, strokeWidth=1)
        .encode(x, y, hue, tooltip=["condition:N", _number("surprisal"), _number("logit")]),
    ]
    return _rows_of_panels(data, layers, height=150, own_scales=True)


def attention(attention: pd.DataFrame, tests: pd.DataFrame) -> Chart:
    """Attention between the governor and its dependent, and between the governor and the lure, in
    each relation's head. Bars are means with standard errors; a dot is a sentence. Stars mark the
    effect of plausibility after correction: * p < .05, ** p < .01, *** p < .001."""
    pairs = attention[attention["condition"].isin(PAIR)]
    if pairs.empty:
        return None
    pairs = pairs.assign(panel=pairs["relation"] + ", head " + head_names(pairs))
    shared = [*KEYS, "panel", "item", "condition", "text"]
    dots = pd.concat(
        pairs[shared].assign(role=role, word=pairs[role], attention=pairs[column])
        for role, column in (("dependent", "attention"), ("lure", "lure_attention"))
    ).dropna(subset="attention")
    cells = dots.groupby([*KEYS, "panel", "role", "condition"], sort=False)["attention"]
    bars = cells.agg(attention="mean", se="sem").reset_index()
    bars = bars.assign(low=bars["attention"] - bars["se"], high=bars["attention"] + bars["se"])
    stars = pd.concat(
        own[KEYS].assign(role=role, stars=[_stars(p) for p in own["p_adjusted"]])
        for role, own in (("dependent", of(tests, "main")), ("lure", of(tests, "lure")))
    ).merge(pairs[[*KEYS, "panel"]].drop_duplicates())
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
            tooltip=["condition:N", _number("attention"), _number("se")],
        ),
        _part("dot")
        .mark_circle(size=16, opacity=0.6)
        .encode(x, y, hue, tooltip=["text:N", "word:N", "item:N", _number("attention")]),
        _part("bar").mark_rule(strokeWidth=1.5).encode(left, y, x2="x2:Q"),
        _part("bar").mark_rule(strokeWidth=1.5).encode(x, low, y2="high:Q"),
        _part("stars").mark_text(dy=-8, fontSize=12).encode(x, text="stars:N", y=alt.value(0)),
    ]
    return _rows_of_panels(data, layers, height=190, header_gap=18)


def conditions(attention: pd.DataFrame) -> Chart:
    """Attention between governor and dependent in every condition: means with 95% intervals. Rare
    sentences are plausible, with an uncommon dependent. Both control sentences are plausible."""
    rows = attention[attention["condition"] != RATED]
    if rows["condition"].isin(PAIR).all():
        return None
    return wuglab.charts.means(
        rows, x="condition", y="logit", y_title="Attention (logit)", column="relation", width=150
    )


def covariates(tests: pd.DataFrame) -> Chart:
    """The effect of plausibility with the paper's one covariate and with all of them, with
    uncorrected 95% intervals."""
    labels = {"main": "frequency only", "covariates": "all covariates"}
    rows = of(tests, *labels)
    return _intervals(rows.assign(choice=rows["family"].map(labels)))


def ratings(attention: pd.DataFrame, design: pd.DataFrame) -> Chart:
    """Attention against the rating of each sentence, with the least-squares line."""
    if "rating" not in design:
        return None
    how: Any = {"x_title": "Rating", "y_title": "Attention (logit)", "tooltip": ["text"]}
    return wuglab.charts.trend(attention, x="rating", y="logit", color="relation", **how)


def every_head(every_head: pd.DataFrame, settings: Any) -> Chart:
    """Every head's effect of plausibility against its specialisation for the relation. The ring
    marks the head that the study tests, and the grey band the equivalence bound. Verdicts are
    corrected over all the heads of a panel."""
    if every_head.empty:
        return None
    numbers = ["specialisation", "estimate", "p_adjusted", "p_equivalence"]
    data = every_head[["model", "chosen", "verdict", *numbers]]
    data = data.assign(head=head_names(every_head), panel=every_head["relation"])
    titles = {"treebank": "Treebank score", "stimuli": "Mean attention"}
    title = " or ".join(titles[source] for source in every_head["scored_on"].unique())
    heads = alt.Chart().encode(
        alt.X("specialisation:Q", title=title, scale=alt.Scale(domain=[0, 1])),
        alt.Y("estimate:Q", title=EFFECT),
        tooltip=["head:N", "verdict:N", *map(_number, numbers)],
    )
    chosen, hue = heads.transform_filter(alt.datum.chosen), [PALETTE[1], PALETTE[2], GREY]
    band = _once().mark_rect(color=GREY, opacity=0.3)
    layers = [
        band.encode(y=alt.datum(-settings.bound), y2=alt.datum(settings.bound)),
        heads.mark_circle(size=24, opacity=0.8).encode(_colour("verdict", VERDICTS, hue)),
        chosen.mark_point(size=130, stroke=INK, strokeWidth=1.3, opacity=1),
        chosen.mark_text(dy=-14, fontSize=11).encode(text="head:N"),
    ]
    return _rows_of_panels(data, layers, height=180)


def interventions(head_changes: pd.DataFrame) -> Chart:
    """The mean change in surprisal when one head is silenced, or is given its attention pattern
    from the other sentence of the pair. Each dot is a head of the tested head's layer."""
    if head_changes.empty:
        return None
    kinds = ["tested head", "other heads of its layer"]
    data = head_changes.sort_values("chosen", kind="stable")
    data["kind"] = np.where(data["chosen"], *kinds)
    dots = alt.Chart().encode(
        alt.X("change:Q", title="Change in surprisal (bits)"),
        alt.Y("intervention:N", title=None),
        _colour("kind", kinds, [PALETTE[1], GREY]),
        size=alt.condition(alt.datum.chosen, alt.value(80), alt.value(30)),
        tooltip=["head:N", _number("change")],
    )
    zero = _once().mark_rule(color=GREY, strokeDash=[3, 3]).encode(x=alt.datum(0))
    data = data.assign(head=head_names(data), panel=data["relation"])
    return _rows_of_panels(data, [zero, dots.mark_circle(opacity=0.85)], height=112)


def robustness(robustness: pd.DataFrame) -> Chart:
    """The effect of plausibility under each choice, with uncorrected 95% intervals."""
    if robustness.empty:
        return None
    choice = robustness["choice"].str.replace(r" \d+-\d+$", "", regex=True)
    return _intervals(robustness.assign(choice=choice))


def _intervals(tests: pd.DataFrame) -> Chart:
    if tests.empty:
        return None
    return wuglab.charts.intervals(tests, y="choice", group="relation", title=EFFECT)


def _rows_of_panels(
    data: pd.DataFrame,
    layers: list[alt.Chart],
    *,
    height: int,
    header_gap: int = 6,
    own_scales: bool = False,
) -> alt.VConcatChart:
    """A row for each model, and in it a panel for each of its relations."""
    width = 170 if data.groupby("model")["panel"].nunique().max() > 2 else 260
    header, rows = alt.Header(labelPadding=header_gap, labelFontWeight="normal"), []
    for model, own in data.groupby("model", sort=False):
        column = alt.Column("panel:N", sort=list(own["panel"].unique()), title=None, header=header)
        panel = alt.layer(*layers, data=own.drop(columns="model"))
        row = panel.properties(width=width, height=height).facet(column=column, title=model)
        rows.append(row.resolve_scale(y="independent") if own_scales else row)
    return alt.vconcat(*rows, spacing=26)


def _number(column: str) -> alt.Tooltip:
    return alt.Tooltip(f"{column}:Q", format=".4~g")


def _place(rows: pd.DataFrame) -> pd.Series:
    return (rows["role"] == "lure") + np.where(rows["condition"] == PAIR[0], -0.21, 0.21)


def _stars(p: float) -> str:
    return "*" * sum(p < level for level in (ALPHA, 0.01, 0.001)) or "n.s."


def _part(name: str) -> alt.Chart:
    return alt.Chart().transform_filter(alt.datum.part == name)


def _once() -> alt.Chart:
    """A layer that draws one mark a panel, not one a row."""
    return alt.Chart().transform_aggregate(rows="count()")


def _colour(column: str, names: list[str], colours: list[str]) -> alt.Color:
    legend = alt.Legend(title=None, orient="bottom", symbolType="circle", symbolOpacity=1)
    return alt.Color(f"{column}:N", scale=alt.Scale(domain=names, range=colours), legend=legend)
