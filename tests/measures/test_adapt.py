import copy

import families
import plain
import pytest
import torch
from plain import table

import wuglab
from wuglab import Diverged, WuglabError, adapt

TEXTS = ("The man saw the woman.", "The woman saw the man.", "The man saw the dog.")


@pytest.mark.parametrize("kind", ["causal", "masked"])
def test_each_sentence_is_scored_before_the_step_on_it(request, kind):
    model = request.getfixturevalue(kind)
    scores = adapt(table(*TEXTS), model, lr=0.5)
    for row, text in enumerate(TEXTS):
        with model.adapted(TEXTS[:row], lr=0.5):
            expected = plain.words(model, text)
        ours = scores.loc[scores["row"] == row + 1, "adapted_surprisal"]
        assert ours.tolist() == pytest.approx(expected, abs=1e-3)


def test_a_masked_step_equals_plain_sgd():
    model = families.model("bert", torch.float64)
    network = copy.deepcopy(model.network)
    ids = torch.tensor(model.tokenizer.encode("the man saw the dog"))
    own = torch.arange(1, 6)
    copies = ids.repeat(5, 1)
    copies[own - 1, own] = model.tokenizer.mask_token_id
    torch.nn.functional.cross_entropy(network(copies).logits[own - 1, own], ids[own]).backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 0.25)
    torch.optim.SGD(network.parameters(), lr=0.5).step()
    with model.adapted(["the man saw the dog"], lr=0.5):
        for theirs, ours in zip(network.parameters(), model.network.parameters(), strict=True):
            torch.testing.assert_close(ours, theirs, atol=1e-8, rtol=0)


def test_blocks_adapt_separately_even_when_interleaved(causal):
    mixed = table(TEXTS[0], "We go.", TEXTS[1], "We went.", story=list("abab"))
    together = adapt(mixed, causal, lr=0.5, reset_by="story", by="sentence")
    apart = adapt(table(*TEXTS[:2]), causal, lr=0.5, by="sentence")
    expected = apart["adapted_surprisal"].tolist()  # blocks that share a pass round differently
    assert together["adapted_surprisal"][[0, 2]].tolist() == pytest.approx(expected, abs=1e-4)
    assert together["adapted_surprisal"][1] == pytest.approx(together["surprisal"][1], abs=1e-3)


@pytest.mark.filterwarnings("ignore:The best rate")
def test_auto_picks_the_rate_with_the_lowest_held_out_perplexity(causal):
    held_out = table(*TEXTS)
    rates = causal.rates_to_try
    totals = {r: sum(adapt(held_out, causal, lr=r, by="token")["adapted_surprisal"]) for r in rates}
    chosen = adapt(table("We go."), causal, lr="auto", held_out=held_out).attrs["lr"]
    assert chosen == min(totals, key=totals.get)
    with pytest.raises(WuglabError, match="go together"):
        adapt(held_out, causal, lr="auto")


def test_a_diverging_run_names_the_rate(causal):
    with pytest.raises(Diverged, match="learning rate 10000"):
        adapt(table(*TEXTS), causal, lr=1e4)
    with pytest.raises(WuglabError, match="0 or more"):
        adapt(table(*TEXTS), causal, lr=-1)


class Fragile(torch.nn.Module):
    """Any step raises the loss on its first two words by 4 nats, to 1 above that of guessing."""

    def __init__(self):
        super().__init__()
        self.bias = torch.nn.Parameter(torch.zeros(200))

    def forward(self, ids):
        favour = (torch.arange(200) < 2) * (-1.0 if self.bias.any() else 3.25)
        return (self.bias + favour).repeat(*ids.shape, 1)


def test_a_word_or_two_that_got_harder_is_no_divergence():
    model = wuglab.load(Fragile(), vocabulary=["<eos>", "go", *(f"w{n}" for n in range(198))])
    with model.adapted(["go"]):
        assert model.network.bias.any()
    with pytest.raises(Diverged), model.adapted([" ".join(["go"] * 9)]):
        pass
