import logging
import re
import runpy
import shutil
import time
from pathlib import Path

import pandas as pd
import plain_lstm
import pytest
import torch
from made_studies import new_study
from made_suites import blimp
from study_designs import SMALL

import wuglab
from wuglab import WuglabError

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
DESIGN = {"stimuli": SMALL["datives"], "lr": 2, "rates": "none", "repeats": 2}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A model, and the three pieces of a run, as they are kept in results/."""
    home = tmp_path_factory.mktemp("pieces")
    model = plain_lstm.save_folder(home / "lstm", plain_lstm.random_lstm())
    keep = runpy.run_path(Path(__file__).parents[2] / "docs/results.py")["keep"]
    keep.__globals__.update(ROOT=home, _FOLDERS=re.compile("^$"))  # this model's path is absolute
    for k in (1, 2, 3):
        wuglab.study("datives", model, **DESIGN, piece=f"{k}/3", out=home / "run")
        keep(home / "run", str(k))
        shutil.rmtree(home / "run")
    return model, [home / f"results/{k}" for k in (1, 2, 3)]


@pytest.mark.parametrize("taken", [3, 2])
def test_joined_pieces_give_the_whole_runs_tables_and_only_the_rest_is_measured(
    made, taken, caplog
):
    model, pieces = made
    whole = wuglab.study("datives", model, **DESIGN)
    caplog.set_level(logging.INFO, "wuglab")
    joined = wuglab.study("datives", model, **DESIGN, reuse=pieces[:taken][::-1])
    assert any(line.startswith("Unit ") for line in caplog.messages) == (taken < 3)
    for name, table in whole.tables.items():
        pd.testing.assert_frame_equal(joined.tables[name], table)
    for key in ("models", "notes", "methods", "command_line"):
        assert joined.record[key] == whole.record[key]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"stimuli": SMALL["datives"].replace("\\.$", "!", regex=True)}, "has changed"),
        ({"dtype": "float64", "keep_measurements": True}, "--dtype"),
    ],
)
def test_a_piece_of_another_run_is_refused(made, change, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.study("datives", made[0], **DESIGN | change, reuse=made[1])


def test_a_piece_of_other_weights_is_refused(made):
    model, pieces = made
    kept = torch.load(f"{model}/model.pt")
    torch.save({name: 2 * weight for name, weight in kept.items()}, f"{model}/other.pt")
    with pytest.raises(WuglabError, match="none of this run's models"):
        wuglab.study("datives", f"{model}/other.pt", **DESIGN, reuse=pieces)
    try:
        with pytest.raises(WuglabError, match="files of the model"):
            wuglab.study("datives", model, **DESIGN, reuse=pieces, keep_measurements=True)
    finally:
        shutil.move(f"{model}/other.pt", pieces[0].parent)


def in_units(sizes, measured):
    """A study whose units have these numbers of tokens. Each calls `measured` with its number."""
    study = new_study()

    def units():
        for number, size in enumerate(sizes):
            yield {"number": number, "rows": pd.DataFrame({"word": ["a"] * size})}

    @study.measure(over=units, passes=1 / 1.3)  # a word counts as 1.3 tokens
    def scores(model, number, rows):
        measured(number)
        return rows

    return study


def test_pieces_are_even_and_hold_each_unit_once(causal, tmp_path):
    study = in_units([1, 10, 10, 10, 10, 40], lambda number: pieces[-1].append(number))
    for expected in ([[0, 1, 2, 3, 4], [5]], [[0], [1], [2], [3], [4], [5]]):
        pieces, count = [], len(expected)
        for k in range(1, count + 1):
            pieces.append([])
            wuglab.study(study, causal, piece=f"{k}/{count}", out=tmp_path / f"{k} of {count}")
        assert pieces == expected
    for bad in ("0/2", "3/2", "2", "1/7"):
        with pytest.raises(WuglabError, match=r"--piece cannot be|at most 6 pieces"):
            wuglab.study(study, causal, piece=bad, out=tmp_path / "bad")


def test_the_time_left_follows_the_measured_speed(causal, monkeypatch, caplog):
    clock = [0]
    study = in_units([1, 20, 20, 20], lambda number: clock.append([1, 21, 61, 120][number]))
    caplog.set_level(logging.INFO, "wuglab")
    with monkeypatch.context() as patch:
        patch.setattr(type(causal), "tokens_per_second", lambda self: 1)  # whose trial is timed
        patch.setattr(time, "monotonic", lambda: clock[-1])
        wuglab.study(study, causal)
    said = [line.partition(". ")[2] for line in caplog.messages if line.startswith("Unit ")]
    assert said == ["", "About 40 s left.", "About 30 s left.", ""]


def test_one_long_unit_revises_its_time_too(causal, monkeypatch, caplog):
    """Each step takes 25 s. A line comes after a minute, and whenever the time has doubled."""
    steps = []
    stepper = type(causal.new_stepper(causal.learning_weights(None)))
    step = stepper.step
    monkeypatch.setattr(stepper, "step", lambda *given: steps.append(1) or step(*given))
    monkeypatch.setattr(time, "monotonic", lambda: 25 * len(steps))
    caplog.set_level(logging.INFO, "wuglab")
    with causal.adapted(["The dog ran."] * 12):
        pass
    assert [line for line in caplog.messages if line.startswith("Adapting")] == [
        "Adapting: 25% done after 75 s. About 4 min left for this part.",
        "Adapting: 50% done after 2 min. About 2 min left for this part.",
    ]


@pytest.mark.parametrize(("kind", "tokens"), [("causal", 18), ("masked", 26 * 13)])
def test_a_masked_model_counts_a_pass_for_each_token(kind, tokens, request, monkeypatch, tmp_path):
    """A causal model reads 70% of the pair's 26 tokens, as a pair shares its beginning."""
    model, caplog = map(request.getfixturevalue, (kind, "caplog"))
    monkeypatch.setattr(type(model), "tokens_per_second", lambda self: 1 / 3600)
    caplog.set_level(logging.INFO, "wuglab")
    wuglab.suite(blimp(tmp_path / "pair.jsonl", [("the " * 9 + "man", "the " * 9 + "dog")]), model)
    assert f"about {tokens}.0 h" in caplog.text
