"""A step of tuning equals a plain one. The trainer is called directly, to give both one batch."""

import copy

import numpy as np
import pytest
import tiny_models
import torch
import torch.nn.functional as F

import wuglab
from wuglab.models.training.blocks import NO_LABEL, cut
from wuglab.models.training.recipe import Recipe
from wuglab.models.transformer import trainer
from wuglab.models.transformer.trainer import CpuKernels
from wuglab.models.tuning import Schedule

SENTENCES = [" ".join(tiny_models.common_words()[i : i + 7]) + "." for i in range(0, 140, 7)]
FAMILIES = {
    "bert": {"masked": True, "intermediate_size": 64},
    "roberta": {"masked": True, "intermediate_size": 64},
    "distilbert": {"masked": True, "hidden_dim": 64},
    "deberta-v2": {"masked": True, "intermediate_size": 64, "legacy": False},
    "gpt2": {},
    "gpt_neox": {"intermediate_size": 64},
    "llama": {"intermediate_size": 64, "num_key_value_heads": 2, "tie_word_embeddings": True},
}


@pytest.fixture(scope="module")
def tokenizers(masked, causal):
    return {True: masked.tokenizer, False: causal.tokenizer}


def without_dropout(family, tokenizers):
    tokenizer = tokenizers[FAMILIES[family].get("masked", False)]
    config = tiny_models.build(family, tokenizer, **FAMILIES[family]).config.to_dict()
    off = {key: 0.0 for key, value in config.items() if "drop" in key and isinstance(value, float)}
    network = tiny_models.build(family, tokenizer, **FAMILIES[family], **off)
    return wuglab.load(network, tokenizer=tokenizer)


def plain_step(network, optimiser, blocks):
    """Pad the batch and take logits everywhere, with torch's own kernels."""

    def padded(rows, value):
        rows = [torch.as_tensor(row) for row in rows]
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=value)

    ids = padded([block.ids for block in blocks], 0)
    labels = padded([block.labels for block in blocks], NO_LABEL)
    seen = padded([np.ones_like(block.ids) for block in blocks], 0)
    logits = network(input_ids=ids, attention_mask=seen).logits
    loss = F.cross_entropy(logits.flatten(0, 1), labels.flatten())
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimiser.step()
    optimiser.zero_grad()
    return loss.item()


@pytest.mark.parametrize("family", FAMILIES)
def test_steps_equal_plain_ones(family, tokenizers, monkeypatch):
    monkeypatch.setattr(trainer, "_MASKED_PASS", 64)
    monkeypatch.setattr(trainer, "_CAUSAL_PASS", 64)
    model = without_dropout(family, tokenizers)
    blocks = cut(model, SENTENCES, 25)
    assert len(blocks[-1].ids) < 25
    schedule = Schedule(model, blocks, len(blocks), seed=0)
    learner = model.new_trainer(Recipe(weight_decay=0.5))
    plain = copy.deepcopy(model.network).train()
    groups = [
        {"params": [w for w in plain.parameters() if w.dim() > 1], "weight_decay": 0.5},
        {"params": [w for w in plain.parameters() if w.dim() == 1], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, lr=0.003)
    for step in range(4):
        batch = schedule.batch(step)
        loss = learner.step(batch, 0.003, np.random.default_rng(0))
        assert loss == pytest.approx(plain_step(plain, optimiser, batch), abs=1e-3)
    ours, theirs, start = (
        torch.nn.utils.parameters_to_vector(network.parameters())
        for network in (learner.network, plain, model.network)
    )
    assert (ours - theirs).norm() < 0.01 * (theirs - start).norm()


@pytest.mark.parametrize("kind", ["masked", "causal"])
def test_mixed_precision_stays_near_float32_and_keeps_float32_weights(kind, request):
    model = request.getfixturevalue(kind)
    batch = Schedule(model, cut(model, SENTENCES, 32), 16, seed=0).batch(0)
    losses = {}
    for mixed in (False, True):
        learner = model.new_trainer(Recipe(mixed_precision=mixed))
        losses[mixed] = [learner.step(batch, 0.003, np.random.default_rng(0)) for _ in range(3)]
        assert {weight.dtype for weight in learner.network.parameters()} == {torch.float32}
    assert losses[True] != losses[False]
    assert losses[True] == pytest.approx(losses[False], rel=0.01)
    assert losses[True][-1] < losses[True][0] - 0.3


def test_dropout_drops_its_share_and_keeps_the_mean():
    x = torch.ones(301, 333, requires_grad=True)
    with CpuKernels(np.random.default_rng(0)):
        y = torch.nn.Dropout(0.1)(x)
        assert F.dropout(x, 0.1, training=False) is x
    y.sum().backward()
    assert (y == 0).float().mean().item() == pytest.approx(0.1, abs=0.004)
    assert y.max().item() == pytest.approx(1 / 0.9, abs=1e-4)
    assert torch.equal(x.grad, y)


def test_the_vocabulary_is_projected_only_at_masked_positions(masked):
    batch = Schedule(masked, cut(masked, SENTENCES, 32)[:3], 16, seed=0).batch(0)
    learner, rows = masked.new_trainer(Recipe()), []
    for module in (learner.network.get_output_embeddings(), learner.network.bert.encoder.layer[-1]):
        module.register_forward_hook(lambda _, __, output: rows.append(output.shape[:2].numel()))
    learner.step(batch, 1e-3, np.random.default_rng(0))
    assert rows == [sum((block.labels != NO_LABEL).sum() for block in batch)] * 2
