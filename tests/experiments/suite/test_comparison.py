"""The comparison of models, on planted accuracies, since scoring 20,000 items is too slow."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from wuglab import WuglabWarning
from wuglab.experiments.suite import comparison as comparing
from wuglab.experiments.suite.texts import results_paragraph


def accuracies(gains, n_suites=20, seed=0, spread=0.4):
    random = np.random.default_rng(seed)
    ease = random.normal(1, 1, n_suites)
    rows = [
        (model, f"s{i}", 1000, random.binomial(1000, expit(random.normal(own + gain, spread))))
        for model, gain in gains.items()
        for i, own in enumerate(ease)
    ]
    return pd.DataFrame(rows, columns=["model", "suite", "n", "correct"])


def comparison(accuracy):
    differences = comparing.differences(accuracy).corrected()
    return comparing.comparison(differences)


def test_each_model_is_compared_with_the_first_over_suites():
    table = accuracies({"m": 0, "worse": -1, "alike": 0})
    found = comparison(table)
    assert found["model"].tolist() == ["worse", "alike"]
    logits = table.assign(logit=np.log(table["correct"] / (1000 - table["correct"])))
    means = logits.groupby("model", sort=False)["logit"].mean()
    np.testing.assert_allclose(found["estimate"], means[1:] - means["m"], atol=0.02)
    *_, worse, alike = results_paragraph(table.assign(accuracy=0.5), found)
    assert "worse was less accurate than m" in worse
    assert "alike was not significantly more or less accurate than m" in alike


def test_a_third_model_does_not_change_the_comparison_of_two():
    table = accuracies({"m": 0, "alike": 0.1, "worse": -1})
    numbers = ["estimate", "low", "high", "p"]
    alone = comparison(table[table["model"] != "worse"])
    assert comparison(table)[numbers].iloc[0].tolist() == alone[numbers].iloc[0].tolist()


def test_where_there_is_no_comparison():
    assert comparison(accuracies({"m": 0})) is None
    assert comparison(accuracies({"m": 0, "other": 1}, n_suites=19)) is None
    with pytest.warns(WuglabWarning, match="not compared.*separation"):
        assert comparison(accuracies({"m": 0, "perfect": 50})) is None
