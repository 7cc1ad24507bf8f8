"""Faster stand-ins for a network's matrix products, put in place only while wuglab runs it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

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


def is_linear(module: nn.Module) -> bool:
    return type(module) in (nn.Linear, Conv1D)  # a subclass may compute something else


def weight_of(module: nn.Module) -> Tensor:
    """A linear layer's weight as (out, in). GPT-2 stores it the other way round."""
    return module.weight.t() if type(module) is Conv1D else module.weight


def fused_activations(network: nn.Module) -> Forwards:
    gelu = partial(functional.gelu, approximate="tanh")
    return {module: gelu for module in network.modules() if type(module) is NewGELUActivation}


def inference_forwards(network: nn.Module) -> Forwards:
    products = {
        module: partial(matmul_t, weight=weight_of(module), bias=module.bias)
        for module in network.modules()
        if is_linear(module)
    }
    mlps = {
        module: partial(_gpt2_mlp, module)
        for module in network.modules()
        if type(module).__name__ == "GPT2MLP"
        and type(module.act) is NewGELUActivation
        and is_linear(module.c_fc)
    }
    return {**products, **mlps, **fused_activations(network)}


def _gpt2_mlp(mlp: nn.Module, x: Tensor) -> Tensor:
    return mlp.c_proj(matmul_t(x, weight_of(mlp.c_fc), mlp.c_fc.bias, gelu=True))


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
