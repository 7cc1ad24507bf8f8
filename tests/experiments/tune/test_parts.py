"""What `tune` decides before and after tuning, since a tuning for each case would be too slow."""

from contextlib import nullcontext
from types import SimpleNamespace

import pandas as pd
import pytest
from internals import Engine
from made_trees import spanish_treebank
from study_designs import few_verbs

import wuglab
from wuglab.experiments.tune import outcome as tune
from wuglab.experiments.tune.corpus import split_corpus
from wuglab.experiments.tune.experiment import folder_names
from wuglab.models.spec import ModelSpec, split_precision
from wuglab.models.training.recipe import is_mixed
from wuglab.studies.pro_drop.study import study

NOUNS = ["man", "woman", "dog", "child", "team", "king", "girl", "boy"]

CORPUS = pd.DataFrame({"sentence": [f"The {a} saw the {b}." for a in NOUNS for b in NOUNS]})


def test_no_sentence_is_both_tuned_on_and_held_out():
    corpus = split_corpus(pd.concat([CORPUS] * 3), None, {}, seed=0)
    assert (len(corpus.training), len(corpus.validation)) == (183, 9)
    assert not set(corpus.training) & set(corpus.validation)
    with pytest.warns(wuglab.WuglabWarning, match="not trained on: 2 in all"):
        split_corpus(CORPUS, CORPUS[:2], {}, seed=0)


def test_role_markup_is_not_tuned_on():
    marked = pd.DataFrame({"sentence": ["The {subject:dog} ran."]})
    assert split_corpus(marked, CORPUS, {}, seed=0).training == ["The dog ran."]


def test_bfloat16_means_mixed_precision_on_float32_weights():
    assert split_precision([ModelSpec("a", dtype="bfloat16")]) == ([ModelSpec("a")], True)
    assert split_precision([ModelSpec("a")]) == ([ModelSpec("a")], False)


def test_each_model_gets_a_folder_of_its_own():
    names = folder_names(["a/gpt2", "b/gpt2", "a-gpt2", "x/pythia@refs/pr/1", ".."])
    assert len(set(names.values())) == 5
    assert not any("/" in name or name.startswith(".") for name in names.values())


@pytest.mark.parametrize(
    ("after", "opening"),
    [([4, 4], "Yes."), ([6, 6], "No."), ([4, 6], "Only in some"), ([4.999, 5], "Hardly.")],
)
def test_the_short_answer_follows_the_data(after, opening):
    tuned = pd.DataFrame({"model": "m", "folder": "f", "loss_before": 5.0, "loss_after": after})
    assert tune._answer(tuned)[0].startswith(opening)


def test_a_study_tunes_in_mixed_precision_too(monkeypatch, masked, tmp_path):
    """The tuning is mocked, since few processors have bfloat16."""
    mixed = []
    monkeypatch.setattr(masked, "losses", pd.DataFrame())
    monkeypatch.setattr(
        masked, "tuned", lambda *_, **how: mixed.append(is_mixed("float32")) or nullcontext(masked)
    )
    settings = {"treebank": spanish_treebank(tmp_path)}
    how = {"stimuli": few_verbs("pro-drop"), "options": {"dtype": "bfloat16"}}
    plan = Engine(study, settings, **how).plan("m", "study")
    for unit in plan.units[1:]:
        unit.work(SimpleNamespace(model=masked, scratch=None, folder=None))
    assert mixed == [True, True]
    assert plan.settings["mixed_precision"]
    assert {unit.model.dtype for unit in plan.units} == {"float32"}
