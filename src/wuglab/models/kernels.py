"""Faster stand-ins for a network's matrix products, put in place only while wuglab runs it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

Forwards = Mapping[nn.Module, Callable[..., Tensor]]


def matmul_t(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    """`x @ weight.T + bias`, then GELU's tanh form if asked. Records no gradient."""
    suits = x.is_cpu and x.dtype == weight.dtype == torch.float32 and x.numel()
    if not (suits and _onednn_works()):
        return _plain_product(x, weight, bias, gelu)
    if torch.backends.cpu.get_cpu_capability() == "AVX512":
        return _onednn_product(x, weight, bias, gelu)
    # With AVX2 alone, oneDNN's own GELU is slow, and a transposed weight halves its speed.
    product = _onednn_product if weight.is_contiguous() else _plain_product
    return _activated(product(x, weight, bias, False), gelu)


def _plain_product(x: Tensor, weight: Tensor, bias: Tensor | None, gelu: bool) -> Tensor:
    return _activated(functional.linear(x, weight, bias), gelu)


def _activated(product: Tensor, gelu: bool) -> Tensor:
    return functional.gelu(product, approximate="tanh") if gelu else product


def _onednn_product(x: Tensor, weight: Tensor, bias: Tensor | None, gelu: bool) -> Tensor:
    """torch's default is MKL, which leaves a third of an AMD processor's speed unused."""
    after, form = ("gelu", "tanh") if gelu else ("none", "")
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, after, [], form)


@cache
def _onednn_works() -> bool:
    """The product is private to torch, so any release may drop it or change its meaning."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return False
    values = torch.arange(63, dtype=torch.float32, device="cpu").sin()
    x, matrix, bias = values[:30].view(2, 3, 5), values[30:55].view(5, 5), values[55:60]
    cases = [(x, matrix, None, False), (x, matrix.T, bias, False), (x, matrix.T, bias, True)]
    try:
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            return all(
                torch.allclose(_onednn_product(*case), _plain_product(*case), atol=1e-5)
                for case in cases
            )
    except (AttributeError, RuntimeError, TypeError):
        return False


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
