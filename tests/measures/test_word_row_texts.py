"""The texts that rows of words are joined into, which show in their surprisal."""

import random

import pandas as pd
import plain
import pytest

from wuglab import Responses, WuglabError, WuglabWarning, surprisal

pytestmark = pytest.mark.filterwarnings("error::wuglab.WuglabWarning")
STORY = {"group": "story", "order": "zone"}


def rows(words, **columns):
    return pd.DataFrame({"word": words.split(), **columns})


@pytest.fixture
def read(causal):
    """Each row's surprisal."""
    how = {"words": "word", "correction": False}
    return lambda frame, **options: surprisal(frame, causal, **how, **options)["surprisal"]


@pytest.fixture
def is_read_as(causal):
    return lambda scores, text: (
        scores.sum()
        == pytest.approx(sum(plain.causal_words(causal, text, correction=False)), abs=1e-3)
    )


def stories():
    return rows("we all go None saw it.", story=[*"bbbaaa"], zone=[9, 10, 11, 1, 2, 3]).astype(str)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({}, "well - read, too"),
        ({"spacing": "words"}, "well - read , too"),
        ({"spacing": "none"}, "well-read,too"),
        ({"space_after": "said"}, "well-read , too"),
        ({"space_after": "some"}, "well-read, too"),
        ({"space_after": "some", "spacing": "words"}, "well-read , too"),
        ({"space_after": "misc"}, "well-read , too"),
        ({"space_after": "gap"}, "well-read , too"),
    ],
)
def test_the_user_can_state_the_spacing(read, is_read_as, options, text):
    frame = rows(
        "well - read , too",
        said=[False, False, True, True, True],
        some=["No", "no", "", "NA", None],
        misc=["SpaceAfter=No", "Gloss=x|SpaceAfter=No", "_", "Gloss=y", "_"],
        gap=["", "", " ", " ", ""],
    )
    assert is_read_as(read(frame, **options), text)


def readings(by):
    one = rows("A tired nurse left early. Her dog barked.", item=[1] * 5 + [2] * 3, at=range(8))
    both = pd.concat([one.assign(who=who) for who in "xyz"], ignore_index=True)
    return both.assign(rt=range(300, 324)).sort_values(by, kind="stable")


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (readings("who"), {"group": "item"}, "row 9: .* repeats itself.*--group item,who"),
        (readings("at"), {"group": "item"}, "row 2: .* repeats itself.*--group item,who"),
        (readings("who").drop([3, 9]), {}, "repeats itself.*--group who"),
        (rows("we go home we go home"), {}, "row 4: .* repeats itself.*--group COLUMN"),
        (readings("who").assign(at=range(24)), {"order": "at"}, "repeats itself.*--group who"),
        (rows("go we home", IA_ID=[2, 1, 3]), {}, "row 2: IA_ID goes back.*--order IA_ID"),
        (rows("we go they stay", position=[1, 2, 1, 2]), {}, "row 3: position starts again"),
        (
            rows("a a a a At dog he he he in Me on saw the the the the the"),
            {},
            "alphabetical order.*--order",
        ),
        (rows("we all home", word_number=[1, 2, 4]), {}, "row 3: word_number skips"),
        (stories().assign(zone=[1, 2, 4, 1, 2, 3]), STORY, "row 3: zone skips a number"),
        (stories().assign(zone=[1, 2, 3, 2, 3, 4]), STORY, "row 4: zone starts at 2"),
    ],
)
def test_signs_of_misreading_are_refused_unless_the_rows_are_wanted_as_they_are(
    read, frame, options, message
):
    with pytest.raises(WuglabError, match=f"{message}.*--order row"):
        read(frame, **options)
    assert read(frame, **options | {"order": "row"}).count() == len(frame)


@pytest.mark.parametrize("order", [None, "at"])
def test_an_empty_word_is_refused_unless_it_ends_its_text(read, is_read_as, order):
    frame = pd.DataFrame({"word": ["we", "", "go", ""], "at": range(4)})
    with pytest.raises(WuglabError, match=r"row 2: word is empty.*--order row"):
        read(frame, order=order)
    with pytest.warns(WuglabWarning, match="get no score"):
        assert is_read_as(read(frame, order="row"), "we go")
    with pytest.warns(WuglabWarning, match="get no score"):
        assert is_read_as(read(frame.assign(word=["we", "go", "", ""]), order=order), "we go")


@pytest.fixture
def read_for_predict(causal):
    def scores(words, rt=300, **options):
        frame = pd.DataFrame({"word": words, "text": 1, "at": range(len(words)), "rt": rt})
        how = {"response": "rt", "group": "text", "order": "at", "correction": False}
        return Responses(frame, **how | options).score(causal)["surprisal"]

    return scores


def test_predict_refuses_the_same_texts_but_not_a_questions_row(read_for_predict, is_read_as):
    with pytest.raises(WuglabError, match=r"row 2: word is empty.*--keep-gaps"):
        read_for_predict(["we", "", "go"])
    with pytest.raises(WuglabError, match=r"repeats itself.*--order row"):
        read_for_predict(["we", "go", "we", "go"])
    assert is_read_as(read_for_predict(["we", "go", "we", "go"], order="row"), "we go we go")
    with pytest.warns(WuglabWarning):
        assert is_read_as(read_for_predict(["we", "", "go"], keep_gaps=True), "we go")
        assert is_read_as(read_for_predict(["we", "go", ""]), "we go")
        assert is_read_as(
            read_for_predict(["we", "", "go"], rt=[300, None, 310], order=None), "we go"
        )


def test_labelled_positions_go_by_their_numbers_and_names_are_refused(read, is_read_as):
    text = "One old owl who lives here left the barn at dawn."
    frame = rows(text, region=[f"R{n}" for n in range(1, 12)])
    for column in ("region", "word"):
        assert is_read_as(read(frame.sort_values(column)), text)
    assert is_read_as(read(frame[::-1], order="region"), text)
    with pytest.raises(WuglabError, match="region is 'subject', and names have no order"):
        read(rows("Owls hunt", region=["subject", "verb"]), order="region")


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (readings("at"), {"group": "item,who"}),
        (rows("the dog that the dog had had saw the dog"), {}),
        (rows("we go they stay", story=1, position=[1, 2, 1, 2]), {"group": "story"}),
        (rows("we all go", pos=["PRON", "DET", "VERB"], word_id=[712, 9, 344], order=3), {}),
        (stories().assign(zone=[0, 1, 2, 3, 4, 5]), STORY),
        (stories().assign(zone=[10, 20, 30, 0, 4, 8]), STORY),
    ],
)
def test_sound_tables_get_no_warning(read, frame, options):
    assert read(frame, **options).count() == len(frame)


def test_empty_words_change_nothing_in_how_the_others_are_joined(read):
    pieces = ["a", "", "", '"', "'", "(", ".", "n't", "猫", "l'", "»", "b c"]
    frame = pd.DataFrame({"word": random.Random(0).choices(pieces, k=240)})
    frame["text"] = frame.index // 8
    how, is_empty = {"group": "text", "order": "row", "marks": "as-typed"}, frame["word"] == ""
    with pytest.warns(WuglabWarning, match="get no score|straddle"):
        scores, expected = read(frame, **how), read(frame[~is_empty], **how).tolist()
    assert scores[~is_empty].tolist() == pytest.approx(expected, abs=1e-3, nan_ok=True)
    assert scores[is_empty].isna().all()
