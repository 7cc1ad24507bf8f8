"""`Priming`'s ratios, and the values that its tests take as independent."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

import wuglab


def estimate(values, shared):
    """A row of `values` is a run with primes of its own, and a column a test sentence."""
    index = [(r, r, s if shared else f"{r} {s}") for r, s in np.ndindex(values.shape)]
    names = ["run", "prime_set", "matched_set"]
    cells = pd.Series(values.ravel(), pd.MultiIndex.from_tuples(index, names=names))
    return wuglab.fit(wuglab.Priming.independent_values(cells), "value ~ 1").iloc[0]


@pytest.mark.parametrize("spread", [1, 0])
def test_the_test_is_over_the_lists_means_even_if_they_hardly_differ(spread):
    random = np.random.default_rng(0)
    values = random.normal(0, spread, size=(5, 1)) + random.normal(0, 0.3, size=(5, 50))
    found, over_runs = estimate(values, shared=False), ttest_1samp(values.mean(axis=1), 0)
    assert (found["t"], found["df"]) == pytest.approx((over_runs.statistic, 4))


@pytest.mark.parametrize("runs", [8, 16])
def test_more_runs_on_the_same_tests_do_not_hide_the_spread_of_the_sentences(runs):
    random = np.random.default_rng(0)
    sentences = random.normal(size=8)
    values = sentences + random.normal(0, 0.01, (runs, 8))
    found = estimate(values, shared=True)
    assert found["se"] == pytest.approx(sentences.std(ddof=1) / 8**0.5, rel=0.02)
    assert (found["estimate"], found["df"]) == pytest.approx((values.mean(), 7))


def test_a_ratio_has_the_ratio_of_means_as_its_mean_and_needs_a_positive_base():
    members, others = pd.Series([1.0, 2.0, 6.0]), pd.Series([2.0, 1.0, 3.0])
    assert wuglab.Priming.ratio(members, others).mean() == pytest.approx(1.5)
    assert wuglab.Priming.ratio(members, -others).isna().all()


def test_a_ratio_is_missing_if_its_base_may_be_zero():
    sets = pd.MultiIndex.from_arrays([range(5)] * 2, names=["prime_set", "matched_set"])
    members, noise = pd.Series(1.0, sets), pd.Series([-0.2, -0.1, 0, 0.1, 0.2], sets)
    assert wuglab.Priming.ratio(members, 0.19 + noise).isna().all()  # the margin is 0.196
    assert wuglab.Priming.ratio(members, 0.2 + noise).mean() == pytest.approx(5)
