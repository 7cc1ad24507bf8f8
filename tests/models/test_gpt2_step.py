"""GPT-2's step without autograd equals the plain loop. Its module is imported to choose paths."""

import copy
import re

import families
import plain
import pytest
import torch
from plain import table

import wuglab
from wuglab.models.transformer import gpt2_step

BLOCKS = {
    "a": ["The man saw the dog.", "the the the man the", "The man saw the woman."],
    "b": ["We go."],
    "c": ["The woman saw the man.", "We go home.", "We went.", "We go home."],
    "long": ["The man saw the woman."] * 30,
}
SHORT = {name: BLOCKS[name] for name in "abc"}


def gpt2(**settings):
    return families.model("gpt2", torch.float64, **settings)


def stories(blocks):
    names = [name for name, texts in blocks.items() for _ in texts]
    return table(*(text for texts in blocks.values() for text in texts), story=names)


def assert_plain(model, blocks, lr=0.5):
    scores = wuglab.adapt(stories(blocks), model, lr=lr, reset_by="story", by="sentence")
    losses = [x for texts in blocks.values() for x in plain.adaptation_losses(model, texts, lr)[0]]
    ours = scores["adapted_surprisal"] / scores["n_tokens"]
    assert ours.tolist() == pytest.approx(losses, abs=1e-6)


@pytest.fixture
def taken(monkeypatch):
    """The examples whose step was taken without autograd."""
    found, step = [], gpt2_step._Pass.step

    def counted(one_pass, example, *given):
        found.append(example)
        return step(one_pass, example, *given)

    monkeypatch.setattr(gpt2_step._Pass, "step", counted)
    return found


@pytest.mark.parametrize("tied", [True, False])
def test_each_block_starts_from_the_original_weights(taken, tied):
    model = gpt2(tie_word_embeddings=tied)
    before = copy.deepcopy(model.network.state_dict())
    assert_plain(model, BLOCKS, lr=0.1)
    assert len(taken) == 38
    torch.testing.assert_close(model.network.state_dict(), before, atol=0, rtol=0)


@pytest.mark.parametrize("frozen", ["wte|wpe|h.0", "wte|wpe|h", "ln_|bias", "weight"])
def test_only_a_part_learns(taken, frozen):
    model = gpt2(tie_word_embeddings=False)
    for name, weight in model.network.named_parameters():
        weight.requires_grad_(not re.search(rf"\.({frozen})", name))
    assert_plain(model, SHORT)
    assert len(taken) == 8


def test_a_context_is_read_but_not_learnt(taken, monkeypatch):
    model, items = gpt2(), stories(SHORT).assign(context="We go.")
    ours = wuglab.adapt(items, model, lr=0.5, reset_by="story")["adapted_surprisal"]
    assert len(taken) == 8
    taken.clear()
    monkeypatch.setattr(gpt2_step, "_MOST_ROWS", 0)  # so every text is left to autograd
    theirs = wuglab.adapt(items, model, lr=0.5, reset_by="story")["adapted_surprisal"]
    assert not taken
    assert ours.tolist() == pytest.approx(theirs.tolist(), abs=1e-6)


def test_having_read_attention_changes_no_number():
    model = gpt2()
    fresh = wuglab.adapt(stories(SHORT), model, reset_by="story")
    model.network(torch.tensor([[1, 2]]), output_attentions=True, output_hidden_states=True)
    assert wuglab.adapt(stories(SHORT), model, reset_by="story").equals(fresh)


def hook(body):
    body.h[0].mlp.register_forward_hook(lambda module, inputs, output: 2 * output)


def freeze(body):
    body.h[0].ln_1.requires_grad_(False)


def share(body):
    body.h[1].ln_1 = body.h[0].ln_1


def replace(body):
    body.h[0].mlp.act = torch.nn.Tanh()


@pytest.mark.parametrize("edit", [hook, freeze, share, replace])
def test_an_edited_network_takes_its_own_step(edit):
    model = gpt2()
    edit(model.network.transformer)
    assert_plain(model, SHORT)


@pytest.mark.parametrize(
    "setting", [{"scale_attn_weights": False}, {"scale_attn_by_inverse_layer_idx": True}]
)
def test_other_attention_takes_its_own_step(setting):
    assert_plain(gpt2(**setting), SHORT)


def test_a_block_that_diverges_is_refused():
    with pytest.raises(wuglab.Diverged, match=r"learning rate 10000.*after step 1 "):
        wuglab.adapt(stories(SHORT), gpt2(), lr=1e4, reset_by="story")
