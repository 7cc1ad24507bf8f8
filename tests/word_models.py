"""Tiny word-level models: a network such as a user might write, and a trigram model."""

from functools import cache

import numpy as np
import pandas as pd
import torch
from torch import nn
from trained_text import trained

import wuglab

WORDS = [
    *("<eos>", "<unk>", ".", ",", "n't", "'s", "the", "a", "man", "woman", "dog", "dogs", "saw"),
    *("with", "telescope", "we", "go", "did", "say", "things", "old", "now", "is", "are"),
]


class Network(nn.Module):
    def __init__(self, size=None, **settings):
        super().__init__()
        torch.manual_seed(0)
        self.embed, self.drop = nn.Embedding(size or len(WORDS), 8), nn.Dropout(0.5)
        self.gru = nn.GRU(8, 8, **{"batch_first": True} | settings)
        self.out = nn.Linear(16 if settings.get("bidirectional") else 8, size or len(WORDS))

    def forward(self, ids):
        return 4 * self.out(self.drop(self.gru(self.embed(ids))[0]))


def custom():
    return wuglab.load(Network(), vocabulary=WORDS)


def arpa(folder):
    (path := folder / "trigrams.arpa").write_bytes(_trigrams())
    return path


@cache
def _trigrams():
    text = " ".join(np.random.default_rng(0).choice(WORDS, size=3000))
    return trained(pd.DataFrame({"sentence": [text]}), order=3).arpa
