"""Cheaper forms of what a training step spends its time on. They hold for any architecture."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch.overrides import TorchFunctionMode

from wuglab.models.kernels import matmul_t

# In these families, nothing mixes positions after the last layer's attention weights are applied.
_BERT_FAMILIES = frozenset({"bert", "camembert", "electra", "roberta", "xlm-roberta"})
_LEVELS = 2**16


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, weight: torch.Tensor, bias: Any) -> torch.Tensor:
        ctx.save_for_backward(x, weight)
        return matmul_t(x, weight, bias)  # [token, out]

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[Any, Any, Any]:
        x, weight = ctx.saved_tensors
        to_x = matmul_t(gradient, weight.T)  # [token, in]
        to_weight = matmul_t(gradient.T, x.T)  # [out, in]
        return to_x, to_weight, gradient.sum(0) if ctx.needs_input_grad[2] else None


class CpuKernels(TorchFunctionMode):
    """While active, float32 linear layers use `matmul_t`, and dropout draws 16 bits a value."""

    def __init__(self, random: np.random.Generator) -> None:
        super().__init__()
        self._random = random

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is F.dropout:
            func = self._dropout
        elif not torch.is_autocast_enabled("cpu"):  # torch sends bfloat16 to oneDNN itself
            if func is F.linear:
                func = _linear
            elif func is torch.addmm and not kwargs and args[0].dim() == 1:  # GPT-2's layers
                return _linear(args[1], args[2].T, args[0])
        return func(*args, **(kwargs or {}))

    def _dropout(
        self, x: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
    ) -> torch.Tensor:
        if not training or p == 0:
            return x
        dropped = min(round(p * _LEVELS), _LEVELS - 1)
        draws = self._random.bit_generator.random_raw(x.numel() // 4 + 1).view(np.uint16)
        kept = torch.from_numpy((draws[: x.numel()] >= dropped).view(np.uint8))
        return (x * kept.to(x.dtype).view(x.shape)).mul_(_LEVELS / (_LEVELS - dropped))


def _linear(input: torch.Tensor, weight: torch.Tensor, bias: Any = None) -> torch.Tensor:
    output = _Linear.apply(input.reshape(-1, input.shape[-1]), weight, bias)
    return output.view(*input.shape[:-1], len(weight))


def spare_embedding_gradient(network: Any) -> None:
    """Tied embeddings get a dense gradient from the output; add the input's few rows to that."""
    inputs, outputs = network.get_input_embeddings(), network.get_output_embeddings()
    if isinstance(inputs, torch.nn.Embedding) and getattr(outputs, "weight", None) is inputs.weight:
        inputs.sparse = True


@contextmanager
def only_at(network: Any, wanted: torch.Tensor) -> Iterator[None]:
    """Drop the other positions as early as the architecture allows: logits are [1, wanted, word].

    A network that does not call its projection as a module still gives logits for every position.
    """
    if network.config.model_type in _BERT_FAMILIES:
        module = network.base_model.encoder.layer[-1].attention.output
    else:
        module = network.get_output_embeddings()
    if module is None:
        yield
        return
    with module.register_forward_pre_hook(lambda _, args: tuple(x[wanted][None] for x in args)):
        yield
