"""The statistics, on made-up scores, since adapting a model for each design would be too slow."""

import numpy as np
import pandas as pd
import pytest
from planted_priming import design_of, simulated
from priming_designs import stimuli

import wuglab
from wuglab.experiments.prime.charts import distances
from wuglab.experiments.prime.effects import adaptation_effect, trial_table
from wuglab.experiments.prime.observations import cell_values
from wuglab.experiments.prime.study import plan

STRUCTURES = ["active", "passive", "cleft"]


def kinship(primed, tested, kind):
    if kind == "shuffled":
        return 0.1
    return 1.0 if primed == tested else 0.6 if "passive" not in (primed, tested) else 0.4


def trials_of(frame, noise=0.01):
    design = design_of(frame)
    tables = simulated(design, kinship, noise=noise)
    tables["primed"]["prime_set"] = tables["primed"]["list"]
    return trial_table(design, tables["frozen"], tables["primed"], "weights")


def outcome_of(frame, model, shuffled=False, gain=kinship):
    kinds = ("intact", "shuffled") if shuffled else ("intact",)
    tables = simulated(design_of(frame), gain, kinds=kinds, model=model.label)
    return plan(wuglab.PrimingDesign(frame, repeats=1, shuffled=shuffled), model).combine(tables)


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
        "same against different, beyond shuffled words": (0.6 + 0.5 + 0.5) / 3,
        "class voice = active": 0.2,
    }
    assert dict(tests.loc[list(expected), "estimate"]) == pytest.approx(expected, abs=0.02)
    assert (tests["p_adjusted"] < 0.05).all()


@pytest.mark.parametrize(
    ("advantage", "helps", "more"),
    [(0.5, "help", "more"), (-0.5, "help", "less"), (0, "are not shown to help", "more")],
)
def test_the_answer_follows_the_data(causal, advantage, helps, more):
    frame = stimuli(lists=3).query("structure != 'cleft'")
    outcome = outcome_of(frame, causal, gain=lambda p, t, kind: 1 + advantage * (p == t))
    assert f"primes {helps} sentences of their own structure {more} than" in outcome.answer[0]
    overall = wuglab.Results(outcome.tables["tests"]).one(family="overall")
    assert overall.comparison == "same − different"
    assert (overall.first_mean, overall.second_mean) == pytest.approx((1 + advantage, 1), abs=0.02)


def test_an_advantage_that_shuffled_words_give_too_is_not_put_down_to_word_order(causal):
    frame = stimuli(lists=3).query("structure != 'cleft'")
    outcome = outcome_of(frame, causal, shuffled=True, gain=lambda p, t, kind: 1 + 0.5 * (p == t))
    assert "primes help sentences" in outcome.answer[0]
    assert "is not shown to differ from the 0.5" in outcome.answer[1]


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


def test_a_test_sentence_that_recurs_in_other_lists_is_one_matched_set():
    frame = stimuli(lists=3)
    clefts = (frame["phase"] == "test") & (frame["structure"] == "cleft")
    frame.loc[clefts, "sentence"] = frame.loc[clefts, "sentence"].tolist()[:3] * 3
    assert trials_of(frame)["matched_set"].nunique() == 3


def test_cells_with_unequal_numbers_of_tests_keep_their_plain_means():
    trials = trials_of(stimuli(tests=5).drop(index=[9, 12, 13]), noise=1)
    plain = trials.groupby(["primed", "tested"])["effect"].mean()
    assert dict(cell_values(trials, "effect").mean()) == pytest.approx(dict(plain))


@pytest.mark.parametrize(
    ("frame", "need"),
    [
        (stimuli(), "need 3 runs with different primes and this design has 1"),
        (stimuli(lists=2), "need 3 runs with different primes and this design has 2"),
        (
            stimuli(lists=3, tests=1)
            .query("phase == 'prime' or list == '1'")
            .assign(list=lambda rows: rows["list"].mask(rows["phase"] == "test", "")),
            "need 3 independent test sentences of each structure and this design has 1",
        ),
    ],
)
def test_a_design_too_small_for_a_test_gives_means_and_says_what_it_needs(causal, frame, need):
    outcome = outcome_of(frame, causal)
    assert outcome.tables["matrix"]["effect"].notna().all()
    assert outcome.tables["matrix"]["low"].isna().all()
    assert outcome.tables["tests"]["p"].isna().all()
    assert need in " ".join(outcome.answer)
    assert not outcome.files


def test_frozen_scores_are_one_unit_a_list(causal):
    units = plan(wuglab.PrimingDesign(stimuli(lists=2), repeats=2), causal).units
    assert len(units) == 2 + 2 * 3 * (2 + 1)
    assert [unit.key[1] for unit in units if len(unit.key) == 2] == ["1", "2"]
