"""Sums over a large vocabulary keep its many small probabilities.

The fast routines are called directly, to compare them with exact sums.
"""

import pytest
import torch

from wuglab.models.distributions import read, read_tiled
from wuglab.models.queries import LOG_BOUNDARY, LOG_P


@pytest.mark.parametrize("rows", [1, 10])
def test_words_too_unlikely_to_change_a_float32_sum_still_count(rows):
    size = 100_000
    layer = torch.nn.Linear(1, size, bias=False).requires_grad_(False)
    layer.weight.fill_(-17.0)[0] = 0  # each is under half a rounding step of the likeliest
    states, classes = torch.ones(rows, 1), torch.ones(size, 3)
    places, targets = torch.arange(rows), torch.zeros(rows, dtype=torch.long)
    exact = layer(states).double().log_softmax(-1)

    tiled = read_tiled(layer, states, places, targets, classes)
    assert tiled[:, LOG_P].tolist() == pytest.approx(exact[:, 0].tolist(), abs=5e-5)
    whole = read(exact.float(), places, targets, classes, details=False)
    assert whole[:, LOG_BOUNDARY].tolist() == pytest.approx([0] * rows, abs=5e-5)


def test_probabilities_in_bfloat16_sum_to_one(monkeypatch):
    monkeypatch.setattr("wuglab.models.distributions._TILE", 512)
    torch.manual_seed(0)
    size, layer = 1300, torch.nn.Linear(8, 1300).requires_grad_(False)
    layer.bias -= 100  # as in GPT-2, where bfloat16 then has steps of 0.5
    given = torch.randn(1, 8).bfloat16(), torch.zeros(size, dtype=torch.long), torch.arange(size)
    log_ps = read_tiled(layer.bfloat16(), *given, None)[:, LOG_P]
    assert log_ps.exp().sum().item() == pytest.approx(1, abs=1e-4)
