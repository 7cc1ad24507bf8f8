import pandas as pd
import pytest
from adaptation_designs import SMALL, needs, plan_of

import wuglab
from wuglab import WuglabError, WuglabWarning
from wuglab.materials.tables import read_table
from wuglab.studies.datives import analysis
from wuglab.studies.datives.design import choose_size, draw_sample
from wuglab.studies.datives.settings import Settings
from wuglab.studies.datives.stimuli import STRUCTURES, read_stimuli, wikitext_sentences
from wuglab.studies.study import bundled_stimuli

ITEMS = SMALL["datives"]
DOUBLE, PREPOSITIONAL = STRUCTURES
RUINOUS = 1e4


def sample_of(frame, size="quick", repeat=1):
    stimuli = read_stimuli(read_table(frame))
    return draw_sample(stimuli, choose_size(size, Settings(), stimuli), 0, repeat)


@pytest.fixture(scope="module")
def run(causal):
    return wuglab.study("datives", causal, stimuli=ITEMS, lr=0.5, rates=str(RUINOUS), repeats=2)


def test_the_two_forms_of_a_bundled_item_differ_by_order_and_to():
    datives = bundled_stimuli("datives").query("structure != 'filler'")
    forms = datives.pivot(index="item", columns="structure", values="sentence")
    for double, prepositional in forms.map(lambda text: text.rstrip(".").split()).to_numpy():
        assert sorted([*double, "to"]) == sorted(prepositional)


@pytest.mark.filterwarnings("error::wuglab.WuglabWarning")
@pytest.mark.parametrize(
    "stimuli", ["bundled", pytest.param("published", marks=needs("datives", "wikitext-2"))]
)
def test_the_whole_protocol_keeps_primes_and_tests_apart_in_words(stimuli):
    assert len(plan_of("datives", stimuli, "paper").units) == 10 * (1 + 2 * 5)


def test_shared_words_are_pointed_out():
    primes = ITEMS.query("phase == 'prime'")
    with pytest.warns(WuglabWarning, match="share content words"):
        plan_of("datives", pd.concat([primes, primes.assign(phase="test")]))


def test_both_forms_are_read_in_one_order_among_the_same_fillers():
    sample = sample_of(bundled_stimuli("datives"), "paper")
    double, prepositional = (sample.lessons[form].frame for form in STRUCTURES)
    assert double["structure"].value_counts().to_dict() == {DOUBLE: 100, "filler": 100}
    assert double["item"].equals(prepositional["item"])
    assert (double["sentence"] == prepositional["sentence"]).equals(double["structure"] == "filler")
    assert not set(sample.tests_after(DOUBLE).frame["sentence"]) & set(double["sentence"])


def test_a_gain_equals_adapting_and_scoring_by_hand(run, causal):
    tests = ITEMS.query("phase == 'prime' and structure == @PREPOSITIONAL")
    before = wuglab.surprisal(tests, causal, by="sentence")
    with causal.adapted(sample_of(ITEMS, repeat=2).lessons[DOUBLE], lr=0.5):
        after = wuglab.surprisal(tests, causal, by="sentence")
    expected = (before["surprisal"] - after["surprisal"]).sum() / before["n_tokens"].sum()
    gains = run.tables["gains"].set_index(["repeat", "primed", "lr", "shared"])["gain"]
    assert gains[2, DOUBLE, 0.5, analysis.WORDS] == pytest.approx(expected, abs=1e-4)
    assert set(run.tables["tests"]["df"]) == {1}


def test_a_diverging_rate_is_a_missing_result(run):
    ruined = run.tables["sweep"].query("lr == @RUINOUS")
    assert ruined["gain"].isna().all()
    assert set(ruined["n_diverged"]) == {2}
    assert any("4 of 4 adaptations" in finding for finding in run.findings)
    assert run.tables["claims"]["verdict"].tolist().index("not_run") == 6


def test_a_diverging_main_rate_leaves_every_claim_untested(causal):
    run = wuglab.study("datives", causal, stimuli=ITEMS, lr=RUINOUS, rates=str(RUINOUS), repeats=1)
    assert set(run.tables["claims"]["verdict"]) == {"not_run"}


def made_gains(by_rate):
    """Each rate's gain on shared words, shared syntax and neither; double objects prime more."""
    sets = (analysis.WORDS, analysis.SYNTAX, analysis.NEITHER)
    rows = [
        ("m", 1, primed, lr, False, shared, gain + (primed == DOUBLE))
        for lr, gains in by_rate.items()
        for primed in STRUCTURES
        for shared, gain in zip(sets, gains, strict=True)
    ]
    columns = ["model", "repeat", "primed", "lr", "diverged", "shared", "gain"]
    found = analysis.estimates(pd.DataFrame(rows, columns=columns), 0.02)
    return found.set_index("analysis")["estimate"]


def test_the_two_adapted_models_are_compared_on_one_test_set():
    found = made_gains({0.02: (5, 3, 2.5)})
    assert found[analysis.advantage_name(DOUBLE)] == (3 + 1) - 2.5
    assert found[analysis.advantage_name(PREPOSITIONAL)] == 3 - (2.5 + 1)


def test_the_claim_about_high_rates_needs_a_rate_that_hurts():
    assert made_gains({0.02: (5, 3, 2), 0.2: (9, 9, 9), 2: (4, 0, 0)})[analysis.HIGH_RATE] == 2
    assert analysis.HIGH_RATE not in made_gains({0.02: (5, 3, 2), 0.2: (9, 4, 2)})


def test_wikitext_is_respaced_and_damaged_sentences_are_dropped():
    text = (
        " = Mills = \n The mill 's well @-@ known wheel ( 3 @.@ 5 m ) turned , slowly . "
        'It was <unk> in the old town . He said " no " to all of them . Too short . \n'
    )
    assert wikitext_sentences(text) == ["The mill's well-known wheel (3.5 m) turned, slowly."]


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        (ITEMS.drop(index=1), {}, "row 1: the prime item prime1 needs"),
        (ITEMS.query("phase != 'test'"), {}, "no dative whose phase is test"),
        (ITEMS.replace({"prime": "adapt"}), {}, "row 1: phase is 'adapt'"),
        (ITEMS.replace({PREPOSITIONAL: "po"}), {}, "row 2: structure is 'po'"),
        (ITEMS, {"rates": "0.1;2"}, "commas between"),
        (ITEMS, {"repeats": 0}, "at least 1"),
    ],
)
def test_faulty_input_is_refused(frame, settings, message):
    with pytest.raises(WuglabError, match=message):
        plan_of("datives", frame, **settings)
