"""Ordinal and Gamma models, and logistic ones near ceiling."""

import numpy as np
import pandas as pd
import pytest
from r_programs import has_package, printed_by
from rating_designs import ANSWERS, CEILING, CROSSED, MEANS, WORDS, table
from scipy import stats
from scipy.special import expit

import wuglab
from wuglab import WuglabError, WuglabWarning

STORED = pd.read_csv(ANSWERS).set_index("analysis")
ROWS = table("ratings")
ORDINAL = {"family": "ordinal", "as_written": True}


def test_means_are_those_of_emmeans():
    found, expected = wuglab.fit(ROWS, CROSSED, show="means", **ORDINAL), pd.read_csv(MEANS)
    columns = ["estimate", "se", "response"]
    np.testing.assert_allclose(found[columns], expected[columns], atol=1e-3)
    widths = (found["response_high"] - found["response_low"]) / 2 / stats.norm.ppf(0.975)
    np.testing.assert_allclose(widths, expected["response_se"], rtol=0.02)


def test_pairs_and_likelihood_ratios_test_the_coefficient():
    formula = "rating ~ a + (1|reader) + (1|item)"
    term = wuglab.fit(ROWS, formula, **ORDINAL).iloc[-1]
    pair = wuglab.fit(ROWS, formula, show="pairs", **ORDINAL).iloc[0]
    assert (-pair.estimate, pair.p, pair.ratio) == pytest.approx(
        (term.estimate, term.p, np.exp(-term.estimate))
    )
    compared = wuglab.fit(ROWS, formula, compare=formula.replace("a +", "1 +"), **ORDINAL)
    ratio = wuglab.fit(ROWS, formula, show="lr", **ORDINAL).iloc[0]
    assert compared["n_parameters"].tolist() == [6, 7]
    assert ratio.chi2 == pytest.approx(compared["chi2"][1], abs=1e-4)
    assert ratio.chi2 == pytest.approx(term.t**2, rel=0.05)


def test_a_scale_of_two_points_is_a_logistic_model():
    rows, formula = ROWS.assign(high=(ROWS["rating"] > 3) + 0), "high ~ a + x + (1|reader)"
    logistic = wuglab.fit(rows, formula, family="binomial", as_written=True)
    found = wuglab.fit(rows, formula, **ORDINAL)
    np.testing.assert_allclose(found["t"] * [-1, 1, 1], logistic["t"], rtol=1e-4)


def test_every_way_of_giving_the_ratings_is_one_model(tmp_path):
    expected = wuglab.fit(ROWS, "rating ~ a", **ORDINAL)["t"]
    ROWS.to_csv(file := tmp_path / "ratings.csv")
    factor = ROWS.assign(word=pd.Categorical(ROWS["word"], WORDS, ordered=True))
    for found in (
        wuglab.fit(file, "word ~ a", reference=[f"word={','.join(WORDS)}"], **ORDINAL),
        wuglab.fit(factor, "word ~ a", **ORDINAL),
        wuglab.fit(ROWS.astype({"rating": "category"}), "rating ~ a", **ORDINAL),
        wuglab.fit(ROWS.assign(rating=ROWS["rating"] ** 2 - 3), "rating ~ a", **ORDINAL),
    ):
        np.testing.assert_allclose(found["t"], expected, rtol=1e-6)


def test_a_condition_at_the_top_of_the_scale_spoils_only_its_own_term():
    rows = ROWS.assign(top=ROWS["item"] < 2, rating=ROWS["rating"].mask(ROWS["item"] < 2, 5))
    with pytest.warns(WuglabWarning, match="separation.* of topTRUE"):
        found = wuglab.fit(rows, "rating ~ a + top + (1|reader)", **ORDINAL)
    rest = wuglab.fit(rows[~rows["top"]], "rating ~ a + (1|reader)", **ORDINAL)
    np.testing.assert_allclose(found["t"], [*rest["t"], np.nan], rtol=1e-4)


@pytest.mark.parametrize(
    ("formula", "how", "problem"),
    [
        ("word ~ a", {}, "Give them all in their order"),
        ("word ~ a", {"reference": {"word": "awful,poor"}}, "Give them all in their order"),
        ("rating ~ 0 + a", {}, "thresholds are its intercepts"),
        ("x ~ a", {}, "at most 101"),
        ("I(0 * rating) ~ a", {}, "the same in every row"),
        ("apart ~ a + (1|item)", {}, "do not overlap"),
        ("touching ~ a", {}, "do not overlap"),
        ("I(rt - 400) ~ a", {"family": "gamma"}, r"row \d+: .* is above 0"),
        ("rt ~ a", {"family": "gamma", "weights": "w"}, "takes no weights"),
    ],
)
def test_a_response_that_does_not_suit_the_family(formula, how, problem):
    rows = ROWS.assign(apart=ROWS["rating"] + 5 * ROWS["a"].eq("old"))
    rows["touching"] = rows["apart"] - rows["a"].eq("old")
    with pytest.raises(WuglabError, match=problem):
        wuglab.fit(rows, formula, **{"family": "ordinal"} | how)


def test_a_linear_fit_to_ratings_points_to_the_ordinal_one(recwarn):
    wuglab.fit(ROWS, "rating ~ a", as_written=True)
    wuglab.fit(ROWS, "rt ~ a")
    assert not recwarn.list
    with pytest.warns(WuglabWarning, match="from 1 to 5. If it is a rating, add --family ordinal"):
        wuglab.fit(ROWS, "rating ~ a")


def test_the_script_keeps_a_scale_of_words(tmp_path):
    if not has_package("ordinal"):
        pytest.skip("needs R with lmerTest and ordinal")
    how = {"reference": {"word": WORDS}, "script": tmp_path / "fit.R", **ORDINAL}
    found = wuglab.fit(ROWS, "word ~ a", **how)
    in_r = printed_by(how["script"])
    assert in_r["term"].tolist() == found["term"].tolist()
    np.testing.assert_allclose(in_r["t"], found["t"], rtol=1e-4)


def test_power_without_a_pilot_is_whiteheads():
    cuts, how = [-1.5, -0.5, 0.5, 1.5], {"levels": "a=no,yes", "vary": "rows=200"}
    how |= {"family": "ordinal", "effect": "a=0.5", "simulations": 100}
    shares = np.diff([0, *expit(np.array(cuts) - 0.25), 1])
    exact = stats.norm.cdf(0.5 * np.sqrt(200 * (1 - (shares**3).sum()) / 12) - 1.96)
    found = wuglab.power("y ~ a", thresholds=cuts, **how).iloc[0]
    assert found.low < exact < found.high
    with pytest.raises(WuglabError, match="--thresholds"):
        wuglab.power("y ~ a", **how)


@pytest.mark.filterwarnings("ignore:.*(singular|did not converge)")
def test_a_fit_near_ceiling_falls_back_on_the_joint_modes(tmp_path):
    rows, how = table("ceiling9"), {"family": "binomial"}
    assert not wuglab.fit(rows, CEILING, as_written=True, **how)["converged"].any()
    with pytest.warns(WuglabWarning, match="nAGQ = 0"):
        found = wuglab.fit(rows, CEILING, script=tmp_path / "fit.R", **how)
        ratio = wuglab.fit(rows, CEILING, show="lr", **how)
        compared = wuglab.fit(rows, CEILING, compare=CEILING.replace("a +", "1 +"), **how)
    expected = STORED.loc[f"ceiling9 binomial {CEILING} joint_modes"]
    np.testing.assert_allclose(found["p"], expected["p"], atol=5e-3)
    assert "nAGQ = 0" in found.attrs["note"]
    assert ", nAGQ = 0" in (tmp_path / "fit.R").read_text()
    assert compared["loglik"][1] == pytest.approx(expected["loglik"].iloc[0], abs=0.01)
    assert ratio["chi2"][0] == pytest.approx(compared["chi2"][1], abs=1e-3)


def test_participants_who_really_differ_much_keep_the_laplace_fit(recwarn):
    random = np.random.default_rng(0)
    rows = ROWS.assign(y=random.binomial(1, expit(random.normal(0, 6, 20)[ROWS["reader"]])))
    found = wuglab.fit(rows, "y ~ x + (1|reader)", family="binomial", show="variances")
    assert found["sd"][0] > 3
    assert not recwarn.list
