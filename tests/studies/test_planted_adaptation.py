"""garden-paths, datives and reading on simulated measurements, where the truth is known.

The measurements go straight to the studies' steps, since hundreds of whole runs would be too slow.
"""

import numpy as np
import pandas as pd
import pytest
from adaptation_designs import first_tests, steps_of
from null_simulations.study_adaptation import block_test, garden_path_test
from scipy import stats
from study_designs import SMALL, stories

import wuglab
from wuglab.studies.datives import analysis
from wuglab.studies.reading import likelihood, regression

STORIES = stories()
ADAPTED, FROZEN = "published slope, adapted", "published slope, frozen"
DOUBLE, PREPOSITIONAL = STRUCTURES = ("double-object", "prepositional")


def test_a_planted_fall_after_blocks_is_found():
    test = block_test(np.random.default_rng(0), splits=20, fall=0.4)
    assert test.sign == -1 and test.low < -0.4 < test.high


def test_a_planted_slope_is_recovered_whatever_the_items_difficulty():
    difficulty = np.random.default_rng(0).normal(10, 4, 40)
    steps = steps_of("garden-paths", "bundled")
    trials = wuglab.counterbalance(steps("regions"), reverse=True).query("condition != 'filler'")
    order, ambiguous = trials.groupby("list").cumcount() + 1, trials["condition"] == "ambiguous"
    frozen = difficulty[trials["item"].astype(int) - 1] + 3 * ambiguous
    change = -(0.01 + 0.08 * ambiguous) * order
    steps.known["trials"] = trials.assign(
        model="m",
        sequence=trials["direction"],
        item_order=order,
        surprisal=frozen,
        adapted_surprisal=frozen + change,
        change=change,
    )
    found = steps("estimates").groupby("analysis")["estimate"]
    assert found.mean().to_dict() == pytest.approx(
        {
            "penalty slope": -0.08,
            "unambiguous slope": -0.01,
            "ambiguous slope": -0.09,
            "frozen penalty": 3,
        }
    )
    parts = steps("slopes").groupby("analysis")["slope"].mean()
    assert parts.drop("corrected unambiguous slope").to_dict() == pytest.approx(
        found.mean().drop("frozen penalty").to_dict()
    )
    # The trend over all trials is about the mean of the two slopes, which leaves half the gap.
    assert parts["corrected unambiguous slope"] == pytest.approx(0.04, abs=0.002)


def test_a_planted_slope_is_found_over_orders_and_items():
    random = np.random.default_rng(0)
    tests = [garden_path_test(random, orders=4, slope=-0.08) for _ in range(5)]
    assert all(test["p"] < 0.05 and 3 <= test["df"] <= 39 for test in tests)


def made_gains(by_rate):
    """Each rate's gain on shared words, shared syntax and neither; double objects prime more."""
    sets = (analysis.WORDS, analysis.SYNTAX, analysis.NEITHER)
    rows = [
        ("m", 1, primed, lr, lr == 0.02, False, shared, gain + (primed == DOUBLE))
        for lr, gains in by_rate.items()
        for primed in STRUCTURES
        for shared, gain in zip(sets, gains, strict=True)
    ]
    columns = ["model", "repeat", "primed", "lr", "main_rate", "diverged", "shared", "gain"]
    found = analysis.estimates(pd.DataFrame(rows, columns=columns))
    return found.reset_index().set_index("analysis")["estimate"]


def test_the_two_adapted_models_are_compared_on_one_test_set():
    found = made_gains({0.02: (5, 3, 2.5)})
    assert found[f"{analysis.ADVANTAGE} {DOUBLE}"] == (3 + 1) - 2.5
    assert found[f"{analysis.ADVANTAGE} {PREPOSITIONAL}"] == 3 - (2.5 + 1)


@pytest.mark.parametrize(("syntax", "runs", "least", "most"), [(0, 30, 0, 0.1), (0.3, 4, 0.8, 1)])
def test_planted_syntax_is_found_and_a_general_gain_does_not_fake_it(syntax, runs, least, most):
    random = np.random.default_rng(0)
    sets = (analysis.WORDS, analysis.SYNTAX, analysis.NEITHER)
    levels = {"model": range(runs), "repeat": range(10), "primed": STRUCTURES, "shared": sets}
    rows = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)

    def drawn(sd, *keys):
        groups = rows.groupby(["model", "repeat", *keys]).ngroup()
        return random.normal(0, sd, groups.max() + 1)[groups]

    rows["double"] = (rows["primed"] == DOUBLE) == (rows["shared"] == analysis.SYNTAX)
    gain = 2 + rows["double"] + syntax * (rows["shared"] == analysis.SYNTAX)
    gain += drawn(0.5, "double") + drawn(0.1, "primed") + drawn(0.05, "primed", "shared")
    steps = steps_of("datives", SMALL["datives"])
    steps.known["gains"] = rows.assign(gain=gain, lr=20, main_rate=True, diverged=False)
    tests = first_tests(steps, "datives")
    found = tests.loc[tests["analysis"].str.startswith(analysis.ADVANTAGE), "p"] < 0.05
    assert least <= found.mean() <= most


def test_the_claim_about_high_rates_needs_a_rate_that_hurts():
    assert made_gains({0.02: (5, 3, 2), 0.2: (9, 9, 9), 2: (4, 0, 0)})[analysis.HIGH_RATE] == 2
    assert analysis.HIGH_RATE not in made_gains({0.02: (5, 3, 2), 0.2: (9, 4, 2)})


def test_a_planted_effect_of_adapted_surprisal_is_found_in_readers_times():
    random = np.random.default_rng(1)
    frozen = random.normal(8, 3, len(STORIES))
    words = STORIES.assign(
        model="m", surprisal=frozen, adapted_surprisal=frozen + random.normal(0, 2, len(frozen))
    )
    times = pd.concat(
        STORIES[["story", "zone"]].assign(
            reader=f"r{pace}",
            rt=pace + 5 * words["adapted_surprisal"] + random.normal(0, 3, len(frozen)),
        )
        for pace in (250, 300, 380)
    )
    steps = steps_of("reading", times.merge(STORIES.drop(columns="rt")))
    steps.known["words"] = words
    slopes = steps("slopes").groupby("analysis")["estimate"].mean()
    assert slopes[ADAPTED] == pytest.approx(5 * words["adapted_surprisal"].std(), rel=0.1)
    assert abs(slopes[FROZEN]) < 1
    assert steps("comparisons")["df"].tolist() == [1, 1, 2, 2]
    assert (steps("comparisons")["p"] < 0.001).tolist() == [True, False, True, False]
    formula = regression.pooled("published", "both", steps("times"))
    assert formula.endswith("(1|word) + (1|reader)")


def held_out_tests(frozen_ms, adapted_ms, runs):
    """The held-out tests of experiments in which the two surprisals correlate at .99."""
    random, parts = np.random.default_rng(0), []
    for model in range(runs):
        rows = pd.DataFrame(random.normal(size=(2000, 3)), columns=["length", "position", "rt"])
        rows["story"], rows["zone"] = np.divmod(rows.index, 200)
        frozen = rows["length"] + random.normal(8, 3, len(rows))
        adapted = frozen + random.normal(0, 0.45, len(rows))
        pace = random.normal(300, 30, 10)[rows["story"]]
        rt = pace + 3 * rows["length"] + frozen_ms * frozen + adapted_ms * adapted + 8 * rows["rt"]
        parts.append(rows.assign(model=model, surprisal=frozen, adapted_surprisal=adapted, rt=rt))
    steps = steps_of("reading", STORIES)
    times = pd.concat(parts, ignore_index=True).assign(in_published=True, in_controlled=False)
    steps.known["estimates"] = likelihood.held_out(times).assign(
        unit=likelihood.UNIT, family=lambda rows: rows["analysis"]
    )
    tests = first_tests(steps, "reading", slice(1, 2))
    return (tests["p_adjusted"] < 0.05).groupby(tests["analysis"].str.split(", ").str[1]).mean()


def test_held_out_likelihood_credits_only_the_surprisal_that_made_the_times():
    found = held_out_tests(0, 5, runs=15)
    assert found["adapted"] > 0.8 and found["frozen"] < 0.1
    found = held_out_tests(5, 0, runs=40)
    assert found["frozen alone"] == 1 and found["adapted"] <= 0.05


def test_one_readers_effect_is_not_taken_for_everyones():
    random, words = np.random.default_rng(0), stories("abcdefgh", 5)
    frozen, adapted = random.normal(8, 3, (2, len(words)))
    readers = pd.concat(
        words.assign(reader=name, rt=random.normal(300 + slope * frozen, 10))
        for name, slope in {"a": 12, "b": 5, "c": 5}.items()
    )
    steps = steps_of("reading", readers)
    steps.known["words"] = words.assign(model="m", surprisal=frozen, adapted_surprisal=adapted)
    steps.known["gains"] = steps.known["slopes"] = pd.DataFrame()
    name = "published likelihood, frozen alone"
    by_story = steps("held_out").query("analysis == @name").groupby("story")["estimate"].mean()
    assert stats.ttest_1samp(by_story, 0).pvalue < 0.001
    test = first_tests(steps, "reading", slice(1, 2)).set_index("analysis").loc[name]
    assert test["df"] < 3 and test["p"] > 0.05
