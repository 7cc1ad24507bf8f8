"""Test results as a paper prints them."""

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
    """`row` is a Series, a mapping or a named tuple with t, df and p."""
    values = row._asdict() if isinstance(row, tuple) else row  # type: ignore[attr-defined]
    t, df, p = values["t"], values["df"], values["p"]
    if pd.isna(t):
        return "not tested"
    return f"t({f'{df:.1f}'.removesuffix('.0')}) = {t:.2f}, {describe_p(p)}"
