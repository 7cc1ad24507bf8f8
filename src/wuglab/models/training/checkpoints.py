"""What a fine-tuning writes. A kill leaves the last complete copy, never half of one."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:  # so that a full disk is an OSError
        torch.save(state, file)
    partial.replace(path)


def read_checkpoint(path: Path) -> dict[str, Any]:
    return torch.load(path, map_location="cpu", weights_only=True)


def write_model(folder: Path, save: Callable[[Path], None]) -> None:
    partial = folder.with_name(f".{folder.name}.partial")
    save(partial)
    if folder.exists():
        shutil.rmtree(folder)
    partial.replace(folder)
