"""`trace` as a study: its measure, tables, figures and text."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import altair as alt
import pandas as pd

from wuglab import charts
from wuglab.errors import WuglabError, listing
from wuglab.experiments.trace.charts import site_map
from wuglab.experiments.trace.effects import CLIP, SITE, item_effects, site_effects
from wuglab.experiments.trace.wording import INPUTS, describe, describe_in_apa, quantity
from wuglab.measures.trace import Watched, trace_table
from wuglab.models.scoring import Scoring
from wuglab.options import Arguments
from wuglab.protocol.command import Command
from wuglab.protocol.materials import Materials
from wuglab.protocol.wording import surprisal_methods
from wuglab.stats.paired import varies
from wuglab.stats.result import Result
from wuglab.stats.results import Results
from wuglab.stats.wording import counted
from wuglab.tables.markup import Marked, parse_markup
from wuglab.tables.reading import read_table

_FEWEST_ITEMS = 6  # with fewer, no test by sign flips can give a p under .05


study = Command(
    "trace",
    question="Where does the difference between two sentences travel?",
    takes=["watched", "pairs", "column"],
    materials=Materials(),
    references=["wang2023"],
)


@study.text
def question(watched: Watched) -> str:
    return f"What carries the difference in {quantity(watched)}?"


@study.text
def background(watched: Watched) -> Iterator[str]:
    if watched.head:
        yield "Attention is a weight from 0 to 1, and differences in it are in logits (log odds)."
    else:
        yield "Surprisal, in bits, measures how unexpected the words of a region are for the model."
    yield (
        "The model reads one sentence of a pair, with one of its internal values (a site) copied "
        "from the other sentence. The further this moves the result towards that of the other "
        "sentence, the more of the difference that site carries."
    )


study.record(lambda watched: {"title": question(watched), "workload": None})


@study.step
def unit(watched: Watched) -> str:
    return "logits" if watched.head else "bits"


@study.measure
def trace(model: Any, items: pd.DataFrame, watched: Watched, settings: Arguments) -> pd.DataFrame:
    scoring = Scoring(settings.start_token, settings.correction)
    found = trace_table(read_table(items), model, watched, settings.through, settings.item, scoring)
    if found["patched_value"].isna().all():
        raise WuglabError(
            f"In no pair do the tokens of {model.label} line up, even role by role, so nothing can "
            "be patched. `wuglab check` shows the tokens."
        )
    return found


@study.step
def distinct(pairs: pd.DataFrame) -> pd.DataFrame:
    """The rows that are tested. An item that repeats another's sentences is no new evidence."""
    texts = pairs.pivot(index="item", columns="condition", values="text")
    repeats = texts.loc[pairs["item"].unique()].duplicated()
    return pairs[~pairs["item"].map(repeats)]


@study.step
def compared(
    trace: pd.DataFrame, distinct: pd.DataFrame, watched: Watched
) -> list[tuple[Result, pd.DataFrame]]:
    """For each model, the whole difference and each item's effects, the higher condition first."""
    found = []
    for model, rows in trace.groupby("model", sort=False):
        rows = rows[["row", *SITE, "value", "patched_value"]].merge(distinct)
        (first, second), means = (
            distinct["condition"].unique(),
            rows.groupby("condition")["value"].mean(),
        )
        items = item_effects(rows, rows["condition"] == first, in_logits=bool(watched.head))
        if items["difference"].mean() < 0:
            first, second = second, first
            items[["difference", "effect"]] *= -1
        gaps = items.groupby("item")["difference"].first()
        whole = Result(model=str(model), estimate=gaps.mean(), n=len(gaps), df=len(gaps) - 1)
        whole = replace(whole, first_label=first, first_mean=means[first])
        whole = replace(whole, second_label=second, second_mean=means[second])
        found.append(
            (replace(whole, se=gaps.sem()).with_t_test() if varies(gaps) else whole, items)
        )
    return found


@study.results
def wholes(compared: list[tuple[Result, pd.DataFrame]], unit: str) -> Results:
    return Results(replace(whole, unit=unit) for whole, _ in compared)


@study.results
def sites(compared: list[tuple[Result, pd.DataFrame]], unit: str, seed: int) -> Results:
    parts = []
    for whole, items in compared:
        found = site_effects(items, seed).assign(model=whole.model, unit=unit)
        parts.append(found if whole.significant else found.assign(share=float("nan")))
    return Results(pd.concat(parts).astype({"head": "Int64"}))


@study.table
def difference(wholes: Results) -> pd.DataFrame:
    """The whole difference between the two conditions, with its 95% interval."""
    columns = ["first_label", "first_mean", "second_label", "second_mean", "estimate", "unit"]
    return wholes.table("model", *columns, "low", "high", "df", "t", "p", "n")


@study.table
def effects(sites: Results) -> pd.DataFrame:
    numbers = ["estimate", "low", "high", "share", "se", "df", "t", "p", "p_adjusted", "n"]
    return sites.table("model", *SITE, *numbers).astype({"head": "Int64", "role": str})


@study.table
def reliable_effects(effects: pd.DataFrame, sites: Results) -> pd.DataFrame:
    """The sites whose effect is reliable after correction, largest first, with 95% intervals.
    share is the effect over the whole difference. effects.csv has every site."""
    rows = effects[sites.column("significant")].drop(columns=["se", "df", "p"])
    return rows.sort_values("estimate", key=abs, ascending=False)


@study.figure
def figures(effects: pd.DataFrame, unit: str) -> Iterator[tuple[str, alt.TopLevelMixin, str]]:
    title, dot = f"Effect ({unit})", "A dot marks an effect that is reliable after correction."
    measured = effects.dropna(subset="estimate")
    if len(rows := measured[measured["site"] == "residual"]):
        caption = (
            "The part of the difference between the two conditions that is held at each marked "
            "word's position, on entering each layer. Layer 0 receives the words themselves, so "
            "the difference always starts at those that differ."
        )
        yield "layers", site_map(rows, "role", title, 36, "Input of layer"), f"{caption} {dot}"
    if len(rows := measured[measured["site"].isin(INPUTS)]):
        caption = "The effect of swapping each input of the head, with its 95% interval."
        yield "inputs", charts.intervals(rows, y="site", title=title), caption
    if len(rows := measured[measured["site"].isin(["head", "mlp"])]):
        rows = rows.assign(
            component=("head " + rows["head"].astype("Int64").astype(str)).fillna("MLP")
        )
        caption = "The direct effect of each head and MLP: what it passes straight to the result."
        yield "components", site_map(rows, "component", title, 22), f"{caption} {dot}"


@study.text
def example(items: pd.DataFrame, pairs: pd.DataFrame) -> Iterator[str]:
    for row in pairs[pairs["item"] == pairs["item"].iloc[0]].itertuples():
        yield f"{row.condition}: {items.loc[row.row, 'sentence']}"


@study.text
def results_paragraph(
    wholes: Results, sites: Results, watched: Watched, column: str
) -> Iterator[str]:
    for whole in wholes:
        yield from describe_in_apa(watched, column, whole, sites.where(model=whole.model))


@study.text
def answer(wholes: Results, sites: Results, watched: Watched, column: str) -> Iterator[str]:
    for whole in wholes:
        yield from describe(watched, column, whole, sites.where(model=whole.model))


@study.text
def notes(
    items: pd.DataFrame,
    trace: pd.DataFrame,
    pairs: pd.DataFrame,
    distinct: pd.DataFrame,
    models: pd.DataFrame,
    watched: Watched,
) -> Iterator[str]:
    def some(column: pd.Series) -> str:
        names = column.unique()
        return f"{len(names)} of the {pairs['item'].nunique()} pairs (items {listing(names, 20)})"

    sentences = items.loc[pairs["row"], "sentence"]
    for model, rows in trace.groupby("model", sort=False):
        unpatched = rows["patched_value"].isna().groupby(rows["row"])
        for lacking, extent in [
            (unpatched.all(), "They are left out of every site's test"),
            (unpatched.any() & ~unpatched.all(), "They are left out of some sites' tests (see n)"),
        ]:
            if len(names := pairs.loc[pairs["row"].map(lacking), "item"]):
                yield (
                    f"The tokens of {model} do not line up in {some(names)}. {extent}. "
                    "`wuglab check` shows the tokens."
                )
        weights = rows[["value", "patched_value"]].stack()
        if watched.head and (clipped := (weights.lt(CLIP) | weights.gt(1 - CLIP)).sum()):
            yield f"In {model}, {clipped} weights lay within {CLIP:g} of 0 or 1, and were clipped."
    words = pairs.groupby("item")["watched"].transform("nunique")
    if not watched.head and len(names := pairs.loc[words > 1, "item"]):
        yield (
            f"The words of “{watched.roles[0]}” differ in {some(names)}. Each sentence is always "
            "scored on its own words, so no site carries that part of the difference. To trace "
            "it all, choose two conditions that differ only in the other words."
        )
    if len(names := pairs["item"].drop(distinct.index)):
        yield f"{some(names)} repeat another item's sentences, and are left out of the tests."
    if distinct["item"].nunique() < _FEWEST_ITEMS:
        yield f"With fewer than {_FEWEST_ITEMS} items, no site's effect can be reliable."
    if not watched.head and models["kind"].eq("causal").any() and "residual" in set(trace["site"]):
        yield (
            "A model that reads from left to right predicts each word at the position before it. "
            f"So the difference must reach the word before “{watched.roles[0]}”, whatever that "
            f"word is.{_role_before(sentences, watched.roles[0])} In the figure, "
            f"“{watched.roles[0]}” itself holds almost none if it is one token."
        )
    yield (
        "Each site is swapped by itself, and sites pass information to each other, so their shares "
        "need not add up to 100%."
    )


def _role_before(sentences: pd.Series, role: str) -> str:
    """A sentence that names it, if the same role always stands just before this one."""
    found = {_ending_before(parse_markup(sentence), role) for sentence in sentences}
    return f" Here it is “{found.pop()}”." if len(found) == 1 and "" not in found else ""


def _ending_before(sentence: Marked, role: str) -> str:
    start = len(sentence.text[: sentence.roles[role][0]].rstrip())
    return next((name for name, (_, end) in sentence.roles.items() if end == start), "")


@study.text
def methods(
    distinct: pd.DataFrame, watched: Watched, unit: str, settings: Arguments, models: pd.DataFrame
) -> Iterator[str]:
    yield (
        f"We ran each sentence of {counted(distinct['item'].nunique(), 'pair')} with one site's "
        f"activations taken from the other sentence, and measured {quantity(watched)} in {unit}. "
        "A site's effect was the change towards the other sentence's value, averaged over the two "
        "directions of the swap. Layers and heads are numbered from zero."
    )
    if settings.replace:
        yield (
            f"Each pair was a sentence of a treebank, and a copy in which the {settings.replace} "
            "was replaced. The new word had the same part of speech, features and relation in "
            "that treebank, and was drawn at random from the ten nearest in frequency and length."
        )
    if not watched.head:
        yield from surprisal_methods(models, settings.correction)
    if "components" in settings.through:
        yield (
            "For heads and MLPs we patched the direct path (Wang et al., 2023): every other head "
            "and MLP kept its own output, and only the layer norms were computed again."
        )
    yield (
        "Intervals are t intervals over items. To correct for testing all of a model's sites, we "
        "reversed the sign of each item's effects at random, 9,999 times, and compared each site's "
        "t with the largest t of each such permutation."
    )
