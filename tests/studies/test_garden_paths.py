import numpy as np
import pandas as pd
import pytest
from adaptation_designs import SMALL, needs, plan_of

import wuglab
from wuglab import WuglabError
from wuglab.materials.markup import parse_markup
from wuglab.materials.tables import read_table
from wuglab.studies.garden_paths import analysis
from wuglab.studies.garden_paths.protocol import counterbalanced_lists
from wuglab.studies.garden_paths.stimuli import bundled_items, published_items, read_stimuli

ITEMS = SMALL["garden-paths"]


def stimuli_of(frame, spillover=2):
    return read_stimuli(read_table(frame), spillover)


def region(row):
    return parse_markup(row["sentence"]).text.split()[row["first_word"] - 1 : row["last_word"]]


@pytest.mark.parametrize(
    ("items", "n_fillers"),
    [(bundled_items, 80), pytest.param(published_items, 60, marks=needs("garden-paths"))],
)
def test_both_versions_of_an_item_have_the_same_three_word_region(items, n_fillers):
    stimuli = stimuli_of(items())
    assert (len(stimuli.pairs), len(stimuli.fillers)) == (40, n_fillers)
    for pair in stimuli.pairs:
        ambiguous, unambiguous = (stimuli.table.frame.loc[row] for row in pair)
        assert region(ambiguous) == region(unambiguous)
        assert len(region(ambiguous)) == 3
        assert unambiguous["first_word"] == ambiguous["first_word"] + 2


def test_lists_are_balanced_reversed_and_swapped():
    lists = counterbalanced_lists(stimuli_of(bundled_items()), 4, seed=0)
    frames = {key: table.frame for key, table in lists.items()}
    assert len({tuple(frame["sentence"]) for frame in frames.values()}) == 16
    for frame in frames.values():
        assert frame["item"].is_unique
        assert sorted(frame["condition"].value_counts()) == [20, 20, 80]
    first, swapped, back = (
        frames[1, "forward", "a"],
        frames[1, "forward", "b"],
        frames[1, "reversed", "a"],
    )
    assert back["sentence"].tolist() == first["sentence"].tolist()[::-1]
    assert swapped["item"].equals(first["item"])
    assert (swapped["condition"] == first["condition"]).equals(first["condition"] == "filler")


def test_a_trial_is_scored_after_the_trials_before_it_and_no_others(causal):
    run = wuglab.study("garden-paths", causal, stimuli=ITEMS, lr=0.5)
    sentences = counterbalanced_lists(stimuli_of(ITEMS), 1, 0)[1, "reversed", "b"].frame["sentence"]
    last = run.tables["trials"].query("list == '1 reversed b'").iloc[-1]
    with causal.adapted(sentences[: last["trial"] - 1].tolist(), lr=0.5):
        plain = wuglab.surprisal(
            pd.DataFrame({"sentence": [last["sentence"]]}), causal, by="role", spillover=2
        )
    assert (last["item_order"], last["region"]) == (4, plain["text"][0])
    assert 3 * last["adapted_surprisal"] == pytest.approx(plain["surprisal"][0], abs=1e-3)
    assert run.tables["tests"].set_index("analysis").loc[analysis.PENALTY_SLOPE, "df"] == 3


def test_a_planted_slope_is_recovered_whatever_the_items_difficulty():
    difficulty = np.random.default_rng(0).normal(10, 4, 40)
    parts = []
    for (order, direction, half), table in counterbalanced_lists(
        stimuli_of(bundled_items()), 1, 0
    ).items():
        trials = table.frame.query("condition != 'filler'").assign(item_order=range(1, 41))
        ambiguous = trials["condition"] == "ambiguous"
        frozen = difficulty[trials["item"].astype(int) - 1] + 3 * ambiguous
        adapted = frozen - (0.01 + 0.08 * ambiguous) * trials["item_order"]
        names = {"model": "m", "sequence": direction, "list": f"{order} {direction} {half}"}
        parts.append(trials.assign(**names, surprisal=frozen, adapted_surprisal=adapted))
    trials = analysis.with_change(pd.concat(parts, ignore_index=True))
    found = analysis.estimates(trials, analysis.penalties(trials)).groupby("analysis")["estimate"]
    assert found.mean().to_dict() == pytest.approx(
        {
            "penalty slope": -0.08,
            "unambiguous slope": -0.01,
            "ambiguous slope": -0.09,
            "frozen penalty": 3,
        }
    )


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (ITEMS.drop(index=1), "row 1: item 1 has ambiguous"),
        (ITEMS.iloc[2:], "has 3 items"),
        (ITEMS.replace({"unambiguous": "plain"}), "row 2: condition is 'plain'"),
        (ITEMS.assign(sentence="It fell."), "not marked"),
        (ITEMS.assign(sentence="{verb:Go} home."), "row 1: the verb is the first word"),
        (ITEMS.assign(item=""), "row 1: item is empty"),
    ],
)
def test_faulty_items_are_refused(frame, message):
    with pytest.raises(WuglabError, match=message):
        plan_of("garden-paths", frame)
