"""What a trace shows, in sentences. "Reliable" is significant after correction."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from math import nan

from wuglab.measures.trace import Watched
from wuglab.models.head_names import head_in_words
from wuglab.stats.result import Result
from wuglab.stats.results import Results
from wuglab.stats.wording import joined

INPUTS = ["query", "key", "other keys"]
_NAMED_COMPONENTS = 3


def quantity(watched: Watched) -> str:
    if watched.head is None:
        return f"the surprisal of the region “{watched.roles[0]}”"
    source, target = watched.roles
    return f"the attention of {head_in_words(*watched.head)} from “{source}” to “{target}”"


def describe(watched: Watched, column: str, whole: Result, sites: Results) -> Iterator[str]:
    """One model's answer."""
    opening = f"In {whole.model}, {quantity(watched)}"
    first, second = _conditions(column, whole)
    if not whole.significant:
        verdict = "is not shown to differ" if whole.tested else "could not be tested"
        yield (
            f"{opening} {verdict} between the two conditions. The difference "
            f"({whole.first_label} − {whole.second_label}) is {whole.describe_value()}."
        )
        if sites.where(significant=True):
            yield "Some sites have a reliable effect by themselves. The figure marks them."
        return
    yield (
        f"{opening} is higher {first} than {second} "
        f"({whole.describe_means()}), by {whole.describe_size()}."
    )
    if not (carriers := sites.where(sign=1)):
        yield "No site is shown to carry this difference."
    if inputs := _largest(carriers.where(site=INPUTS)):
        yield f"The difference arrives through {joined(map(_with_share, inputs))}."
    if stretches := joined(_stretches(carriers.where(site="residual"))):
        yield f"Half or more of the difference is {stretches}."
    elif carriers.where(site="residual"):
        yield "No marked word is shown to hold half of the difference at any layer."
    if components := _largest(carriers.where(site=["head", "mlp"]))[:_NAMED_COMPONENTS]:
        named = joined(map(_with_share, components))
        where = " (see “Further figures”)" if sites.where(site=["residual", *INPUTS]) else ""
        yield f"The largest direct effects{where}, as shares of the difference, come from {named}."


def describe_in_apa(watched: Watched, column: str, whole: Result, sites: Results) -> Iterator[str]:
    first, second = _conditions(column, whole)
    first_mean, second_mean = whole.rounded_means()
    if not whole.tested:
        yield f"In {whole.model}, the difference in {quantity(watched)} could not be tested."
        return
    yield (
        f"In {whole.model}, {quantity(watched)} was {'' if whole.significant else 'not '}"
        f"significantly higher {first} (M = {first_mean}) than {second} (M = {second_mean}), "
        f"difference = {replace(whole, p_adjusted=nan).describe_apa()}."
    )
    if not whole.significant:
        return
    carriers = sites.where(sign=1)
    layers = carriers.where(site="residual")
    if stretches := joined(_stretches(layers)):
        yield f"Half or more of the difference was {stretches}."
    # The difference starts at the words that differ, so only where it ends up is a finding.
    last = max((each["layer"] for each in layers), default=0)
    kinds = [layers.where(layer=last)] if last else []
    kinds += [carriers.where(site=INPUTS), carriers.where(site=["head", "mlp"])]
    named = [_largest(kind)[0] for kind in kinds if kind]
    for site in named:
        yield f"A reliable share was carried by {_with_share(site)}, M = {site.describe_apa()}."
    if named:
        yield (
            "The p-value of the whole difference is from a paired t test. That of each site is "
            "from a permutation test, and is corrected over all sites."
        )


def _conditions(column: str, whole: Result) -> tuple[str, str]:
    """The column is named, because a table's columns can share their values."""
    first, second = whole.first_label, whole.second_label
    if not column:
        return f"in the {first} sentence of a pair", f"in the {second}"
    return f"when {column} is “{first}”", f"when it is “{second}”"


def _largest(sites: Results) -> list[Result]:
    return sorted(sites, key=lambda each: -each.estimate)


def _with_share(site: Result) -> str:
    names = {
        "query": f"the query of “{site['role']}”",
        "key": f"the key of “{site['role']}”",
        "other keys": "the keys of the other words",
        "head": head_in_words(site["layer"], site["head"]),
        "mlp": f"the feed-forward block (MLP) of layer {site['layer']}",
        "residual": f"the position of “{site['role']}” on entering layer {site['layer']}",
    }
    return f"{names[site['site']]} ({site['share']:.0%})"


def _stretches(residuals: Results) -> Iterator[str]:
    """Each role with the neighbouring layers in which it leads, and holds half or more."""
    best = (_largest(of_layer)[0] for of_layer in residuals.by("layer").values())
    leaders = {each["layer"]: each["role"] for each in best if each["share"] >= 0.5}
    for role, run in groupby(range(max(leaders, default=-1) + 1), leaders.get):
        first, *others = run
        if role is not None:
            where = f"layers {first} to {others[-1]}" if others else f"layer {first}"
            yield f"at the position of “{role}” on entering {where}"
