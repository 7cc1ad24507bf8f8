import json
import shutil
from contextlib import nullcontext

import pandas as pd
import pytest
from study_designs import SENTENCES, SMALL, needs, step_of

import wuglab
from wuglab import WuglabError

TEXTS = SMALL["forgetting"]
ONE_EACH = TEXTS.head(6).assign(phase=["prime"] * 3 + ["test"] * 3)


@pytest.fixture(scope="module")
def run(causal):
    return wuglab.study("forgetting", causal, stimuli=ONE_EACH, size="paper", lr=0.5, repeats=1)


def test_each_second_genre_continues_from_the_first_alone(run, causal):
    row = run.tables["trials"].query("first == 'b' and second == 'a'").iloc[0]
    lessons = {"before": [], "after_first": [1], "after_both": [1, 0]}
    for stage, rows in lessons.items():
        with causal.adapted([SENTENCES[i] for i in rows], lr=0.5):
            plain = wuglab.surprisal(ONE_EACH.iloc[[4]], causal, by="sentence")
        assert row[stage] == pytest.approx(plain["surprisal"][0], abs=1e-3)


def test_pairs_that_share_a_genre_are_not_independent(run):
    assert len(run.tables["perplexity"]) == 6
    assert run.tables["tests"]["df"].tolist() == [2, 2, 2]


def test_more_samples_of_the_same_genres_give_no_more_degrees_of_freedom(causal):
    run = wuglab.study("forgetting", causal, stimuli=ONE_EACH.query("genre != 'c'"), repeats=3)
    assert run.tables["tests"]["df"].tolist() == [1, 1, 1]


def test_forgetting_is_a_rise_after_the_second_genre(run):
    trials = run.tables["trials"]
    rise = (trials["after_both"] - trials["after_first"]) / trials["n_tokens"]
    tests = run.tables["tests"].set_index("analysis")
    assert tests.loc["forgotten", "estimate"] == pytest.approx(rise.mean())


def test_the_last_third_is_held_out_and_no_sentence_is_on_both_sides(causal):
    texts = step_of("forgetting", "texts", causal, pd.concat([TEXTS, TEXTS.head(2)]))
    assert texts["sentence"].tolist() == SENTENCES[:9]
    assert texts["phase"].tolist() == ["prime"] * 6 + ["test"] * 3


def test_without_a_start_token_only_the_words_that_have_a_score_count(causal):
    bare = wuglab.study("forgetting", causal, stimuli=ONE_EACH, repeats=1, start_token="none")
    words = wuglab.surprisal(ONE_EACH.iloc[[3]], causal, start_token="none", correction=False)
    row = bare.tables["trials"].iloc[0]
    assert row["n_tokens"] == words["n_tokens"][1:].sum()
    assert row["before"] == pytest.approx(words["surprisal"][1:].sum(), abs=1e-3)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (TEXTS.assign(genre="a"), "one genre"),
        (ONE_EACH.head(5), "genre c .* 0 to hold out"),
        (TEXTS.assign(phase="train"), "row 1: phase is 'train'"),
        (TEXTS.assign(genre=""), "row 1: genre is empty"),
    ],
)
def test_faulty_texts_are_refused(causal, frame, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.study("forgetting", causal, stimuli=frame)


@needs("ud-english-ewt")
def test_the_treebank_gives_five_genres_large_enough_for_the_protocol(causal):
    counts = step_of("forgetting", "texts", causal).groupby(["phase", "genre"]).size()
    assert list(counts["test"].index) == ["answers", "email", "newsgroup", "reviews", "weblog"]
    assert counts["prime"].min() >= 1000
    assert counts["test"].min() >= 400


@needs("brown")
def test_browns_genres_are_held_out_by_document_and_spaced_as_written(causal):
    source = "brown:news,romance"
    texts = step_of("forgetting", "texts", causal, corpus=source)
    assert texts.groupby(["genre", "phase"]).size().min() >= 1000
    documents = texts.merge(wuglab.corpus(source).drop_duplicates("sentence"))
    assert set(documents.groupby("document")["phase"].nunique()) == {1}
    assert texts["sentence"].iloc[0].endswith('"no evidence" that any irregularities took place.')


@pytest.fixture
def made_corpora(monkeypatch):
    """Every corpus and treebank has three genres, with a document for each sentence."""
    rows = TEXTS.assign(genre=["email", "news", "blog"] * 3, document=range(9))
    trees = rows.assign(position=1, sent_id=rows["genre"], text=rows["sentence"])
    monkeypatch.setattr(wuglab, "corpus", lambda name: rows)
    monkeypatch.setattr(
        wuglab, "treebank", lambda name: trees[:6] if "train" in name else trees[6:]
    )


@pytest.mark.usefixtures("made_corpora")
@pytest.mark.parametrize(
    ("corpus", "seen"),
    [("brown", "brown's news"), ("masc:email,news", "masc's blog, news"), ("ud-english-ewt", "")],
)
def test_the_genres_that_a_model_was_trained_on_are_known(causal_folder, tmp_path, corpus, seen):
    inputs = dict.fromkeys(["brown:lore,news", "masc:-email"], "checksum")
    (tmp_path / "run.json").write_text(json.dumps({"inputs": inputs}))
    trained = shutil.copytree(causal_folder, tmp_path / "models/lstm")
    how = {"corpus": corpus, "size": "paper", "repeats": 1, "piece": "1/3"}
    with pytest.raises(WuglabError, match=f"trained on {seen}, so") if seen else nullcontext():
        wuglab.study("forgetting", trained, **how, out=tmp_path / "trained")


@pytest.mark.usefixtures("made_corpora")
def test_a_model_with_no_record_of_its_training_may_read_any_genre(causal, tmp_path):
    run = wuglab.study("forgetting", causal, corpus="brown", piece="1/6", out=tmp_path)
    assert run.record["models"][0]["units_done"] == 1
