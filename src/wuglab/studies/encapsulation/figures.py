"""The study's figures. Each is None where the run has nothing for it."""

from typing import Any, TypeAlias

import altair as alt
import pandas as pd

import wuglab

from .materials import PAIR
from .sets import VERDICTS, estimated
from .tables import head_names
from .texts import tells_apart
from .trials import ITEM, KEYS

Chart: TypeAlias = alt.TopLevelMixin | None
INK, PALETTE, GREY = wuglab.charts.INK, wuglab.charts.PALETTE, "#B6BCC6"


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
    cells = ["model", "panel", "condition"]
    dots = dots.assign(panel=_panels(dots))[[*cells, "text", "surprisal", "logit"]]
    means = wuglab.charts.group_means(dots, cells, "logit")
    means = means.join(dots.groupby(cells)["surprisal"].mean(), on=cells)
    # A few far dots would squeeze the means together.
    reach = dots["logit"].abs().groupby([dots["model"], dots["panel"]]).transform("quantile", 0.95)
    data = pd.concat([dots[dots["logit"].abs() <= reach], means.assign(text="mean")])
    base = alt.Chart().encode(
        alt.X("surprisal:Q", title="Relative surprisal (bits)"),
        _colour("condition", names, [PALETTE[0], PALETTE[2], PALETTE[1]]),
        tooltip=["text:N", _number("surprisal"), _number("logit")],
    )
    y, is_mean = alt.Y("logit:Q", title="Relative attention (logits)"), alt.datum.text == "mean"
    layers = [
        base.transform_filter(~is_mean).mark_circle(size=13, opacity=0.2).encode(y),
        wuglab.charts.with_interval(base.transform_filter(is_mean), y, size=90),
    ]
    panel = alt.layer(*layers).properties(width=180, height=150)
    return wuglab.charts.model_rows(panel, data, "panel", free_scales=True)


def attention(attention: pd.DataFrame, judged: wuglab.Results) -> Chart:
    """How much more attention links the governor and the dependent in the plausible sentence of
    each pair than in the implausible one. A dot is a pair, and a black mark is the mean with its
    95% interval. Above the dashed line, the plausible sentence has more. Logits are the log odds of
    attention. The test allows for word frequency, so its estimate can differ from this mean. A
    column is empty if the model has no head to test for that relation: the paper names none for the
    indirect object in GPT-2. "n.s." means not significant, and stars mark a reliable effect:"""
    return _differences(attention, "logit", ("plausible", "implausible"), estimated(judged, "main"))


attention.__doc__ = f"{attention.__doc__} {wuglab.Result.describe_stars()}."


def lure(attention: pd.DataFrame, judged: wuglab.Results) -> Chart:
    """How much more attention links the governor and the lure in the implausible sentence of each
    pair than in the plausible one. Above the dashed line, the implausible sentence has more."""
    of = ("implausible", "plausible")
    return _differences(attention, "lure_logit", of, estimated(judged, "lure"))


def _differences(
    attention: pd.DataFrame, column: str, of: tuple[str, str], tests: wuglab.Results
) -> Chart:
    pairs = attention[attention["condition"].isin(PAIR)].dropna(subset=column)
    if pairs.empty:
        return None
    names = {name: wuglab.Relations.name_of(name) for name in pairs["relation"].unique()}
    labels: Any = {"relation": names | {"pobj": "object of prep."}}
    stars = tests.table(*KEYS, "estimate", "p_adjusted").replace(labels)
    return wuglab.charts.differences(
        pairs.replace(labels),
        y=column,
        of=of,
        x="relation",
        y_title=f"{of[0].capitalize()} − {of[1]} (logits)",
        stars=wuglab.Results(stars),
    )


def every_head(every_head: pd.DataFrame, settings: Any) -> Chart:
    """Every head's effect of plausibility against its specialisation for the relation. The ring
    marks the head that the study tests, and the dashed lines the equivalence bound. Verdicts are
    corrected over all the heads of a panel. If no treebank was searched, specialisation is mean
    attention in the stimuli, which cannot tell a syntactic head from one that attends a fixed
    distance away."""
    if every_head.empty:
        return None
    numbers = ["specialisation", "estimate"]
    data = every_head[["model", "chosen", "verdict", *numbers]]
    data = data.assign(head=head_names(every_head), panel=every_head["relation"])
    titles = {"treebank": "Treebank score", "stimuli": "Mean attention"}
    title = " or ".join(titles[source] for source in every_head["scored_on"].unique())
    heads = alt.Chart().encode(
        alt.X("specialisation:Q", title=title, scale=alt.Scale(domain=[0, 1])),
        alt.Y("estimate:Q", title="Plausibility effect (logits)"),
        tooltip=["head:N", "verdict:N", *map(_number, numbers)],
    )
    chosen, hue = heads.transform_filter(alt.datum.chosen), [PALETTE[1], PALETTE[2], GREY]
    layers = [
        *(wuglab.charts.dashed().encode(y=alt.datum(side * settings.bound)) for side in (1, -1)),
        heads.mark_circle(size=24, opacity=0.8).encode(_colour("verdict", VERDICTS, hue)),
        chosen.mark_point(size=130, stroke=INK, strokeWidth=1.3, opacity=1),
        chosen.mark_text(dy=-14, fontSize=11).encode(text="head:N"),
    ]
    panel = alt.layer(*layers).properties(width=180, height=180)
    return wuglab.charts.model_rows(panel, data, "panel")


def _panels(rows: pd.DataFrame) -> pd.Series:
    return rows["relation"] + ", head " + head_names(rows)


def _number(column: str) -> alt.Tooltip:
    return alt.Tooltip(f"{column}:Q", format=".4~g")


def _colour(column: str, names: list[str], colours: list[str]) -> alt.Color:
    legend = alt.Legend(title=None, orient="bottom", symbolType="circle", symbolOpacity=1)
    return alt.Color(f"{column}:N", scale=alt.Scale(domain=names, range=colours), legend=legend)
