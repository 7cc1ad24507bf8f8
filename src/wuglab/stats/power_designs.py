"""The rows of an experiment that has not been run: a pilot's at another size, or a Latin square."""

import logging
from collections.abc import Mapping
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing
from wuglab.stats.design import Design
from wuglab.stats.formula import Formula

ROWS = "rows"  # what varies in a model that has no random effect
Sizes = Mapping[str, int]


def group_columns(formula: Formula) -> list[str]:
    """Those that name readers or items, and are not also conditions, as in (1|item:condition)."""
    predictors = {name for node in formula.predictors for name in node.columns()}
    named = dict.fromkeys(node.columns()[0] for node in formula.groups)
    return [name for name in named if name not in predictors] or [ROWS]


class Pilot:
    """Each new reader or item has the conditions, predictors and gaps of one in the pilot."""

    def __init__(self, design: Design) -> None:
        self.data, formula = design.data.reset_index(drop=True), design.coding.formula
        self.groups = group_columns(formula)
        factors = list(dict.fromkeys(n.columns()[0] for n in design.coding.variables.levels))
        predictors = {name for node in formula.predictors for name in node.columns()}
        factors += sorted(n for n in predictors - set(factors) if self.data[n].nunique() == 2)
        self.conditions = pd.DataFrame(
            {name: pd.factorize(self.data[name])[0] for name in factors}, index=self.data.index
        )
        self.codes = {
            name: pd.factorize(self.data.get(name, self.data.index))[0] for name in self.groups
        }
        self.kinds = {name: self._kinds(name) for name in self.groups}

    def varied(self, named: list[str]) -> list[str]:
        """By default, the groups that lie within no other."""
        outer = [g for g in self.groups if not any(self._within(g, h) for h in self.groups)]
        if not named and len(outer) not in (1, 2):
            raise WuglabError(f"Say which of {listing(self.groups)} to --vary.")
        for one, other in combinations(named, 2):
            if self._within(one, other) or self._within(other, one):
                raise WuglabError(f"{one} and {other} are nested, so --vary only one of them.")
        return named or outer

    def n_rows(self, sizes: Sizes) -> int:
        """On average, since the pilot's readers or items may differ in their rows."""
        return len(self.data) * prod(sizes.values()) // prod(len(self.kinds[g]) for g in sizes)

    def rows(self, sizes: Sizes, random: np.random.Generator) -> pd.DataFrame:
        sources = np.arange(len(self.data))
        labels: dict[str, np.ndarray] = {}
        for name, size in sizes.items():
            kinds = self.kinds[name]
            order = np.lexsort([random.random(len(kinds)), kinds])
            # At even steps through the sorted levels, so that lists and conditions stay balanced.
            chosen = order[((random.random() + np.arange(size)) * len(order) / size).astype(int)]
            copies, members = np.bincount(chosen, minlength=len(order)), self.codes[name][sources]
            repeated = np.repeat(np.arange(len(members)), copies[members])
            copy = np.arange(len(repeated)) - np.searchsorted(repeated, repeated)
            labels = {other: codes[repeated] for other, codes in labels.items()}
            sources = sources[repeated]
            for other in self.groups:
                if other == name or self._within(other, name):
                    before = labels.get(other, self.codes[other][sources])
                    labels[other] = before * copies.max() + copy
        return self.data.iloc[sources].reset_index(drop=True).assign(**labels)

    def _within(self, inner: str, outer: str) -> bool:
        pairs = self.codes[inner] * (self.codes[outer].max() + 1) + self.codes[outer]
        return inner != outer and len(np.unique(pairs)) == self.codes[inner].max() + 1

    def _kinds(self, name: str) -> np.ndarray:
        """A rank for each level: by the conditions that it keeps to, then by its whole list."""
        others = pd.DataFrame({other: c for other, c in self.codes.items() if other != name})
        rows = pd.concat([self.conditions, others], axis=1).assign(**{name: 0})
        lists = pd.util.hash_pandas_object(rows, index=False).groupby(self.codes[name]).sum()
        levels = self.conditions.groupby(self.codes[name])
        between = (
            levels.first().loc[:, levels.nunique().le(1).all()] if self.conditions.size else None
        )
        keys = pd.concat([between, lists], axis=1).astype(float).to_numpy()
        return np.unique(keys, axis=0, return_inverse=True)[1].ravel()


class LatinSquare:
    """With two groups, each reader sees each item once, and the conditions rotate. With one, each
    of its levels is in every condition. A predictor with no `levels` is standard normal."""

    def __init__(
        self, formula: Formula, levels: Mapping[str, list[str]], between: Mapping[str, str]
    ) -> None:
        self.formula, self.levels, self.between = formula, levels, between
        self.groups = group_columns(formula)
        self.within = [name for name in levels if name not in between]
        self.predictors = list(dict.fromkeys(n for v in formula.predictors for n in v.columns()))
        if formula.counts or formula.weights or formula.offsets or len(self.groups) > 2:
            raise WuglabError(
                "cbind, weights, offsets and more than two groups need a table: give a --pilot. "
                "--effect and --sd replace what is estimated from it."
            )
        for name in [*levels, *between]:
            if name not in self.predictors:
                raise WuglabError(
                    f"{name} is not among the predictors: {listing(self.predictors)}."
                )
        for group in between.values():
            if group not in self.groups:
                raise WuglabError(
                    f"--between takes PREDICTOR=GROUP, and the groups are: {listing(self.groups)}."
                )

    def varied(self, named: list[str]) -> list[str]:
        if named and (others := [group for group in self.groups if group not in named]):
            logging.getLogger("wuglab").info(
                f"With no pilot, the size of {others[0]} is not known, so several are tried. To "
                f"fix it, add --vary {others[0]}=24 with your own number."
            )
        return list(dict.fromkeys([*named, *self.groups]))

    def n_rows(self, sizes: Sizes) -> int:
        return prod(self._shape(sizes))

    def _shape(self, sizes: Sizes) -> list[int]:
        each_in_all = len(self.groups) == 1 and self.groups != [ROWS]
        conditions = self._cells(self.within) if each_in_all else 1
        return [*(sizes[group] for group in self.groups), conditions]

    def rows(self, sizes: Sizes, random: np.random.Generator) -> pd.DataFrame:
        shape = self._shape(sizes)
        *members, turn = np.indices(shape).reshape(len(shape), -1)
        columns = dict(zip(self.groups, members, strict=True))
        for group, member in list(columns.items()):
            between = [name for name in self.levels if self.between.get(name) == group]
            columns |= self._crossed(between, member)
            turn = turn + member // self._cells(between)
        columns |= self._crossed(self.within, turn)
        for name in (name for name in self.predictors if name not in self.levels):
            owner = columns[self.between[name]] if name in self.between else np.arange(len(turn))
            columns[name] = random.standard_normal(owner.max() + 1)[owner]
        return pd.DataFrame(dict.fromkeys(self.formula.response.columns(), 0.5) | columns)

    def _cells(self, names: list[str]) -> int:
        return prod(len(self.levels[name]) for name in names)

    def _crossed(self, names: list[str], turn: np.ndarray) -> dict[str, pd.Categorical]:
        columns = {}
        for name in names:
            turn, codes = np.divmod(turn, len(self.levels[name]))
            columns[name] = pd.Categorical.from_codes(codes, self.levels[name])
        return columns
