"""Faster stand-ins for a network's matrix products, put in place only while wuglab runs it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional

# torch's default is MKL, which leaves a third of an AMD processor's speed unused.
_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in (
    "AVX2",
    "AVX512",
)

Forwards = Mapping[nn.Module, Callable[..., Tensor]]


def matmul_t(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    """`x @ weight.T + bias`, then GELU's tanh form if asked. Records no gradient."""
    if _ONEDNN and x.is_cpu and x.dtype == weight.dtype == torch.float32 and x.numel():
        after, form = ("gelu", "tanh") if gelu else ("none", "")
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, after, [], form)
    product = functional.linear(x, weight, bias)
    return functional.gelu(product, approximate="tanh") if gelu else product


def precise(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


@contextmanager
def replaced(forwards: Forwards) -> Iterator[None]:
    """Give modules other `forward` methods for a while. Their hooks still run."""
    # One that has its own already was wrapped by the caller, for instance to offload weights.
    modules = [module for module in forwards if "forward" not in vars(module)]
    try:
        for module in modules:
            vars(module)["forward"] = forwards[module]
        yield
    finally:
        for module in modules:
            vars(module).pop("forward", None)


@contextmanager
def without_dropout(network: nn.Module) -> Iterator[None]:
    training = [module for module in network.modules() if module.training]
    try:
        for module in training:
            module.training = False
        yield
    finally:
        for module in training:
            module.training = True
