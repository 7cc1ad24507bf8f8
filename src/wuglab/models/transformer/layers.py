"""Which of a network's layers have faster stand-ins."""

from functools import partial

from torch import Tensor, nn
from torch.nn import functional
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from wuglab.models.kernels import Forwards, matmul_t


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
        and "forward" not in vars(module.c_fc)  # as it is when offloaded
    }
    return {**products, **mlps, **fused_activations(network)}


def _gpt2_mlp(mlp: nn.Module, x: Tensor) -> Tensor:
    return mlp.c_proj(matmul_t(x, weight_of(mlp.c_fc), mlp.c_fc.bias, gelu=True))
