"""What a fine-tuning writes. A kill leaves the last complete copy, never half of one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from wuglab.disk import writing, writing_into


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    with writing(path) as file:  # a file, not a name, so that a full disk is an OSError
        torch.save(state, file)


def read_checkpoint(path: Path) -> dict[str, Any]:
    return torch.load(path, map_location="cpu", weights_only=True)


def write_model(folder: Path, save: Callable[[Path], None]) -> None:
    with writing_into(folder) as partial:
        save(partial)
