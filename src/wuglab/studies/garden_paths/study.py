"""Do garden paths fade with exposure? (van Schijndel & Linzen, 2018)

The model adapts afresh to each list, and we follow the garden path's penalty over trials.
A blocked design, which has more power, measures it after a block of one kind of sentence.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

import wuglab
from wuglab import counted

from . import blocks
from .published import published_items

study = wuglab.Study(
    "garden-paths",
    question="Does the penalty of a garden path shrink as the model reads more of them?",
    background="A garden path is a sentence that misleads its reader until a later verb. Its "
    "penalty is how much more surprising that verb and the next words are than in an "
    "unambiguous version. To adapt, the model takes a small learning step on each "
    "sentence that it reads. There are two designs. In the paper's, the model reads a mixed list "
    "of garden paths, their unambiguous controls and fillers. In our blocked design, it reads "
    "only one of these kinds, and is then tested on new items.",
    models=["openai-community/gpt2"],
    needs=["predict", "adapt"],
    materials=wuglab.Materials(
        "stimuli.csv",
        published=published_items,
        conditions=["ambiguous", "unambiguous"],
        roles=["verb"],
        fillers=True,
    ),
    published_models="its own word-level LSTM, trained on 90 million words",
    references=["vanschijndel2018"],
)
PAPER_ITEMS, PAPER_FILLERS = 40, 80
SLOPE_BOUND = 0.02  # bits an item: a quarter of the paper's slope
BLOCK_BOUND = 0.2  # bits a word: about a tenth of GPT-2's penalty


@study.settings
class Settings:
    lr: float | None = wuglab.setting(published=20, above=0)
    """The learning rate. By default, that of the model's family."""
    repeats: int = wuglab.setting(quick=1, paper=4, least=1)
    """How many random orders, each giving four lists. The slopes of one order have no test."""
    splits: int = wuglab.setting(quick=3, paper=20, least=2)
    """How many times the blocked design divides the items into primes and tests."""
    spillover: int = wuglab.setting(2, published=2, least=0)
    """How many words after the disambiguating verb belong to the region."""


@study.step
def regions(items: pd.DataFrame, settings: Settings, size: str) -> pd.DataFrame:
    """The sentences in use, with the positions of the region's first and last word."""
    marked, filler = wuglab.unmark(items), items["condition"] == "filler"
    first = marked["verb_first"].mask(filler)
    last = (marked["verb_last"] + settings.spillover).clip(upper=marked["text"].str.count(" ") + 1)
    for row in items.index[first.isin([1])]:
        raise wuglab.WuglabError("the verb is the first word: it disambiguates nothing.", row=row)
    names = items.loc[~filler, "item"].unique()
    if len(names) < 4:  # a list needs two trials of each condition for a slope
        raise wuglab.WuglabError(f"A slope needs 4 items or more. The table has {len(names)}.")
    # If one version ends early, the other's region is shortened too.
    last = first + (last - first).groupby(items["item"]).transform("min")
    rows = items[["item", "condition", "sentence"]].assign(first=first, last=last)
    early = rows["item"].isin(names[:PAPER_ITEMS])
    few = np.where(filler, filler.cumsum() <= PAPER_FILLERS, early)
    return rows[few] if size == "quick" else rows


def lists(regions: pd.DataFrame, settings: Settings, seed: int) -> pd.DataFrame:
    return wuglab.counterbalance(regions, orders=settings.repeats, reverse=True, seed=seed)


@study.measure(over=lists, by="list")
def trials(model: wuglab.Model, items: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    words = wuglab.adapt(items, model, lr=settings.lr)
    words["sequence"] = words["order"].astype(str) + " " + words["direction"]
    keys = ["sequence", "trial", "item", "condition", "sentence"]
    means = (
        blocks.in_region(words)
        .groupby(keys, as_index=False)
        .agg(
            region=("word", " ".join),
            surprisal=("surprisal", "mean"),
            adapted_surprisal=("adapted_surprisal", "mean"),
        )
    )
    # Taking away the frozen surprisal removes what is due to the item and not to its place.
    change = means["adapted_surprisal"] - means["surprisal"]
    return means.assign(item_order=means.index + 1, change=change)


study.measure(blocks.blocks, over=blocks.units, passes={"lessons": "adapt", "test_rows": 1})


@study.table
def corrected(trials: pd.DataFrame) -> pd.DataFrame:
    # The authors' measure: surprisal less its linear trend over all trials, fillers counted.
    residuals = _without_trend(trials, "adapted_surprisal", [trials["model"]])
    return trials[["model", "list", "item", "condition", "item_order"]].assign(residual=residuals)


def _without_trend(trials: pd.DataFrame, column: str, groups: list[pd.Series]) -> pd.Series:
    x, y = (trials[c] - trials[c].groupby(groups).transform("mean") for c in ("trial", column))
    xy, xx = (products.groupby(groups).transform("sum") for products in (x * y, x * x))
    return y - x * xy / xx


@study.table
def penalties(trials: pd.DataFrame) -> pd.DataFrame:
    # Two lists show an item's two versions at the same trial.
    keyed = trials.set_index(["condition", "model", "sequence", "item_order", "item"]).sort_index()
    scores = keyed[["surprisal", "adapted_surprisal"]]
    difference = scores.loc["ambiguous"] - scores.loc["unambiguous"]
    return difference.set_axis(["frozen_penalty", "adapted_penalty"], axis=1)


@study.table
def estimates(trials: pd.DataFrame, penalties: pd.DataFrame) -> pd.DataFrame:
    # Each list's slopes, and each item's frozen penalty.
    grouped = trials.groupby(["model", "list", "condition"], sort=False)
    slopes = grouped.apply(lambda df: np.polyfit(df["item_order"], df["change"], 1)[0]).unstack()
    parts = {
        "penalty slope": slopes["ambiguous"] - slopes["unambiguous"],
        "unambiguous slope": slopes["unambiguous"],
        "ambiguous slope": slopes["ambiguous"],
        "frozen penalty": penalties.groupby(["model", "item"])["frozen_penalty"].mean(),
    }
    return pd.concat(parts, names=["analysis", "model", "observation"]).to_frame("estimate")


@study.table
def slopes(trials: pd.DataFrame) -> pd.DataFrame:
    # What was sampled is orders and items, so each item has its part in each order's slope. An
    # order is read both ways, which cancels whatever an item gains wherever it stands.
    order = trials["sequence"].str.split().str[0].rename("order")
    parts = _slope_parts(trials, trials["change"], order)
    found = {"penalty slope": parts["ambiguous"] - parts["unambiguous"]}
    found |= {f"{name} slope": parts[name] for name in ("unambiguous", "ambiguous")}
    residuals = _without_trend(trials, "change", [trials["model"], order])
    found["corrected unambiguous slope"] = _slope_parts(trials, residuals, order)["unambiguous"]
    rows = pd.concat(found, names=["analysis"]).rename("slope").reset_index()
    return trials[["model"]].drop_duplicates().merge(rows)


def _slope_parts(trials: pd.DataFrame, y: pd.Series, order: pd.Series) -> pd.Series:
    x = trials["item_order"] - trials["item_order"].mean()
    sums = pd.DataFrame({"xy": x * y, "xx": x * x})
    sums = sums.groupby([trials["condition"], trials["model"], order, trials["item"]]).sum()
    means = sums.groupby(["condition", "model", "order"]).transform("mean")
    slope = means["xy"] / means["xx"]
    return slope + (sums["xy"] - slope * sums["xx"]) / means["xx"]


@study.figure(name="blocks")
def after_blocks(results: wuglab.Results) -> alt.TopLevelMixin:
    """The blocked design, with 95% intervals. The lines that begin with "after" show how each kind
    of block changes the penalty on new items. The claims are about the first lines, which are
    differences between these changes. So a claim also holds if the other block raises the penalty.
    """
    shown = results.where(family=["blocks", "changes"])
    return wuglab.charts.intervals(shown, title="Change in the penalty (bits a word)")


@study.figure
def penalty(penalties: pd.DataFrame) -> alt.TopLevelMixin:
    """The penalty over the trials of the mixed lists, with its linear trend. A dot is an item at
    one place in a list. The differences that items have before adapting are taken out."""
    mean = penalties.groupby("model")["frozen_penalty"].transform("mean")
    shown = penalties.assign(y=penalties["adapted_penalty"] - penalties["frozen_penalty"] + mean)
    title = "Ambiguity penalty (bits a word)"
    return wuglab.charts.trend(
        shown, x="item_order", y="y", x_title="Item order", y_title=title, tooltip=["item"]
    )


@study.figure
def change(trials: pd.DataFrame) -> alt.TopLevelMixin:
    """How adapting changes the surprisal of the verb and the next words. A dot is a trial. Both
    lines can fall, because the model gets better at all sentences, including fillers. The claim
    is that unambiguous items fall no faster or slower than this general trend."""
    return wuglab.charts.trend(
        trials,
        x="item_order",
        y="change",
        x_title="Item order",
        y_title="Change in surprisal (bits a word)",
        color="condition",
        tooltip=["sentence"],
        baseline=0,
    )


def slope_claims(model: str, results: wuglab.Results) -> Iterator[wuglab.Claim]:
    def claim(text: str, analysis: str, **how: Any) -> wuglab.Claim:
        theirs = results.one(model=model, analysis=f"authors' {analysis}")
        observed = f"the authors' analysis gives {theirs.describe_estimate()}"
        return wuglab.Claim(text, analysis=analysis, observed=observed, **how)

    shrinks, stays = CLAIMED
    text = "The ambiguity penalty shrinks with item order"
    yield claim(text, shrinks, published="slope -0.0804", expect="negative", main=True)
    text = "Beyond the trend over all trials, unambiguous items do not change"
    yield claim(text, stays, published="n.s.", expect="none", figure=change)


CLAIMED = ["penalty slope", "corrected unambiguous slope"]
over_orders = partial(study.test, "slope ~ 1", on=slopes, sampled=["order", "item"])
over_orders = partial(over_orders, name="{analysis}", unit="bits an item")
over_orders(
    where={"analysis": CLAIMED},
    family="claims",
    bound=SLOPE_BOUND,
    claim=slope_claims,
    figure=penalty,
)
over_orders(where={"analysis": ["unambiguous slope", "ambiguous slope"]}, family="others")
# The authors' regressions take every trial as independent, so no verdict rests on them.
authors = partial(study.test, unit="bits an item", family="authors", as_written=True)
authors("adapted_penalty ~ item_order", on=penalties, name="authors' penalty slope")
authors(
    "residual ~ item_order",
    on=corrected,
    name="authors' corrected {condition} slope",
)
study.test(
    blocks.block_changes,
    name="{analysis}",
    unit="bits a word",
    sampled="item",
    bound=BLOCK_BOUND,
    claim=[
        wuglab.Claim(
            f"A block of garden paths lowers the penalty more than {blocks.PRIMES[rival]} do",
            analysis=name,
            expect="negative",
            main=rival == "unambiguous",
        )
        for name, rival in blocks.CONTRASTS.items()
    ],
    figure="blocks",
)
study.test(
    "frozen_penalty ~ 1",
    on=penalties,
    sampled="item",
    name="frozen penalty",
    unit="bits a word",
    family="others",
    claim=wuglab.Claim("Before adapting, the garden path has a cost", expect="positive", main=True),
)


@study.text
def answer(results: wuglab.Results) -> Iterator[str]:
    for model, found in results.by("model").items():
        cost, slope, paths, controls, contrast = (
            found.one(analysis=name)
            for name in ("frozen penalty", "penalty slope", *blocks.ANSWERED)
        )
        yield f"In {model}, the penalty before adapting is {cost.describe_value()}."
        trend = slope.choose("grows", "shrinks", "is not shown to shrink", "hardly changes")
        yield (
            f"In {model}, over a mixed list (the paper's design), the penalty {trend}. "
            f"Its slope is {slope.describe_value()}, {slope.describe_p()}."
        )
        lower = contrast.choose("higher", "lower", "not shown to be lower", "about the same")
        yield (
            f"In {model}, in a second, blocked design, the penalty is {lower} after garden paths, "
            f"compared with their unambiguous controls. The difference is "
            f"{contrast.describe_value()}, {contrast.describe_p()}. It has two parts: garden paths "
            f"{_moved(paths)}, and the controls {_moved(controls)}."
        )


def _moved(change: wuglab.Result) -> str:
    how = f"{'lower' if change.estimate < 0 else 'raise'} the penalty by {abs(change.estimate):.2f}"
    return how if change.significant else f"{how} (not significant by itself)"


@study.text
def deviations(regions: pd.DataFrame, stimuli: str) -> Iterator[str]:
    counts = regions["condition"].value_counts()
    for name, ours, theirs in [
        ("item", counts["ambiguous"], PAPER_ITEMS),
        ("filler", counts.get("filler", 0), PAPER_FILLERS),
    ]:
        if ours != theirs:
            yield f"{counted(ours, name)}, where the paper had {theirs}"
    if stimuli == "published":
        yield "Grusha Prasad's items with model-labelled verbs, not Fine and Jaeger's"
    yield "tested over orders and items"


@study.text
def notes(results: wuglab.Results) -> Iterator[str]:
    for cost in results.where(analysis="frozen penalty"):
        if not cost.exceeds(BLOCK_BOUND):
            yield f"In {cost.model}, the penalty may start too small to be seen shrinking."
    yield "The tests generalise to other items of this kind, but not to other learning rates."


@study.text
def methods(regions: pd.DataFrame, trials: pd.DataFrame, settings: Settings) -> str:
    counts = regions["condition"].value_counts()
    slopes = "and tested over orders and items" if settings.repeats > 1 else "but had no test"
    return (
        f"There were {counts['ambiguous']} items, each ambiguous and unambiguous, and "
        f"{counted(counts.get('filler', 0), 'filler')}. A list showed each item once, half of them "
        "ambiguous, in random order among any fillers. Reversing each order and swapping the "
        f"versions gave {trials['list'].nunique()} lists, and the model adapted afresh to each. "
        "The measure was the mean surprisal of the disambiguating verb and up to "
        f"{counted(settings.spillover, 'further word')}, "
        "before the sentence's own step. For each random order and condition, adapted minus "
        "frozen (unadapted) surprisal was regressed on item order; the penalty's slope is the "
        "ambiguous slope minus the unambiguous one. Each slope was split into its items' parts, "
        f"{slopes}. As the authors did, we removed the linear trend over trials before "
        "asking whether unambiguous items change. The frozen penalty was tested over items. In a "
        f"blocked design, the items were split in half at random {settings.splits} times. The "
        "model adapted afresh to one half's ambiguous versions, to its unambiguous versions, or "
        "to up to as many fillers, and the penalty was measured on the other half. Changes were "
        "tested by the corrected resampled t test (Nadeau & Bengio, 2003)."
    )
