"""Each item's effects. Tests over these allow every effect to vary by item."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from math import prod

import pandas as pd

Factors = Mapping[str, Sequence[str]]  # a column -> its levels, the baseline first
CROSSED, SIMPLE = "effects", "simple effects"


def item_effects(cells: pd.DataFrame, factors: Factors) -> pd.DataFrame:
    """`model, role, item, effect, kind, difference`, from a row for each item, region and cell.

    An item that lacks a region in some cell has no effects there.
    """
    wide = cells.pivot(index=["model", "role", "item"], columns="condition", values="surprisal")
    combos = list(product(*factors.values()))
    wide = wide.reindex(columns=[condition_name(combo) for combo in combos]).dropna()
    parts = {
        (name, kind): wide @ [weight(dict(zip(factors, c, strict=True))) for c in combos]
        for name, kind, weight in _contrasts(factors)
    }
    effects = pd.concat(parts, names=["effect", "kind"]).rename("difference").reset_index()
    for column in ("role", "model"):  # back in the order of the sentence, and of the command
        rank = {value: place for place, value in enumerate(cells[column].unique())}
        effects = effects.loc[effects[column].map(rank).sort_values(kind="stable").index]
    return effects[["model", "role", "item", "effect", "kind", "difference"]]


def condition_name(levels: Sequence[str]) -> str:
    return ", ".join(levels)


class _Contrast:
    """Some factors' chosen levels minus their baselines, averaged over the other factors."""

    def __init__(self, factors: Factors, chosen: Mapping[str, str], at: Mapping[str, str]) -> None:
        self.factors, self.chosen, self.at = factors, chosen, at

    def __call__(self, cell: Mapping[str, str]) -> float:
        return prod(self._weight(name, level) for name, level in cell.items())

    def __str__(self) -> str:
        parts = [f"{f} ({level} − {self.factors[f][0]})" for f, level in self.chosen.items()]
        return " × ".join(parts) + "".join(f" at {f} {level}" for f, level in self.at.items())

    def _weight(self, name: str, level: str) -> float:
        if name in self.chosen:
            return (level == self.chosen[name]) - (level == self.factors[name][0])
        return level == self.at[name] if name in self.at else 1 / len(self.factors[name])


def _contrasts(factors: Factors) -> Iterator[tuple[str, str, _Contrast]]:
    for size in range(1, len(factors) + 1):
        for names in combinations(factors, size):
            for levels in product(*(factors[name][1:] for name in names)):
                contrast = _Contrast(factors, dict(zip(names, levels, strict=True)), {})
                yield str(contrast), CROSSED, contrast
    if len(factors) == 2:
        for name, other in (list(factors), list(factors)[::-1]):
            for level, at in product(factors[name][1:], factors[other]):
                contrast = _Contrast(factors, {name: level}, {other: at})
                yield str(contrast), SIMPLE, contrast
