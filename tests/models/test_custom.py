import copy
import math
import re
from pathlib import Path

import pytest
import torch
from plain import table
from torch import nn
from word_models import WORDS, Network, custom

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
TOKENS = ["<eos>", "the", "dog", "did", "n't", "go", ".", "<eos>"]
IDS = torch.tensor([*map(WORDS.index, TOKENS)])


def test_scores_are_the_networks_own_with_no_correction():
    model = custom()
    log_ps = copy.deepcopy(model.network).eval()(IDS[None, :-2])[0].log_softmax(-1)
    bits = (-log_ps[range(6), IDS[1:-1]] / math.log(2)).tolist()
    words = wuglab.surprisal(table("The dog didn't go."), model)["surprisal"]
    assert words.tolist() == pytest.approx([*bits[:2], sum(bits[2:4]), sum(bits[4:])], abs=1e-4)
    assert model.network.training


def test_a_step_is_clipped_sgd_on_the_sentence_and_its_end():
    model = custom()
    twin = copy.deepcopy(model.network).eval()
    nn.functional.cross_entropy(twin(IDS[None, :-1])[0], IDS[1:]).backward()
    nn.utils.clip_grad_norm_(twin.parameters(), 0.25)
    torch.optim.SGD(twin.parameters(), 0.02).step()
    with model.adapted(["The dog didn't go."]):
        torch.testing.assert_close(model.network.state_dict(), twin.state_dict(), atol=1e-6, rtol=0)


class Changed(Network):
    def __init__(self, change):
        super().__init__()
        self.change = change

    def forward(self, ids):
        return self.change(super().forward(ids))


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (Network(bidirectional=True), "sees the future"),
        (Changed(lambda logits: logits + logits[:, -1:]), "sees the future"),
        (Network(batch_first=False), "batch_first=True"),
        (Network(size=40), r"gives \(3, 7, 40\) where \(3, 7, 24\) is due"),
        (Network(size=5), "fails on ids"),
        (Changed(lambda logits: logits[:, -1]), r"gives \(3, 24\)"),
        (Changed(lambda logits: logits.softmax(-1)), "gives probabilities"),
        (Changed(lambda logits: logits * math.nan), "not numbers"),
        (Changed(nn.functional.dropout), "differently each time"),
        (len, "goes with a torch module"),
    ],
)
def test_a_network_that_would_be_misread_is_refused(network, message):
    with pytest.raises(wuglab.WuglabError, match=message):
        wuglab.load(network, vocabulary=WORDS)


def test_a_vocabulary_is_a_list_or_a_dict_and_logits_may_come_with_a_state():
    numbered = {word: WORDS.index(word) for word in sorted(WORDS)}
    model = wuglab.load(Changed(lambda logits: (logits, None)), vocabulary=numbered)
    assert wuglab.surprisal(table("We go"), model).equals(
        wuglab.surprisal(table("We go"), custom())
    )
    for bad, message in [(set(WORDS), "in the order"), ([*WORDS[1:], "go"], "'go' 2 times")]:
        with pytest.raises(wuglab.WuglabError, match=message):
            wuglab.load(Network(), vocabulary=bad)
    with pytest.raises(wuglab.WuglabError, match=r"vocabulary=\["):
        wuglab.load(Network())


def test_a_long_text_keeps_to_the_window():
    model, lengths = wuglab.load(Network(), vocabulary=WORDS, max_tokens=6), []
    model.network.register_forward_pre_hook(lambda _, ids: lengths.append(ids[0].shape[1]))
    assert wuglab.surprisal(table("we go " * 10), model)["surprisal"].notna().all()
    assert max(lengths) == 6


def test_the_example_in_the_manual_runs_and_learns():
    manual = (Path(__file__).parents[2] / "docs" / "models.md").read_text("utf-8")
    names = {}
    torch.manual_seed(0)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    assert names["after"]["surprisal"].sum() < names["before"]["surprisal"].sum()
    assert names["model"].abilities == {"predict", "adapt", "embed"}
