"""On simulated data, the tests keep their stated error rates and find what was planted.

The routines are called directly, because thousands of whole runs would be too slow.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wuglab.protocol.seeds import over_seeds
from wuglab.stats.correlations import correlations
from wuglab.stats.equivalence import equivalence_test
from wuglab.stats.permutation import max_t_test


def heads(random, shared, items=30, tests=40):
    """Heavy-tailed differences with no effect, correlated across tests and on unequal scales."""
    noise = random.standard_t(4, (items, tests)) + shared * random.standard_t(4, (items, 1))
    return noise * np.geomspace(0.01, 10, tests)


def is_near(rate, expected, n):
    return abs(rate - expected) < 3 * np.sqrt(expected * (1 - expected) / n)


@pytest.mark.parametrize("shared", [0, 3])
def test_permutation_keeps_the_family_wise_rate(shared):
    random = np.random.default_rng(shared)
    runs = [max_t_test(heads(random, shared), permutations=199, seed=i) for i in range(600)]
    assert is_near(np.mean([(run["p_adjusted"] <= 0.05).any() for run in runs]), 0.05, 600)
    assert is_near(np.mean([run["p"][0] <= 0.05 for run in runs]), 0.05, 600)


def test_permutation_finds_a_planted_effect_in_the_quietest_test():
    random = np.random.default_rng(0)
    planted = np.eye(40)[0] * 0.02
    found = np.array(
        [
            max_t_test(heads(random, 0.5) + planted, permutations=199, seed=i)["p_adjusted"] <= 0.05
            for i in range(100)
        ]
    )
    assert found[:, 0].mean() > 0.9
    assert found[:, 1:].any(axis=1).mean() < 0.12


def equivalent(effect, n=50, runs=20_000):
    samples = np.random.default_rng(0).normal(effect, 1, (runs, n))
    return (equivalence_test(samples.mean(axis=1), stats.sem(samples, 1), n - 1, 0.5) < 0.05).mean()


def test_equivalence_keeps_its_rate_at_either_bound_and_finds_a_true_zero():
    assert is_near(equivalent(0.5), 0.05, 20_000)
    assert is_near(equivalent(-0.5), 0.05, 20_000)
    assert equivalent(0.8) < 0.001
    assert equivalent(0) > 0.9


def test_few_items_are_no_evidence_of_equivalence():
    assert equivalent(0, n=5) < 0.05


def test_correlations_and_their_differences_hold_their_level_when_sentences_share_items():
    random, items = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    missed, rejected = [], []
    for _ in range(200):
        y, a, b = random.normal(size=(3, 40))[:, items] + 0.5 * random.normal(size=(3, 160))
        alone, pairs = correlations(pd.DataFrame({"a": y + a, "b": y + b}), y, items)
        missed.append(not alone["a"].low < 0.5**0.5 < alone["a"].high)
        rejected.append(pairs["a", "b"].significant)
    assert 0.01 < np.mean(missed) < 0.09
    assert 0.01 < np.mean(rejected) < 0.09


@pytest.mark.parametrize(("by_seed", "by_item"), [(0, 1), (1, 0), (0.3, 1)])
def test_the_error_rate_holds_whether_seeds_or_items_vary(by_seed, by_item):
    random = np.random.default_rng(0)

    def found(effect):
        y = random.normal(effect, by_seed, (3, 1)) + random.normal(0, by_item, 20)
        y += random.normal(0, 0.5, y.shape)
        fits = {"estimate": y.mean(1), "se": stats.sem(y, 1), "df": 19}
        return over_seeds(pd.DataFrame(fits).assign(singular=False, converged=True)).p < 0.05

    assert np.mean([found(0) for _ in range(200)]) < 0.085
    assert np.mean([found(4) for _ in range(20)]) > 0.8
