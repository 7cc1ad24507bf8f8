"""Does a model adapt to words or to syntax? (van Schijndel & Linzen 2018)

The model adapts to one form of the dative, and is tested on the same words and on the same syntax.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import wuglab
from wuglab import counted

from . import analysis, design, figures
from .analysis import ADVANTAGE, HIGH_RATE, SENTENCE, SYNTAX, WORDS
from .materials import PHASES, STRUCTURES, bundled_items, published_items

study = wuglab.Study(
    "datives",
    question="When a model adapts to datives, does it learn their words or their syntax?",
    background="The model learns from dative sentences of one form (the primes), mixed with "
    "unrelated sentences (the fillers). It is then tested on sentences that share the primes' "
    "words, their syntax or neither. A gain is a fall in surprisal, which measures in bits how "
    "unexpected a token (a word or a part of one) is. The paper gives gains as falls in "
    "perplexity, where one bit is a fall of 50%.",
    models=["openai-community/gpt2"],
    needs=["predict", "adapt"],
    materials=wuglab.Materials(
        bundled_items,
        published=published_items,
        conditions={"structure": STRUCTURES},
        item=["phase", "item"],
        levels={"phase": PHASES},
        fillers=True,
    ),
    published_models="its own word-level LSTM, trained on 90 million words",
    references=["vanschijndel2018"],
)
FALLS = {
    f"{WORDS}, primed double-object": (
        "Double-object primes help the same words in the prepositional form",
        "fall of 94%",
    ),
    f"{SYNTAX}, primed double-object": (
        "Double-object primes help new double-object sentences",
        "fall of 84%",
    ),
    f"{WORDS}, primed prepositional": (
        "Prepositional primes help the same words in the double-object form",
        "a fall",
    ),
    f"{SYNTAX}, primed prepositional": (
        "Prepositional primes help new prepositional sentences",
        "a fall",
    ),
}
_LEARNS = {
    (True, True): "teaches both the words and the syntax",
    (True, False): "teaches the words. It is not shown to teach the syntax of both forms",
    (False, True): "teaches the syntax. It is not shown to teach the words in both forms",
    (False, False): "is not shown to teach either the words or the syntax in both forms",
}
BOUND = 0.25  # bits a token: about a tenth of the paper's smaller fall, of 84% or 2.6 bits


@study.settings
class Settings:
    lr: float | None = wuglab.setting(above=0)
    """The rate at which the claims are tested. Fix it before looking at the sweep. By default
    0.02, or an LSTM's own."""
    rates: str | None = None
    """The other rates of the sweep, such as 0.002,0.2, or none. By default, a tenth of the main
    rate and ten times it; at --size paper, the paper's six rates from 0.002 to 200."""
    repeats: int = wuglab.setting(quick=4, paper=10, least=1)
    """How many samples of sentences to adapt to. No two share a dative."""
    fillers: int = wuglab.setting(quick=10, paper=1000, least=0)
    """How many fillers a sample has among its datives. They take most of the time."""


study.step(design.counts)
study.step(design.samples)


def _scores(sentences: pd.DataFrame, model: wuglab.Model) -> pd.DataFrame:
    """Summed by word, as the first has no score without a start token."""
    words = wuglab.surprisal(sentences, model, correction=False).dropna(subset="surprisal")
    return words.groupby("row")[["surprisal", "n_tokens"]].sum()


def datives(samples: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.concat(sample["datives"] for sample in samples)


@study.measure(over=datives, passes={"items": 1}, save=False)
def frozen(model: wuglab.Model, items: pd.DataFrame) -> pd.DataFrame:
    return items[SENTENCE].join(_scores(items, model))


@study.measure(over=design.adaptations, passes={"lessons": "adapt", "unseen": 1}, save=False)
def adapted(
    model: wuglab.Model, lessons: pd.DataFrame, unseen: pd.DataFrame, rate: str, settings: Settings
) -> dict[str, pd.DataFrame]:
    if rate in design.OF_DEFAULT:
        lr = float(f"{model.default_lr * design.OF_DEFAULT[rate]:.12g}")
    elif settings.lr is None and float(rate) == model.default_lr:
        return {}  # the units of the default rate have it
    else:
        lr = float(rate)
    try:
        with model.adapted(lessons, lr=lr):
            scores, diverged = _scores(unseen, model)["surprisal"], False
    except wuglab.Diverged:
        scores, diverged = np.nan, True
    return {"adapted": unseen[SENTENCE].assign(lr=lr, diverged=diverged, adapted_surprisal=scores)}


for table in (analysis.sweep, analysis.estimates, analysis.gains, analysis.trials):
    study.table(table)
study.figure(figures.same_test)
study.figure(figures.sweep)


def claims(model: str, gains: pd.DataFrame, estimates: pd.DataFrame) -> Iterator[wuglab.Claim]:
    lr, highest = analysis.main_and_highest_rate(gains[gains["model"] == model])
    means = estimates[estimates["model"] == model].groupby("analysis")["estimate"].mean()
    claim, diverged = partial(wuglab.Claim, expect="positive"), f"adapting diverged at {lr:g}"
    for name, (text, published) in FALLS.items():
        observed = _change(means[name]) if name in means else diverged
        yield claim(text, published=published, analysis=name, observed=observed)
    for form, other in (STRUCTURES, STRUCTURES[::-1]):
        name = f"{ADVANTAGE} {form}"
        text = f"New {form} sentences gain more from their own form than from the other"
        compared = f"the gain after {form} primes minus that after {other} primes"
        observed = compared if name in means else diverged
        yield claim(text, analysis=name, observed=observed, figure=figures.same_test)
    if HIGH_RATE in means:
        observed = f"what syntax loses beyond words, from the learning rate {lr:g} to {highest:g}"
    elif highest > lr:
        observed = f"the highest stable learning rate, {highest:g}, hurt neither set"
    else:
        observed = f"no learning rate above {lr:g} was tried, or all diverged"
    text = "A learning rate that is too high hurts shared syntax before shared words"
    yield claim(text, published="syntax before words", analysis=HIGH_RATE, observed=observed)


study.test(
    "estimate ~ 1",
    on="estimates",
    name="{analysis}",
    sampled="repeat",
    bound=BOUND,
    unit="bits a token",
    claim=claims,
    figure=figures.sweep,
)


@study.text
def example(items: pd.DataFrame) -> Iterator[str]:
    for phase in PHASES:
        rows = items[(items["phase"] == phase) & items["structure"].isin(STRUCTURES)]
        for row in rows[rows["item"] == rows["item"].iloc[0]].itertuples():
            yield f"{phase}, {row.structure}: {row.sentence}"


@study.text
def answer(results: wuglab.Results) -> Iterator[str]:
    for model, found in results.tested.by("model").items():
        words = [found.one(analysis=f"{WORDS}, primed {form}") for form in STRUCTURES]
        syntax = [found.one(analysis=f"{ADVANTAGE} {form}") for form in STRUCTURES]
        if not all(each.tested for each in (*words, *syntax)):
            yield f"In {model}, the gains could not all be tested."
            continue
        shown = [all(each.sign > 0 for each in both) for both in (words, syntax)]
        same_form = [found.one(analysis=f"{SYNTAX}, primed {form}") for form in STRUCTURES]
        of_words, of_form, of_syntax = (
            np.mean([each.estimate for each in both]) for both in (words, same_form, syntax)
        )
        neither = of_form - of_syntax
        yield (
            f"In {model}, adaptation {_LEARNS[shown[0], shown[1]]}. Sentences that share neither "
            f"words nor syntax with the primes gain {neither:.2f} bits a token on average. "
            f"Sharing the words adds {of_words - neither:.2f} to that, and sharing the syntax adds "
            f"{of_syntax:.2f}."
        )
        (first, second), sizes = STRUCTURES, [_gain(each) for each in (*words, *syntax)]
        yield (
            f"In all, the primes' own words, put in the other form, gain {sizes[0]} after {first} "
            f"primes, and {sizes[1]} after {second} primes."
        )
        yield (
            "Sentences with new words test the syntax. Their extra gain from primes of the same "
            f"form, over primes of the other form, is {sizes[2]} for {first} sentences, and "
            f"{sizes[3]} for {second} sentences."
        )


def _gain(result: wuglab.Result) -> str:
    return result.describe_value() + ("" if result.significant else " (not significant)")


@study.text
def deviations(
    model: str, gains: pd.DataFrame, counts: dict[str, int], settings: Settings
) -> Iterator[str]:
    lr, _ = analysis.main_and_highest_rate(gains[gains["model"] == model])
    yield (
        f"claims tested at one learning rate (step size), {lr:g}, where the paper reported the "
        "best of several"
    )
    wanted = design.SIZES["paper"] | {"fillers": settings.fillers, "repeats": settings.repeats}
    for name, n in counts.items():
        if n < wanted[name]:
            yield f"{counted(n, name.removesuffix('s'))}, not {wanted[name]:,}"


@study.text
def notes(gains: pd.DataFrame, stimuli: str) -> Iterator[str]:
    if stimuli == "published":
        yield (
            "The authors' primes use only about 35 different words, and their tests another 35 or "
            "so. The results may not hold for other words."
        )
    adaptations = gains[gains["shared"] == WORDS].groupby(["model", "lr"], sort=False)
    for (model, lr), diverged in adaptations["diverged"]:
        if diverged.any():
            yield (
                f"At the learning rate {lr:g}, {diverged.sum()} of {len(diverged)} adaptations of "
                f"{model} diverged. Their results are missing."
            )


@study.text
def methods(gains: pd.DataFrame, counts: dict[str, int], stimuli: str) -> Iterator[str]:
    if stimuli == "published":
        yield "The datives were the authors'. Fillers came from WikiText-2 (Merity et al., 2017)."
    sweeps = gains.groupby("model", sort=False)["lr"].unique()
    rates = dict.fromkeys(", ".join(f"{rate:g}" for rate in sorted(each)) for each in sweeps)
    yield (
        f"We made {counted(counts['repeats'], 'repetition')}, and for each drew "
        f"{counted(counts['primes'], 'prime item')}, {counted(counts['tests'], 'test item')} and "
        f"{counted(counts['fillers'], 'filler')}; no dative was drawn twice. The model adapted "
        "to the double-object primes among the fillers and, from its original weights, to the "
        "prepositional primes in the same order. It was then frozen and scored on the primes in "
        "the other form (shared words), and on the test items in both forms (shared syntax, and "
        "neither). The gain is the fall in surprisal per token. We also compared the two adapted "
        "models on the same test sentences. Each repetition gave one estimate."
    )
    if any(len(each) > 1 for each in sweeps):
        yield (
            f"We tried the learning rates {' or, by model, '.join(rates)}. The cost of a high rate "
            "was measured at the highest one at which no adaptation diverged, and all else at the "
            "rate given below, which was set before we saw these results."
        )


def _change(bits: float) -> str:
    """A gain in bits a token as a change in perplexity."""
    change = 2**-bits - 1
    return f"{'rise' if change > 0 else 'fall'} of {abs(change):.0%} in perplexity"
