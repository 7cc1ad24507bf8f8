import itertools
import time

import pandas as pd
import pytest
import tiny_models
import torch
import transformers

from wuglab import WuglabError

SENTENCES = [" ".join(tiny_models.common_words()[i : i + 7]) + "." for i in range(0, 140, 7)]
VALIDATION = [sentence.removesuffix(".") for sentence in SENTENCES[:8]]
HOW = {"validation": VALIDATION, "epochs": 2, "lr": 0.01, "batch_size": 4, "block_size": 16}


def saved(folder):
    return list(folder.rglob("model.safetensors"))


def tune(model, folder, **options):
    with model.tuned(SENTENCES, scratch=folder, **HOW | options) as tuned:
        return tuned.losses, saved(folder)[0].read_bytes()


@pytest.mark.parametrize("kind", ["masked", "causal"])
def test_a_run_cut_off_in_a_checkpoint_resumes_to_the_same_weights(
    kind, request, tmp_path, monkeypatch
):
    model = request.getfixturevalue(kind)
    losses, weights = tune(model, tmp_path / "whole")
    save, checkpoints = torch.save, itertools.count(1)

    def die_in_the_fifth(state, file):
        if next(checkpoints) == 5:
            file.write(b"half a checkpoint")
            raise KeyboardInterrupt
        save(state, file)

    with monkeypatch.context() as patch:
        # Each step seems to take hours, and so is followed by a checkpoint.
        patch.setattr(time, "monotonic", itertools.count(time.monotonic(), 3600).__next__)
        patch.setattr(torch, "save", die_in_the_fifth)
        with pytest.raises(KeyboardInterrupt):
            tune(model, tmp_path / "cut")
    assert not saved(tmp_path / "cut")

    steps, step = [], torch.optim.AdamW.step
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda self: steps.append(1) or step(self))
    for _ in range(2):  # the second time, there is nothing left to do
        resumed_losses, resumed_weights = tune(model, tmp_path / "cut")
        assert len(steps) == losses["step"].max() - 4
        assert resumed_weights == weights
        pd.testing.assert_frame_equal(resumed_losses, losses)


def test_tuning_learns_by_its_seed_and_leaves_the_callers_model_alone(masked, tmp_path):
    before = {name: weight.clone() for name, weight in masked.network.state_dict().items()}
    generator = torch.get_rng_state()
    losses, weights = tune(masked, tmp_path / "a")
    assert torch.equal(torch.get_rng_state(), generator)
    assert tune(masked, tmp_path / "b", seed=1)[1] != weights
    assert all(torch.equal(w, before[name]) for name, w in masked.network.state_dict().items())
    assert not masked.network.training
    assert not masked.network.get_input_embeddings().sparse
    assert all(weight.grad is None for weight in masked.network.parameters())

    validation = losses[losses["split"] == "validation"]
    assert validation["epoch"].tolist() == [0, 1, 2]
    assert validation["loss"].iloc[-1] < validation["loss"].iloc[0] - 0.5
    folder = saved(tmp_path / "a")[0].parent
    opened, report = transformers.AutoModelForMaskedLM.from_pretrained(
        folder, output_loading_info=True
    )
    assert not report["missing_keys"]
    assert not torch.equal(opened.cls.predictions.bias, before["cls.predictions.bias"])
    assert transformers.AutoTokenizer.from_pretrained(folder).mask_token


@pytest.mark.parametrize(
    ("warmup", "shares"), [(2, [0, 0.5, 1, 0.75, 0.5, 0.25]), (0, [1, 0.5])], ids=["2", "0"]
)
def test_the_rate_rises_and_then_falls(causal, warmup, shares):
    how = HOW | {"warmup": warmup, "epochs": len(shares), "lr": 2**-7}
    with causal.tuned(SENTENCES[:1], **how) as tuned:
        assert (tuned.losses["lr"].dropna() / how["lr"]).tolist() == shares


def test_a_diverging_run_names_its_rate_and_keeps_no_model(causal, tmp_path):
    with pytest.raises(WuglabError, match=r"diverged.*1e\+30"):
        tune(causal, tmp_path, lr=1e30)
    assert not saved(tmp_path)
