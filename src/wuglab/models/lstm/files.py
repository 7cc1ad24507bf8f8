"""An LSTM's folder: a plain state dict, and the vocabulary with a word on each line."""

from collections.abc import Sequence
from pathlib import Path

import torch

from wuglab.disk import write_file, writing
from wuglab.models.lstm import VOCABULARY_FILE, WEIGHTS_FILE
from wuglab.models.lstm.network import LstmNetwork


def write_model(folder: Path, network: LstmNetwork, words: Sequence[str]) -> None:
    write_file(folder / VOCABULARY_FILE, "".join(f"{word}\n" for word in words).encode())
    with writing(folder / WEIGHTS_FILE) as file:
        torch.save(network.state_dict(), file)
