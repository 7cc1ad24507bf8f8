"""Surprisal by layer and vectors, against transformers' own hidden states.

One test makes the parts small and watches the writer, to compare a streamed table with a whole one.
"""

import copy

import families
import numpy as np
import pandas as pd
import plain
import pytest
import torch
from command_line import run_wuglab
from plain import table
from plain_lstm import random_lstm, save_folder
from word_models import WORDS

import wuglab

TEXTS = ["The man saw the dog.", "The man saw a cassowary there.", "Go."]
BLOCKS = {
    "gpt2": "transformer.h",
    "gpt_neox": "gpt_neox.layers",
    "llama": "model.layers",
    "gemma2": "model.layers",
    "cohere": "model.layers",
    "bloom": "transformer.h",
    "bert": "bert.encoder.layer",
    "roberta": "roberta.encoder.layer",
    "distilbert": "distilbert.transformer.layer",
    "modernbert": "model.layers",
}


def cut_short(model, family, layers):
    """The plain twin: the same network without its later blocks."""
    network = copy.deepcopy(model.network)
    del network.get_submodule(BLOCKS[family])[layers:]
    return type("Cut", (), {"network": network, "tokenizer": model.tokenizer, "kind": model.kind})


@torch.no_grad()
def states_of_words(model, text):
    """(word, layer, width)"""
    if model.kind == "causal":
        ids, offsets = plain.with_start(model, text)
    else:
        encoded = model.tokenizer(text, return_offsets_mapping=True)
        ids, offsets = encoded["input_ids"], encoded["offset_mapping"][1:-1]
    states = torch.cat(model.network(torch.tensor([ids]), output_hidden_states=True).hidden_states)
    owners = torch.tensor(plain.word_of_each_token(text, offsets))
    own = states[:, 1 : 1 + len(owners)]
    return torch.stack([own[:, owners == word].mean(1) for word in owners.unique()]).numpy()


@pytest.mark.parametrize("family", BLOCKS)
def test_a_layer_gives_the_surprisal_of_a_network_that_ends_there(family):
    model = families.model(family)
    found = wuglab.surprisal(table(*TEXTS), model, layers="all")
    assert found["layer"].unique().tolist() == [0, 1, 2, 3]
    for layer, rows in found.groupby("layer"):
        expected = plain.words(cut_short(model, family, layer), *TEXTS)
        assert rows["surprisal"].tolist() == pytest.approx(expected, abs=1e-3), layer


@pytest.mark.parametrize("family", [*BLOCKS, "opt", "mamba", "albert", "deberta-v2"])
def test_vectors_are_the_hidden_states_even_where_a_shortcut_would_skip_them(family):
    model = families.model(family, **({"word_embed_proj_dim": 32} if family == "opt" else {}))
    index, vectors = wuglab.embed(table(*TEXTS), model, layers="all")
    expected = np.concatenate([states_of_words(model, text) for text in TEXTS])
    assert np.abs(vectors - expected.reshape(len(index), -1)).max() < 1e-3
    role, vector = wuglab.embed(table("The {x:man} saw the dog."), model, by="role")
    assert role["text"].item() == "man" and np.abs(vector - expected[1, -1]).max() < 1e-3
    last = wuglab.surprisal(table(*TEXTS), model, layers=np.int64(model.last_layer))["surprisal"]
    assert last.tolist() == pytest.approx(plain.words(model, *TEXTS), abs=1e-3)


@pytest.mark.real_model
def test_gpt2s_layers_and_vectors(gpt2):
    found = wuglab.surprisal(table(TEXTS[1]), gpt2, layers=[5, 12]).set_index("layer")["surprisal"]
    assert found[12].tolist() == pytest.approx(plain.words(gpt2, TEXTS[1]), abs=1e-3)
    expected = plain.words(cut_short(gpt2, "gpt2", 5), TEXTS[1])
    assert found[5].tolist() == pytest.approx(expected, abs=1e-3)
    vectors = wuglab.embed(table(TEXTS[1]), gpt2, layers="all")[1]
    assert np.abs(vectors - states_of_words(gpt2, TEXTS[1]).reshape(-1, 768)).max() < 1e-3


def test_a_network_with_more_than_a_norm_at_its_end_is_refused():
    with pytest.raises(wuglab.WuglabError, match="cannot predict from its earlier layers"):
        wuglab.surprisal(table("Go."), families.model("opt"), layers=1)


def test_an_lstms_layers_are_those_of_its_own_parts(tmp_path):
    save_folder(
        tmp_path / "lstm", random_lstm(words=len(WORDS), width=8, hidden=8, tied=True), WORDS
    )
    model = wuglab.load(tmp_path / "lstm")
    network, text = model.network, "the man saw the dog"
    ids = torch.tensor([model.tokenizer.start, *model.tokenizer.tokenise([text])[0].ids])
    first = torch.nn.LSTM(network.rnn.input_size, network.rnn.hidden_size)
    first.load_state_dict(network.rnn.state_dict(), strict=False)
    with torch.no_grad():
        embedded = network.encoder(ids)
        states = torch.stack([embedded, first(embedded)[0], network.rnn(embedded)[0]], 1)
        log_ps = network.decoder(states).log_softmax(-1)[range(5), :, ids[1:]]
    vectors = wuglab.embed(table(text), model, layers="all")[1]
    assert np.abs(vectors - states[1:].flatten(0, 1).numpy()).max() < 1e-5
    found = wuglab.surprisal(table(text), model, layers="all")["surprisal"]
    assert found.tolist() == pytest.approx((-log_ps.T / plain.BIT).flatten().tolist(), abs=1e-4)


def test_vectors_follow_the_tables_rows_past_the_window_and_missing_ones_stay_missing():
    model = families.model("gpt2", n_positions=8)
    sentences = "the man saw the dog there", "the dog saw the man there"
    words = [*" ".join(sentences).split(), ""]
    rows = pd.DataFrame({"word": words, "place": range(13)})
    with pytest.warns(wuglab.WuglabWarning, match="word is empty"):
        index, vectors = wuglab.embed(rows[::-1], model, words="word", order="place", layers=[0, 3])
    assert index["word"].tolist()[::2] == words[::-1] and index["layer"].tolist()[:2] == [0, 3]
    assert np.isnan(vectors).all(1).tolist() == [True] * 2 + [False] * 24
    expected = states_of_words(model, " ".join(words[:4]))[::-1, [0, 3]]
    assert np.abs(vectors[-8:] - expected.reshape(8, -1)).max() < 1e-3


def test_the_commands_write_as_they_go_what_python_gives(causal_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wuglab.measures.surprisal._TEXTS_A_PART", 2)
    table(*TEXTS).to_csv("items.csv", index=False)
    given = ["items.csv", "-m", causal_folder, "--layers", "1-2"]
    sizes, write = [], wuglab.tables.writing.table_csv
    monkeypatch.setattr(
        "wuglab.tables.writing.table_csv",
        lambda frame, *more, **how: sizes.append(len(frame)) or write(frame, *more, **how),
    )
    assert run_wuglab(["surprisal", *given, "-o", "layers.csv"]) == 0
    assert sizes == [22, 2]
    whole = wuglab.surprisal("items.csv", causal_folder, layers=[1, 2])
    pd.testing.assert_frame_equal(pd.read_csv("layers.csv"), whole)
    assert run_wuglab(["embed", *given, "--pooling", "last", "-o", "items.npy"]) == 0
    index, vectors = wuglab.embed("items.csv", causal_folder, layers=[1, 2], pooling="last")
    pd.testing.assert_frame_equal(pd.read_csv("items.index.csv"), index)
    assert np.array_equal(np.load("items.npy"), vectors)


@pytest.mark.parametrize("layers", ["4", "-1", "2-1", "first", ""])
def test_a_layer_that_is_not_there_is_named(causal, layers):
    with pytest.raises(wuglab.WuglabError, match="numbers from 0, the embeddings, to 3"):
        wuglab.surprisal(table("Go."), causal, layers=layers)


def test_the_index_spells_words_as_surprisal_does(causal):
    typed = table("The cafe\u0301 isn’t here.", "It isn't.")
    words = wuglab.embed(typed, causal)[0]["word"].tolist()
    assert words == wuglab.surprisal(typed, causal)["word"].tolist()
    assert words[:3] == ["The", "cafe\u0301", "isn’t"]
