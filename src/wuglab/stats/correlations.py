"""Correlations with one response, and their differences, where rows may share an item."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from wuglab.stats.predictive import FEWEST_GROUPS
from wuglab.stats.result import Result


def correlations(
    predictors: pd.DataFrame, response: np.ndarray, items: np.ndarray
) -> tuple[dict[Any, Result], dict[tuple[Any, Any], Result]]:
    """Pearson's r for each column, and the difference for each pair of columns.

    Standard errors come from leaving out each item in turn. An interval of r is worked out on
    Fisher's z. No p-value is corrected.
    """
    x, y = predictors.to_numpy(float), response[:, None]
    x, y = x - x.mean(axis=0), np.broadcast_to(y - y.mean(), x.shape)
    terms = np.stack([np.ones_like(x), x, y, x * x, y * y, x * y])  # [term, row, predictor]
    by_item = np.stack([pd.DataFrame(term).groupby(items).sum() for term in terms])
    total = by_item.sum(axis=1, keepdims=True)
    r, without = _pearson(total)[0], _pearson(total - by_item)
    n, df = len(y), len(without) - 1.0 if len(without) >= FEWEST_GROUPS else np.nan

    def tested(estimate: float, partial: np.ndarray) -> Result:
        se = float(np.sqrt(df * partial.var()))
        return Result(estimate=estimate, se=se, df=df, n=n).with_t_test()

    alone = {}
    for place, name in enumerate(predictors):
        with np.errstate(divide="ignore", invalid="ignore"):
            z = tested(np.arctanh(r[place]), np.arctanh(without[:, place]))
        alone[name] = Result(
            estimate=r[place], low=np.tanh(z.low), high=np.tanh(z.high), p=z.p, n=n
        )
    pairs = {
        (predictors.columns[a], predictors.columns[b]): tested(
            r[a] - r[b], without[:, a] - without[:, b]
        )
        for a, b in combinations(range(len(r)), 2)
    }
    return alone, pairs


def _pearson(sums: np.ndarray) -> np.ndarray:
    n, x, y, xx, yy, xy = sums
    with np.errstate(divide="ignore", invalid="ignore"):
        return (xy - x * y / n) / np.sqrt((xx - x * x / n) * (yy - y * y / n))
