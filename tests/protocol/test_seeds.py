import re

import numpy as np
import pandas as pd
import pytest
from made_runs import given_study, run_given
from scipy import stats

import wuglab

SEEDS = [f"runs/lstm-seed-{n}" for n in (1, 2, 3)]


def combined(scores, *texts, **test):
    """The run on these models' rows of `y`."""
    rows = pd.concat(pd.DataFrame({"model": name, "y": y}) for name, y in scores.items())
    study = given_study(rows.reset_index(drop=True))
    study.test("y ~ 1", on="scores", **test)
    for text in texts:
        study.text(text)
    return run_given(study)


def test_only_names_that_differ_in_their_seed_are_grouped():
    others = ["gpt2", "other/lstm-seed-1", "a-seed-1/lstm", "a-seed-2/lstm"]
    controls = [f"{name} (untrained)" for name in SEEDS[:2]]
    scores = dict.fromkeys([*SEEDS, *others, *controls], (1.0, 2.0, 4.0))
    run = combined(scores, claim=wuglab.Claim("It rises", expect="positive"))
    groups = {"runs/lstm (3 seeds)", "runs/lstm (2 seeds) (untrained)"}
    assert set(run.tables["claims"]["model"]) == {*groups, *others}


def test_seeds_that_disagree_give_one_verdict_and_it_is_inconclusive():
    noise = np.linspace(-0.1, 0.1, 20)
    scores = dict(zip([*SEEDS, "gpt2"], (noise + m for m in (3, 1, -1, 1)), strict=True))
    run = combined(scores, claim=wuglab.Claim("It rises", expect="positive"))
    claims = run.tables["claims"].set_index("model")
    assert claims["verdict"].to_dict() == {
        "runs/lstm (3 seeds)": "inconclusive",
        "gpt2": "replicated",
    }
    assert claims["p"].iloc[0] == pytest.approx(stats.ttest_1samp([3, 1, -1], 0).pvalue, abs=1e-3)
    assert claims["observed"].iloc[0].startswith("the seeds' estimates are 3.00, 1.00")
    assert run.tables["claims_by_seed"]["verdict"].tolist().count("replicated") == 3
    assert re.match(r"In lstm \(3 seeds\).*neither supports nor contradicts", run.answer[0])


def test_an_answer_that_needs_only_the_results_speaks_of_the_seeds_together():
    noise = np.linspace(-0.1, 0.1, 20)
    scores = dict(zip(SEEDS, (noise + m for m in (3, 1, -1)), strict=True))

    def answer(results):
        for each in results:
            yield f"In {each.model}, it is {each.estimate:.1f}."
            yield f"In {each.model}, that is all."

    assert combined(scores, answer).answer == ["In lstm (3 seeds), it is 1.0.", "That is all."]


def test_a_note_that_seeds_share_is_shown_once():
    study = given_study(pd.DataFrame({"model": SEEDS, "y": 1.0}))
    shared = [f"In {name}, r is 0.{n} at lr 0.5." for n, name in enumerate(SEEDS)]
    own = [f"{SEEDS[0]} diverged at {lr}." for lr in (0.2, 2.5)]
    study.text(lambda: [*shared, *own], name="notes")
    page = run_given(study)._repr_html_()
    assert "In lstm (seeds 1, 2 and 3), r is 0.0, 0.1 and 0.2 at lr 0.5." in page
    assert page.count(", r is") == 1 and page.count("lstm-seed-1 diverged") == 2


def test_copies_of_one_model_add_no_evidence():
    y = np.random.default_rng(0).normal(0.3, 1, 20)
    tests = combined(dict.fromkeys(SEEDS, y), bound=1).tables["tests"]
    numbers = tests[["estimate", "se", "df", "p_adjusted", "p_equivalence", "detectable"]]
    assert numbers.iloc[-1].tolist() == pytest.approx(numbers.iloc[0].tolist())


def test_a_one_sided_test_never_reverses():
    y = np.random.default_rng(0).normal(1, 1, 12)
    claim = wuglab.Claim("It rises", expect="positive")
    claims = combined({"up": y, "down": -y}, side="positive", claim=claim).tables["claims"]
    plain = [stats.ttest_1samp(each, 0, alternative="greater").pvalue for each in (y, -y)]
    assert claims["p_adjusted"].tolist() == pytest.approx(plain)
    assert claims["verdict"].tolist() == ["replicated", "inconclusive"]


def test_what_was_observed_in_the_papers_terms_is_given_for_every_seed():
    def claim(model):
        return wuglab.Claim("It rises", expect="positive", observed=f"{model[-1]}0%")

    run = combined(dict.fromkeys(SEEDS, (1.0, 2.0, 4.0)), claim=claim)
    assert run.tables["claims"]["compared"][0].startswith("seed by seed, 10% / 20% / 30%")
