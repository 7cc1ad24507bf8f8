"""Simulated changes in attention, since adapting a model until it gave them would be too slow."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from wuglab.studies.primed_heads.study import differences, observations, shifts


def analysed(tests, change):
    """The study's tables if the odd primes of 6 lists change each test sentence's logit so."""
    rows = pd.concat(
        tests.assign(list=str(name), primes=primes, change=change(name) if primes == "odd" else 0)
        for name in range(6)
        for primes in ("odd", "control")
    )
    attention = rows.assign(model="m", repeat=1, relation="dobj", row=rows.index)
    return differences(shifts(attention.drop(columns="item"), tests), {"odd": "control"})


def test_lists_that_agree_do_not_hide_the_spread_of_the_test_sentences():
    random = np.random.default_rng(0)
    tests, sentences = pd.DataFrame({"condition": ["all"] * 6, "item": ""}), random.normal(size=6)
    found = observations(analysed(tests, lambda _: sentences + random.normal(0, 0.001, 6)))
    expected = ttest_1samp(sentences, 0).statistic
    assert ttest_1samp(found["value"], 0).statistic == pytest.approx(expected, rel=0.02)


def test_tests_are_matched_by_item_and_unequal_conditions_keep_their_plain_means():
    conditions = ["plausible"] * 4 + ["implausible"] * 3
    tests = pd.DataFrame({"condition": conditions, "item": list("abcdcba")})
    change = np.array([1, 2, 4, 9, 3, 1, 0])
    found = analysed(tests, lambda _: change).groupby("tested")["effect"].mean()
    assert found["plausibility effect"] == pytest.approx(4 - 4 / 3)
    assert found["all"] == pytest.approx((4 + 4 / 3) / 2)
    paired = analysed(tests.drop(index=3), lambda _: np.delete(change, 3))
    assert paired.query("tested != 'all'")["effect"].tolist() == pytest.approx([1] * 18)
