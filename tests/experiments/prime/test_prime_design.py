"""Which primes each run reads, asked directly, since running every design would be too slow."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted_priming import design_of
from priming_designs import stimuli

from wuglab import WuglabWarning
from wuglab.experiments.prime.prime_sets import primes_of_runs, settle_repeats
from wuglab.experiments.prime.words import shuffle_words


def test_a_row_with_no_list_is_in_every_list():
    frame = stimuli(lists=2)
    frame.loc[frame["phase"] == "test", "list"] = ""
    design = design_of(frame)
    assert [len(design.tests(name)) for name in design.names] == [18, 18]


def test_classes_are_the_columns_that_group_structures():
    frame = stimuli()
    frame["voice"] = frame["structure"].replace({"cleft": "active"})
    frame = frame.assign(note="same", name=frame["structure"], rating=range(len(frame)))
    assert design_of(frame).classes() == {
        "voice": {"active": "active", "passive": "passive", "cleft": "active"}
    }


@given(st.lists(st.sampled_from(["dog", "saw", "Ann", "the", "ran"]), min_size=1), st.integers())
def test_shuffling_keeps_the_words_and_changes_the_order(words, seed):
    sentence = f"What {' '.join(words)}?"
    shuffled = shuffle_words(sentence, Random(seed))
    assert shuffled != sentence and shuffled[0].isupper() and shuffled.endswith("?")
    assert sorted(shuffled[:-1].lower().split()) == sorted(sentence[:-1].lower().split())
    assert "What" not in shuffled[1:] and "ann" not in shuffled


def test_the_first_order_is_the_tables_and_no_order_comes_twice():
    runs = primes_of_runs(design_of(stimuli(lists=3)), 6, seed=0)
    orders = runs.query("list == '1' and structure == 'active'").groupby("repeat")["index"]
    assert orders.agg(tuple).iloc[0] == (0, 3, 6)
    assert orders.agg(tuple).nunique() == 6
    assert runs.groupby("prime_set")["list"].agg(set).tolist() == [{"1"}, {"2"}, {"3"}]


def test_one_lists_primes_are_divided_among_its_runs_and_matched_primes_stay_together():
    frame = stimuli(primes=12)
    runs = primes_of_runs(design_of(frame), 5, seed=0)
    assert sorted(runs["index"]) == frame.query("phase == 'prime'").index.tolist()
    assert runs.query("structure == 'cleft'").groupby("prime_set").size().tolist() == [
        3,
        3,
        2,
        2,
        2,
    ]
    assert (runs.groupby(frame["item"][runs["index"]].to_numpy())["repeat"].nunique() == 1).all()


@pytest.mark.parametrize("shared", [["active", "passive", "cleft"], ["cleft"]])
def test_lists_that_share_any_structures_primes_count_as_one(shared):
    frame = stimuli(lists=3, primes=5)
    common = (frame["phase"] == "prime") & frame["structure"].isin(shared)
    frame = frame.assign(list=frame["list"].mask(common, ""))[~common | (frame["list"] == "1")]
    design = design_of(frame)
    runs = primes_of_runs(design, settle_repeats(design, None), seed=0)
    assert runs["prime_set"].nunique() == 5
    assert (runs.groupby("text")["prime_set"].nunique() == 1).all()


def test_repeats_make_five_runs_but_no_two_runs_are_the_same():
    designs = [design_of(stimuli(lists=n, primes=k)) for n, k in [(1, 6), (1, 3), (2, 4), (5, 3)]]
    assert [settle_repeats(design, None) for design in designs] == [5, 3, 3, 1]
    with pytest.warns(WuglabWarning, match="allows 2 different runs"):
        assert settle_repeats(design_of(stimuli(lists=3, primes=2)), 9) == 2
