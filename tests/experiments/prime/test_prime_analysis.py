"""The statistics, on made-up scores whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from priming_designs import design_of, simulated, stimuli
from scipy.stats import ttest_1samp

import wuglab
from wuglab.experiments.prime.charts import distances
from wuglab.experiments.prime.effects import Cells, adaptation_effect, ratio, trial_table
from wuglab.experiments.prime.experiment import plan
from wuglab.experiments.prime.observations import formula, rows_of_values

STRUCTURES = ["active", "passive", "cleft"]


def kinship(primed, tested, kind):
    if kind == "shuffled":
        return 0.1
    return 1.0 if primed == tested else 0.6 if "passive" not in (primed, tested) else 0.4


def observations(values):
    """A row of `values` is a run and a list of its own."""
    index = [(str(r), f"run {r}", (r, s)) for r, s in np.ndindex(values.shape)]
    frame = pd.DataFrame(index, columns=["list", "run", "matched_set"]).astype(str)
    return pd.Series(values.ravel(), pd.MultiIndex.from_frame(frame))


def estimate(values):
    rows = rows_of_values(values)
    return wuglab.fit(rows, formula(rows)).iloc[0]


def outcome_of(frame, model, shuffled=False):
    kinds = ("intact", "shuffled")[: 1 + shuffled]
    tables = simulated(design_of(frame), kinship, kinds=kinds, model=model.label)
    return plan(frame, model, {"repeats": 1, "shuffled": shuffled}).combine(tables)


@pytest.fixture(scope="module")
def planted(causal):
    frame = stimuli(lists=3)
    frame["voice"] = frame["structure"].replace({"cleft": "active"})
    return outcome_of(frame, causal, shuffled=True)


def test_planted_effects_are_recovered(planted):
    matrix = planted.tables["matrix"]
    truth = [
        kinship(p, t, "intact") for p, t in zip(matrix["primed"], matrix["tested"], strict=True)
    ]
    assert matrix["effect"].tolist() == pytest.approx(truth, abs=0.02)
    assert ((matrix["low"] < matrix["effect"]) & (matrix["effect"] < matrix["high"])).all()
    tests = planted.tables["tests"].set_index("analysis")
    expected = {
        "tested passive": 0.6,
        "primed active": 0.5,
        "shuffled cleft": 0.9,
        "class voice = active": 0.2,
    }
    assert dict(tests.loc[list(expected), "estimate"]) == pytest.approx(expected, abs=0.02)
    assert (tests["p_adjusted"] < 0.05).all()


def test_d_and_the_tree_follow_the_planted_classes(planted):
    (row,) = planted.tables["classes"].to_dict("records")
    assert (row["d"], row["d_kin"]) == pytest.approx((0.8 / 0.4, 0.6 / 0.4), abs=0.05)
    apart = distances(planted.tables["matrix"], STRUCTURES)
    assert apart.loc["active"].tolist() == pytest.approx([0, 0.6, 0.4], abs=0.02)
    assert "the most alike structures are active and cleft." in " ".join(planted.findings)


def test_the_adaptation_effect_is_intercept_plus_residual():
    trials = pd.DataFrame(
        np.random.default_rng(0).normal(size=(30, 2)), columns=["surprisal", "gain"]
    )
    centred = trials["surprisal"] - trials["surprisal"].mean()
    slope, intercept = np.polyfit(centred, trials["gain"], 1)
    residual = trials["gain"] - (intercept + slope * centred)
    assert adaptation_effect(trials).tolist() == pytest.approx((intercept + residual).tolist())


def test_the_run_is_the_observation():
    random = np.random.default_rng(0)
    values = random.normal(size=(5, 1)) + random.normal(0, 0.3, size=(5, 50))
    found = estimate(observations(values))
    over_runs = ttest_1samp(values.mean(axis=1), 0)
    assert (found["t"], found["df"]) == pytest.approx((over_runs.statistic, 4), rel=1e-3)


def test_more_orders_of_one_list_do_not_hide_the_spread_of_its_sentences():
    random = np.random.default_rng(0)
    sentences = random.normal(size=8)
    index = pd.MultiIndex.from_product(
        [["1"], list("abcdefghij"), range(8)], names=["list", "run", "matched_set"]
    )
    values = pd.Series(np.tile(sentences, 10) + random.normal(0, 0.01, 80), index)
    found = estimate(values)
    assert found["se"] == pytest.approx(sentences.std(ddof=1) / 8**0.5, rel=0.02)


def test_a_ratio_has_the_ratio_of_means_as_its_mean_and_needs_a_positive_base():
    members, others = pd.Series([1.0, 2.0, 6.0]), pd.Series([2.0, 1.0, 3.0])
    assert ratio(members, others).mean() == pytest.approx(1.5)
    assert ratio(members, -others).isna().all()


def test_cells_with_unequal_numbers_of_tests_keep_their_plain_means():
    design = design_of(stimuli(tests=5).drop(index=[9, 12, 13]))
    trials = trial_table(design, simulated(design, kinship, noise=1), "weights")
    plain = trials.groupby(["primed", "tested"])["effect"].mean()
    assert dict(Cells.of(trials, "effect").values.mean()) == pytest.approx(dict(plain))


def test_one_run_gives_means_and_says_that_it_cannot_test(causal):
    outcome = outcome_of(stimuli(), causal)
    assert outcome.tables["matrix"]["effect"].notna().all()
    assert outcome.tables["matrix"]["low"].isna().all()
    assert outcome.tables["tests"]["p"].isna().all()
    assert "One run allows no test" in " ".join(outcome.findings)
    assert not outcome.files
