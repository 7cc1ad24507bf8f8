"""Each item's effects. Tests over these allow every effect to vary by item."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations, product
from math import prod

import pandas as pd

Factors = Mapping[str, Sequence[str]]  # a column -> its levels, the baseline first
_Levels = Mapping[str, str]
CROSSED, SIMPLE = "effects", "simple effects"


def item_effects(cells: pd.DataFrame, factors: Factors) -> pd.DataFrame:
    """`model, role, item, effect, kind, difference`, from a row for each item, region and cell.

    An item that lacks a region in some cell has no effects there.
    """
    wide = cells.pivot(index=["model", "role", "item"], columns="condition", values="surprisal")
    wide = wide.reindex(columns=condition_names(factors)).dropna()
    parts = {
        (effect_name(factors, chosen, at), SIMPLE if at else CROSSED): wide
        @ _weights(factors, chosen, at)
        for chosen, at in _contrasts(factors)
    }
    effects = pd.concat(parts, names=["effect", "kind"]).rename("difference").reset_index()
    for column in ("role", "model"):  # back in the order of the sentence, and of the command
        rank = {value: place for place, value in enumerate(cells[column].unique())}
        effects = effects.loc[effects[column].map(rank).sort_values(kind="stable").index]
    return effects[["model", "role", "item", "effect", "kind", "difference"]]


def effect_levels(factors: Factors) -> dict[str, _Levels]:
    """The levels that each effect sets against their baselines: one for a main effect."""
    return {effect_name(factors, chosen, at): chosen for chosen, at in _contrasts(factors)}


def effects_in_prose(factors: Factors) -> dict[str, str]:
    """Each effect's name, with the levels at which it is taken in a clause of their own."""
    return {
        effect_name(factors, chosen, at): effect_name(factors, chosen, {})
        + "".join(f" when {name} was “{level}”" for name, level in at.items())
        for chosen, at in _contrasts(factors)
    }


def condition_name(levels: Sequence[str]) -> str:
    return ", ".join(levels)


def condition_names(factors: Factors) -> list[str]:
    return [condition_name(levels) for levels in product(*factors.values())]


def _contrasts(factors: Factors) -> Iterator[tuple[_Levels, _Levels]]:
    """The levels that are set against their baselines, and the level at which another is held."""
    for size in range(1, len(factors) + 1):
        for names in combinations(factors, size):
            for levels in product(*(factors[name][1:] for name in names)):
                yield dict(zip(names, levels, strict=True)), {}
    if len(factors) == 2:
        for name, other in permutations(factors):
            for level, at in product(factors[name][1:], factors[other]):
                yield {name: level}, {other: at}
    if len(factors) == 3:  # as in a study of islands, where the third is the structure
        first, second, third = factors
        for a, b, at in product(factors[first][1:], factors[second][1:], factors[third]):
            yield {first: a, second: b}, {third: at}


def effect_name(factors: Factors, chosen: _Levels, at: _Levels) -> str:
    parts = [f"{name} ({level} − {factors[name][0]})" for name, level in chosen.items()]
    return " × ".join(parts) + "".join(f" at {name} {level}" for name, level in at.items())


def _weights(factors: Factors, chosen: _Levels, at: _Levels) -> list[float]:
    """One for each condition. A factor that is neither chosen nor held is averaged over."""

    def weight(name: str, level: str) -> float:
        if name in chosen:
            return (level == chosen[name]) - (level == factors[name][0])
        return level == at[name] if name in at else 1 / len(factors[name])

    return [prod(map(weight, factors, levels)) for levels in product(*factors.values())]
