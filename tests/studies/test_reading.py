import numpy as np
import pandas as pd
import pytest
from scipy import stats
from study_designs import needs, step_of, stories

import wuglab
from wuglab import WuglabError

STORIES = stories()
ADAPTED = "published slope, adapted"


def texts_of(frame, model):
    return step_of("reading", "texts", model, frame).reset_index(drop=True)


@pytest.fixture(scope="module")
def run(causal):
    """The second word has no time in two stories, and was skipped in the other two."""
    rows = STORIES.copy()
    rows.loc[rows["zone"] == 2, "rt"] = [np.nan, 0] * 2
    return wuglab.study("reading", causal, stimuli=rows, lr=0.5)


@pytest.mark.parametrize(
    ("column", "reset_by"),
    [("adapted_surprisal", "story"), ("genre_surprisal", "genre"), ("corpus_surprisal", None)],
)
def test_each_way_of_adapting_equals_one_plain_pass(run, causal, column, reset_by):
    grouped = STORIES.groupby(["story", "genre", "sentence"], sort=False)["word"].agg(" ".join)
    sentences = grouped.droplevel("sentence").reset_index(name="sentence")
    plain = wuglab.adapt(sentences, causal, lr=0.5, reset_by=reset_by)
    words = run.tables["words"]
    assert words["word"].tolist() == plain["word"].tolist()
    np.testing.assert_allclose(words[column], plain["adapted_surprisal"], atol=1e-3)
    np.testing.assert_allclose(words["surprisal"], plain["surprisal"], atol=1e-3)


def test_a_genres_perplexity_comes_from_its_own_pass(run):
    reports = run.tables["words"].query("genre == 'report'")
    row = run.tables["perplexity"].set_index("texts").loc["report"]
    assert row["not_reset"] == pytest.approx(2 ** reports["genre_surprisal"].mean())
    assert row["reset"] == pytest.approx(2 ** reports["adapted_surprisal"].mean())


def test_verdicts_rest_on_stories_not_words(run):
    tests = run.tables["tests"].query("family != 'pooled'").set_index("analysis")
    assert tests.loc[ADAPTED, "df"] == 3
    assert tests.loc["gain, tale", "df"] == 1
    assert tests["df"].max() == 3
    assert run.tables["claims"]["verdict"][1:3].tolist() == ["not_run", "not_run"]


def test_one_story_gives_figures_but_no_verdict(causal):
    tables = wuglab.study("reading", causal, stimuli=stories(["tale"])[["word", "rt"]]).tables
    assert set(tables["claims"]["verdict"]) == {"inconclusive", "not_run"}
    assert tables["perplexity"]["reset"][0] == tables["perplexity"]["not_reset"][0]


def test_stories_without_times_still_give_perplexity(causal):
    run = wuglab.study("reading", causal, stimuli=stories(["a", "b"], 2).assign(rt=np.nan))
    assert run.tables["claims"]["verdict"].tail(4).tolist() == ["not_run"] * 4
    assert run.tables["perplexity"]["frozen"].notna().all()
    assert run.tables["claims"]["df"][0] == 1


def test_held_out_likelihood_equals_a_plain_fit_to_the_other_stories(run):
    times = run.tables["times"].query("in_published")
    rows = times[["rt", "length", "position", "surprisal"]].astype(float)
    rows -= rows.groupby(times["story"]).transform("mean")
    seen, out = rows[times["story"] != "s2"], rows[times["story"] == "s2"]

    def bits(*names):
        slopes, squares, *_ = np.linalg.lstsq(seen[list(names)], seen["rt"])
        normal = stats.norm(out[list(names)] @ slopes, np.sqrt(squares / len(seen)))
        return normal.logpdf(out["rt"]).mean() / np.log(2)

    found = run.tables["estimates"].set_index(["analysis", "story"])["estimate"]
    plain = 1000 * (bits("length", "position", "surprisal") - bits("length", "position"))
    assert found["published likelihood, frozen alone"]["s2"] == pytest.approx(plain, abs=1e-3)
    assert run.tables["claims"]["observed"].tail(4).str.startswith("slope ").all()


def test_spillover_comes_from_the_word_before_even_if_it_has_no_time(run):
    before = run.tables["times"].query("zone == 3")["previous_surprisal"]
    assert len(before) == 4
    assert before.tolist() == run.tables["words"].query("zone == 2")["surprisal"].tolist()
    assert not run.tables["times"].query("zone == 1")["in_controlled"].any()


def test_skipped_words_have_no_time_and_the_controlled_regression_omits_punctuation(run):
    times = run.tables["times"]
    stops = times["word"].str.endswith(".")
    assert 2 not in set(times["zone"]) and stops.any() and times["in_published"][stops].all()
    assert not times["in_controlled"][stops].any()
    assert times.query("in_controlled")["previous_punctuation"].sum() > 0


def test_a_residual_time_of_0_is_a_time(causal):
    residuals = STORIES.assign(rt=(STORIES["rt"] - 300).mask(STORIES["zone"] == 2, 0))
    assert step_of("reading", "readings", causal, residuals)["rt"].notna().all()


def test_readers_and_shuffled_rows_give_the_same_text(causal):
    readers = pd.concat(STORIES.assign(reader=name) for name in "xy")
    shuffled = texts_of(readers.sort_values(["story", "word"]), causal)
    pd.testing.assert_frame_equal(shuffled, texts_of(STORIES, causal))


def test_sentences_end_at_stops_but_not_at_titles_or_inside_speech(causal):
    words = ["Mr.", "Li", "left.", "'Why?'", "she", "asked.", "So", "did", "I.", "It", "rained"]
    texts = texts_of(pd.DataFrame({"word": words, "rt": 300}), causal)
    assert texts["sentence"].tolist() == [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (STORIES.drop(columns="rt"), "no column 'rt'"),
        (STORIES.drop(columns=["story", "genre"]), "zone 1 occurs twice"),
        (STORIES.assign(zone=STORIES["zone"] / 2), "row 1: zone must be a whole number"),
        (STORIES.assign(genre=STORIES["sentence"]), "same story has '1'"),
        (STORIES.replace({"report": ""}), "genre is empty"),
        (STORIES.query("zone != 3"), "zone skips a number before 4.*empty rt"),
        (STORIES.assign(sentence=1), "nothing to adapt to"),
        (STORIES.assign(rt="slow"), "row 1: rt is 'slow'"),
        (
            pd.concat([STORIES.assign(reader="x"), STORIES.assign(reader="y", word="else")]),
            f"row {len(STORIES) + 1}: word is 'else'",
        ),
    ],
)
def test_faulty_tables_are_refused(causal, frame, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.study("reading", causal, stimuli=frame)


@needs("natural-stories")
def test_natural_stories_has_its_sentences_its_quotes_and_its_times_in_place():
    words = wuglab.stimuli("reading")
    assert len(words) == 10256
    assert len(words.drop_duplicates(["story", "sentence"])) == 485
    assert words["word"].str.startswith("'").sum() > 50
    assert words.index[words["rt"].isna()].equals(words.index[words["zone"] == 1])
    length = words["word"].str.len()
    assert words["rt"].corr(length) > 0.2 > abs(words["rt"].corr(length.shift(-1)))
