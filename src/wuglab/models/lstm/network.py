"""The network, and exact log-probabilities from it without a whole matrix of logits."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from wuglab.models.kernels import matmul_t

_TOKENS_AT_ONCE = 2048
_TILE_ROWS, _TILE_WORDS = 512, 1024  # a tile of logits stays in the processor's cache
_BITS_PER_NAT = 1 / math.log(2)


class LstmNetwork(nn.Module):
    """Its weights have the names that published checkpoints use."""

    def __init__(self, words: int, width: int, hidden: int, layers: int, *, tied: bool) -> None:
        super().__init__()
        self.encoder = nn.Embedding(words, width)
        self.rnn = nn.LSTM(width, hidden, layers)
        self.decoder = nn.Linear(hidden, words)
        if tied:
            self.decoder.weight = self.encoder.weight

    def forward(self, ids: Tensor) -> Tensor:
        """Next-token logits, [row, time, word], from the zero state."""
        return self.decoder(self.rnn(self.encoder(ids.T))[0].transpose(0, 1))

    @torch.no_grad()
    def states(self, sequences: Sequence[Tensor]) -> Iterator[tuple[list[int], list[Tensor]]]:
        """Which sequences were run together, and the top layer's [time, unit] for each."""
        order = sorted(range(len(sequences)), key=lambda i: -len(sequences[i]))
        while order:
            rows = max(1, _TOKENS_AT_ONCE // len(sequences[order[0]]))
            batch, order = order[:rows], order[rows:]
            ids = pad_sequence([sequences[i] for i in batch]).to(self.decoder.weight.device)
            top = self.rnn(self.encoder(ids))[0]
            yield batch, [top[: len(sequences[i]), row] for row, i in enumerate(batch)]

    @torch.no_grad()
    def log_normalisers(self, states: Tensor) -> Tensor:
        """The log of the sum of each state's exponentiated logits."""
        tiles = list(
            zip(
                self.decoder.weight.split(_TILE_WORDS if states.is_cpu else 1 << 16),
                self.decoder.bias.split(_TILE_WORDS if states.is_cpu else 1 << 16),
                strict=True,
            )
        )
        return torch.cat(
            [
                torch.stack([_log_mass(matmul_t(rows, *tile)) for tile in tiles]).logsumexp(0)
                for rows in states.split(_TILE_ROWS)
            ]
        )

    @torch.no_grad()
    def logits_of(self, states: Tensor, targets: Tensor) -> Tensor:
        weight = self.decoder.weight[targets]
        return (_precise(states) * _precise(weight)).sum(1) + self.decoder.bias[targets]


def _log_mass(logits: Tensor) -> Tensor:
    logits = _precise(logits)
    peak = logits.amax(1, keepdim=True)
    powers = logits.sub_(peak).mul_(_BITS_PER_NAT).exp2_()  # exp is three times as slow
    return powers.sum(1).log_() + peak[:, 0]


def _precise(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))
