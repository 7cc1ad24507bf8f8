"""How far predictors repeat each other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def collinearity(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """A row a numeric predictor: `predictor`, `vif`, and `r_<column>` for each column.

    Only complete rows count. A constant predictor has no VIF; one that the others determine has an
    infinite one.
    """
    correlations = frame[list(columns)].astype(float).dropna().corr()
    varying = [name for name in columns if not np.isnan(correlations.loc[name, name])]
    inflation = {name: _inflation(correlations, name, varying) for name in varying}
    table = correlations.add_prefix("r_").rename_axis("predictor").reset_index()
    table.insert(1, "vif", [inflation.get(name, np.nan) for name in columns])
    return table


def _inflation(correlations: pd.DataFrame, name: str, varying: list[str]) -> float:
    others = [other for other in varying if other != name]
    shared = correlations.loc[others, name].to_numpy()
    among = correlations.loc[others, others].to_numpy()
    unexplained = 1 - shared @ np.linalg.pinv(among, rtol=1e-12) @ shared
    return float(1 / unexplained) if unexplained > 1e-10 else np.inf
