"""A network's weights: which of them can learn, and checkpoints of them."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from wuglab.disk import writing
from wuglab.errors import WuglabError
from wuglab.models.parts import Chosen, Units

Learning = dict[nn.Parameter, Units | None]  # None where the whole weight learns
_CACHE_LINE = 64  # bytes


def copy_of(weight: torch.Tensor) -> torch.Tensor:
    """numpy asks the system for large pages, which are quicker to get and to read than torch's."""
    if not (weight.is_cpu and weight.is_contiguous() and weight.numel()):
        return weight.clone()
    space = np.empty(weight.nbytes + _CACHE_LINE, np.uint8)
    aligned = space[-space.ctypes.data % _CACHE_LINE :][: weight.nbytes]
    return torch.from_numpy(aligned).view(weight.dtype).view(weight.shape).copy_(weight)


def quantisation(network: nn.Module) -> str | None:
    """How its weights are packed into few bits, such as "gptq" or "int8", if they are."""
    if getattr(network, "is_quantized", False):  # as transformers marks it
        method = network.quantization_method
        return str(getattr(method, "value", method))
    if any(".quantized." in type(module).__module__ for module in network.modules()):
        return "torch.ao"
    narrow = (weight.dtype for weight in network.parameters() if weight.itemsize == 1)
    return next((str(dtype).removeprefix("torch.") for dtype in narrow), None)


def require_learnable(network: nn.Module, label: str, purpose: str) -> None:
    """`purpose` is "adapted" or "tuned"."""
    if method := quantisation(network):
        raise WuglabError(
            f"{label} cannot be {purpose}, because its weights are quantised ({method}) and cannot "
            "take small steps. Use the unquantised version of the model."
        )
    if not any(weight.requires_grad for weight in network.parameters()):
        raise WuglabError(
            f"{label} cannot be {purpose}, because all its weights are frozen. Call "
            "requires_grad_(True) on the network, or on the layers that should learn."
        )


def learning_weights(network: nn.Module, chosen: Chosen | None) -> Learning:
    """Those of the chosen weights, by default all, that the user has not frozen."""
    names = chosen or dict.fromkeys(name for name, _ in network.named_parameters())
    found = {network.get_parameter(name): units for name, units in names.items()}
    return {weight: units for weight, units in found.items() if weight.requires_grad}


def frozen_names(network: nn.Module) -> list[str]:
    return [name for name, weight in network.named_parameters() if not weight.requires_grad]


def freeze_like(original: nn.Module, copy: nn.Module) -> None:
    frozen = set(frozen_names(original))
    for name, weight in copy.named_parameters():
        if name in frozen:
            weight.requires_grad_(False)


def write_checkpoint(path: Path, state: dict[str, Any]) -> None:
    """A kill leaves the last complete copy, never half of one."""
    with writing(path) as file:  # a file, not a name, so that a full disk is an OSError
        torch.save(state, file)


def read_checkpoint(path: Path) -> dict[str, Any]:
    return torch.load(path, map_location="cpu", weights_only=True)
