"""Weighted sums of a fit's coefficients: means, differences and slopes, with their errors."""

from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from wuglab.stats import corrections
from wuglab.stats.mixed import Fit

Adjustment = Literal["tukey", "holm", "bonferroni", "none"]
ALPHA = 0.05
_ROUNDING = 1e-7


def estimates(fit: Fit, weights: np.ndarray) -> pd.DataFrame:
    """`estimate`, `se` and `df` for [sum, column], over the formula's columns, dropped ones too.

    A sum that the data do not determine, such as the mean of an empty cell, is missing.
    """
    design, finite = fit.design, ~np.isnan(fit.coefficients)
    own = weights[:, design.kept]
    sizes = np.abs(design.x).max(axis=0)
    unknown = (np.abs(own) > _ROUNDING * sizes)[:, ~finite].any(axis=1)
    if own.shape != weights.shape:
        whole = design.coding.columns(design.coding.formula.fixed, design.data).values
        implied = (own / sizes) @ np.linalg.lstsq(design.x / sizes, whole)[0]
        scales = np.abs(whole).max(axis=0)
        unknown |= (np.abs(implied - weights) > _ROUNDING * np.where(scales, scales, 1)).any(axis=1)
    used = own[:, finite]
    variances = ((used @ fit.covariance[np.ix_(finite, finite)]) * used).sum(axis=1)
    with np.errstate(invalid="ignore"):  # a sum of nothing has no df
        df = fit.df(own) if fit.family == "gaussian" else np.nan
    found = {"estimate": used @ fit.coefficients[finite], "se": np.sqrt(variances), "df": df}
    return pd.DataFrame(found).mask(pd.Series(unknown), axis=0)


def with_intervals(found: pd.DataFrame) -> pd.DataFrame:
    """Where `df` is missing, the distribution is the normal."""
    return _widened(found, stdtrit(found["df"].fillna(np.inf), 1 - ALPHA / 2))


def with_tests(found: pd.DataFrame, adjust: Adjustment = "none", n_means: int = 2) -> pd.DataFrame:
    """One family of tests, with intervals that hold for all of it. Holm's are Bonferroni's."""
    t, df = found["estimate"] / found["se"], found["df"].fillna(np.inf).to_numpy()
    p, tested = 2 * stdtr(df, -t.abs().to_numpy()), t.notna().to_numpy()
    alpha = ALPHA
    if adjust in ("holm", "bonferroni"):
        p, alpha = corrections.adjust(p, adjust), ALPHA / max(tested.sum(), 1)
    reach = stdtrit(df, 1 - alpha / 2)
    if adjust == "tukey" and n_means > 2:
        for i in np.flatnonzero(tested):
            p[i] = _tukey_p(abs(t.iloc[i]), n_means, df[i], p[i])
            reach[i] = _tukey_reach(n_means, float(f"{df[i]:.6g}"))
    return _widened(found, reach).assign(t=t, p=p)


def _widened(found: pd.DataFrame, reach: np.ndarray) -> pd.DataFrame:
    margin = reach * found["se"]
    return found.assign(low=found["estimate"] - margin, high=found["estimate"] + margin)


def _tukey_p(t: float, n_means: int, df: float, plain: float) -> float:
    from scipy.stats import studentized_range  # slow to import

    bound = plain * n_means * (n_means - 1) / 2  # Bonferroni's
    if bound < 1e-9:  # the integral has no digits left here
        return bound
    return float(np.clip(studentized_range.sf(t * np.sqrt(2), n_means, df), plain, bound))


@cache
def _tukey_reach(n_means: int, df: float) -> float:
    """By secant steps from Bonferroni's, in a quarter of the integrals that scipy's ppf takes."""
    from scipy.optimize import newton

    def excess(t: float) -> float:
        return np.log(_tukey_p(t, n_means, df, 2 * stdtr(df, -t)) / ALPHA)

    start = stdtrit(df, 1 - ALPHA / n_means / (n_means - 1))
    return float(newton(excess, start, x1=0.97 * start, tol=1e-4))
