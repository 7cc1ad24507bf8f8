"""How large a run would decide a claim that this one leaves inconclusive."""

from collections.abc import Mapping
from math import ceil, floor, inf, isnan, log10

import pandas as pd
from scipy.special import ndtri

from wuglab.protocol.parts import Test
from wuglab.stats.equivalence import growth_to_decide
from wuglab.stats.formula import Formula
from wuglab.stats.intervals import ALPHA
from wuglab.stats.result import Expectation, Result
from wuglab.stats.wording import joined

Sizes = Mapping[str, int]  # what a test sampled, such as "item", and how many of each
_LARGEST_GROWTH = 1000
_WIDTH = round(2 * ndtri(1 - ALPHA / 2), 2)  # of a normal interval, in standard errors


def sample_sizes(rows: pd.DataFrame, formula: Formula, test: Test) -> Sizes:
    """The numbers of levels of the `sampled` columns or the random effects, or else of rows."""
    groups = [each.group[0].columns()[0] for each in formula.random if len(each.group) == 1]
    counts = {name: rows[name].replace("", None).nunique() for name in (*test.sampled, *groups)}
    row = next((n for n in ("item", "list") if n in rows and rows[n].is_unique), "observation")
    return {name: n for name, n in counts.items() if n} or {row: len(rows)}


def size_needed(result: Result, expect: Expectation, sizes: Sizes, tests: int) -> str:
    """Such as "about 160 items and 16 orders". `tests` are corrected together.

    Every sample grows by one factor, since each may be what limits the precision.
    """
    if expect == "none" and isnan(result.bound) and isnan(result.p_equivalence):
        return "a bound, below which an effect counts as none"
    if not result.tested:
        few = [_plural(name) for name, n in sizes.items() if n < 2]
        return f"more {joined(few)}, as one allows no test" if few else ""
    # A permutation test has an interval, but may have no standard error.
    se = (result.high - result.low) / _WIDTH if isnan(result.se) else result.se
    df, sides = inf if isnan(result.df) else result.df, 1 if result.side == "positive" else 2
    growth = growth_to_decide(
        result.estimate, se, df, result.bound, ALPHA / tests, sides, _LARGEST_GROWTH
    )
    if isnan(growth):
        return ""
    opening, growth = ("over", _LARGEST_GROWTH) if growth == inf else ("about", growth)
    counts = [f"{_rounded_up(n * growth):,} {_plural(name)}" for name, n in sizes.items()]
    return f"{opening} {joined(counts) or f'{_rounded_up(growth):,} times the data'}"


def _rounded_up(number: float) -> int:
    """To two digits, as the size rests on estimates."""
    step = 10 ** max(0, floor(log10(number)) - 1)
    return ceil(number / step) * step


def _plural(column: str) -> str:
    noun = column.replace("_", " ")
    if noun.endswith("y") and noun[-2:-1] not in "aeou":
        return f"{noun[:-1]}ies"
    return noun if noun.endswith("s") else f"{noun}s"
