"""`paired_tests` and `items_for_power` against plain counts and R's answers."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wuglab import items_for_power, paired_tests


def is_near(rate, expected, n):
    return abs(rate - expected) < 3 * np.sqrt(expected * (1 - expected) / n)


def test_permutation_approaches_the_plain_count_over_all_flips():
    values = np.random.default_rng(1).normal(0.6, 1, (7, 3))
    flips = np.array(list(itertools.product([1, -1], repeat=7)))
    t = np.array([stats.ttest_1samp(values * flip[:, None], 0).statistic for flip in flips])
    result = paired_tests(pd.DataFrame(values), permutations=50_000, seed=0)
    np.testing.assert_allclose(result["t"], t[0])
    np.testing.assert_allclose(result["p"], (abs(t) >= abs(t[0])).mean(axis=0), atol=0.01)
    largest = abs(t).max(axis=1, keepdims=True)
    np.testing.assert_allclose(result["p_adjusted"], (largest >= abs(t[0])).mean(axis=0), atol=0.01)
    assert result.equals(paired_tests(pd.DataFrame(values), permutations=50_000, seed=0))


def test_permutation_leaves_missing_missing():
    values = np.array([[1, 0, np.nan, 1], [2, 0, np.nan, np.nan], [4, 0, np.nan, 3.0]])
    result = paired_tests(pd.DataFrame(values), permutations=99, seed=0)
    np.testing.assert_allclose(result["estimate"], [7 / 3, 0, np.nan, 2])
    assert result["p_adjusted"].isna().tolist() == [False, True, True, False]
    assert result["t"][3] == pytest.approx(2)


def test_the_number_of_items_gives_the_power():
    n = items_for_power(-1, 2)
    samples = np.random.default_rng(0).normal(-1, 2, (5000, n))
    assert (n, items_for_power(0.2, 1)) == (34, 199)  # R's power.t.test: 33.4 and 198.2
    assert is_near((stats.ttest_1samp(samples, 0, axis=1).pvalue < 0.05).mean(), 0.808, 5000)
    assert items_for_power(0, 1) == np.inf


def test_the_excess_in_one_head_has_the_p_of_welch_s_test():
    random = np.random.default_rng(0)
    first, second = random.normal(0.5, 1, (50, 1)), random.normal(0, 2, (30, 1))
    found = paired_tests(pd.DataFrame(first), controls=pd.DataFrame(second))["excess_p_adjusted"]
    assert found[0] == pytest.approx(
        stats.ttest_ind(first, second, equal_var=False).pvalue[0], abs=0.02
    )
