import pandas as pd
import pytest

from wuglab import WuglabError, WuglabWarning, mark


def marked(sentences, *roles, **columns):
    return mark(pd.DataFrame({"sentence": sentences, **columns}), role=roles)["sentence"].tolist()


@pytest.mark.parametrize(
    ("place", "result"),
    [
        ("1", '"{x:Well}," the co-author didn\'t (ever) reply.'),
        ("-1", '"Well," the co-author didn\'t (ever) {x:reply}.'),
        ("3..4", '"Well," the {x:co-author didn\'t} (ever) reply.'),
        ("3-4", '"Well," the {x:co-author didn\'t} (ever) reply.'),
        ("-2..-2", '"Well," the co-author didn\'t ({x:ever}) reply.'),
        (r"/the (\S+)/", '"Well," the {x:co-author} didn\'t (ever) reply.'),
        ("/ didn't /", '"Well," the co-author {x:didn\'t} (ever) reply.'),
    ],
)
def test_positions_and_patterns(place, result):
    assert marked(['"Well," the co-author didn\'t (ever) reply.'], f"x={place}") == [result]


def test_the_first_marked_sentence_is_shown_if_the_table_goes_to_a_file(caplog, tmp_path):
    with caplog.at_level("INFO", "wuglab"):
        mark(pd.DataFrame({"sentence": ["A cat sat."]}), role="x=2", out=tmp_path / "a.csv")
    assert "The first sentence is now: A {x:cat} sat." in caplog.messages


def test_from_a_column_of_words_or_positions():
    sentences = ["The other cat sat.", "A sea  lion swam.", "It fell.", "男人羡慕女人。"]
    assert marked(sentences, "x=column:target", Target=["the", "sea lion", "2", "羡慕"]) == [
        "{x:The} other cat sat.",
        "A {x:sea  lion} swam.",
        "It {x:fell}.",
        "男人{x:羡慕}女人。",
    ]


def test_where_an_items_sentences_differ():
    pair = ["She lent the pilot a torch.", "She lent the torch a pilot."]
    assert marked(pair, "lure=diff:1", "object=diff:-1", "all=diff", item=[1, 1]) == [
        "She lent the {all:{lure:pilot} a {object:torch}}.",
        "She lent the {all:{lure:torch} a {object:pilot}}.",
    ]
    three = ["A very old cat sat.", "A dog sat.", "A red hen sat!"]
    assert marked(three, "x=diff", item=[1] * 3) == [
        "A {x:very old cat} sat.",
        "A {x:dog} sat.",
        "A {x:red hen} sat!",
    ]


def test_roles_that_are_there_stay_or_move():
    assert marked(["{a:One} {b:two} three."], "b=3") == ["{a:One} two {b:three}."]


def test_rows_that_cannot_be_marked_are_listed_and_kept():
    sentences = ["A dog saw a dog.", "A dog ran.", "The dog sat.", "No cat ."]
    table = pd.DataFrame({"item": [1, 1, 2, 3], "sentence": sentences})
    with pytest.warns(WuglabWarning, match=r"(?s)2 of 4.*row 1.*2 times.*row 4.*only punctuation"):
        result = mark(table, role={"x": "/dog/", "y": -1})
    assert result["sentence"][0] == "A dog saw a {y:dog}."
    assert result["marked"].tolist() == ["no", "item incomplete", "yes", "no"]


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        (["x=0"], "first word is 1"),
        (["x=9"], "row 1.*3 words has no words 9.*No other row"),
        (["x=dog"], "not a place"),
        (["x=/(/"], "not a regular expression"),
        (["x=column:verb"], "no column 'verb'"),
        (["x=diff"], "no column 'item'"),
        (["x=1..2", "y=2..3"], "overlap only in part"),
        (["two words=1"], "cannot name a role"),
        (["x=1", "x=2"], "given twice"),
    ],
)
def test_wrong_rules(roles, message):
    with pytest.raises(WuglabError, match=message):
        marked(["A dog ran."], *roles)
