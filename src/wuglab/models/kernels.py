"""Faster stand-ins for a network's matrix products, put in place only while wuglab runs it."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wuglab.context import set_for_now, set_to

Forwards = Mapping[nn.Module, Callable[..., Tensor]]
_THIN_ROWS, _THIN_SIDE = 64, 256  # a sentence against a matrix that is large both ways
_STRIPE, _RANK = 64, 28  # up to these sizes, MKL multiplies without copying the matrix first
_MANY_ROWS = 256  # from here on, MKL's AVX2 product beats oneDNN's on AMD's processors too
_LANES = 8  # numbers in an AVX2 register
_LARGE = 1 << 19  # numbers in a matrix that does not stay in the cache
_FIRST_PROCESS = os.getpid()
_mixed: ContextVar[bool] = ContextVar("mixed_products", default=False)


def matmul_t(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    """`x @ weight.T + bias`, then GELU's tanh form if asked. Records no gradient."""
    suits = x.is_cpu and x.dtype == weight.dtype == torch.float32 and x.numel()
    if suits and _is_thin(x.numel() // x.shape[-1], weight):
        product = _striped_product(x.reshape(-1, x.shape[-1]), weight).view(*x.shape[:-1], -1)
        return _activated(product if bias is None else product.add_(bias), gelu)
    if not (suits and (_mixed.get() or prefers_onednn())):
        return _plain_product(x, weight, bias, gelu)
    if _has_avx512():
        return _onednn_product(x, weight, bias, gelu)
    # With AVX2 alone, oneDNN's own GELU is slow, and a transposed weight halves its speed.
    few = x.numel() // x.shape[-1] < _MANY_ROWS
    product = _onednn_product if few and weight.is_contiguous() else _plain_product
    return _activated(product(x, weight, bias, False), gelu)


def step_product(x: Tensor, weight: Tensor) -> Tensor:
    """`x @ weight.T` for the few rows of an adaptation step. Records no gradient."""
    stored = weight if weight.is_contiguous() else weight.T
    if x.shape[1] != weight.shape[1] or not (compiled := _compiled_products(stored, x)):
        return matmul_t(x, weight)
    if stored is weight:
        return torch.from_numpy(compiled.times_transpose(*_arrays(x, stored), _threads()))
    return torch.from_numpy(compiled.times_matrix(*_arrays(x, stored), _threads())).sum(0)


def add_product(matrix: Tensor, left: Tensor, right: Tensor, scale: float) -> None:
    """`matrix += scale * left.T @ right`."""
    fits = len(left) == len(right) and matrix.shape == (left.shape[1], right.shape[1])
    if fits and (compiled := _compiled_products(matrix, left, right)):
        compiled.add_to_matrix(*_arrays(matrix, left, right), float(scale), _threads())
        return
    rank = len(left)
    parts = -(-rank // _RANK) if rank <= 2 * _RANK and _is_thin(rank, matrix) else 1
    for columns, rows in zip(left.tensor_split(parts), right.tensor_split(parts), strict=True):
        matrix.addmm_(columns.T, rows, alpha=scale)


def add_rows(matrix: Tensor, ids: Tensor, rows: Tensor, scale: float = 1.0) -> None:
    """`matrix[ids] += scale * rows`, where an id may repeat, always in the same order."""
    if matrix.is_cpu:
        matrix.index_add_(0, ids, rows, alpha=scale)
    else:  # there, index_add_ adds in whichever order its threads arrive
        matrix.index_put_((ids,), rows * scale, accumulate=True)


def _compiled_products(matrix: Tensor, *factors: Tensor) -> ModuleType | None:
    """`thin_products`, if it can multiply these and is the faster way to."""
    suits = (
        matrix.numel() >= _LARGE
        and matrix.is_contiguous()
        and matrix.shape[1] % _LANES == 0
        and 0 < len(factors[0]) <= _THIN_ROWS
        and all(each.is_cpu and each.dtype == torch.float32 for each in (matrix, *factors))
    )
    return _thin_products(os.getpid()) if suits and prefers_onednn() else None


@cache
def _thin_products(process: int) -> ModuleType | None:
    """They need torch's own OpenMP threads, which a forked process cannot use."""
    if process != _FIRST_PROCESS or not find_spec("numba"):
        return None
    import numba

    threads = torch.get_num_threads()
    numba.get_num_threads()  # starts numba's threads, which changes torch's number of them
    torch.set_num_threads(threads)
    if numba.threading_layer() != "omp":
        return None
    try:
        return import_module("wuglab.models.thin_products")
    except RuntimeError:  # numba has no folder to keep its work in, as in a read-only container
        return None


def _threads() -> int:
    """Gives numba as many threads as torch has now."""
    import numba

    threads = min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS)
    numba.set_num_threads(threads)
    return threads


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def _is_thin(rows: int, weight: Tensor) -> bool:
    """Stripes were measured to help on Intel's processors, and are untried on others."""
    laid_out = weight.is_contiguous() or weight.T.is_contiguous()
    large = min(weight.shape) >= _THIN_SIDE
    return rows <= _THIN_ROWS and large and laid_out and weight.is_cpu and _is_mkl_on_intel()


@torch.no_grad()
def _striped_product(x: Tensor, weight: Tensor) -> Tensor:
    """Reads the weight once, in the order in which it lies. Copying it would cost as much again."""
    stored = weight if weight.is_contiguous() else weight.T
    whole = len(stored) // _STRIPE * _STRIPE
    stripes, rest = stored[:whole].unflatten(0, (-1, _STRIPE)), stored[whole:]
    if stored is weight:
        columns = x.T.contiguous()
        outputs = torch.bmm(stripes, columns.expand(len(stripes), -1, -1)).flatten(0, 1)
        return torch.cat([outputs.T, x @ rest.T], 1).contiguous()
    inputs = x[:, :whole].unflatten(1, (-1, _STRIPE)).transpose(0, 1)
    return (x[:, whole:] @ rest).addbmm_(inputs, stripes)


@cache
def _is_mkl_on_intel() -> bool:
    return torch.backends.mkl.is_available() and "Intel" in _capabilities().get("cpu_name", "")


def _has_avx512() -> bool:
    return torch.backends.cpu.get_cpu_capability() == "AVX512"


def prefers_onednn() -> bool:
    """torch's default is MKL, which is always the faster on Intel's processors alone."""
    return not _is_mkl_on_intel() and _onednn_works()


def _plain_product(x: Tensor, weight: Tensor, bias: Tensor | None, gelu: bool) -> Tensor:
    return _activated(functional.linear(x, weight, bias), gelu)


def _activated(product: Tensor, gelu: bool) -> Tensor:
    return functional.gelu(product, approximate="tanh") if gelu else product


def _onednn_product(x: Tensor, weight: Tensor, bias: Tensor | None, gelu: bool) -> Tensor:
    after, form = ("gelu", "tanh") if gelu else ("none", "")
    product = torch.ops.mkldnn._linear_pointwise  # noqa: SLF001 (torch has no public way to oneDNN)
    if not _mixed.get():
        return product(x, weight, bias, after, [], form)
    # For this product alone: in others, such as rotary positions, 8 bits of precision are too few.
    with set_for_now(torch.backends.mkldnn.matmul, fp32_precision="bf16"):
        return product(x, weight, bias, after, [], form)


def are_products_mixed() -> bool:
    return _mixed.get()


def has_mixed_products() -> bool:
    """With AVX-512's bfloat16 alone, oneDNN ignores the request and multiplies in float32."""
    return bool(_capabilities().get("amx_bf16")) and _onednn_works()


def mixed_products(wanted: bool) -> AbstractContextManager[None]:
    """Let large products round their factors to bfloat16. They still sum in float32."""
    return set_to(_mixed, wanted and has_mixed_products())


def _capabilities() -> dict[str, Any]:
    return getattr(torch.cpu, "get_capabilities", dict)()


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
