import pandas as pd
import plain_lstm
import pytest
from study_designs import SMALL, needs, step_of

import wuglab
from wuglab import WuglabError, WuglabWarning

ITEMS = SMALL["datives"]
DOUBLE, PREPOSITIONAL = STRUCTURES = ("double-object", "prepositional")
RUINOUS = 1e4


@pytest.fixture(scope="module")
def run(causal):
    return wuglab.study("datives", causal, stimuli=ITEMS, lr=0.5, rates=str(RUINOUS), repeats=2)


def test_the_two_forms_of_a_bundled_item_differ_by_order_and_to():
    datives = wuglab.stimuli("datives").query("structure != 'filler'")
    forms = datives.pivot(index="item", columns="structure", values="sentence")
    for double, prepositional in forms.map(lambda text: text.rstrip(".").split()).to_numpy():
        assert sorted([*double, "to"]) == sorted(prepositional)


@pytest.mark.filterwarnings("error::wuglab.WuglabWarning")
@pytest.mark.parametrize(
    "stimuli", ["bundled", pytest.param("published", marks=needs("datives", "wikitext-2"))]
)
def test_the_whole_protocol_keeps_primes_and_tests_apart_in_words(causal, stimuli):
    samples = step_of("datives", "samples", causal, stimuli, size="paper")
    assert [len(sample["datives"]) for sample in samples] == [400] * 10
    assert pd.concat(sample["datives"] for sample in samples).index.is_unique


def test_a_small_table_is_divided_among_the_repetitions(causal):
    counts, samples = (
        step_of("datives", s, causal, ITEMS, repeats=5) for s in ("counts", "samples")
    )
    assert counts == {"primes": 1, "tests": 1, "fillers": 2, "repeats": 2}
    first, second = (set(sample["datives"]["item"]) for sample in samples)
    assert first.isdisjoint(second)


@pytest.mark.parametrize(
    ("size", "lr", "given", "rates"),
    [
        ("quick", 0.2, None, [0.2, 0.02, 2]),
        ("quick", None, "none", [0.02]),
        ("quick", 2, "20,2.0", [2, 20]),
        ("paper", None, None, [0.02, 0.002, 0.2, 2, 20, 200]),
    ],
)
def test_the_sweep_follows_the_main_rate(causal, monkeypatch, tmp_path, size, lr, given, rates):
    tried = []

    def adapted(lessons, lr):
        tried.append(lr)
        raise wuglab.Diverged("So nothing has to be scored.")

    monkeypatch.setattr(causal, "adapted", adapted)
    how = {"size": size, "lr": lr, "rates": given, "repeats": 1}
    wuglab.study("datives", causal, stimuli=ITEMS, **how, piece="1/1", out=tmp_path)  # no analysis
    assert tried == [rate for rate in rates for _ in STRUCTURES]


def test_an_lstm_is_tested_at_its_own_rate(tmp_path):
    lstm = plain_lstm.save_folder(tmp_path / "lstm", plain_lstm.random_lstm())
    lstm = wuglab.load(lstm)
    lstm.default_lr = 20.0
    with pytest.warns(WuglabWarning):  # of the words that it lacks
        gains = wuglab.study("datives", lstm, stimuli=ITEMS, repeats=1).tables["gains"]
    assert gains.groupby("lr")["main_rate"].all().to_dict() == {2: False, 20: True, 200: False}
    with pytest.warns(WuglabWarning):
        again = wuglab.study("datives", lstm, stimuli=ITEMS, repeats=1, rates="20").tables["gains"]
    assert again["frozen"].tolist() == gains.query("main_rate")["frozen"].tolist()


def test_shared_words_are_pointed_out(causal):
    primes = ITEMS.query("phase == 'prime'")
    with pytest.warns(WuglabWarning, match="share content words"):
        step_of("datives", "samples", causal, pd.concat([primes, primes.assign(phase="test")]))


def test_both_forms_are_read_in_one_order_among_the_same_fillers(causal):
    sample = step_of("datives", "samples", causal, size="paper", repeats=1)[0]
    double, prepositional = (sample["lessons"][form].reset_index() for form in STRUCTURES)
    assert double["structure"].value_counts().to_dict() == {DOUBLE: 100, "filler": 100}
    assert double["item"].equals(prepositional["item"])
    assert (double["sentence"] == prepositional["sentence"]).equals(double["structure"] == "filler")


def test_no_sentence_that_was_learnt_is_tested(run):
    for form, tested in run.tables["trials"].groupby("primed")["sentence"]:
        lessons = ITEMS[ITEMS["structure"].isin([form, "filler"]) & ITEMS["phase"].ne("test")]
        assert len(lessons) and not set(tested) & set(lessons["sentence"])


def test_a_gain_equals_adapting_and_scoring_by_hand(run, causal):
    sample = step_of("datives", "samples", causal, ITEMS)[1]
    tests = sample["datives"].query("phase == 'prime' and structure == @PREPOSITIONAL")
    before = wuglab.surprisal(tests, causal, by="sentence")
    with causal.adapted(sample["lessons"][DOUBLE], lr=0.5):
        after = wuglab.surprisal(tests, causal, by="sentence")
    expected = (before["surprisal"] - after["surprisal"]).sum() / before["n_tokens"].sum()
    gains = run.tables["gains"].set_index(["repeat", "primed", "lr", "shared"])["gain"]
    assert gains[2, DOUBLE, 0.5, "shared words"] == pytest.approx(expected, abs=1e-4)
    assert set(run.tables["tests"]["df"]) == {1}


def test_the_comparisons_of_the_two_adapted_models_are_our_claims(run):
    assert run.tables["claims"]["source"].tolist() == [*["paper"] * 4, "ours", "ours", "paper"]


def test_a_diverging_rate_is_a_missing_result(run):
    ruined = run.tables["sweep"].query("lr == @RUINOUS")
    assert ruined["gain"].isna().all()
    assert set(ruined["n_diverged"]) == {2}
    assert any("4 of 4 adaptations" in note for note in run.record["notes"])
    assert run.tables["claims"]["verdict"].tolist().index("not_run") == 6


def test_a_diverging_main_rate_leaves_every_claim_untested(causal):
    run = wuglab.study("datives", causal, stimuli=ITEMS, lr=RUINOUS, rates=str(RUINOUS), repeats=1)
    assert set(run.tables["claims"]["verdict"]) == {"not_run"}


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        (ITEMS.drop(index=1), {}, "row 1: item .*prime1 has no prepositional"),
        (ITEMS.query("phase != 'test'"), {}, "no dative whose phase is test"),
        (ITEMS.replace({"prime": "adapt"}), {}, "row 1: phase is 'adapt'"),
        (ITEMS.replace({PREPOSITIONAL: "po"}), {}, "row 2: structure is 'po'"),
        (ITEMS, {"rates": "0.1;2"}, "commas between"),
        (ITEMS, {"rates": "0.1,0"}, "above 0"),
        (ITEMS, {"repeats": 0}, "at least 1"),
    ],
)
def test_faulty_input_is_refused(causal, frame, settings, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.study("datives", causal, stimuli=frame, **settings)


def test_the_answer_names_words_and_syntax_and_the_cards_use_the_papers_terms(run):
    assert "the words" in run.answer[0] and "the syntax" in run.answer[0]
    assert len(run.record["example"]) == 4
    claims = run.tables["claims"].set_index("published")
    change = abs(2 ** -claims.loc["fall of 84%", "estimate"] - 1)
    assert claims.loc["fall of 84%", "compared"].endswith(f"of {change:.0%} in perplexity")
