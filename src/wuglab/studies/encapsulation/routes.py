"""How an effect reaches a head. The first set of items suggests a route, and the others test it."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import wuglab
from wuglab import Result, Results

from .materials import PAIR
from .published import relation_of
from .sets import in_set
from .tables import head_names
from .trials import KEYS

WHOLE, INPUT, WORD = "whole effect in other sets", "route in other sets", "word in other sets"
_ROUTES = {"query": "the attending word's query", "key": "the attended word's key"}
_ROUTES |= {"other keys": "the other words' keys"}


def traced(design: pd.DataFrame, settings: Any, size: str) -> pd.DataFrame:
    """The pairs to trace, each with its plausible sentence first."""
    pairs = pd.concat(design[design["condition"] == name] for name in PAIR)
    return pairs if (size == "paper" if settings.routes is None else settings.routes) else pairs[:0]


def site_items(swaps: pd.DataFrame, attention: pd.DataFrame) -> pd.DataFrame:
    """Each item's effect at each site, with its set and its group of nouns."""
    if swaps.empty:
        return swaps
    pairs = attention[attention["condition"].isin(PAIR)]
    nouns = pairs.pivot(
        index=[*KEYS, "stimulus_set", "item"], columns="condition", values="dependent"
    )
    groups = pd.concat(_groups(part) for _, part in nouns.groupby([*KEYS, "stimulus_set"]))
    return swaps.merge(groups.reset_index())


def _groups(nouns: pd.DataFrame) -> pd.DataFrame:
    """Items that exchange their nouns form a group, in which the two conditions have the same
    nouns. Whatever a noun does by itself cancels in the group's mean."""
    first, second = (nouns[name].str.lower().to_numpy(str) for name in PAIR)
    number = np.arange(len(nouns))
    for one, other in np.argwhere(first[:, None] == second):
        number[number == number[other]] = number[one]
    balanced = pd.Series(
        [sorted(first[number == n]) == sorted(second[number == n]) for n in number]
    )
    items = pd.Series(nouns.index.get_level_values("item"))
    names = items.groupby(number).transform("first").where(balanced, items)
    return pd.DataFrame({"group": names, "balanced": balanced}).set_axis(nouns.index)


def sites(site_items: pd.DataFrame) -> pd.DataFrame | None:
    if site_items.empty:
        return None
    keys = [*KEYS, "stimulus_set", "site", "layer", "role"]
    whole = site_items["difference"].where(site_items["effect"].notna())
    patched = site_items.assign(difference=whole).groupby(keys, sort=False, dropna=False)
    means = patched["effect"].agg(estimate="mean", se="sem", n="count")
    return means.assign(share=means["estimate"] / patched["difference"].mean())


def suggested(sites: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    """From the first set alone: the input that carries most of the effect, the word that carries
    most on entering the head's layer, and the layer from which it has carried half of that."""
    rows = []
    if len(sites):
        first = sites[sites["stimulus_set"] == design["stimulus_set"].iloc[0]]
        for key, of_head in first.groupby(KEYS, sort=False):
            inputs = of_head[of_head["site"] != "residual"].set_index("site")["share"]
            residuals = of_head[of_head["site"] == "residual"]
            words = residuals.pivot(index="layer", columns="role", values="share")
            if inputs.isna().all() or words.isna().all(axis=None):
                continue
            word = words.iloc[-1].idxmax()
            below = words.index[words[word] < words[word].iloc[-1] / 2]
            layer = min(max(below, default=-1) + 1, words.index[-1])
            rows.append((*key, inputs.idxmax(), inputs.max(), word, layer))
    return pd.DataFrame(rows, columns=[*KEYS, "route", "share", "word", "from_layer"])


def route_items(
    site_items: pd.DataFrame, suggested: pd.DataFrame, design: pd.DataFrame
) -> pd.DataFrame | None:
    if suggested.empty or design["stimulus_set"].nunique() == 1:
        return None
    rows = site_items[site_items["stimulus_set"] != design["stimulus_set"].iloc[0]].merge(suggested)
    is_word = rows["role"].eq(rows["word"]) & rows["layer"].eq(rows["from_layer"])
    route = rows[rows["site"] == rows["route"]]
    parts = [
        route.assign(part=WHOLE, effect=route["difference"]),
        route.assign(part=INPUT),
        rows[is_word & rows["site"].eq("residual")].assign(part=WORD),
    ]
    groups = pd.concat(parts).groupby([*KEYS, "part", "stimulus_set", "group"], sort=False)
    found = groups.agg(
        effect=("effect", "mean"), items=("effect", "count"), balanced=("balanced", "all")
    )
    # Without one of its items, a group's nouns no longer cancel.
    return found[found["items"] == groups.size()]


def routes(
    suggested: pd.DataFrame,
    route_items: pd.DataFrame,
    judged: Results,
    set_tests: pd.DataFrame,
    chosen: pd.DataFrame,
    design: pd.DataFrame,
) -> pd.DataFrame | None:
    """Each head with a reliable effect in the first set, in logits. That set suggests the route,
    which is the input that carries the largest share of the effect, and the word that brings it
    from a layer onward. Each is confirmed if the other sets show it reliably, with the same sign.
    Where those sets have the same nouns in both conditions, a reliable effect in them is of the
    noun's fit with its sentence, and one within the bound leaves the noun's identity."""
    main = Results(set_tests).tested if len(set_tests) else judged
    rows = []
    for head in suggested.to_dict("records"):
        key, name = {each: head[each] for each in KEYS}, f"{head['relation']} main"
        analysis = in_set(name, design["stimulus_set"].iloc[0]) if len(set_tests) else name
        if not (sign := main.one(model=head["model"], analysis=analysis).sign):
            continue
        whole, route, word = (judged.one(**key, family=part) for part in (WHOLE, INPUT, WORD))
        is_balanced = whole.tested and route_items.merge(pd.DataFrame([key]))["balanced"].all()
        found = {"other_sets": whole.estimate, "route_test": _confirmation(route, sign)}
        found |= {"word_test": _confirmation(word, sign)}
        rows.append(head | found | {"due_to": _cause(whole, sign) if is_balanced else "not tested"})
    heads = chosen[KEYS].assign(head=head_names(chosen))
    return heads.merge(pd.DataFrame(rows)) if rows else None


def _confirmation(result: Result, sign: int) -> str:
    if not result.tested:
        return "not tested"
    return {1: "confirmed", -1: "reversed", 0: "not confirmed"}[result.sign * sign]


def _cause(whole: Result, sign: int) -> str:
    if whole.significant:
        return "fit" if whole.sign == sign else "fit, reversed"
    return "identity" if whole.equivalent else "undecided"


def findings(routes: pd.DataFrame) -> Iterator[str]:
    causes = {
        "fit": "the effect remains, so it is one of fit",
        "fit, reversed": "the effect of fit has the opposite sign",
        "identity": "the effect lies within the bound, which points to the nouns' identity",
        "undecided": "the effect is neither reliable nor shown to be negligible",
    }
    for head in routes.itertuples():
        said = (
            f"In {head.model}'s head for {relation_of(head._asdict())}, the largest share of the "
            f"first set's effect arrives through {_ROUTES[head.route]} ({head.share:.0%}; "
            f"{head.route_test} on other sets). The {head.word} carries it from layer "
            f"{head.from_layer} ({head.word_test})."
        )
        cause = causes.get(head.due_to)
        yield f"{said} With the same nouns in both conditions, {cause}." if cause else said


def figure(sites: pd.DataFrame, routes: pd.DataFrame, design: pd.DataFrame) -> Any:
    """The part of each head's effect in the first set that a word carries on entering each layer.
    It is the change in attention when that word's state is taken from the other sentence."""
    if routes.empty:
        return None
    rows = sites[
        sites["site"].eq("residual") & sites["stimulus_set"].eq(design["stimulus_set"].iloc[0])
    ]
    rows = routes[[*KEYS, "head"]].merge(rows)
    rows["panel"] = rows["relation"] + ", head " + rows["head"]
    lines = alt.Chart().encode(
        alt.X("layer:O", title="Layer", axis=alt.Axis(labelAngle=0)),
        alt.Y("share:Q", title="Share of the effect", axis=alt.Axis(format="%")),
        alt.Color("role:N", legend=alt.Legend(title=None, orient="bottom")),
    )
    layers = [wuglab.charts.dashed().encode(y=alt.datum(0)), lines.mark_line(point=True)]
    panel = alt.layer(*layers).properties(width=170, height=140)
    return wuglab.charts.model_rows(
        panel, rows[["model", "panel", "layer", "role", "share"]], "panel"
    )
