"""The bundled sentences are what the docs say they are."""

import re

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import wuglab
from wuglab.studies.encapsulation.study import MODELS


@pytest.fixture(scope="module")
def design():
    items = wuglab.stimuli("encapsulation")
    return wuglab.Relations(items).sentences.join(items[["item", "condition"]])


def test_each_set_has_fifty_items_and_thirty_controls_of_one_shape(design):
    sets = design.groupby(["relation", "model_kind"])
    assert len(sets) == 5
    for _, rows in sets:
        counts = {"plausible": 50, "implausible": 50, "rare": 50, "control": 30}
        assert rows["condition"].value_counts().to_dict() == counts | {"control-swapped": 30}
        shapes = rows["sentence"].str.replace(r"(?<![{\w])\w+", "w", regex=True)
        assert shapes.nunique() == 1
        assert rows["text"].is_unique


def test_a_pair_swaps_its_two_nouns_or_replaces_the_object_of_its_preposition(design):
    for (relation, _, _), rows in design.groupby(["relation", "model_kind", "item"]):
        first, second = rows[rows["condition"] != "rare"].itertuples()
        assert first.governor == second.governor and first.dependent != second.dependent
        if relation == "pobj":
            assert first.lure == second.lure
        else:
            assert (first.dependent, first.lure) == (second.lure, second.dependent)


def test_indefinite_articles_agree(design):
    primes = wuglab.stimuli("primed-heads").query("phase == 'prime'")["sentence"]
    found = [
        pair for text in [*design["text"], *primes] for pair in re.findall(r"\b(an?) (\w+)", text)
    ]
    assert len(found) > 700
    for article, noun in found:
        assert (article == "an") == (noun[0] in "aeiou" and noun != "user"), noun


@pytest.mark.real_model
@pytest.mark.parametrize("name", MODELS)
def test_every_word_is_one_token_in_its_place(design, name):
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    for text in design["text"]:
        tokens = tokenizer.encode(text, add_special_tokens=False).tokens
        assert len(tokens) == len(text.split()) + 1, tokens  # and the full stop


@pytest.mark.parametrize("source", ["wordfreq", "subtlex-us"])
def test_words_have_frequencies_and_the_rare_ones_are_rarer(design, source):
    if source != "wordfreq" and wuglab.data().set_index("dataset").loc[source, "status"] != "here":
        pytest.skip("needs SUBTLEX-US")
    zipfs = design[["dependent", "lure"]].apply(wuglab.frequency, source=source)
    assert np.isfinite(zipfs).all(axis=None)
    means = zipfs["dependent"].groupby([design["relation"], design["condition"]]).mean().unstack()
    assert (means["plausible"] - means["rare"] > 0.4).all()
