"""The report's sentences."""

from collections.abc import Iterator
from math import expm1

import pandas as pd

import wuglab
from wuglab import counted

GAP = "plausibility effect"  # plausible tests minus implausible ones


def compared(primes: str, control: str) -> str:
    return f"{primes} vs {control}"


def answer(results: wuglab.Results, controls: dict[str, str]) -> Iterator[str]:
    if not results.tested:
        yield (
            "Nothing could be tested. A test needs three lists of primes, three test sentences in "
            "each condition, and an effect that varies among them."
        )
        return
    if not (reliable := results.where(significant=True)):
        yield "No kind of prime is shown to change a head's attention more than its control does."
        yield "That does not show that there is no effect. The figure gives the intervals."
        return
    yield "Yes. Some primes change a head's attention more or less than their controls do."
    top = max(reliable, key=lambda result: abs(result.estimate))
    yield f"{_finding(top, controls)}. This is the largest difference shown: {top.describe_size()}."
    if top["tested"] != GAP:
        yield f"That changes the odds of attending to the word by {expm1(top.estimate):+.1%}."


def each_test(results: wuglab.Results, controls: dict[str, str]) -> Iterator[str]:
    for each in results.tested:
        yield f"{_finding(each, controls)} (difference = {each.describe_apa()})."


def _finding(result: wuglab.Result, controls: dict[str, str]) -> str:
    primes, control = {compared(*pair): pair for pair in controls.items()}[result.comparison]
    named = {GAP: "the advantage for plausible sentences", "all": "attention"}
    what = named.get(result["tested"], f"attention in {result['tested']} sentences")
    how = result.choose("higher", "lower", "not shown to be higher or lower")
    return (
        f"In {result.model}'s head for the {wuglab.Relations.name_of(result['relation'])}, "
        f"{what} was {how} after {primes} primes than after {control} primes"
    )


def methods(
    orders: pd.DataFrame,
    controls: dict[str, str],
    relations: wuglab.Relations,
    heads: pd.DataFrame,
) -> Iterator[str]:
    sizes, lists = orders.groupby(["list", "repeat", "condition"]).size(), orders["list"].nunique()
    pairs = ", and ".join(f"{a} with {b} primes" for a, b in controls.items())
    yield (
        f"We adapted the model to {counted(lists, 'list')} of {counted(sizes, 'prime')} a "
        f"condition, each in {counted(orders['repeat'].max(), 'random order')} shared by the "
        "conditions, restoring the weights "
        "after each list. Before and after, we read each relation's head on the test sentences. We "
        "took the change in logit attention and, where the tests were plausible and implausible, "
        f"the change in the difference between them. We compared {pairs} by paired t tests "
        "over lists, averaging over their orders. Each test sentence's deviation from the mean was "
        "added to the value of one list, so that the error includes the variance among both "
        "primes and test sentences."
    )
    yield relations.methods(heads)


def notes(primes: pd.DataFrame) -> Iterator[str]:
    if primes["list"].nunique() == 1:
        yield (
            "The table has one list, so its primes were dealt in turn into several lists, since a "
            "test needs lists with different primes. To choose the lists, add a list column."
        )
