"""Overdispersed counts get a random effect for each row, in `fit`, `power` and R's script."""

import numpy as np
import pandas as pd
import pytest
from made_studies import with_scores
from null_simulations.fit import overdispersed
from r_programs import has_lmertest, printed_by

import wuglab
from wuglab import WuglabWarning

ROWS = overdispersed(np.random.default_rng(0), shape=2).assign(row=range(96))
FORMULA = "count ~ condition + (1|participant)"
NUMBERS = ["estimate", "se"]
pytestmark = pytest.mark.filterwarnings("ignore:.*overdispersed")


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        (FORMULA, "poisson"),
        ("count ~ condition", "poisson"),
        ("cbind(count, 90 - count) ~ 1", "binomial"),
    ],
)
def test_the_default_is_the_model_with_an_effect_for_each_row(formula, family):
    with pytest.warns(WuglabWarning, match="added random effect for each row"):
        found = wuglab.fit(ROWS, formula, family=family)
    pd.testing.assert_frame_equal(found, wuglab.fit(ROWS, f"{formula} + (1|row)", family=family))
    assert "overdispersed" in found.attrs["note"]


@pytest.mark.parametrize(
    "how", [{"show": "lr"}, {"show": "predictions"}, {"compare": "count ~ 1 + (1|participant)"}]
)
def test_so_are_the_other_tables(how):
    found = wuglab.fit(ROWS, FORMULA, family="poisson", **how)
    how = {name: f"{text} + (1|row)" if name == "compare" else text for name, text in how.items()}
    expected = wuglab.fit(ROWS, f"{FORMULA} + (1|row)", family="poisson", **how)
    columns = found.columns.intersection(["chi2", "p", "predicted"])
    pd.testing.assert_frame_equal(found[columns], expected[columns])


@pytest.mark.parametrize("weights", [None, "5 + 0 * row"])
def test_counts_that_vary_as_the_family_says_are_left_alone(weights):
    rows = ROWS.assign(count=np.random.default_rng(1).poisson(np.exp(2 + ROWS["eta"])))
    how = {"family": "poisson", "weights": weights}
    formula = f"{FORMULA} + (1|item)"
    expected = wuglab.fit(rows, formula, as_written=True, **how)
    pd.testing.assert_frame_equal(wuglab.fit(rows, formula, **how), expected)


def test_a_study_fits_the_same_model(causal):
    study = with_scores(ROWS)
    study.test(FORMULA, on="scores", distribution="poisson")
    with pytest.warns(wuglab.WuglabWarning, match="overdispersed"):
        terms = wuglab.study(study, causal).tables["tests"]
    np.testing.assert_allclose(terms[NUMBERS], wuglab.fit(ROWS, FORMULA, family="poisson")[NUMBERS])
    assert terms["formula"][0].endswith("+ (1|.row)")


def test_r_fits_the_same_model(tmp_path):
    if not has_lmertest():
        pytest.skip("needs R with lmerTest")
    expected = wuglab.fit(ROWS, FORMULA, family="poisson", script=tmp_path / "fit.R")
    found = printed_by(tmp_path / "fit.R")
    np.testing.assert_allclose(found[NUMBERS], expected[NUMBERS], rtol=2e-3)


def test_power_simulates_the_pilots_overdispersion():
    how = {"pilot": ROWS, "family": "poisson", "effect": "condition=0.3", "simulations": 12}
    how |= {"vary": "participant=12", "alpha": 0.01}
    assert wuglab.power(FORMULA, **how)["power"][0] < 0.5
    assert wuglab.power(FORMULA, sd="residual=0", **how)["power"][0] > 0.7
