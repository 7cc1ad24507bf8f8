"""The bundled sentences are what the docs say they are."""

import re

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import wuglab

MODELS = ["google-bert/bert-base-uncased", "openai-community/gpt2"]


@pytest.fixture(scope="module")
def design():
    items = wuglab.stimuli("encapsulation")
    return wuglab.Relations(items).sentences.join(items[["set", "item", "condition", "animacy"]])


def test_each_relation_has_whole_sets_of_one_shape(design):
    sets = design.groupby(["set", "relation", "model_kind"])
    assert len(sets) == 3 * 5 - 1  # set 3 has no indirect objects
    for (name, _, _), rows in sets:
        items, controls = (50, 30) if name == "1" else (40, 40)
        counts = rows["condition"].value_counts(sort=False).tolist()
        assert counts == [items] * 3 + [controls] * 2
        assert rows["sentence"].str.replace(r"(?<![{\w])\w+", "w", regex=True).nunique() == 1
    assert not design.duplicated(["relation", "text"]).any()


def test_a_pair_of_the_first_set_swaps_its_nouns_or_replaces_a_preposition_s_object(design):
    items = design[design["set"] == "1"].groupby(["relation", "model_kind", "item"])
    for (relation, _, _), rows in items:
        first, second = rows[rows["condition"] != "rare"].itertuples()
        assert first.governor == second.governor and first.dependent != second.dependent
        if relation == "pobj":
            assert first.lure == second.lure
        else:
            assert (first.dependent, first.lure) == (second.lure, second.dependent)


def test_later_sets_change_only_the_dependent_and_use_each_noun_both_ways(design):
    for _, rows in design[design["set"] != "1"].groupby(["set", "relation", "model_kind"]):
        frames = rows["sentence"].str.replace(r"\{dependent:\w+", "", regex=True)
        assert set(frames.groupby(rows["item"]).nunique()) == {1}
        assert set(rows.groupby("item")["dependent"].nunique()) == {5}
        nouns = rows.groupby("condition")["dependent"].agg(sorted)
        assert nouns["plausible"] == nouns["implausible"]
        assert rows["animacy"].eq("kept").sum() > rows["animacy"].eq("changed").sum()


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
def test_every_marked_word_is_one_token_as_is_every_word_of_the_first_set(design, name):
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    for word in design[["governor", "dependent", "lure"]].stack().dropna().unique():
        assert len(tokenizer.encode(f" {word}", add_special_tokens=False).ids) == 1, word
    other = "masked" if "gpt2" in name else "causal"
    for text in design.loc[design["set"].eq("1") & design["model_kind"].ne(other), "text"]:
        tokens = tokenizer.encode(text, add_special_tokens=False).tokens
        assert len(tokens) == len(text.split()) + 1, tokens  # and the full stop


@pytest.mark.parametrize("source", ["wordfreq", "subtlex-us"])
def test_words_have_frequencies_and_the_rare_ones_are_rarer(design, source):
    if source != "wordfreq" and wuglab.data().set_index("dataset").loc[source, "status"] != "here":
        pytest.skip("needs SUBTLEX-US")
    zipfs = design[["dependent", "lure"]].apply(wuglab.frequency, source=source)
    assert np.isfinite(zipfs).eq(design[zipfs.columns].notna()).all(axis=None)
    means = zipfs["dependent"].groupby([design["relation"], design["condition"]]).mean().unstack()
    assert (means["plausible"] - means["rare"] > 0.4).all()
