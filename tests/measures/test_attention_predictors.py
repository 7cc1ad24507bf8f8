"""Attention entropy and shift, as columns of `surprisal` and as predictors of reading."""

import math

import made_responses
import numpy as np
import pytest
import tiny_models
import torch
import transformers
from plain import table, with_start

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
BOTH = ["attention_entropy", "attention_shift"]
TEXT = "The man who the old king saw gave a dog to the woman, and then they left the house early."
HOW = {"response": "rt", "group": "text", "order": "position", "reader": "reader"}


@torch.no_grad()
def plainly(network, ids, heads):
    """The last token's entropy and shift."""
    attentions = network(torch.tensor([ids]), output_attentions=True).attentions
    entropy, shift, i = 0, 0, len(ids) - 1
    for layer, head in heads:
        weights = attentions[layer][0, head].double()
        shares = weights[i, :i] / weights[i, :i].sum()
        entropy += 0 if i == 1 else -(shares * shares.log()).sum().item() / math.log(i)
        shift += (weights[i] - weights[i - 1]).abs().sum().item()
    return entropy, shift


@pytest.mark.real_model
def test_gpt2_gives_oh_and_schulers_values(gpt2):
    found = wuglab.surprisal(table("If you were to"), gpt2, attention=True)
    assert found[BOTH[0]].tolist() == pytest.approx([0, 2.7147, 4.2588, 5.3558], abs=1e-4)
    assert found[BOTH[1]].tolist() == pytest.approx([4.5981, 2.8007, 2.2935, 2.8021], abs=1e-4)


@pytest.mark.parametrize(
    ("head", "heads"), [(None, [(2, head) for head in range(4)]), ("1-3,0-2", [(1, 3), (0, 2)])]
)
def test_past_the_window_each_token_equals_a_pass_of_its_own(head, heads, tmp_path):
    tokenizer = tiny_models.byte_tokenizer()
    network = tiny_models.build("gpt2", tokenizer, max_position_embeddings=9)
    model = wuglab.load(tiny_models.save(tmp_path, network, tokenizer))
    eager = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, attn_implementation="eager")
    ids, expected, dropped = with_start(model, TEXT)[0], [], 0
    assert len(ids) > 2 * model.max_tokens
    for token in range(1, len(ids)):
        dropped += 4 if token - dropped == 9 else 0
        expected.append(plainly(eager, ids[:1] + ids[1 + dropped : token + 1], heads))
    tokens = wuglab.surprisal(table(TEXT), model, by="token", attention=True, head=head)
    assert tokens[BOTH].to_numpy() == pytest.approx(np.array(expected), abs=1e-4)
    words = wuglab.surprisal(table(TEXT), model, attention=True, head=head, lag=1)
    assert np.allclose(words[BOTH], tokens.groupby("word_position")[BOTH].sum(), atol=1e-5)
    assert words["attention_shift_lag1"][1:].tolist() == words["attention_shift"][:-1].tolist()


def test_roles_contexts_and_layers_have_the_words_values(causal):
    words = wuglab.surprisal(table("We left. The old man saw a dog."), causal, attention=True)
    marked = table("The {subject:old man} saw a dog.", context="We left.")
    roles = wuglab.surprisal(marked, causal, by="role", attention=True, layers="1,2")
    assert np.allclose(roles[BOTH], words[BOTH][3:5].sum(), atol=1e-5)
    bare = wuglab.surprisal(table("The man"), causal, attention=True, start_token="none")
    assert bare[BOTH].isna().all(axis=1).tolist() == [True, False]


def test_refusals(causal, masked):
    with pytest.raises(wuglab.WuglabError, match="--attention needs a causal model"):
        wuglab.surprisal(table(TEXT), masked, attention=True)
    with pytest.raises(wuglab.WuglabError, match="--head goes with --attention"):
        wuglab.surprisal(table(TEXT), causal, head="0-1")
    with pytest.raises(wuglab.WuglabError, match="has no head 9-1"):
        wuglab.surprisal(table(TEXT), causal, attention=True, head="9-1")


def planted(causal, column, slope):
    """Readers whose times follow one of the model's columns."""
    rows = made_responses.small(slope=0)
    words = rows.drop_duplicates(["text", "position"])[["text", "position", "word"]]
    scored = wuglab.surprisal(words, causal, words="word", group="text", attention=True)
    values = rows[["text", "position"]].merge(scored)[column]
    return rows.assign(rt=rows["rt"] + slope * (values - values.min()) / values.std())


def test_predict_finds_a_planted_effect_of_shift(causal):
    rows = planted(causal, "attention_shift", 300)
    run = wuglab.predict(rows, causal, attention=True, lag=0, **HOW)
    power = run.tables["power"]
    assert power["model"].tolist() == [causal.label, *(f"{causal.label} ({n})" for n in BOTH)]
    assert power["beyond"][1:].tolist() == [causal.label] * 2
    assert power["p_adjusted"][2] < 0.05
    assert "the attention shift of" in run.answer[3] and "adds to that model's" in run.answer[3]
    assert len(set(run.findings)) == len(run.findings)


@pytest.mark.parametrize("column", ["surprisal", "n_tokens", "position"])
def test_attention_gets_no_credit_for_what_only_goes_with_it(causal, column):
    def gains(slope):
        people = wuglab.Responses(planted(causal, column, slope), **HOW)
        scores = people.score(causal, attention=True)
        if column == "position":  # as if every word were one token
            scores["tokens_in_view"] = scores["part"] % 14 + 1
        return people.compare(scores)["power"]["delta_loglik"][1:].tolist()

    assert gains(500) == pytest.approx(gains(0), abs=1e-4)
