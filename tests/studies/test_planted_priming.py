"""relative-clauses and filler-gaps on made-up scores, where the truth is known.

The scores go straight to the analysis, since a model that learns such effects would be too slow.
"""

import re

import numpy as np
import pandas as pd
import pytest
from internals import Engine
from planted_priming import design_of, simulated

import wuglab
from wuglab.protocol.finding import find_study
from wuglab.studies.filler_gaps import materials as gaps
from wuglab.studies.relative_clauses import materials as relatives

RELATIVES, GAPS = relatives.bundled_lists(), gaps.bundled_lists()
CELL = ["primed", "tested"]


def plan_of(name, model, stimuli, **settings):
    return Engine(find_study(name), settings, stimuli=stimuli).plan(model, name)


def verdicts(name, model, frame, gain, kinds=("intact",)):
    """For a model with these falls in surprisal."""
    frame = frame.query("list <= 3 and item <= 1")
    tables = simulated(design_of(frame), gain, kinds=kinds, model=model.label, noise=0.005)
    outcome = plan_of(name, model, frame, repeats=1).combine(tables)
    return outcome, dict(outcome.tables["claims"].set_index("published")["verdict"])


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
