from types import SimpleNamespace

import numpy as np
import pandas as pd
import plain_lstm
import pytest
from adaptation_designs import first_tests, needs, steps_of
from study_designs import SMALL

import wuglab
from wuglab import WuglabError, WuglabWarning
from wuglab.studies.datives import analysis, design
from wuglab.studies.datives.materials import STRUCTURES

ITEMS = SMALL["datives"]
DOUBLE, PREPOSITIONAL = STRUCTURES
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
def test_the_whole_protocol_keeps_primes_and_tests_apart_in_words(stimuli):
    samples = steps_of("datives", stimuli, "paper")("samples")
    assert [len(sample["datives"]) for sample in samples] == [400] * 10
    assert pd.concat(sample["datives"] for sample in samples).index.is_unique


def test_a_small_table_is_divided_among_the_repetitions():
    steps = steps_of("datives", ITEMS, repeats=5)
    assert steps("counts") == {"primes": 1, "tests": 1, "fillers": 2, "repeats": 2}
    first, second = (set(sample["datives"]["item"]) for sample in steps("samples"))
    assert first.isdisjoint(second)


@pytest.mark.parametrize(
    ("size", "lr", "given", "rates"),
    [
        ("quick", 0.2, None, ["0.2", "0.02", "2"]),
        ("quick", None, "none", ["default"]),
        ("quick", 2, "20,2.0", ["2", "20"]),
        ("paper", None, None, ["default", "0.002", "0.02", "0.2", "2", "20", "200"]),
    ],
)
def test_the_sweep_follows_the_main_rate(size, lr, given, rates):
    assert design.rates(SimpleNamespace(lr=lr, rates=given), size) == rates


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


def test_shared_words_are_pointed_out():
    primes = ITEMS.query("phase == 'prime'")
    with pytest.warns(WuglabWarning, match="share content words"):
        steps_of("datives", pd.concat([primes, primes.assign(phase="test")]))


def test_both_forms_are_read_in_one_order_among_the_same_fillers():
    sample = steps_of("datives", "bundled", "paper", repeats=1)("samples")[0]
    double, prepositional = (sample["lessons"][form].reset_index() for form in STRUCTURES)
    assert double["structure"].value_counts().to_dict() == {DOUBLE: 100, "filler": 100}
    assert double["item"].equals(prepositional["item"])
    assert (double["sentence"] == prepositional["sentence"]).equals(double["structure"] == "filler")
    unit = next(design.adaptations([sample], SimpleNamespace(lr=None, rates=None), "paper"))
    assert not set(unit["unseen"]["sentence"]) & set(unit["lessons"]["sentence"])


def test_a_gain_equals_adapting_and_scoring_by_hand(run, causal):
    sample = steps_of("datives", ITEMS)("samples")[1]
    tests = sample["datives"].query("phase == 'prime' and structure == @PREPOSITIONAL")
    before = wuglab.surprisal(tests, causal, by="sentence")
    with causal.adapted(sample["lessons"][DOUBLE], lr=0.5):
        after = wuglab.surprisal(tests, causal, by="sentence")
    expected = (before["surprisal"] - after["surprisal"]).sum() / before["n_tokens"].sum()
    gains = run.tables["gains"].set_index(["repeat", "primed", "lr", "shared"])["gain"]
    assert gains[2, DOUBLE, 0.5, analysis.WORDS] == pytest.approx(expected, abs=1e-4)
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
    steps = steps_of("datives", ITEMS)
    steps.known["gains"] = rows.assign(gain=gain, lr=20, main_rate=True, diverged=False)
    tests = first_tests(steps, "datives")
    found = tests.loc[tests["analysis"].str.startswith(analysis.ADVANTAGE), "p"] < 0.05
    assert least <= found.mean() <= most


def test_the_claim_about_high_rates_needs_a_rate_that_hurts():
    assert made_gains({0.02: (5, 3, 2), 0.2: (9, 9, 9), 2: (4, 0, 0)})[analysis.HIGH_RATE] == 2
    assert analysis.HIGH_RATE not in made_gains({0.02: (5, 3, 2), 0.2: (9, 4, 2)})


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
