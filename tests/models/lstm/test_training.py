"""Training an LSTM. Internal names compare its sampled steps with plain ones, and interrupt it."""

import numpy as np
import pandas as pd
import plain_lstm
import pytest
import torch
from torch.nn import functional

import wuglab
from wuglab.corpora.training_text import read_corpus
from wuglab.models.lstm import sampled, training
from wuglab.models.lstm.recipe import LstmRecipe
from wuglab.models.lstm.training import Training, held_out_loss

NOUNS = ["man", "woman", "dog", "child", "team", "king", "girl", "boy"]
TABLE = pd.DataFrame({"sentence": [f"The {a} saw a {b}." for a in NOUNS for b in NOUNS]})
CORPUS = read_corpus([TABLE])
SMALL = {"hidden": 8, "batch_size": 4, "block_size": 10}


def run(folder, seed=0, **settings):
    folder.mkdir(exist_ok=True)
    trainer = Training(CORPUS, LstmRecipe(**SMALL | settings), seed)
    return trainer.run(folder, folder / "lstm", lambda seconds: None)


def plain_twin(network):
    twin = plain_lstm.random_lstm(words=len(CORPUS.words), width=8, hidden=8, tied=True)
    twin.load_state_dict(network.state_dict())
    return twin


def test_with_every_word_sampled_a_step_is_plain_sgd(monkeypatch):
    monkeypatch.setattr(sampled, "FORGETTING", 0)
    fast = Training(CORPUS, LstmRecipe(**SMALL, dropout=0), seed=0)
    twin, state = plain_twin(fast.network), None
    for step in range(3):
        ids = torch.from_numpy(fast.block(step)).long()
        logits, state = twin(ids[:-1], state and tuple(part.detach() for part in state))
        loss = functional.cross_entropy(logits.flatten(0, 1), ids[1:].flatten())
        plain_lstm.descend(twin, loss, 20)
        own = fast.learner.step(fast.block(step), 20, np.random.default_rng(step))
        assert own == pytest.approx(loss.item(), abs=1e-4)
    torch.testing.assert_close(fast.network.state_dict(), twin.state_dict(), atol=1e-4, rtol=0)


def test_words_are_sampled_as_often_as_the_correction_assumes():
    sampler, random = sampled.WordSampler(10_000 // np.arange(1, 61), 20), np.random.default_rng(0)
    draws = np.array([sampler.draw(random) for _ in range(4000)])
    assert (np.diff(draws) > 0).all()
    assert sampler.chances[0] == 1 > sampler.chances[-1]
    assert np.bincount(draws.ravel()) / 4000 == pytest.approx(sampler.chances, abs=0.03)


def test_the_sampled_loss_estimates_the_whole_one(monkeypatch):
    monkeypatch.setattr(sampled, "FORGETTING", 1)

    def mean_loss(samples):
        fast = Training(CORPUS, LstmRecipe(**SMALL, dropout=0, samples=samples), seed=0)
        draws = (np.random.default_rng(seed) for seed in range(20))
        return np.mean([fast.learner.step(fast.block(0), 0, random) for random in draws])

    assert mean_loss(6) == pytest.approx(mean_loss(100), abs=0.05)


def test_an_epoch_predicts_every_token():
    trainer = Training(CORPUS, LstmRecipe(**SMALL), seed=0)
    trainer.corpus = type(CORPUS)("", [], np.arange(len(CORPUS.training)), np.empty(0), {})
    seen = [trainer.block(step)[1:] for step in range(trainer.steps_an_epoch)]
    assert len(np.unique(seen)) == len(CORPUS.training) - 1


def test_held_out_loss_reads_each_sentence_alone():
    network = Training(CORPUS, LstmRecipe(**SMALL), seed=0).network
    sentences = [[0, 2, 3, 4, 0], [0, 5, 0], [0, 6, 1, 2, 7, 8, 0]]
    expected = [bits for ids in sentences for bits in plain_lstm.bits(plain_twin(network), ids)]
    stream = np.array([0, *(token for ids in sentences for token in ids[1:])])
    assert held_out_loss(network, stream) == pytest.approx(np.mean(expected), abs=1e-4)


def test_training_stops_early_and_keeps_the_best_epoch(tmp_path):
    backwards = pd.DataFrame({"sentence": ["dog a saw king the"]})
    how = {"validation": backwards, "epochs": 30, "patience": 1, "lr": 5, "out": tmp_path}
    curve = wuglab.train(TABLE, **how, **SMALL).tables["losses"].query("split == 'held out'")
    assert len(curve) < 30
    assert curve["loss"].iloc[-1] > curve["loss"].min() + 1e-4
    kept = wuglab.surprisal(backwards + " <eos>", tmp_path / "models/lstm", by="token")
    assert kept["surprisal"].mean() == pytest.approx(curve["loss"].min(), abs=1e-5)


def test_a_resumed_training_ends_the_same(tmp_path, monkeypatch):
    settings = {"epochs": 2, "samples": 6, "block_size": 20}
    whole, step = run(tmp_path / "whole", **settings), Training.step

    def interrupted(self):
        if self.course.step == 8:
            raise KeyboardInterrupt
        step(self)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "CHECKPOINT_SECONDS", 0)
        patch.setattr(Training, "step", interrupted)
        run(tmp_path / "killed", **settings)
    assert (tmp_path / "killed" / "checkpoint.pt").exists()
    pd.testing.assert_frame_equal(run(tmp_path / "killed", **settings), whole, check_exact=True)
    weights = [(tmp_path / name / "lstm" / "model.pt").read_bytes() for name in ("whole", "killed")]
    assert weights[0] == weights[1]
    assert not run(tmp_path / "other", seed=1, **settings).equals(whole)


def test_divergence_is_an_error(tmp_path):
    with pytest.raises(wuglab.WuglabError, match="lower lr"):
        wuglab.train(TABLE, lr=1e9, out=tmp_path, **SMALL)
