from random import Random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from priming_designs import design_of, stimuli

from wuglab import WuglabError, WuglabWarning
from wuglab.experiments.prime.units import Procedure, _prime_sets, settle_repeats
from wuglab.experiments.prime.words import cautions, shared_content_words, shuffle_words


def changed(row, column, value):
    frame = stimuli(lists=2)
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (changed(1, "phase", "filler"), "row 2: phase is 'filler'"),
        (changed(2, "structure", ""), "row 3: structure is empty"),
        (changed(0, "structure", "actve"), "list 2 has no prime sentence of actve"),
        (changed(20, "sentence", "No role here."), "row 21: this test sentence has no role verb"),
        (stimuli().query("phase == 'test'"), "no row whose phase is prime"),
        (stimuli().drop(columns="phase"), "no column 'phase'"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(frame, message):
    with pytest.raises(WuglabError, match=message):
        design_of(frame, role="verb")


def test_a_row_with_no_list_is_in_every_list():
    frame = stimuli(lists=2)
    frame.loc[frame["phase"] == "test", "list"] = ""
    design = design_of(frame)
    assert [len(design.tests(name)) for name in design.lists] == [18, 18]
    assert "not independent" in cautions(design)[0]


def test_classes_are_the_columns_that_group_structures():
    frame = stimuli()
    frame["voice"] = frame["structure"].replace({"cleft": "active"})
    frame = frame.assign(note="same", name=frame["structure"], rating=range(len(frame)))
    assert design_of(frame).classes() == {
        "voice": {"active": "active", "passive": "passive", "cleft": "active"}
    }


def test_shared_content_words_are_found_through_their_endings():
    assert cautions(design_of(stimuli())) == []
    assert shared_content_words(design_of(changed(20, "sentence", "The Cooks call."))) == [
        "call",
        "cooks",
    ]


@given(st.lists(st.sampled_from(["dog", "saw", "Ann", "the", "ran"]), min_size=1), st.integers())
def test_shuffling_keeps_the_words_and_changes_the_order(words, seed):
    sentence = f"What {' '.join(words)}?"
    shuffled = shuffle_words(sentence, Random(seed))
    assert shuffled != sentence and shuffled[0].isupper() and shuffled.endswith("?")
    assert sorted(shuffled[:-1].lower().split()) == sorted(sentence[:-1].lower().split())
    assert "What" not in shuffled[1:] and "ann" not in shuffled


def test_the_first_order_is_the_tables_and_no_order_comes_twice():
    design = design_of(stimuli())
    orders = pd.DataFrame(
        labels | {"rows": tuple(primes.rows)}
        for labels, primes in _prime_sets(design, Procedure(repeats=6))
    )
    active = orders[orders["primed"] == "active"]
    assert active["rows"].iloc[0] == (1, 4, 7)
    assert active["rows"].nunique() == 6


def test_repeats_make_five_runs_but_never_exceed_the_orders():
    assert [settle_repeats(design_of(stimuli(lists=n)), None) for n in (1, 2, 5)] == [5, 3, 1]
    with pytest.warns(WuglabWarning, match="same order twice"):
        assert settle_repeats(design_of(stimuli(primes=2)), 9) == 2
