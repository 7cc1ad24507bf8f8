"""An LSTM equals plain loops. Its internal tiles are made small, so that a tiny one has several."""

import pandas as pd
import plain_lstm
import pytest
import torch
from plain_lstm import WORDS, random_lstm, save_folder

import wuglab
from wuglab.models.lstm import network as lstm_network

SENTENCES = {
    "The dog didn't run.": "the dog did n't run .",
    "The dog saw the dog, that bit the man.": "the dog saw the dog , that bit the man .",
    "A wug bit the cat.": "a <unk> bit the cat .",
    "The dog": "the dog",
    "Run": "run",
}
TABLE = pd.DataFrame({"sentence": list(SENTENCES)})
IDS = [[0, *map(WORDS.index, tokens.split())] for tokens in SENTENCES.values()]
SHAPES = pytest.mark.parametrize("shape", [{"tied": True}, {"width": 4}], ids=["tied", "untied"])

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")


@SHAPES
@pytest.mark.parametrize("shift", [0, 200, -200])
def test_scores_equal_a_plain_loop(shape, shift, tmp_path, monkeypatch):
    for name, size in {"_TOKENS_AT_ONCE": 14, "_TILE_ROWS": 4, "_TILE_WORDS": 4}.items():
        monkeypatch.setattr(lstm_network, name, size)
    network = random_lstm(**shape)
    network.decoder.bias.data += shift
    scores = wuglab.surprisal(TABLE, save_folder(tmp_path, network), by="token")["surprisal"]
    expected = [value for ids in IDS for value in plain_lstm.bits(network, ids)]
    assert scores.tolist() == pytest.approx(expected, abs=1e-3)


@SHAPES
def test_adapting_is_plain_sgd_at_20_on_each_sentence_and_its_end(shape, tmp_path):
    network, expected = random_lstm(**shape), []
    model = wuglab.load(save_folder(tmp_path, network))
    for ids in IDS:
        expected.append(sum(plain_lstm.bits(network, ids)))
        plain_lstm.descend(network, plain_lstm.losses(network, [*ids, 0]).mean(), 20)
    with model.adapted(list(SENTENCES), lr=20):
        torch.testing.assert_close(
            model.network.state_dict(), network.state_dict(), atol=1e-3, rtol=0
        )
    scores = wuglab.adapt(TABLE, model, by="sentence", lr=20)["adapted_surprisal"]
    assert scores.tolist() == pytest.approx(expected, abs=1e-3)


def test_a_tuned_lstm_is_a_folder_that_loads(tmp_path):
    folder = save_folder(tmp_path / "lstm", random_lstm(tied=True))
    settings = {"lr": 0.05, "block_size": 8, "batch_size": 2, "validation": TABLE[-1:]}
    run = wuglab.tune(pd.concat([TABLE] * 3), folder, out=tmp_path / "run", **settings)
    tuned = wuglab.load(run.folder / run.tables["tuned"]["folder"][0])
    before, after = (wuglab.surprisal(TABLE, m)["surprisal"].mean() for m in (folder, tuned))
    assert after < 0.8 * before
    assert tuned.network.encoder.weight is tuned.network.decoder.weight


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize(
    ("learn", "pattern"), [("embeddings", "encoder"), ("output", "decoder"), ("layers:1", "_l1")]
)
def test_a_part_learns_as_in_a_plain_loop(learn, pattern, tied, tmp_path):
    network = random_lstm(tied=tied)
    model = wuglab.load(save_folder(tmp_path, network))
    weights = dict(network.named_parameters(remove_duplicate=False))
    free = {weight for name, weight in weights.items() if pattern in name}
    for ids in IDS:
        network.zero_grad()
        plain_lstm.losses(network, [*ids, 0]).mean().backward()
        torch.nn.utils.clip_grad_norm_(free, 0.25)
        for weight in free:
            weight.data -= 2 * weight.grad
    with model.adapted(list(SENTENCES), lr=2, learn=learn):
        for name, ours in model.network.state_dict().items():
            tolerance = 1e-5 if weights[name] in free else 0
            torch.testing.assert_close(ours, weights[name].data, atol=tolerance, rtol=0)


def test_an_lstm_lists_its_parts(tmp_path):
    folder = save_folder(tmp_path, random_lstm())
    with pytest.raises(wuglab.WuglabError, match=r"parts are: embeddings, output, layers:0-1\."):
        wuglab.adapt(TABLE, folder, lr=1, learn="attention")
