"""Where a network runs."""

import os

import torch

from wuglab.errors import WuglabError


def choose_device(name: str | None) -> torch.device:
    if name in (None, "auto", "all"):
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=name).cpu().new_zeros(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise WuglabError(
            f"The device {name!r} is not available here. Use --device cpu, or leave the option out."
        ) from error


def visible_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them. A scheduler may have set it to some of a node's."""
    count, given = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return given.split(",")[:count] if given else [str(number) for number in range(count)]
