"""The experiments that `power` simulates.

They are drawn directly, because `power` would show a fault only after thousands of fits.
"""

import numpy as np
import pandas as pd
import pytest
from rating_designs import table

from wuglab.stats.design import build_design
from wuglab.stats.formula import parse_formula
from wuglab.stats.mixed import fit_model
from wuglab.stats.population import Population
from wuglab.stats.power_designs import LatinSquare, Pilot

RATINGS = table("ratings")


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_a_fit_to_a_large_draw_finds_the_stated_truth(family):
    formula, random = parse_formula("y ~ x + (x|item) + (1|reader)"), np.random.default_rng(0)
    rows = LatinSquare(formula, {}, {}).rows({"item": 150, "reader": 60}, random)
    design = build_design(rows, formula, "treatment", {})
    sds = {"item": 0.8, "item:x": 0.4, "reader": 0.5} | (
        {"residual": 2} if family == "gaussian" else {}
    )
    truth = Population.unknown(design, family).stated({"Intercept": 0, "x": 0.5}, sds, np.eye(2))
    truth.correlations[0][:] = [[1, 0.6], [0.6, 1]]
    fit = fit_model(rows.assign(y=truth.draw(design, random)), formula.text, family=family)
    found = Population.of(fit)
    assert found.sds == pytest.approx(sds, rel=0.25)
    assert found.coefficients[1] == pytest.approx(0.5, abs=0.12)
    assert found.correlations[0][0, 1] == pytest.approx(0.6, abs=0.25)


def latin_square(sizes):
    formula = parse_formula("y ~ c * kind * age + (1|item) + (1|reader)")
    levels = {"c": ["a", "b"], "kind": ["noun", "verb"], "age": ["old", "young"]}
    layout = LatinSquare(formula, levels, {"kind": "item", "age": "reader"})
    return layout.rows(sizes, np.random.default_rng(0))


def assert_balanced(rows, sizes):
    assert rows.groupby(["item", "reader"]).size().tolist() == [1] * np.prod(list(sizes.values()))
    for keys in (["c", "kind", "age"], ["item", "c", "age"], ["reader", "c", "kind"]):
        assert rows.groupby(keys).size().nunique() == 1
    assert rows.groupby("item")["kind"].nunique().eq(1).all()
    assert rows.groupby("reader")["age"].nunique().eq(1).all()


@pytest.mark.parametrize("sizes", [{"item": 4, "reader": 20}, {"item": 12, "reader": 4}])
def test_stated_and_resized_designs_are_balanced(sizes):
    assert_balanced(latin_square(sizes), sizes)
    pilot = latin_square({"item": 8, "reader": 8}).sample(frac=1, random_state=0)
    pilot = pilot.assign(y=np.random.default_rng(0).normal(size=64))
    pilot["half"] = pilot["item"] * 2 + pilot["reader"] % 2
    layout = Pilot(fit_model(pilot, "y ~ c * kind * age + (1|item) + (1|reader) + (1|half)").design)
    assert layout.varied([]) == ["item", "reader"]
    rows = layout.rows(sizes, np.random.default_rng(1))
    assert_balanced(rows, sizes)
    assert rows.groupby("half")["item"].nunique().eq(1).all()  # still nested


@pytest.mark.parametrize(("family", "y"), [("ordinal", "rating"), ("gamma", "rt")])
def test_power_draws_from_the_pilots_model(family, y):
    pilot = fit_model(RATINGS, f"{y} ~ a + x", family=family)
    large = fit_model(pd.concat([RATINGS] * 60, ignore_index=True), pilot.formula, family=family)
    drawn = Population.of(pilot).draw(large.design, np.random.default_rng(0))
    again = fit_model(large.design.data.assign(**{y: drawn}), pilot.formula, family=family)
    assert (abs(again.terms["estimate"] - pilot.terms["estimate"]) < 4 * again.terms["se"]).all()
    assert (again.residual_sd or 0) == pytest.approx(pilot.residual_sd or 0, rel=0.03)
