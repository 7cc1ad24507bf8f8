"""The numerical routines, against R and plain versions.

These tests import the fitter, because `fit` shows neither its REML likelihood nor its matrices.
"""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rating_designs
from generalised_designs import ANSWERS, CASES, table
from null_simulations.fit import (
    ONE_FACTOR,
    items_in_four_cells,
    overdispersed,
)
from scipy import optimize, stats
from scipy.special import logsumexp

import wuglab
from wuglab import WuglabError, WuglabWarning
from wuglab.stats.ceiling import at_joint_modes
from wuglab.stats.corrections import tukey_p
from wuglab.stats.mixed import fit_model
from wuglab.stats.pooling import Pooling

LMERTEST = Path(__file__).parent / "lmertest"

LINEAR_CASES = json.loads((LMERTEST / "cases.json").read_text())

LINEAR_ANSWERS = pd.read_csv(LMERTEST / "answers.csv").set_index("analysis")

PAIRED, CROSSED = (pd.read_csv(LMERTEST / f"{name}.csv") for name in ("paired", "crossed"))
STORED = pd.read_csv(ANSWERS).set_index("analysis")
RATING_ANSWERS = pd.read_csv(rating_designs.ANSWERS).set_index("analysis")
ROWS = table("seed1").reset_index(drop=True)
NUMBERS = ["estimate", "se", "t", "p"]


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("name", LINEAR_CASES)
def test_agrees_with_lmertest(name):
    settings = dict(LINEAR_CASES[name])
    fit = fit_model(pd.read_csv(LMERTEST / f"{settings.pop('table')}.csv"), **settings)
    expected = LINEAR_ANSWERS.loc[[name]]
    for column in ("term", "singular", "converged"):
        assert fit.terms[column].tolist() == expected[column].tolist()
    numbers = ["estimate", "se", "df"]
    np.testing.assert_allclose(fit.terms[numbers], expected[numbers], rtol=1e-4)
    np.testing.assert_allclose(fit.terms["p"], expected["p"], rtol=1e-3, atol=1e-12)
    assert fit.loglik == pytest.approx(expected["loglik"].iloc[0], abs=1e-4)


def test_a_large_crossed_design_needs_memory_only_for_its_rows():
    random, n = np.random.default_rng(0), 100_000
    word, reader, x = random.integers(5000, size=n), random.integers(100, size=n), random.random(n)
    y = random.normal(size=5000)[word] + random.normal(size=100)[reader] + x + random.normal(size=n)
    frame = pd.DataFrame({"word": word, "reader": reader, "x": x, "y": y})
    tracemalloc.start()
    row = fit_model(frame, "y ~ x + (1|word) + (1|reader)").term("x")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert row.converged
    assert abs(row.estimate - 1) < 3 * row.se
    assert peak < 60e6  # a dense matrix of all the effects alone would take 200 MB


@pytest.mark.filterwarnings("ignore:The estimates are log odds")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.analysis)
def test_agrees_with_r(case):
    if (rows := table(case.table)) is None:
        pytest.skip(f"needs the data set {case.table}")
    how = {name: getattr(case, name) for name in ("family", "weights", "reml", "reference")}
    fit, expected = fit_model(rows, case.formula, **how), STORED.loc[[case.analysis]]
    for column in ("term", "singular", "converged"):
        assert fit.terms[column].tolist() == expected[column].tolist()
    tolerance = 1e-4 if case.family == "gaussian" else 2e-3
    se = expected["se"].to_numpy()
    np.testing.assert_allclose(fit.coefficients / se, expected["estimate"] / se, atol=tolerance)
    np.testing.assert_allclose(fit.terms[["se", "df"]], expected[["se", "df"]], rtol=tolerance)
    np.testing.assert_allclose(fit.terms["p"], expected["p"], atol=tolerance)
    assert fit.loglik == pytest.approx(expected["loglik"].iloc[0], abs=1e-3)


def test_the_units_of_a_linear_models_weights_change_only_sigma():
    one, other = (fit_model(ROWS, "y ~ x + (1|item)", weights=w) for w in ("w", "w * 1e10"))
    pd.testing.assert_frame_equal(one.terms, other.terms)
    assert (other.sigma, other.loglik) == pytest.approx((one.sigma * 1e5, one.loglik))


@pytest.mark.filterwarnings("ignore:.*singular")
@pytest.mark.parametrize("random", ["", " + (1|item)"])
@pytest.mark.parametrize(
    ("family", "y", "end"), [("binomial", "correct", 1), ("poisson", "count", 0)]
)
def test_separation_is_named_and_spoils_only_its_own_terms(family, y, end, random):
    easy = ROWS["reader"] < 3
    rows = ROWS.assign(easy=easy, **{y: ROWS[y].mask(easy, end)})
    with pytest.warns(WuglabWarning, match=f"separation.* {easy.sum()} of .* of easyTRUE"):
        found = wuglab.fit(rows, f"{y} ~ x + easy{random}", family=family, as_written=True)
    rest = fit_model(rows[~easy], f"{y} ~ x{random}", family=family)
    np.testing.assert_allclose(found[NUMBERS][:2], rest.terms[NUMBERS], rtol=1e-4)
    assert found[NUMBERS][2:].isna().all(axis=None)
    assert found["converged"].tolist() == [True, True, False]
    whole = fit_model(rows, f"{y} ~ x + easy{random}", family=family)
    assert whole.loglik == pytest.approx(rest.loglik)


def test_compare_uses_ml_and_the_rows_that_both_models_have():
    holed = CROSSED.assign(x=CROSSED["x"].mask(CROSSED.index < 8))
    formulas = ["y ~ a + (1|item)", "y ~ a + x + (1|item)"]
    with pytest.warns(WuglabWarning, match="8 of 288"):
        result = wuglab.fit(holed, formulas[1], compare=formulas[0])
    logliks = [fit_model(CROSSED[8:], formula, reml=False).loglik for formula in formulas]
    assert result["n"].tolist() == [280, 280]
    assert result["chi2"][1] == pytest.approx(2 * (logliks[1] - logliks[0]))
    assert result[["chi2", "df", "p"]].iloc[0].isna().all()


def test_a_dropped_term_has_no_estimate():
    with pytest.warns(WuglabWarning, match="Left out twice"):
        fit = fit_model(PAIRED.assign(twice=2 * PAIRED["frequency"]), "y ~ frequency + twice")
    with pytest.raises(WuglabError, match="no estimate for twice"):
        fit.term("twice")


@pytest.mark.parametrize(
    ("formula", "how"),
    [
        ("y ~ a + x + late + factor(block) + (1|item)", {}),
        ("-y ~ b + (1|item)", {"reml": False, "contrasts": "sum"}),
    ],
)
def test_fit_gives_the_terms_that_are_held_to_r_here(formula, how):
    expected = fit_model(CROSSED, formula, **how).terms
    pd.testing.assert_frame_equal(wuglab.fit(CROSSED, formula, **how), expected)


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("count ~ condition + (1|participant)", "poisson"),
        ("count ~ condition", "poisson"),
        ("cbind(count, 90 - count) ~ 1", "binomial"),
    ],
)
def test_overdispersed_counts_as_written_get_no_effect_for_each_row(formula, family):
    rows = overdispersed(np.random.default_rng(0), shape=2)
    written = wuglab.fit(rows, formula, family=family, as_written=True)
    pd.testing.assert_frame_equal(written, fit_model(rows, formula, family=family).terms)


def test_the_missing_variance_is_that_of_the_items_own_differences():
    rows = items_in_four_cells(np.random.default_rng(0), ONE_FACTOR)
    cells = rows.pivot_table(index="item", columns="b", values="y")
    effects = cells["yes"] - cells["no"]
    rows["y"] += (rows["b"] == "yes") * (1.8 * effects.sem() - effects.mean())
    fit = fit_model(rows, "y ~ a * b + (1|item)", contrasts="simple")
    excess = Pooling(fit).excess(np.eye(4)[[2]])
    assert excess.factor == pytest.approx((effects.sem() / fit.terms["se"][2]) ** 2)
    assert excess.p == pytest.approx(2 * stats.t.sf(1.8, 19))
    assert Pooling(fit).excess(np.eye(4)[[1]]) is None


@pytest.mark.parametrize(
    ("formula", "problem"),
    [("y ~ absent", "no column absent"), ("condition ~ y", "needs numbers in condition")],
)
def test_the_fitter_itself_refuses_what_reading_a_table_would(formula, problem):
    with pytest.raises(WuglabError, match=problem):
        fit_model(PAIRED, formula)


@pytest.mark.parametrize("case", rating_designs.CASES, ids=lambda case: case.analysis)
def test_ordinal_gamma_and_ceiling_fits_agree_with_r(case):
    if (rows := rating_designs.table(case.table)) is None:
        pytest.skip(f"needs the data set {case.table}")
    how = {name: getattr(case, name) for name in ("family", "weights", "contrasts", "reference")}
    fit, expected = fit_model(rows, case.formula, **how), RATING_ANSWERS.loc[[case.analysis]]
    fit = at_joint_modes(fit) if case.joint_modes else fit
    assert fit.terms["term"].tolist() == expected["term"].tolist()
    if case.table == "ceiling10":  # where glmer stops short of the maximum
        assert fit.loglik > expected["loglik"].iloc[0] + 0.05
        return
    se = expected["se"].to_numpy()
    np.testing.assert_allclose(fit.terms["estimate"] / se, expected["estimate"] / se, atol=5e-3)
    np.testing.assert_allclose(fit.terms[["se", "df"]], expected[["se", "df"]], rtol=5e-3)
    np.testing.assert_allclose(fit.terms["p"], expected["p"], atol=5e-3)
    # glm's Gamma likelihood is not at the best shape.
    assert fit.loglik == pytest.approx(expected["loglik"].iloc[0], abs=0.05)


def test_a_gamma_mixed_model_is_at_the_maximum_of_its_likelihood():
    """With one grouping, quadrature gives the exact likelihood, which Laplace's is close to."""
    fit = fit_model(rating_designs.table("ratings"), "rt ~ a + (1|reader)", family="gamma")
    nodes, weights = np.polynomial.hermite_e.hermegauss(100)

    def deviance(values):
        sd, shape = np.exp(values[2:])
        means = np.exp((fit.design.x @ values[:2])[:, None] + sd * nodes)
        rows = stats.gamma.logpdf(fit.design.y[:, None], shape, scale=means / shape)
        by_reader = rows.reshape(20, -1, len(nodes)).sum(axis=1)
        return -2 * logsumexp(by_reader, axis=1, b=weights / weights.sum()).sum()

    spreads = np.log([fit.random[0].covariance[0, 0] ** 0.5, fit.residual_sd**-2])
    found = np.append(fit.coefficients, spreads)
    best = optimize.minimize(deviance, found, method="Nelder-Mead")
    assert -2 * fit.loglik == pytest.approx(best.fun, abs=0.1)
    np.testing.assert_allclose(found, best.x, atol=3e-3)


@pytest.mark.parametrize("df", [1, 2.5, 12, 300, np.inf])
def test_tukeys_p_is_scipys(df):
    for n_means, t in [(3, 0), (3, 0.7), (3, 4), (8, 2.5), (50, 3), (50, 5)]:
        plain = stats.studentized_range.sf(t * np.sqrt(2), n_means, df)
        assert tukey_p(t, n_means, df) == pytest.approx(plain, rel=2e-5)
