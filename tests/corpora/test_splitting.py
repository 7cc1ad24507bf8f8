import random
import unicodedata

import numpy as np
import pandas as pd
import pytest
from plain import table
from trained_text import trained
from word_models import Network

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")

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
MARKED = "`` A <unk> @-@ like -LRB- 1 @,@ 000 -RRB- don 't '' <eos>"
SPELLINGS = "`` '' “ ” \" n’t e\u0301"
PIECES = [*"ant'’s.-,1 \u00a0<>é\u0301", "n't", "Mr", "U."]
RANDOM = ["".join(random.Random(seed).choices(PIECES, k=12)) for seed in range(500)]
RANDOM = [text for text in RANDOM if "<s>" not in text]  # which would end the sentence


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    """Each text's tokens in training. A number that opens its line tells it from the others."""
    texts = [*SPLIT, *SPLIT.values(), MARKED, SPELLINGS, *RANDOM]
    path = tmp_path_factory.mktemp("splitting") / "lines.txt"
    path.write_text("".join(f"n{n} {text}\n" for n, text in enumerate(texts)), encoding="utf-8")
    found = dict(each.split(" ", 1) for each in trained(path, order=22, case="keep").sentences)
    return {text: found[f"n{n}"] for n, text in enumerate(texts)}


def typewritten(text):
    return text.translate(str.maketrans("“”’", '""\''))


def reader(*words):
    vocabulary = list(dict.fromkeys(["<eos>", "<unk>", ".", *words]))
    return wuglab.load(Network(len(vocabulary)), vocabulary=vocabulary)


def tokens_of(model, *texts):
    return wuglab.check(table(*texts), model, marks="as-typed")["tokens"].tolist()


@pytest.mark.parametrize(("text", "tokens"), SPLIT.items())
def test_punctuation_and_clitics_stand_apart_in_training_and_in_scoring(split, text, tokens):
    assert split[text] == typewritten(tokens)
    (scored,) = tokens_of(reader(*typewritten(tokens).split()), text)
    assert scored.replace(" <eos>", "") == typewritten(tokens)


def test_tokenised_text_stays_as_it_is(split):
    assert [split[text] for text in SPLIT.values()] == [*map(typewritten, SPLIT.values())]
    assert split[MARKED] == '" A <unk> @-@ like -LRB- 1 @,@ 000 -RRB- don \'t "'


def test_no_character_is_lost(split):
    def characters(text):
        return unicodedata.normalize("NFD", "".join(typewritten(text).split())).replace('"', "''")

    assert [characters(split[text]) for text in RANDOM] == [*map(characters, RANDOM)]


def test_spellings_of_one_mark_share_a_form(split):
    assert split[SPELLINGS].split() == [*'"""""', "n't", "é"]


@pytest.mark.parametrize(
    "text",
    [
        '^Dr. J. Doe left. ^"Stop!" he said. ^Why?',
        '^It sank . ^" We swam . " ^Sra. Ruiz too .',
        "^下雨 了 。 ^我们 走 。",
    ],
)
def test_the_words_of_one_text_are_grouped_by_sentence(text):
    words = pd.Series(text.split() * 4)
    times, bits = np.random.default_rng(0).normal(size=(2, len(words)))
    rows = pd.DataFrame({"word": words.str.lstrip("^"), "rt": 400 + times, "bits": bits})
    how = {"response": "rt", "predictor": "bits", "baseline": "1", "order": "row", "lag": 0}
    found = wuglab.Responses(rows, marks="as-typed", **how).compare(folds=2)["observations"]
    assert (found["unit"] != found["unit"].shift()).tolist() == words.str.startswith("^").tolist()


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
    typed = parted.replace("|", " <eos> ")
    found, expected = tokens_of(reader(), parted.replace("|", ""), typed)
    assert found == expected
    assert found.count("<eos>") == typed.count("<eos>")
