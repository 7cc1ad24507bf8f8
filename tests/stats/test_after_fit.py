"""Terms, contrasts and every table after a fit, against lmerTest, emmeans and splines.

The fitter is imported so that one fit gives all its tables, where `fit` would fit again for each.
"""

import json

import numpy as np
import pandas as pd
import pytest
from after_fit_cases import ANSWERS, CASES, table

from wuglab.stats.margins import Margins
from wuglab.stats.mixed import fit_model
from wuglab.stats.views import view

STORED = json.loads(ANSWERS.read_text())
KEYS = {"variances": ["group", "effect", "other"], "random": ["group", "level", "effect"]}


def aligned(found, expected, show):
    if show == "predictions":
        return found[: len(expected)], expected
    if show == "random":  # lme4 names a nested level from the inside out
        expected = expected.assign(
            group=[":".join(sorted(g.split(":"))) for g in expected["group"]]
        )
    if show in KEYS:
        return (t.sort_values(KEYS[show]).reset_index(drop=True) for t in (found, expected))
    return found, expected


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_agrees_with_r(case):
    if (rows := table(case.table)) is None:
        pytest.skip("needs lme4's data or the Maze times")
    fit = fit_model(rows, case.formula, **case.how)
    share = 1e-4 if fit.family == "gaussian" else 1e-3
    for how, answer in zip([{"show": "terms"}, *case.shown], STORED[case.name], strict=True):
        show, asked = how["show"], Margins(**{k: v for k, v in how.items() if k != "show"})
        found, expected = aligned(view(fit, show, asked, rows), pd.DataFrame(answer), show)
        for name, cells in expected.items():
            if name in ("term", "contrast", "group", "effect", "other", "level"):
                assert found[name].fillna("").tolist() == cells.fillna("").tolist()
                continue
            # Near zero, the share is of the standard error. A small p moves far more than its t.
            errors = expected["se"] if name in ("estimate", "low", "high") else 0
            size = cells.astype(float).abs().clip(lower=1 if name in ("t", "F", "chi2") else errors)
            if show in ("variances", "predictions"):
                size = size.max()
            allowed = share * size * (10 if name == "p" else 1) + 1e-9
            assert found[name].isna().tolist() == cells.isna().tolist(), (show, name)
            excess = np.abs(found[name] - cells.astype(float)) / allowed
            assert not (excess > 1).any(), (show, name, excess.max(), found[name], cells)
