"""An LSTM's default rate. The internal text that chooses it is cut short, or this would be slow."""

import json
import re

import pandas as pd
import plain_lstm
import pytest

import wuglab
from wuglab.models.lstm import rate

SENTENCES = rate.SENTENCES[:12]
WORDS = ["<eos>", "<unk>", *sorted({*re.findall(r"\w+|[.,]", " ".join(SENTENCES).lower())})]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(rate, "SENTENCES", SENTENCES)
    return plain_lstm.save_folder(tmp_path / "m", plain_lstm.random_lstm(words=len(WORDS)), WORDS)


def plain_choice():
    bits = {}
    for lr in rate.RATES:
        network, bits[lr] = plain_lstm.random_lstm(words=len(WORDS)), 0
        for sentence in SENTENCES:
            ids = [0, *map(WORDS.index, re.findall(r"\w+|[.,]", sentence.lower())), 0]
            bits[lr] += sum(plain_lstm.bits(network, ids)[:-1])
            plain_lstm.descend(network, plain_lstm.losses(network, ids).mean(), lr)
    return min(bits, key=bits.get)


def test_the_default_predicts_new_text_best_whatever_was_done_to_the_model_first(folder):
    best = plain_choice()
    assert rate.RATES[0] < best < 20
    assert wuglab.load(folder).default_lr == best
    assert wuglab.load(folder).untrained_copy(1).default_lr == best
    with (model := wuglab.load(folder)).adapted(SENTENCES * 3, lr=5):
        assert model.default_lr == best
    assert wuglab.load(folder).choose_rate(SENTENCES) == best


def test_a_run_records_the_rate_and_one_that_never_adapts_chooses_none(folder, tmp_path):
    design = pd.DataFrame(
        {"sentence": SENTENCES[:4], "structure": [*"abab"], "phase": ["prime"] * 2 + ["test"] * 2}
    )
    run = wuglab.prime(design, folder, out=tmp_path / "run")
    [recorded] = json.loads((tmp_path / "run/run.json").read_text())["models"]
    assert {recorded["default_lr"]} == set(run.tables["trials"]["lr"]) == {plain_choice()}
    assert "unknown_words" not in run.tables
    assert "default_lr" not in wuglab.surprisal(design, folder).attrs["model"]


def test_a_model_of_another_language_is_asked_for_a_rate(tmp_path):
    words = "<eos> <unk> the of and a el la perro gato ve muerde que . ,".split()  # noqa: SIM905
    folder = plain_lstm.save_folder(tmp_path / "es", plain_lstm.random_lstm(), words)
    text = pd.DataFrame({"sentence": ["El perro ve el gato.", "El gato muerde."]})
    with pytest.raises(wuglab.WuglabError, match=r"no default learning rate.*--lr auto"):
        wuglab.adapt(text, folder)
    assert wuglab.adapt(text, folder, lr=2).attrs["lr"] == 2
