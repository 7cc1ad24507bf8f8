"""From a formula's terms to columns, with R's rules and names, for the fitted rows or others."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError
from wuglab.stats.contrasts import OTHERS, Scheme, contrast_matrix, level_name
from wuglab.stats.formula import Effects, Formula, Term
from wuglab.stats.syntax import Node
from wuglab.stats.variables import Values, Variables

MAX_COLUMNS = 1000
MAX_CELLS = 100_000_000

# What a coefficient's name is made of: each variable, and its level or nothing.
NameParts = dict[str, str]


@dataclass(frozen=True)
class Columns:
    values: np.ndarray  # [row, column]
    names: list[str]
    terms: np.ndarray  # [column]: its place among the terms, or -1 for the intercept
    parts: list[NameParts]  # [column]; the intercept has none


@dataclass(frozen=True)
class Coding:
    formula: Formula
    variables: Variables
    schemes: Mapping[str, Scheme] | None  # None gives every level a column

    def columns(self, effects: Effects, frame: pd.DataFrame) -> Columns:
        """The rows must be complete."""
        n = len(frame)
        nodes = dict.fromkeys(node for term in effects.terms for node in term)
        values = {node: self.variables.values(node, frame) for node in nodes}
        blocks = [np.ones((n, int(effects.intercept)))]
        parts: list[NameParts] = [{}] if effects.intercept else []
        terms = [-1] if effects.intercept else []
        for i, full in enumerate(self._fully_coded(effects)):
            term = effects.terms[i]
            self._check_width(term, values, full, len(parts))
            block, labels = self._coded(term[0], values[term[0]], term[0] in full)
            for node in term[1:]:  # the first variable varies fastest
                columns, more = self._coded(node, values[node], node in full)
                block = (columns[:, :, None] * block[:, None, :]).reshape(n, -1)
                labels = [a | b for b in more for a in labels]
            blocks.append(block)
            parts += labels
            terms += [i] * len(labels)
        names = [":".join(map("".join, each.items())) or "(Intercept)" for each in parts]
        return Columns(np.hstack(blocks), names, np.array(terms), parts)

    def offset(self, frame: pd.DataFrame) -> np.ndarray | None:
        parts = [self.variables.numbers(node, frame) for node in self.formula.offsets]
        return np.sum(parts, axis=0) if parts else None

    def _fully_coded(self, effects: Effects) -> list[set[Node]]:
        """R's rule: a factor gets a column for every level unless an earlier term covers the rest
        of its term. Without an intercept, so does the first factor."""
        coded = []
        first = not effects.intercept
        for i, term in enumerate(effects.terms):
            earlier = [set(), *map(set, effects.terms[:i])]
            factors = [node for node in term if node in self.variables.levels]
            full = {f for f in factors if not any(set(term) - {f} <= e for e in earlier)}
            if first and factors:
                full.add(factors[0])
                first = False
            coded.append(full)
        return coded

    def _coded(self, node: Node, value: Values, full: bool) -> tuple[np.ndarray, list[NameParts]]:
        if not isinstance(value, pd.Categorical):
            columns = value.reshape(len(value), -1)
            width = columns.shape[1]
            return columns, [{str(node): str(i + 1) if width > 1 else ""} for i in range(width)]
        levels = [level_name(level) for level in value.categories]
        if len(levels) < 2:
            raise WuglabError(
                f"{node} is {levels[0]!r} in every row, so it has no effect to estimate. "
                "Drop it from the formula, or include rows with another level."
            )
        if full or self.schemes is None:
            matrix, labels = np.eye(len(levels)), levels
        else:
            column = node.columns()[0]
            scheme = self.schemes.get(column, self.schemes[OTHERS])
            matrix, labels = contrast_matrix(scheme, levels, column)
        return matrix[value.codes], [{str(node): label} for label in labels]

    def _check_width(
        self, term: Term, values: Mapping[Node, Values], full: set[Node], so_far: int
    ) -> None:
        width = prod(
            len(value.categories) - (node not in full)
            if isinstance(value := values[node], pd.Categorical)
            else prod(value.shape[1:])
            for node in term
        )
        most = min(MAX_COLUMNS, MAX_CELLS // len(values[term[0]]))
        if so_far + width > most:
            raise WuglabError(
                f"With {':'.join(map(str, term))} the model has {so_far + width} coefficients, "
                f"and the limit for this table is {most}. A factor with many levels belongs in "
                "a random effect, such as (1|item)."
            )
