"""`wuglab teach`, against `Model.taught` and the other measures.

To save time, tests mock a computer that cannot draw figures.
"""

import os

import pandas as pd
import pytest
from command_line import run_wuglab
from legibility import assert_legible
from plain import table
from scipy.special import softmax
from teaching_designs import NEW, ROWS, lessons

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
FEW = {"new": NEW, "steps": 3, "lr": 0.02}
PRIMES = [sentence for phase, sentence, _ in ROWS if phase == "prime"]


@pytest.fixture(autouse=True)
def without_figures(monkeypatch):
    monkeypatch.setattr("wuglab.runs.run.can_draw", lambda: False)  # drawing is most of the time


def share(model, sentence, expected):
    if model.kind == "masked":
        bits = wuglab.cloze(table(sentence), model, candidates=NEW, base="e")
    else:
        filled = table(*(sentence.replace("___", word) for word in NEW))
        bits = wuglab.surprisal(filled, model, by="sentence", base="e")
    return softmax(-bits["surprisal"].to_numpy())[NEW.index(expected)]


@pytest.mark.parametrize("kind", ["causal", "masked"])
def test_lists_that_are_taught_together_equal_each_taught_alone(kind, request):
    model = request.getfixturevalue(kind)
    run = wuglab.teach(lessons("a", "b"), model, repeats=3, seed=4, **FEW)
    choices, regions = run.tables["choices"], run.tables["regions"]
    # The second list's words have exchanged their starts, and the third repeat has the next seed.
    for name, new, repeat, seed in [("a", NEW, 1, 4), ("b", NEW[::-1], 3, 5)]:
        found = choices[(choices["list"] == name) & (choices["repeat"] == repeat)]
        with model.taught(PRIMES, seed=seed, **FEW | {"new": new}):
            shares = [share(model, *row) for row in found[["sentence", "expected"]].to_numpy()]
            verb = wuglab.surprisal(table(ROWS[-1][1]), model, by="role")["surprisal"].item()
        assert found["probability"].tolist() == pytest.approx(shares, abs=1e-3)
        assert found["correct"].tolist() == [each > 0.5 for each in shares]
        scored = regions[(regions["list"] == name) & (regions["repeat"] == repeat)]
        assert scored["surprisal"].item() == pytest.approx(verb, abs=1e-3)
    accuracy = run.tables["accuracy"]
    assert list(accuracy) == ["model", "list", "accuracy", "low", "high", "n"]
    assert accuracy["n"].tolist() == [3, 3]
    means = choices.groupby("list")["correct"].mean()
    assert accuracy["accuracy"].tolist() == pytest.approx(means.tolist())


def test_accuracy_is_given_for_each_condition(masked):
    rows = lessons().assign(condition=["", "", "noun", "noun", "verb", ""])
    run = wuglab.teach(rows, masked, **FEW)
    found = run.tables["accuracy_by_condition"].set_index("condition")
    means = run.tables["choices"].groupby("condition")["correct"].mean()
    assert found["accuracy"].to_dict() == pytest.approx(means.to_dict())
    assert found["n"].to_dict() == {"noun": 2, "verb": 1}
    assert run.tables["accuracy"]["n"].tolist() == [3]
    assert "For “noun”" in " ".join(run.record["findings"])


def test_a_model_that_has_learnt_nothing_is_exactly_at_chance(masked):
    run = wuglab.teach(lessons(), masked, new=NEW, steps=0)
    assert_legible(run)
    assert run.tables["choices"].groupby("row")["correct"].mean().eq(0.5).all()


def test_a_run_from_the_shell_is_repeated_from_its_folder(causal_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lessons().to_csv("words.csv", index=False)
    line = f"teach words.csv -m {causal_folder} --new wug,blicket --steps 2 --save -o run"
    assert run_wuglab(line.split()) == 0
    (tmp_path / "words.csv").unlink()
    again = wuglab.rerun("run", out="again")
    assert not again.record["rerun"]["tables"]
    pd.testing.assert_frame_equal(again.tables["choices"], wuglab.open_run("run").tables["choices"])
    assert len(list((tmp_path / "again" / "models").glob("*-seed-[12]/config.json"))) == 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("prime", "The man saw wugs.", "", "a"), "row 7: the sentence has none of the new words"),
        (("prime", "A wug saw ___.", "", "a"), "row 7: a prime row has a gap"),
        (("test", "A wug is old.", "", "a"), "row 7: a test row needs either"),
        (("test", "The ___s are old.", "wug", "a"), "row 7: a test row takes one gap"),
        (("test", "The ___ is old.", "dog", "a"), "row 7: expected is 'dog'"),
        (("test", "The ___ is old.", "wug", "b"), "row 7: no prime row of list b teaches wug"),
        (("test", "The ___ is old.", "wug", ""), "row 7: list is empty"),
    ],
)
def test_a_faulty_row_is_named(causal, row, message):
    rows = lessons()
    rows.loc[len(rows)] = row
    with pytest.raises(wuglab.WuglabError, match=message):
        wuglab.teach(rows, causal, **FEW)


def test_a_gap_needs_two_taught_words(causal):
    with pytest.raises(wuglab.WuglabError, match="teach only wug"):
        wuglab.teach(lessons().iloc[[0, 2]], causal, new="wug")


def test_the_wug_test_compares_the_agreeing_verb_with_the_other(masked):
    rows = wuglab.stimuli("novel-words").query("list == '1' and item in ['', '1']")
    run = wuglab.study("novel-words", masked, stimuli=rows, steps=2)
    bits = run.tables["regions"].groupby("sentence")["surprisal"].mean()
    singular, plural = (
        "The wug near the doors {verb:%s} old.",
        "The blicket near the door {verb:%s} old.",
    )
    margins = (
        bits[singular % "are"] - bits[singular % "is"],
        bits[plural % "is"] - bits[plural % "are"],
    )
    found = run.tables["preferences"].set_index("attractor")["preference"]
    assert found["opposite attractor"] == pytest.approx(sum(margins) / 2)
    with pytest.raises(wuglab.WuglabError, match="needs four rows"):
        wuglab.study("novel-words", masked, stimuli=rows[:-1])


@pytest.mark.real_model
@pytest.mark.skipif("WUGLAB_DATA" not in os.environ, reason="needs the data sets")
def test_bert_tells_a_new_noun_from_a_new_verb_as_in_the_reference(bert):
    rows = wuglab.stimuli("novel-words", "published").query("list == 'noun and verb'")
    accuracy = wuglab.teach(rows, bert, new=NEW, repeats=1).tables["accuracy"]
    assert accuracy["accuracy"].item() == pytest.approx(0.89, abs=0.02)


def test_the_new_words_are_required(causal):
    with pytest.raises(TypeError, match="'new'"):
        wuglab.teach("absent.csv", causal)
    with pytest.raises(TypeError, match="'new'"), causal.taught(PRIMES):
        pass
