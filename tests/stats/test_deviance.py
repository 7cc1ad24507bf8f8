"""The deviances and their gradients, which are internal, beside plain versions on full matrices."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats
from scipy.special import expit

from wuglab.stats.design import build_design
from wuglab.stats.deviance import Deviance, LeastSquares
from wuglab.stats.families import response_of
from wuglab.stats.formula import parse_formula
from wuglab.stats.glm import Regression
from wuglab.stats.laplace import JointModes, Laplace
from wuglab.stats.layout import Layout
from wuglab.stats.mixed import fit_design
from wuglab.stats.system import Products

CROSSED = pd.read_csv(Path(__file__).parent / "lmertest" / "crossed.csv")[::2]
CROSSED = CROSSED.assign(w=CROSSED["block"] / 4, count=np.floor(CROSSED["y"].abs()).clip(0, 4))
RANDOM = ["(x|item) + (z||reader) + (1|block)", "(1|item) + (1|reader)", "(x + z|item)"]


@pytest.fixture(params=[(0, 2**19), (0, 100), (2, 100)], ids=["dense", "slabs", "sparse"])
def route(request, monkeypatch):
    monkeypatch.setattr("wuglab.stats.system._DENSE_SHARE", request.param[0])
    monkeypatch.setattr("wuglab.stats.system._SLAB", request.param[1])


def design_for(response, random):
    formula = parse_formula(f"{response} ~ b + x + offset(z / 4) + {random}", "w")
    return build_design(CROSSED, formula, "treatment", {})


def full(codes, effects):
    return (np.eye(codes.max() + 1)[codes][:, :, None] * effects[:, None]).reshape(len(codes), -1)


def z_lambda(layout, parameters):
    pairs = zip(layout.factors, layout.roots(parameters), strict=True)
    return np.hstack([full(factor.codes, factor.effects @ root) for factor, root in pairs])


def assert_gradient(objective, point):
    steps = 1e-5 * np.eye(len(point))
    rises = [objective(point + s).deviance - objective(point - s).deviance for s in steps]
    np.testing.assert_allclose(objective(point).gradient, np.divide(rises, 2e-5), atol=1e-4)


@pytest.mark.parametrize("random", RANDOM)
@pytest.mark.parametrize("reml", [True, False])
def test_linear(route, reml, random):
    design = design_for("y", random)
    weights = design.weights / design.weights.mean()
    layout = Layout(design.groupings, weights)
    deviance = Deviance(LeastSquares(design), Products(layout, weights), reml)
    point = np.random.default_rng(0).normal(size=len(deviance.start))
    z, y = z_lambda(layout, point), design.y - design.offset
    covariance = np.diag(1 / weights) + z @ z.T
    precision = np.linalg.inv(covariance)
    information = design.x.T @ precision @ design.x
    estimates = np.linalg.solve(information, design.x.T @ precision @ y)
    residual = y - design.x @ estimates
    variance = residual @ precision @ residual / deviance.df
    plain = np.linalg.slogdet(covariance)[1] + reml * np.linalg.slogdet(information)[1]

    found = deviance(point)
    assert found.deviance == pytest.approx(plain + deviance.df * (1 + np.log(2 * np.pi * variance)))
    np.testing.assert_allclose(found.estimates, estimates)
    np.testing.assert_allclose(found.covariance, variance * np.linalg.inv(information))
    assert_gradient(deviance, point)


@pytest.mark.parametrize("random", RANDOM)
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_laplace(route, family, random):
    design = design_for("count" if family == "poisson" else "cbind(count, 4 - count)", random)
    layout = Layout(design.groupings, design.weights)
    laplace = Laplace(Regression(design, response_of(design, family)), layout)
    point = np.random.default_rng(0).normal(size=len(laplace.start))
    found = laplace(point)
    z = z_lambda(layout, point[: len(layout.start)])
    u = np.zeros(z.shape[1])
    for _ in range(30):
        eta = design.offset + design.x @ found.estimates + z @ u
        rows = stats.poisson(np.exp(eta)) if family == "poisson" else stats.binom(4, expit(eta))
        precision = z.T * design.weights * rows.var() @ z + np.eye(len(u))
        u += np.linalg.solve(precision, z.T * design.weights @ (design.y - rows.mean()) - u)
        if np.allclose(z @ u + design.offset + design.x @ found.estimates, eta, 0, 1e-10):
            break
    plain = -2 * design.weights @ rows.logpmf(design.y) + u @ u + np.linalg.slogdet(precision)[1]
    assert found.deviance == pytest.approx(plain, abs=1e-6)
    assert_gradient(laplace, point)


@pytest.mark.parametrize("random", RANDOM[:2])
@pytest.mark.parametrize("family", ["ordinal", "gamma"])
def test_laplace_with_a_shape(family, random):
    design = design_for("count + 1", random)
    design = replace(design, weights=None) if family == "gamma" else design
    response = response_of(design, family)
    layout = Layout(design.groupings, response.weights)
    laplace = Laplace(Regression(design, response), layout)
    point = np.random.default_rng(0).normal(size=len(laplace.start))
    found = laplace(point)
    coefficients, shape = np.split(found.estimates, [len(design.names)])

    def loglik(eta):
        if family == "gamma":
            return stats.gamma.logpdf(design.y, np.exp(shape), scale=np.exp(eta - shape))
        cuts, y = np.cumsum([0, *np.exp(shape)]), design.y.astype(int)
        cuts = np.array([-np.inf, *cuts - cuts.mean(), np.inf])
        return design.weights * np.log(expit(cuts[y] - eta) - expit(cuts[y - 1] - eta))

    z = z_lambda(layout, point[: len(layout.start)])
    u, h = np.zeros(z.shape[1]), 1e-3
    for _ in range(12):
        eta = design.offset + design.x @ coefficients + z @ u
        down, here, up = (loglik(eta + step) for step in (-h, 0, h))
        precision = z.T * (2 * here - up - down) / h**2 @ z + np.eye(len(u))
        u += np.linalg.solve(precision, z.T @ (up - down) / (2 * h) - u)
    plain = -2 * here.sum() + u @ u + np.linalg.slogdet(precision)[1]
    assert found.deviance == pytest.approx(plain, abs=1e-3)
    assert_gradient(laplace, point)


def test_the_gradient_at_the_joint_modes():
    design = design_for("cbind(count, 4 - count)", RANDOM[0])
    layout = Layout(design.groupings, design.weights)
    joint = JointModes(Regression(design, response_of(design, "binomial")), layout)
    assert_gradient(joint, np.random.default_rng(0).normal(size=len(joint.start)))


def test_modes_and_their_variances_are_those_of_the_joint_normal():
    design = design_for("y", "(1|block) + (I(10 * x + 3)|item) + (z||reader)")
    fit = fit_design(design, "")
    z = np.hstack([full(g.codes, np.hstack(g.blocks)) for g in design.groupings])
    blocks = [each.covariance for each in fit.random for _ in each.modes]
    prior, fixed = linalg.block_diag(*blocks), design.offset + design.x @ fit.coefficients
    gain = prior @ z.T @ np.linalg.inv(z @ prior @ z.T + np.diag(fit.sigma**2 / design.weights))
    modes = gain @ (design.y - fixed)
    found = np.concatenate([each.modes.ravel() for each in fit.random])
    np.testing.assert_allclose(found, modes, atol=1e-9)
    np.testing.assert_allclose(fit.linear_predictor, fixed + z @ modes)
    own = linalg.block_diag(*map(np.ones_like, blocks))
    variances = linalg.block_diag(*(block for each in fit.random for block in each.variances))
    np.testing.assert_allclose(variances, own * (prior - gain @ z @ prior), atol=1e-9)
