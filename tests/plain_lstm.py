"""A word-level LSTM as published checkpoints define it, and the plain loops that go with it."""

import math

import torch
from torch import nn
from torch.nn import functional

WORDS = "<eos> <unk> the a dog cat man saw bit did n't run that . ,".split()  # noqa: SIM905


class RNNModel(nn.Module):
    def __init__(self, words=15, width=6, hidden=6, tied=False, cell=nn.LSTM):
        super().__init__()
        self.drop = nn.Dropout(0.2)
        self.encoder = nn.Embedding(words, width)
        self.rnn = cell(width, hidden, 2, dropout=0.2)
        self.decoder = nn.Linear(hidden, words)
        if tied:
            self.decoder.weight = self.encoder.weight

    def forward(self, ids, state=None):
        output, state = self.rnn(self.drop(self.encoder(ids)), state)
        return self.decoder(self.drop(output)), state


def random_lstm(**shape):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        return RNNModel(**shape).eval()


def save_folder(folder, network, words=WORDS):
    folder.mkdir(exist_ok=True)
    torch.save(network.state_dict(), folder / "model.pt")
    (folder / "vocabulary.txt").write_text("\n".join(words), encoding="utf-8")
    return str(folder)


def losses(network, ids):
    """In nats, for each token after the first."""
    ids = torch.tensor(ids)
    return functional.cross_entropy(network(ids[:-1, None])[0][:, 0], ids[1:], reduction="none")


def bits(network, ids):
    return (losses(network, ids).detach() / math.log(2)).tolist()


def descend(network, loss, lr):
    network.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), 0.25)
    for weight in network.parameters():
        weight.data -= lr * weight.grad
