"""relative-clauses, filler-gaps and context-priming."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from internals import Engine
from priming_designs import design_of, simulated

import wuglab
from wuglab import WuglabError
from wuglab.experiments.prime.words import vocabulary, warn_of_shared_words
from wuglab.protocol.finding import find_study
from wuglab.studies.context_priming.materials import bundled_pairs
from wuglab.studies.filler_gaps import materials as gaps
from wuglab.studies.relative_clauses import materials as relatives

RELATIVES, GAPS, PAIRS = relatives.bundled_lists(), gaps.bundled_lists(), bundled_pairs()
CELL = ["primed", "tested"]


def plan_of(name, model, stimuli="bundled", size="quick", **settings):
    return Engine(find_study(name), settings, stimuli=stimuli, size=size).plan(model, name)


def verdicts(name, model, frame, gain, kinds=("intact",)):
    """For a model with these falls in surprisal."""
    frame = frame.query("list <= 3 and item <= 1")
    tables = simulated(design_of(frame), gain, kinds=kinds, model=model.label, noise=0.005)
    outcome = plan_of(name, model, frame, repeats=1).combine(tables)
    return outcome, dict(outcome.tables["claims"].set_index("published")["verdict"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("frame", "primes", "tests"), [(RELATIVES, 20, 50), (GAPS, 15, 25)])
def test_bundled_lists_have_the_papers_sizes_and_no_shared_word(frame, primes, tests):
    design = design_of(frame)
    assert (set(design.sizes("prime")), set(design.sizes("test"))) == ({primes}, {tests})
    warn_of_shared_words(design)


def test_bundled_pairs_share_the_verb_or_nothing():
    datives = PAIRS[PAIRS["structure"] == "do"]
    for row in datives.itertuples():
        shared = vocabulary([row.prime.lower()]) & vocabulary([row.sentence.lower()])
        assert shared == ({row.sentence.split()[2]} if row.overlap == "verb" else set())
    assert not (PAIRS["prime"] + PAIRS["sentence"]).str.contains(r"\b[Aa] (?!uni)[aeiou]").any()


def test_relative_clause_verdicts_follow_the_data(causal):
    def gain(primed, tested, kind):
        ours, theirs = relatives.FEATURES[primed], relatives.FEATURES[tested]
        family, voice, reduction = (a == b for a, b in zip(ours, theirs, strict=True))
        return 0.5 + 0.2 * family + 0.1 * voice + 0.3 * reduction + 0.2 * (primed == tested)

    outcome, found = verdicts("relative-clauses", causal, RELATIVES, gain)
    assert found["0.84 against 0.76"] == found["1.18 against 0.86"] == "replicated"
    assert found["0.86 against 0.80"] == "reversed"  # here reduction outweighs voice
    assert found["about 1.10"] == "not_run"
    assert "more than coordination. The means are 0.86 against 0.50" in outcome.answer[0]
    assert "the opposite of the claim that matching in voice beats" in outcome.answer[2]


def test_a_learned_constraint_reverses_the_filler_gap_claim(causal):
    def gain(primed, tested, kind):
        signs = gaps.SIGNS["Subjacency"]
        return 0.2 if kind == "shuffled" else 1 + 0.5 * (primed in signs and tested in signs)

    frame = GAPS[~GAPS["structure"].isin(["non_bridge", *gaps.D_LINKED])]
    outcome, found = verdicts("filler-gaps", causal, frame, gain, ("intact", "shuffled"))
    assert found["1.32 against 0.64"] == found["1.58 against 0.60"] == "replicated"
    assert found["1.33 against 1.51"] == "reversed"
    assert found["1.80 against 1.64"] == found["D-linked > bare"] == "not_run"
    assert re.search(r"(other|and) more than others for [^.]*Subjacency", outcome.answer[2])


def test_strong_primes_fool_the_papers_contrast_but_not_the_adjusted_one(causal):
    def gain(primed, tested, kind):
        signs = gaps.SIGNS["Subjacency"]
        return 1 + 0.5 * (primed not in signs) + 0.2 * (primed in signs and tested in signs)

    frame = GAPS[GAPS["structure"].isin(gaps.CONSTRAINED)]
    outcome, found = verdicts("filler-gaps", causal, frame, gain)
    assert found["1.33 against 1.51"] == "replicated"  # "not learned", though it is
    results = wuglab.Results(outcome.tables["tests"])
    bits = results.one(analysis="Subjacency: adjusted advantage in bits")
    assert bits.sign == 1 and bits.estimate == pytest.approx(0.2, abs=0.01)
    assert results.one(analysis="Subjacency: planted, adjusted contrast").sign == 1
    assert results.one(analysis="Subjacency: planted, paper's contrast").sign == -1

    cells = outcome.tables["trials"].query("primed != tested")
    same = [gaps.SIGNS["ECP"].get(p, p) == gaps.SIGNS["ECP"].get(t) for p, t in cells[CELL].values]
    x = pd.get_dummies(cells[CELL]).assign(same=same).to_numpy(float)
    plain = np.linalg.lstsq(x, cells["gain"], rcond=None)[0][-1]
    assert results.one(analysis="ECP: adjusted advantage in bits").estimate == pytest.approx(plain)


@pytest.mark.parametrize(
    ("noise", "verdict", "control"),
    [(0.005, "within_bound", "replicated"), (1, "inconclusive", "inconclusive")],
)
def test_only_precise_data_show_that_a_constraint_was_not_learned(causal, noise, verdict, control):
    frame = GAPS[GAPS["structure"].isin(gaps.CONSTRAINED)].query("list <= 3 and item <= 1")
    tables = simulated(design_of(frame), lambda *_: 1, model=causal.label, noise=noise)
    claims = plan_of("filler-gaps", causal, frame, repeats=1).combine(tables).tables["claims"]
    ours = claims.query("source == 'ours' and verdict != 'not_run'")
    assert ours["verdict"].tolist() == [verdict] * 3 + [control] * 3


def test_shuffled_primes_are_followed_only_by_the_tests_that_are_compared(causal):
    frame = GAPS.query("list == 1 and item <= 1 and structure in ['wh', 'adjunct', 'object']")
    trials = wuglab.study("filler-gaps", causal, stimuli=frame, repeats=1).tables["trials"]
    cells = trials.groupby("primes")[CELL].apply(lambda rows: set(map(tuple, rows.values)))
    across = {("wh", "object"), ("adjunct", "object"), ("object", "wh"), ("object", "adjunct")}
    assert cells["shuffled"] == across and len(cells["intact"]) == 9


def test_relative_clauses_runs_on_some_structures_with_its_control(causal):
    frame = RELATIVES.query("list <= 2 and item <= 1 and structure in ['orc', 'prc', 'ocont']")
    run = wuglab.study(
        "relative-clauses", causal, stimuli=frame, repeats=1, untrained="quick", seed=1
    )
    claims = run.tables["claims"]
    assert claims["model"].nunique() == 1 and run.tables["matrix"]["model"].nunique() == 2
    missing = claims.loc[claims["verdict"] == "not_run", "claim"].str.cat()
    assert "(src)" in missing and "(orc)" not in missing
    d = run.tables["tests"].query("analysis == 'D any relative - 1' and model != @causal.label")
    assert claims["estimate"].dropna().iloc[-1] == pytest.approx(d["estimate"].item())


def test_filler_gaps_reads_the_authors_columns_and_scores_d_linking(causal):
    frame = GAPS.query("list == 1 and item <= 3 and structure in ['wh', 'wh_d_linked']")
    frame = frame.rename(columns={"structure": "construction", "phase": "split"})
    run = wuglab.study("filler-gaps", causal, stimuli=frame.replace("prime", "adapt"), repeats=1)
    frozen = run.tables["trials"].groupby("tested")["surprisal"].mean()
    test = run.tables["tests"].iloc[-1]
    assert (test["estimate"], test["df"]) == pytest.approx(
        (frozen["wh_d_linked"] - frozen["wh"], 2)
    )


def test_the_context_effect_is_the_difference_in_log_probability(causal):
    few = PAIRS.groupby(["overlap", "structure"]).head(5)
    run = wuglab.study(
        "context-priming", causal, stimuli=few.sample(frac=1, random_state=0), targets=3
    )
    trials = run.tables["trials"]
    for trial in trials.iloc[[0, 1, -1]].itertuples():
        pair = PAIRS[(PAIRS["item"] == trial.item) & (PAIRS["overlap"] == trial.overlap)]
        own = (pair["structure"] == trial.structure).to_numpy()
        table = pd.DataFrame({"context": pair["prime"], "sentence": trial.sentence})
        bits = wuglab.surprisal(table, causal, by="sentence")["surprisal"]
        assert trial.effect == pytest.approx(bits[~own].sum() - bits[own].sum(), abs=1e-3)
    assert len(trials) == 3 * 8
    assert run.tables["tests"]["p_adjusted"].notna().sum() == 12


@pytest.mark.parametrize(
    ("name", "frame", "message"),
    [
        ("relative-clauses", RELATIVES.replace("orrc", "rrc"), "row 2: the structure is 'rrc'"),
        ("context-priming", PAIRS[1:], "row 1: item dative 1 needs one po row and one do row"),
        ("context-priming", PAIRS.replace("verb", "noun"), "row 3: overlap is 'noun'"),
    ],
)
def test_faulty_stimuli_are_refused(causal, name, frame, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.study(name, causal, stimuli=frame)


@pytest.mark.parametrize(
    ("name", "units"), [("relative-clauses", 2 * 5 * 8), ("filler-gaps", 1 + 5 * 16 + 8)]
)
def test_the_published_lists_make_the_whole_protocol(causal, name, units):
    if not Path(os.environ.get("WUGLAB_DATA", "."), name).is_dir():
        pytest.skip(f"WUGLAB_DATA lacks {name}")
    assert len(plan_of(name, causal, "published", "paper").units) == units
