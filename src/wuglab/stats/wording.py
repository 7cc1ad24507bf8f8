"""Numbers and lists as a paper prints them."""

from collections.abc import Iterable
from math import floor, log10

import pandas as pd

from wuglab.stats.intervals import ALPHA


def describe_p(p: float) -> str:
    return f"p = {p_text(p)}" if pd.notna(p) and 0.001 <= p <= 0.999 else f"p {p_text(p)}"


def p_text(p: float) -> str:
    """As a table prints it: ".032" or "< .001"."""
    if pd.isna(p):
        return "not available"
    if not 0.001 <= p <= 0.999:
        return "< .001" if p < 0.001 else "> .999"
    # A p just under .05 must not be printed as .050.
    digits = next(d for d in range(3, 18) if (round(p, d) < ALPHA) == (p < ALPHA))
    return f"{p:.{digits}f}".removeprefix("0")


def rounded(value: float, size: float | None = None) -> str:
    """With two decimals, or as many as give two digits of a number of this `size`."""
    size = abs(value) if size is None else size
    digits = 1 - floor(log10(size)) if 0 < size < 0.1 else 2 if size < 100 else 0
    return f"{value:z.{min(digits, 8)}f}".replace("-", "−")


def joined(words: Iterable[object]) -> str:
    """The words as a list in a sentence: "a, b and c"."""
    texts = [str(word) for word in words]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def counted(number: int | Iterable[int], noun: str, plural: str = "") -> str:
    """Such as "1 epoch" or "3 epochs". Several numbers give their range: "2 to 5 primes"."""
    numbers = sorted(set(number)) if isinstance(number, Iterable) else [number]
    ends = " to ".join(f"{end:,}" for end in dict.fromkeys([numbers[0], numbers[-1]]))
    return f"{ends} {noun if numbers == [1] else plural or f'{noun}s'}"
