"""What `predict` leaves out, controls and keeps together, without being asked."""

import made_responses
import numpy as np
import pandas as pd
import pytest

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
HOW = {"response": "rt", "predictor": "bits", "group": "text", "order": "position"}


def compared(rows, **options):
    return wuglab.Responses(rows, **HOW | options).compare()


def one_reader(slope=3.0):
    random = np.random.default_rng(0)
    return made_responses.readings(made_responses.texts(random, 30, 20), random, 1, slope)


def with_pauses():
    """A mark adds surprisal to its word, and a pause that spills over to the next."""
    rows = one_reader()
    marked = pd.Series(np.random.default_rng(1).random(len(rows)) < 0.15)
    rows["word"] += np.where(marked, ",", "")
    rows["bits"] += 8 * marked
    rows["rt"] += 150 * marked + 80 * marked.shift(fill_value=False)
    return rows, marked


@pytest.mark.parametrize("keep", [False, True])
def test_pauses_at_punctuation_do_not_pass_for_surprisal(keep):
    rows, marked = with_pauses()
    tables = compared(rows, keep_punctuated=keep)
    slopes = tables["slopes"].set_index("word")["estimate"]
    assert slopes[["this", "1 back"]].tolist() == pytest.approx([3, 0], abs=1.5)
    assert tables["power"]["curve_p"].item() > 0.05
    assert tables["counts"]["punctuated"].item() == (0 if keep else marked.sum())


def test_punctuated_words_are_left_out_under_a_baseline_of_ones_own():
    rows, marked = with_pauses()
    found = compared(rows, baseline="len + zipf", lag=0)["power"]["slope"].item()
    terms = wuglab.fit(rows[~marked], "rt ~ len + zipf + bits").set_index("term")
    assert found == pytest.approx(terms.loc["bits", "estimate"])


def test_an_apostrophe_inside_a_word_and_a_stop_that_nothing_follows_change_no_baseline():
    rows = one_reader()
    rows.loc[5, "word"] = "don't"
    last = rows["position"] == 20
    stopped = compared(rows.assign(word=rows["word"] + np.where(last, ".", "")))["power"]
    pd.testing.assert_frame_equal(stopped, compared(rows, exclude="position=20")["power"])


def test_marked_words_with_punctuation_are_kept_and_controlled():
    rows, _ = with_pauses()
    rows["sentence"] = [f"Word {n} is {{w:{word}}} then" for n, word in enumerate(rows["word"])]
    rows = rows[["sentence", "rt", "bits"]]
    found = wuglab.Responses(rows, response="rt", predictor="bits").compare()["power"].iloc[0]
    assert found["n"] == len(rows) and found["slope"] == pytest.approx(3, abs=1.5)


def rated():
    nouns = ["dog", "house", "snerklify", "river", "teacher", "cat", "idea", "window"]
    sentences = [f"We saw the {noun} there." for noun in nouns]
    return pd.DataFrame({"sentence": sentences, "rating": [7, 5, 1, 6, 4, 7, 2, 5]})


def test_a_whole_sentence_has_its_plain_surprisal_and_its_known_words_frequency(causal):
    people = wuglab.Responses(rated(), response="rating")
    tables = people.compare(people.score(causal))
    found, whole = tables["observations"], wuglab.surprisal(rated(), causal, by="sentence")
    assert found["model"].tolist() == pytest.approx(whole["surprisal"].tolist(), abs=1e-4)
    assert tables["power"]["n"].item() == 8
    known = wuglab.frequency(["we", "saw", "the", "there"])
    assert found["frequency"][2] == pytest.approx(np.mean(known))


def test_skipped_words_are_left_out_in_seconds_as_in_milliseconds():
    rows = one_reader()
    rows["rt"] = rows["rt"].mask(rows.index % 5 == 4, 0)
    rows.loc[7, "rt"] = 12  # a stray key press
    slow, quick = compared(rows), compared(rows.assign(rt=rows["rt"] / 1000))
    assert quick["counts"]["skipped"].item() == slow["counts"]["skipped"].item() == 120
    assert 1000 * quick["power"]["slope"].item() == pytest.approx(slow["power"]["slope"].item())


@pytest.mark.parametrize(
    "draw",
    [
        lambda random, n: random.binomial(40, random.beta(0.5, 1, n)) / 40,  # cloze
        lambda random, n: random.poisson(random.gamma(2, 2, n)),  # fixations
        lambda random, n: random.integers(0, 101, n),  # a slider
        lambda random, n: random.normal(0, 30, n).round(),  # residual times
    ],
)
def test_zeros_that_end_a_scale_are_values(draw):
    rows = one_reader().assign(rt=draw(np.random.default_rng(0), 600))
    assert (rows["rt"] == 0).any() and compared(rows)["counts"]["skipped"].item() == 0


def test_zeros_that_may_be_either_are_refused_until_a_flag_settles_it():
    rows = one_reader()
    rows["rt"] = np.log(rows["rt"]).mask(rows.index % 20 == 4, 0)
    with pytest.raises(wuglab.WuglabError, match=r"0 in 30 of 600 rows.*'rt=0'.*--keep-zeros"):
        compared(rows)
    assert compared(rows, exclude="rt=0")["counts"]["n"].item() == 540 - 30
    assert compared(rows, keep_zeros=True)["counts"]["n"].item() == 540


@pytest.mark.parametrize(
    "options",
    [
        {"group": "reader,text"},
        {"group": "reader,trial"},
        {"group": "reader,trial", "item": "reader,trial"},
    ],
)
def test_readers_copies_of_a_text_are_one_unit(options):
    rows = made_responses.small()
    rows["trial"] = (rows["text"] + rows["reader"].str[1].astype(int)) % 8
    found = compared(rows, reader="reader", **options)["power"]
    expected = compared(rows, reader="reader")["power"]
    sure = ["n", "delta_loglik", "se", "slope_low", "slope_high"]
    pd.testing.assert_frame_equal(found[sure], expected[sure])


def test_copies_are_one_unit_with_rows_missing_without_words_and_as_sentences():
    rows = made_responses.small().drop(index=range(20, 300, 11))
    how = {"reader": "reader", "group": "reader,text", "baseline": "len", "lag": 0}
    sentences = rows.assign(sentence="Text " + rows["text"].astype(str), item=rows.index)
    for table, more in [
        (rows, {}),
        (rows.drop(columns="word"), {}),
        (rows.drop(columns="word"), {"order": None}),
        (sentences, {"order": None, "group": "item"}),
    ]:
        assert compared(table, **how | more)["counts"]["units"].item() == 8


def test_items_may_be_parts_of_a_text():
    rows = one_reader().assign(half=lambda rows: rows["position"] > 10)
    assert compared(rows, item="text,half")["counts"]["units"].item() == 60


def test_readers_are_found_by_their_column_but_a_grammatical_subject_is_none():
    rows = made_responses.small().rename(columns={"reader": "Subject"})
    found = compared(rows, group="Subject,text")["power"]
    pd.testing.assert_frame_equal(found, compared(rows, reader="Subject")["power"])
    sentences = pd.concat([rated(), rated()]).assign(subject=["singular", "plural"] * 8)
    how = {"response": "rating", "predictor": "length", "baseline": "1"}
    assert wuglab.Responses(sentences, **how).compare()["counts"]["readers"].item() == 0


@pytest.mark.parametrize("reader", [None, "reader"])
def test_rows_with_no_text_need_their_items_named(reader):
    rows = made_responses.small()[["rt", "bits", "reader"]]
    how = {"response": "rt", "predictor": "bits", "reader": reader, "baseline": "1"}
    with pytest.raises(wuglab.WuglabError, match=r"same text or item.*--item row"):
        wuglab.Responses(rows, **how)
    alone = wuglab.Responses(rows, item="row", **how).compare(folds=0)["power"]
    named = wuglab.Responses(rows.assign(item=range(len(rows))), **how).compare(folds=0)["power"]
    assert alone["se"].item() == pytest.approx(named["se"].item())


def test_five_texts_get_no_test_and_the_answer_says_what_one_needs():
    run = wuglab.predict(one_reader().query("text <= 5"), **HOW)
    assert run.tables["power"][["p", "p_adjusted", "curve_p"]].isna().all(axis=None)
    assert run.answer[1].endswith("and is not tested.")
    assert run.answer[2] == "A test needs 6 texts or more, and there are 5."


def test_a_model_reads_a_text_with_a_word_missing_only_if_asked(causal):
    rows = made_responses.small(readers=1).drop(index=20)
    with pytest.raises(wuglab.WuglabError, match=r"position skips a number.*--keep-gaps"):
        wuglab.Responses(rows, **HOW).score(causal)
    assert len(wuglab.Responses(rows, keep_gaps=True, **HOW).score(causal)) == len(rows)


def test_rows_are_never_read_against_their_positions():
    rows = one_reader()
    rows.loc[4, "rt"] = np.nan
    with pytest.raises(wuglab.WuglabError, match=r"position goes back.*--order position"):
        compared(rows.sample(frac=1, random_state=0), order=None)
    labelled = rows.assign(position="R" + rows["position"].astype(str))
    for found in (compared(rows, order=None), compared(labelled)):
        pd.testing.assert_frame_equal(found["power"], compared(rows)["power"])


def test_a_code_for_no_response_is_refused_until_it_is_named():
    rows = one_reader()
    rows["rt"] = rows["rt"].mask(rows.index % 5 == 4, 0)
    coded = rows.assign(rt=rows["rt"].mask(rows.index % 150 == 7, -99))
    with pytest.raises(wuglab.WuglabError, match="--missing -99"):
        compared(coded)
    empty = compared(coded.replace(-99, np.nan))
    pd.testing.assert_frame_equal(compared(coded, missing="-99")["power"], empty["power"])
    assert empty["counts"].loc[0, ["missing", "skipped"]].tolist() == [4, 120]


def test_responses_can_be_excluded_by_a_comparison():
    rows = one_reader()
    assert compared(rows, exclude="rt>400")["counts"]["excluded"].item() == sum(rows["rt"] > 400)
