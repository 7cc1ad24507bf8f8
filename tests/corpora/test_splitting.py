import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wuglab.corpora.joining import join_words
from wuglab.corpora.splitting import (
    plain_form,
    sentence_ends,
    sentence_starts,
    split_words,
    word_forms,
)
from wuglab.sentences.scripts import is_unspaced

SPLIT = {
    "The dog didn't bark.": "The dog did n't bark .",
    "“I can’t,” she said; it's Ann's.": "“ I ca n’t , ” she said ; it 's Ann 's .",
    "Mr. Lee paid $1,200.50 (5%) at 3:30 p.m.": "Mr. Lee paid $ 1,200.50 ( 5 % ) at 3:30 p.m.",
    "John F. Kennedy took vitamin C.": "John F. Kennedy took vitamin C .",
    "So did I. The dogs' well-known o'clock--wait...": (
        "So did I . The dogs ' well-known o'clock -- wait ..."
    ),
    "WE'LL see, shouldn't've": "WE 'LL see , should n't 've",
    "¿Dónde está? हिन्दी।": "¿ Dónde está ? हिन्दी ।",
}


@pytest.mark.parametrize(("text", "tokens"), SPLIT.items())
def test_punctuation_and_clitics_stand_apart(text, tokens):
    assert word_forms(text) == tokens.split()
    assert [text[start:end] for start, end in split_words(text)] == tokens.split()


@pytest.mark.parametrize(
    "text", [*SPLIT.values(), "`` A <unk> @-@ like -LRB- 1 @,@ 000 -RRB- don 't '' <eos>"]
)
def test_tokenised_text_stays_as_it_is(text):
    assert word_forms(text) == text.split()


def test_no_character_is_lost():
    rng = random.Random(0)
    pieces = [*"ant'’s.-,1 \u00a0<>é\u0301", "n't", "Mr", "U."]
    for _ in range(500):
        text = "".join(rng.choices(pieces, k=12))
        assert "".join(word_forms(text)) == "".join(text.split())


def test_spellings_of_one_mark_share_a_form():
    assert {plain_form(mark) for mark in ("``", "''", "“", "”", '"')} == {'"'}
    assert plain_form("n’t") == "n't"
    assert plain_form("e\u0301") == "é"


@pytest.mark.parametrize(
    "text",
    [
        '^Dr. J. Doe left. ^"Stop!" he said. ^Why?',
        '^It sank . ^" We swam . " ^Sra. Ruiz too .',
        "^下雨 了 。 ^我们 走",
    ],
)
def test_words_that_start_a_sentence(text):
    words = text.split()
    assert sentence_starts([w.lstrip("^") for w in words]) == [w[0] == "^" for w in words]


@pytest.mark.parametrize(
    "parted",
    [
        "It was late.| He left!| Why?| Nobody knew.",
        'She said "Go."| "Stop!" he said.| (It was late.)| We left?!| Yes.',
        "\" Go . \"| He left .| `` Stay . ''| We did .",
        "Mr. Lee met J. Smith in the U.S. Senate at 3.5 p.m., e.g. on example.org today.",
        "It took approx. five days... Or six.",
        "it was late.| he left.",
        "It was late. <eos> He left.",
        "天黑了。|他走了。",
    ],
)
def test_sentences_end_where_a_reader_would_end_them(parted):
    text = parted.replace("|", "")
    ends = [0, *sentence_ends(text), len(text)]
    assert "|".join(text[a:b] for a, b in pairwise(ends)) == parted


@given(st.lists(st.sampled_from(["a", "", '"', "'", "(", ".", "n't", "猫", "l'", "»", "b c"])))
def test_each_joined_word_stands_at_its_span_and_only_spaces_are_added(words):
    text, spans = join_words(words)
    assert [text[a:b] for a, b in spans] == words
    assert text.replace(" ", "") == "".join(words).replace(" ", "")
    assert text == " ".join(text.split())


@pytest.mark.parametrize(
    ("text", "unspaced"),
    [("我用iPhone", True), ("我用 iPhone 拍照", True), ("We met in 東京.", False), ("é", False)],
)
def test_a_quoted_word_does_not_decide_the_script(text, unspaced):
    assert is_unspaced(text) == unspaced
