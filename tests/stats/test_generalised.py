"""Binomial and Poisson models. One test lowers the search's internal limits to make it fail."""

import numpy as np
import pandas as pd
import pytest
from generalised_designs import ANSWERS, table
from scipy import stats

import wuglab
from wuglab import WuglabError, WuglabWarning

STORED = pd.read_csv(ANSWERS).set_index("analysis")
ROWS = table("seed1").reset_index(drop=True)
NUMBERS = ["estimate", "se", "t", "p"]
MIXED = "correct ~ a * x + (1|item) + (1|reader)"


def test_every_way_of_giving_the_outcomes_is_one_model(tmp_path):
    formula = "{} ~ a + (1|item)"
    expected = wuglab.fit(ROWS, formula.format("correct"), family="binomial")[NUMBERS]
    counts = ROWS.groupby(["item", "a"])["correct"].agg(["sum", "size", "mean"]).reset_index()
    holed = pd.concat([ROWS, ROWS[:1].assign(answer="NA")])
    holed.to_csv(file := tmp_path / "answers.csv")
    with pytest.warns(WuglabWarning, match="log odds of answer = yes|1 in answer"):
        labelled = wuglab.fit(file, formula.format("answer"), family="binomial")
    for found in (
        labelled,
        wuglab.fit(ROWS.astype({"correct": bool}), formula.format("correct"), family="binomial"),
        wuglab.fit(counts, formula.format("cbind(sum, size - sum)"), family="binomial"),
        wuglab.fit(counts, formula.format("mean"), family="binomial", weights="size"),
    ):
        np.testing.assert_allclose(found[NUMBERS], expected, rtol=1e-4)


def test_units_and_origin_change_no_test():
    formula = "count ~ a + x + (x|reader) + (1|item)"
    before = wuglab.fit(ROWS, formula, family="poisson", as_written=True)
    after = wuglab.fit(
        ROWS.assign(x=ROWS["x"] * 1e4 + 1e6), formula, family="poisson", as_written=True
    )
    np.testing.assert_allclose(after["t"][1:], before["t"][1:], rtol=1e-4)


def test_likelihood_ratio():
    found = wuglab.fit(ROWS, MIXED, compare="correct ~ a * x", family="binomial").iloc[1]
    logliks = STORED.loc[[f"seed1 binomial {f}" for f in (MIXED, "correct ~ a * x")], "loglik"]
    chi2 = 2 * (logliks.iloc[0] - logliks.iloc[-1])
    assert (found.chi2, found.df, found.p) == pytest.approx((chi2, 2, stats.chi2.sf(chi2, 2)), 1e-4)


def test_a_chosen_label_needs_no_warning(recwarn):
    how = {"family": "binomial", "reference": {"answer": "yes"}}
    wuglab.fit(ROWS, "answer ~ a", compare="answer ~ 1", **how)
    assert not recwarn.list


def test_swapping_success_and_failure_flips_every_sign():
    flipped = wuglab.fit(
        ROWS.assign(correct=1 - ROWS["correct"]), MIXED, family="binomial", as_written=True
    )
    expected = STORED.loc[f"seed1 binomial {MIXED}", "estimate"]
    np.testing.assert_allclose(flipped["estimate"], -expected, atol=1e-4)


def test_a_strong_effect_is_not_separation():
    x = np.linspace(-50, 50, 201)
    rows = pd.DataFrame({"x": x, "y": (x > 0) ^ (np.abs(x - 0.25) < 0.3)})
    assert wuglab.fit(rows, "y ~ x", family="binomial")["converged"].all()
    with pytest.raises(WuglabError, match="complete separation"):
        wuglab.fit(rows.assign(y=x > 0), "y ~ x", family="binomial")
    x = np.random.default_rng(0).normal(size=(5000, 2))
    close = pd.DataFrame({"x": x[:, 0], "z": x[:, 1], "y": x.sum(axis=1) > 0.3})
    with pytest.raises(WuglabError, match="complete separation"):
        wuglab.fit(close, "y ~ x + z", family="binomial")


def assert_no_test(rows, formula, family):
    with pytest.warns(WuglabWarning, match="did not converge"):
        found = wuglab.fit(rows, formula, family=family)
        compared = wuglab.fit(rows, formula, compare=f"{formula} + w", family=family)
    assert not found["converged"].any()
    assert found[["se", "df", "t", "p"]].isna().all(axis=None)
    assert compared[["chi2", "p"]].isna().all(axis=None)


@pytest.mark.parametrize(("family", "y"), [("binomial", "correct"), ("gaussian", "y")])
def test_a_search_that_is_cut_short_gives_no_test(monkeypatch, family, y):
    monkeypatch.setattr("wuglab.stats.estimation._STEPS", 1)
    monkeypatch.setattr("wuglab.stats.estimation._ROUNDS", 0)
    assert_no_test(ROWS, f"{y} ~ x + (x|reader)", family)


def test_readers_who_are_always_right_or_always_wrong_give_no_test():
    assert_no_test(ROWS.assign(correct=ROWS["reader"] % 2), "correct ~ x + (1|reader)", "binomial")


@pytest.mark.parametrize(
    ("formula", "family", "problem"),
    [
        ("n ~ x", "binomial", r"row \d+: the response is \d. A binomial response is 0 or 1"),
        ("hits/n ~ x", "binomial", "trials as --weights"),
        ("w ~ x", "poisson", "row 1: .* is a count"),
        ("I(-n) ~ x", "poisson", "is a count"),
        ("three ~ x", "binomial", "three has 3: no, unsure, yes"),
        ("cbind(hits, n) ~ x", "gaussian", "--family binomial"),
        ("I(0 * n) ~ x + (1|item)", "poisson", "constant"),
        ("count ~ offset(100 * n)", "poisson", r"write offset\(log\(n\)\)"),
        ("correct ~ x", "logistic", "Choose from: gaussian, binomial, poisson, ordinal, gamma"),
    ],
)
def test_a_response_that_does_not_suit_the_family(formula, family, problem):
    rows = ROWS.assign(three=ROWS["answer"].mask(ROWS.index == 5, "unsure"))
    with pytest.raises(WuglabError, match=problem):
        wuglab.fit(rows, formula, family=family)
