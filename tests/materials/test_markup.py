import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wuglab import WuglabError, WuglabWarning
from wuglab.materials.markup import parse_markup, read_marked, render_markup, word_spans
from wuglab.materials.tables import read_table


def contents(text):
    marked = parse_markup(text)
    return marked.text, {name: marked.text[a:b] for name, (a, b) in marked.roles.items()}


def test_a_repeated_word_is_marked_in_place():
    assert parse_markup("The dog that the {x:dog} chased barked.").roles == {"x": (17, 20)}


def test_roles_nest_and_shed_outer_spaces():
    assert contents("{np:the {n: sea lion}} swam") == (
        "the  sea lion swam",
        {"np": "the  sea lion", "n": "sea lion"},
    )


@pytest.mark.parametrize("text", ["{{x}}", "a } b {", "{1:2}", "{a b:c}", '{"k": 1}', "{:x}"])
def test_other_braces_are_text(text):
    assert contents(text) == (text, {})
    if text.count("{") == text.count("}") and text[0] == "{":
        assert contents(f"{{r:{text}}}") == (text, {"r": text})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A {x:dog barked.", "never closed"),
        ("{x:A} {x:dog}.", "marked twice"),
        ("A {x: } dog.", "role x is empty"),
        (" ", "sentence is empty"),
        ("a" * 100_001, "the limit is 100,000"),
    ],
    ids=range(5),
)
def test_errors_name_the_row(text, message):
    with pytest.raises(WuglabError, match=f"row 2: .*{message}"):
        read_marked(read_table(pd.DataFrame({"sentence": ["Fine.", text]})))


@given(st.lists(st.tuples(st.text("aé🙂:.", min_size=1), st.booleans()), min_size=1, max_size=8))
def test_marked_words_are_found_where_they_were_put(words):
    text = " ".join(f"{{r{i}:{word}}}" if on else word for i, (word, on) in enumerate(words))
    marked = parse_markup(text)
    assert marked.text == " ".join(word for word, _ in words)
    spans = word_spans(marked.text)
    assert marked.roles == {f"r{i}": spans[i] for i, (_, on) in enumerate(words) if on}
    assert render_markup(marked.text, marked.roles) == text


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["{", "}", "}", "{a:", "{b:", "{c:", "x", "y z", " "]), max_size=10)
)
def test_any_braces_are_refused_or_survive_a_round_trip(pieces):
    text = "".join(pieces)
    try:
        marked = parse_markup(text)
    except WuglabError:
        return
    assert len(text) == len(marked.text) + len("{a:}") * len(marked.roles)
    assert parse_markup(render_markup(marked.text, marked.roles)) == marked


def test_crossing_roles_cannot_be_written():
    with pytest.raises(WuglabError, match="overlap only in part"):
        render_markup("a b c", {"x": (0, 3), "y": (2, 5)})


def marked(*sentences):
    return read_marked(read_table(pd.DataFrame({"sentence": sentences})))


@pytest.mark.parametrize(
    "mark",
    ["{v :sang}", "{ v:sang}", "{v;sang}", "{main v:sang}", "{1:sang}", "[v:sang]", "v:sang}"],
)
def test_a_mistyped_mark_is_named(mark):
    with pytest.warns(WuglabWarning, match=rf"row 2: '{re.escape(mark)}' is not a role"):
        assert marked("Birds sang.", f"Birds {mark}.")[1].text == f"Birds {mark}."


def test_among_roles_any_other_brace_is_suspect():
    with pytest.warns(WuglabWarning, match="'{v sang}' is not a role"):
        marked("Birds {v:sang}.", "Birds {v sang}.")


@pytest.mark.parametrize("label", ["sg,4,", "sg; 4; ", "4|sg|", "4. ", "(4a) ", "4 ", "sg\t"])
def test_a_label_before_the_sentence_is_named(label):
    with pytest.warns(WuglabWarning, match="2 of 2 sentences seem to start with a label"):
        marked(f"{label}Birds sang.", f"{label}A bird sang.")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    ["Well, go; now.", "12 birds sang.", "1,200,000 sang.", "Take {a, b} (at 3:15).", "Yes, 4, 5."],
)
def test_ordinary_sentences_get_no_warning(text):
    assert marked(text)[0].text == text


@pytest.mark.filterwarnings("error::wuglab.WuglabWarning")
def test_an_address_in_an_email_is_no_mistyped_mark():
    assert not marked("From: Ann [mailto:ann@example.org]")[0].roles
