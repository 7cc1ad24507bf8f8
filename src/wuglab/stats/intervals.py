"""95% confidence intervals."""

from math import nan, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

ALPHA = 0.05  # of every test and interval


def t_interval(estimate: Any, se: Any, df: Any, alpha: Any = ALPHA) -> tuple[Any, Any]:
    """The low and high ends, for numbers or columns. Where `df` is missing, the normal's."""
    margin = se * stdtrit(np.where(np.isnan(df), np.inf, df), 1 - alpha / 2)
    return estimate - margin, estimate + margin


def banerjee_margin(variances: np.ndarray, dfs: np.ndarray, alpha: float = ALPHA) -> float:
    """Half an interval, for an error that is a sum of variances. Each keeps its own t (Banerjee
    1960), because a pooled df is too large just when a few readers happen to agree."""
    return 0.0 if alpha >= 1 else float(variances @ stdtrit(dfs, alpha / 2) ** 2) ** 0.5


def mean_interval(values: ArrayLike) -> tuple[float, float, float]:
    """The mean of the values that are not missing, and its t interval. One value has none."""
    known = np.asarray(values, dtype=float)
    known = known[~np.isnan(known)]
    if len(known) < 2:
        return (float(known[0]) if len(known) else nan), nan, nan
    mean = float(known.mean())
    return mean, *t_interval(mean, known.std(ddof=1) / sqrt(len(known)), len(known) - 1)


def wilson(k: float, n: float) -> tuple[float, float]:
    """The low and high ends of Wilson's score interval for k successes in n trials."""
    if n == 0:
        return nan, nan
    z = float(ndtri(1 - ALPHA / 2))
    centre = (k + z**2 / 2) / (n + z**2)
    half = z * sqrt(k * (n - k) / n + z**2 / 4) / (n + z**2)
    return (0.0 if k == 0 else centre - half), (1.0 if k == n else centre + half)
