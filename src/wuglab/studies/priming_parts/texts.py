"""The claims, and the report's sentences."""

from collections.abc import Iterator

import pandas as pd

import wuglab

from .parts import ALL, RANDOM, SYNTACTIC


def claims(sample: pd.DataFrame) -> Iterator[wuglab.Claim]:
    for construction in sample["construction"].unique():
        yield wuglab.Claim(
            f"In {construction}, the syntactic heads carry more priming of structure than random "
            "heads do",
            expect="positive",
            analysis=f"{construction}, {SYNTACTIC} − {RANDOM}: structure",
        )


def answer(results: wuglab.Results, sample: pd.DataFrame) -> Iterator[str]:
    for model, found in results.by("model").items():
        for construction in sample["construction"].unique():
            ours = found.where(construction=construction)
            structure, words = (ours.one(family=name, part=ALL) for name in ("structure", "words"))
            yield (
                f"When all of {model} learns from {construction}, the priming of structure is "
                f"{structure.describe_value()} and that of words is "
                f"{words.describe_value()}. When one part learns alone, "
                f"{_largest(ours, 'structure')}, and {_largest(ours, 'words')}. "
                f"{_preferences(ours.where(family='preference'))}"
            )


def _largest(results: wuglab.Results, shared: str) -> str:
    found = results.where(family=shared)
    if not (parts := [each for each in found if each["part"] != ALL and pd.notna(each.estimate)]):
        return f"no part has an estimate for {shared}"
    top = max(parts, key=lambda each: each.estimate)
    return f"the largest estimate for {shared} is that of the {top['part']}, {top.describe_value()}"


def _preferences(results: wuglab.Results) -> str:
    if results and len(results.where(sign=1)) == len(results):
        return "Each part tested keeps a larger share of the priming of structure than of words."
    keeps = "a larger share of the priming of {} than of {} is kept by".format
    leaning = results.clauses("{part}", keeps("structure", "words"), keeps("words", "structure"))
    if not leaning:
        return "No part is shown to keep a larger share of one kind of priming than of the other."
    return f"Of the whole model's priming, {', and '.join(leaning)}."


def notes(trials: pd.DataFrame) -> Iterator[str]:
    matched = " Only the syntactic and the random heads are matched in both."
    yield (
        "Each part learns at its own rate (see rates.csv), and the parts differ in size. So a part "
        "can give more priming than another, or than the whole model, for those reasons alone."
        + (matched if trials["part"].eq(RANDOM).any() else "")
    )


def methods(sample: pd.DataFrame, held_out: pd.DataFrame, trials: pd.DataFrame) -> Iterator[str]:
    lists = sample.groupby("construction", sort=False)["list"].nunique()
    sizes = sample.groupby(["construction", "list", "set", "structure"]).size()
    named = (f"{wuglab.counted(n, 'list')} of {name}" for name, n in lists.items())
    yield (
        f"There were {wuglab.joined(named)}. A list had two sets of "
        f"{wuglab.counted(sizes, 'item')}, each in two structures. The model "
        "adapted to each of these four groups from its original weights, and was then scored on "
        "the other three, which shared its structure, its words or neither. It took one step of "
        "stochastic gradient descent on each sentence, with the gradient's norm clipped to 0.25 "
        "(van Schijndel & Linzen, 2018), and only one part learnt. Where the embeddings and the "
        "output share one matrix, it learnt in both its uses."
    )
    text = wuglab.counted(len(held_out), "held-out sentence")
    yield f"Each part's rate was the one with the lowest perplexity on {text}."
    if trials["part"].eq(RANDOM).any():
        yield (
            "The syntactic heads were those for objects, subjects and objects of prepositions. "
            "Each list also had as many other heads, drawn at random from the same layers, which "
            "learnt at the same rate."
        )
    yield (
        "Priming was a sentence's surprisal per token after primes that shared neither its "
        "structure nor its words, less that after primes that shared one of them. Each list gave "
        "one value. A part's share was its priming divided by that of all the weights. The "
        "standard error of this ratio came from a linear approximation (the delta method)."
    )
