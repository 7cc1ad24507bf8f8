"""Test results as a paper prints them."""

from collections.abc import Mapping
from math import floor, inf, log10
from typing import Any

import pandas as pd


def describe_p(p: float) -> str:
    if pd.isna(p):
        return "p not available"
    if p < 0.001:
        return "p < .001"
    if p > 0.999:
        return "p > .999"
    # A p just under .05 must not be printed as .050.
    digits = next(d for d in range(3, 18) if (round(p, d) < 0.05) == (p < 0.05))
    return "p = " + f"{p:.{digits}f}".removeprefix("0")


def describe_test(row: Any) -> str:
    """`row` is a Series, a mapping or a named tuple with t, df and p. With no df, t is a z."""
    values = row._asdict() if isinstance(row, tuple) else row  # type: ignore[attr-defined]
    t, df, p = values["t"], values["df"], values["p"]
    if pd.isna(t):
        return "not tested"
    name = "z" if pd.isna(df) or df == inf else f"t({f'{df:.1f}'.removesuffix('.0')})"
    return f"{name} = {t:z.2f}, {describe_p(p)}".replace("-", "−")


def describe_estimate(row: Mapping[str, Any]) -> str:
    """`estimate`, with its `unit` and its interval from `low` to `high` where it has them."""
    estimate, low, high = row["estimate"], row["low"], row["high"]
    size = abs(estimate) if pd.isna(low) else max(abs(low), abs(high))
    text = f"{rounded(estimate, size)} {row.get('unit') or ''}".strip()
    return text if pd.isna(low) else f"{text} [{rounded(low, size)}, {rounded(high, size)}]"


def describe_corrected(row: Mapping[str, Any]) -> str:
    """`p_adjusted`, which is called corrected where it is not `p`."""
    said = describe_p(row["p_adjusted"])
    return said if said == describe_p(row.get("p", row["p_adjusted"])) else f"corrected {said}"


def describe_result(row: Mapping[str, Any]) -> str:
    """A row of a study's tests, with its corrected p-value."""
    test = describe_test(row).replace(describe_p(row["p"]), describe_corrected(row))
    text = f"{describe_estimate(row)}, {test}"
    if pd.isna(row.get("p_equivalence")) or row["p_adjusted"] < 0.05:
        return text
    shown = "shown" if row["p_equivalence"] < 0.05 else "not shown"
    return f"{text}; {shown} to lie within ±{row['bound']:g} ({describe_p(row['p_equivalence'])})"


def rounded(value: float, size: float | None = None) -> str:
    """With two decimals, or as many as give two digits of a number of this `size`."""
    size = abs(value) if size is None else size
    digits = 1 - floor(log10(size)) if 0 < size < 0.1 else 2 if size < 100 else 0
    return f"{value:z.{min(digits, 8)}f}".replace("-", "−")
