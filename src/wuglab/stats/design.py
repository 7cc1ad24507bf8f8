"""The matrices of a model, with the columns and the names that R gives them."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing, warn
from wuglab.stats.formula import Effects, Formula, RandomEffects, Term
from wuglab.stats.syntax import Node
from wuglab.stats.variables import (
    Values,
    as_factor,
    evaluate,
    level_name,
    numbers,
    with_references,
)

MAX_COLUMNS = 1000
MAX_CELLS = 100_000_000
_RANK_TOLERANCE = 1e-7  # R's


@dataclass(frozen=True)
class Grouping:
    """All the random effects of one grouping factor."""

    codes: np.ndarray  # [row], from 0
    n_levels: int
    blocks: list[np.ndarray]  # each [row, effect]; effects correlate only within a block


@dataclass(frozen=True)
class Design:
    y: np.ndarray  # [row]
    x: np.ndarray  # [row, term], of full rank
    names: list[str]
    groupings: list[Grouping]


def complete_rows(frame: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """Which rows have every column. The others are reported."""
    if absent := [name for name in columns if name not in frame.columns]:
        raise WuglabError(
            f"The table has no column {listing(absent)}. It has: {listing(frame.columns, 30)}."
        )
    missing = frame[columns].isna() | frame[columns].eq("").fillna(False)
    complete = ~missing.any(axis=1).to_numpy(dtype=bool)
    counts = listing(f"{n} in {name}" for name, n in missing.sum().items() if n)
    if not complete.any():
        raise WuglabError(f"There is no complete row to fit. Missing values: {counts or 'none'}.")
    if not complete.all():
        warn(f"Left out {(~complete).sum()} of {len(frame)} rows for missing values: {counts}.")
    return complete


def build_design(
    frame: pd.DataFrame, formula: Formula, contrasts: str, reference: Mapping[str, object]
) -> Design:
    complete = complete_rows(frame, formula.columns)
    y = numbers(formula.response, frame, complete)
    values = {node: evaluate(node, frame, complete) for node in formula.predictors}
    coder = _Coder(with_references(values, reference, formula), contrasts, len(y))
    x, names = _full_rank(*coder.matrix(formula.fixed))
    if len(y) <= len(names):
        raise WuglabError(
            f"{formula.text} has as many coefficients as rows ({len(y)}), which leaves nothing "
            "to estimate the error from. Add rows or drop terms."
        )
    by_group: dict[Term, list[RandomEffects]] = {}
    for random in formula.random:
        by_group.setdefault(random.group, []).append(random)
    groupings = [
        _grouping(frame, complete, group, [coder.matrix(part.effects)[0] for part in parts])
        for group, parts in by_group.items()
    ]
    return Design(y, x, names, groupings)


@dataclass(frozen=True)
class _Coder:
    values: Mapping[Node, Values]
    contrasts: str
    n_rows: int

    def matrix(self, effects: Effects) -> tuple[np.ndarray, list[str]]:
        blocks = [np.ones((self.n_rows, 1))] * effects.intercept
        names = ["(Intercept)"] * effects.intercept
        for term, full in zip(effects.terms, self._fully_coded(effects), strict=True):
            self._check_width(term, full, len(names))
            block, labels = self._columns(term[0], term[0] in full)
            for node in term[1:]:  # the first variable varies fastest
                columns, more = self._columns(node, node in full)
                block = (columns[:, :, None] * block[:, None, :]).reshape(self.n_rows, -1)
                labels = [f"{a}:{b}" for b in more for a in labels]
            blocks.append(block)
            names += labels
        return np.hstack(blocks), names

    def _fully_coded(self, effects: Effects) -> list[set[Node]]:
        """R's rule: a factor gets a column for every level unless an earlier term covers the rest
        of its term. Without an intercept, so does the first factor."""
        coded = []
        first = not effects.intercept
        for i, term in enumerate(effects.terms):
            earlier = [set(), *map(set, effects.terms[:i])]
            factors = [node for node in term if isinstance(self.values[node], pd.Categorical)]
            full = {f for f in factors if not any(set(term) - {f} <= e for e in earlier)}
            if first and factors:
                full.add(factors[0])
                first = False
            coded.append(full)
        return coded

    def _columns(self, node: Node, full: bool) -> tuple[np.ndarray, list[str]]:
        value = self.values[node]
        if not isinstance(value, pd.Categorical):
            return value[:, None], [str(node)]
        levels = [level_name(level) for level in value.categories]
        if len(levels) < 2:
            raise WuglabError(
                f"{node} is {levels[0]!r} in every row, so it has no effect to estimate. "
                "Drop it from the formula, or include rows with another level."
            )
        coding = np.eye(len(levels))
        if not full and self.contrasts == "sum":
            coding = coding[:, :-1] - coding[:, -1:]
            levels = [str(i) for i in range(1, len(levels))]
        elif not full:
            coding, levels = coding[:, 1:], levels[1:]
        return coding[value.codes], [f"{node}{level}" for level in levels]

    def _check_width(self, term: Term, full: set[Node], so_far: int) -> None:
        factors = {n: v for n in term if isinstance(v := self.values[n], pd.Categorical)}
        width = prod(len(v.categories) - (node not in full) for node, v in factors.items())
        most = min(MAX_COLUMNS, MAX_CELLS // self.n_rows)
        if so_far + width > most:
            raise WuglabError(
                f"With {':'.join(map(str, term))} the model has {so_far + width} coefficients, "
                f"and the limit for this table is {most}. A factor with many levels belongs in "
                "a random effect, such as (1|item)."
            )


def _full_rank(x: np.ndarray, names: list[str]) -> tuple[np.ndarray, list[str]]:
    """Drop each column that the ones before it determine, as lme4 does."""
    small = np.asarray(np.linalg.qr(x, mode="r"))  # the same angles between columns, in few rows
    basis = np.empty((len(small), 0))
    kept = []
    for j, column in enumerate(small.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > _RANK_TOLERANCE * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            kept.append(j)
    if not kept:
        raise WuglabError(f"{listing(names)} is zero in every row, so there is nothing to fit.")
    if dropped := [name for j, name in enumerate(names) if j not in kept]:
        warn(f"Left out {listing(dropped)}: constant, or determined by the terms before.")
        return x[:, kept], [names[j] for j in kept]
    return x, names


def _grouping(
    frame: pd.DataFrame, complete: np.ndarray, group: Term, blocks: list[np.ndarray]
) -> Grouping:
    codes = np.zeros(complete.sum(), dtype=np.int64)
    for node in group:
        factor = as_factor(frame[node.columns()[0]][complete])
        codes = pd.factorize(codes * len(factor.categories) + factor.codes)[0]
    name, n_levels = ":".join(map(str, group)), int(codes.max()) + 1
    if n_levels < 2:
        raise WuglabError(f"{name} has one level, so it cannot be a random effect. Drop that term.")
    n_effects = n_levels * max(block.shape[1] for block in blocks)
    if n_effects >= len(codes):
        raise WuglabError(
            f"The {n_levels} levels of {name} have {n_effects} random effects for {len(codes)} "
            "rows, so these cannot be told from the residual. Drop a slope, or that term."
        )
    return Grouping(codes, n_levels, blocks)
