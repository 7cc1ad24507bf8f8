"""The matrices of a model, with the columns and the names that R gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing, warn
from wuglab.stats.coding import Coding, NameParts
from wuglab.stats.contrasts import OTHERS, Contrasts, level_name, parse_contrasts
from wuglab.stats.formula import Effects, Formula, Term
from wuglab.stats.variables import Variables, as_factor, require_rows

_RANK_TOLERANCE = 1e-7  # R's


@dataclass(frozen=True)
class Grouping:
    """All the random effects of one grouping factor."""

    codes: np.ndarray  # [row], from 0
    n_levels: int
    blocks: list[np.ndarray]  # each [row, effect]; effects correlate only within a block
    name: str = ""
    levels: list[str] = field(default_factory=list)
    names: list[list[str]] = field(default_factory=list)  # of each block's effects

    @property
    def effects(self) -> list[str]:
        return [name for block in self.names for name in block]


@dataclass(frozen=True)
class Design:
    y: np.ndarray  # [row]; of cbind(successes, failures), the successes
    x: np.ndarray  # [row, term], of full rank
    names: list[str]
    groupings: list[Grouping]
    coding: Coding = field(repr=False)
    kept: list[int]  # which of the formula's columns x has
    data: pd.DataFrame = field(repr=False)  # the rows that are fitted
    weights: np.ndarray | None = None  # [row], above 0
    offset: np.ndarray | None = None  # [row]
    trials: np.ndarray | None = None  # [row], successes plus failures
    labels: tuple[str, ...] = ()  # of a rating scale of words, whose y counts them from 1
    joint_modes: bool = False  # whether it is to be fitted as by glmer with nAGQ = 0
    parts: Mapping[str, NameParts] = field(default_factory=dict, repr=False)  # of each name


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
    frame: pd.DataFrame,
    formula: Formula,
    contrasts: Contrasts,
    reference: Mapping[str, object],
    *,
    residual: bool = True,
) -> Design:
    """Without a `residual` variance, a model can have a random effect for every row."""
    schemes = parse_contrasts(contrasts)
    complete = complete_rows(frame, formula.columns)
    variables = Variables(formula, frame, complete, reference)
    rows = frame[formula.columns] if complete.all() else frame.loc[complete, formula.columns]
    if not (weighty := _weighty(formula, variables, rows)).all():
        rows, complete = rows[weighty], complete.copy()
        complete[complete] = weighty
        variables = Variables(formula, frame, complete, reference)
    for column in schemes.keys() - {OTHERS}:
        variables.factors_of(column, "Contrasts are", formula)
    return design_of(rows, Coding(formula, variables, schemes), residual=residual)


def design_of(rows: pd.DataFrame, coding: Coding, *, residual: bool = True) -> Design:
    """Of complete rows, which need not be those that the coding learnt from."""
    formula, variables = coding.formula, coding.variables
    y, trials = _response(formula, variables, rows)
    fixed = coding.columns(formula.fixed, rows)
    kept = _full_rank(fixed.values, fixed.names)
    x = fixed.values if len(kept) == len(fixed.names) else fixed.values[:, kept]
    names = [fixed.names[j] for j in kept]
    if residual and len(y) <= len(names):
        raise WuglabError(
            f"{formula.text} has as many coefficients as rows ({len(y)}), which leaves nothing "
            "to estimate the error from. Add rows or drop terms."
        )
    groupings = [_grouping(rows, coding, *each, residual) for each in formula.by_group.items()]
    weights = variables.numbers(formula.weights, rows) if formula.weights else None
    parts, offset = {fixed.names[j]: fixed.parts[j] for j in kept}, coding.offset(rows)
    return Design(y, x, names, groupings, coding, kept, rows, weights, offset, trials, parts=parts)


def _response(
    formula: Formula, variables: Variables, rows: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray | None]:
    if not formula.counts:
        return variables.numbers(formula.response, rows), None
    counts = []
    for node in formula.response.parts:
        values = variables.numbers(node, rows)
        counts.append(np.round(values))
        whole = (np.abs(values - counts[-1]) < 1e-3) & (counts[-1] >= 0)  # glm's tolerance
        require_rows(whole, node, rows, "a count", "Write cbind(successes, failures).")
    return counts[0], counts[0] + counts[1]


def _weighty(formula: Formula, variables: Variables, rows: pd.DataFrame) -> np.ndarray:
    """Which rows count for anything. The others are reported."""
    kept = np.ones(len(rows), dtype=bool)
    if formula.weights:
        weights = variables.numbers(formula.weights, rows)
        require_rows(weights >= 0, formula.weights, rows, "a weight", "None can be below 0.")
        kept &= weights > 0
    if formula.counts:
        kept &= _response(formula, variables, rows)[1] != 0
    if not kept.any():
        raise WuglabError("Every row has a weight of 0 or no trials, so there is nothing to fit.")
    if not kept.all():
        warn(f"Left out {(~kept).sum()} of {len(rows)} rows that have a weight of 0 or no trials.")
    return kept


def independent_columns(x: np.ndarray) -> list[int]:
    """Those that the ones before them do not determine, which lme4 keeps."""
    small = np.asarray(np.linalg.qr(x, mode="r"))  # the same angles between columns, in few rows
    basis = np.empty((len(small), 0))
    kept = []
    for j, column in enumerate(small.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > _RANK_TOLERANCE * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            kept.append(j)
    return kept


def _full_rank(x: np.ndarray, names: list[str]) -> list[int]:
    if not (kept := independent_columns(x)) and names:
        raise WuglabError(f"{listing(names)} is zero in every row, so there is nothing to fit.")
    if dropped := [name for j, name in enumerate(names) if j not in kept]:
        warn(f"Left out {listing(dropped)}: constant, or determined by the terms before.")
    return kept


def group_codes(rows: pd.DataFrame, group: Term) -> tuple[np.ndarray, list[str]]:
    """Each row's level, and the levels' names."""
    codes, levels = np.zeros(len(rows), dtype=np.int64), [""]
    for node in group:
        factor = as_factor(rows[node.columns()[0]])
        names = [level_name(level) for level in factor.categories.tolist()]
        codes, pairs = pd.factorize(codes * len(names) + factor.codes)
        levels = [f"{levels[p // len(names)]}:{names[p % len(names)]}" for p in pairs.tolist()]
    return codes, [level[1:] for level in levels]


def _grouping(
    rows: pd.DataFrame, coding: Coding, group: Term, parts: list[Effects], residual: bool
) -> Grouping:
    codes, levels = group_codes(rows, group)
    name, n_levels = ":".join(map(str, group)), len(levels)
    columns = [coding.columns(effects, rows) for effects in parts]
    blocks = [each.values for each in columns]
    if n_levels < 2:
        raise WuglabError(f"{name} has one level, so it cannot be a random effect. Drop that term.")
    n_effects = n_levels * max(block.shape[1] for block in blocks)
    if residual and n_effects >= len(codes):
        raise WuglabError(
            f"The {n_levels} levels of {name} have {n_effects} random effects for {len(codes)} "
            "rows, so these cannot be told from the residual. Drop a slope, or that term."
        )
    names = [each.names for each in columns]
    return Grouping(codes, n_levels, blocks, name, levels, names)
