"""Each way of multiplying equals the plain one. `kernels` is imported to mock the processor."""

import os
import random

import families
import plain
import pytest
import torch

import wuglab
from wuglab.models import kernels


@pytest.fixture(autouse=True)
def _as_on_intel(monkeypatch):
    monkeypatch.setattr(kernels, "_is_mkl_on_intel", lambda: True)
    torch.manual_seed(0)


@pytest.mark.parametrize("rows", [1, 23, 64, 65])
@pytest.mark.parametrize("shape", [(256, 320), (301, 257)])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_thin_product_is_the_plain_one(rows, shape, transposed):
    weight = torch.randn(shape).T if transposed else torch.randn(shape)
    x, bias = torch.randn(1, rows, weight.shape[1]), torch.randn(len(weight))
    exact = x.double() @ weight.double().T + bias
    assert torch.allclose(kernels.matmul_t(x, weight, bias).double(), exact, atol=1e-3)


@pytest.mark.parametrize("rank", [1, 28, 45, 90])
def test_a_product_is_added_in_place(rank):
    matrix, left, right = torch.randn(300, 260), torch.randn(rank, 300), torch.randn(rank, 260)
    exact = matrix - 0.5 * left.T @ right
    kernels.add_product(matrix, left, right, -0.5)
    assert torch.allclose(matrix, exact, atol=1e-4)


@pytest.fixture
def compiled(monkeypatch):
    """Even small matrices go to the compiled products. Gives the names of those that ran."""
    monkeypatch.setattr(kernels, "prefers_onednn", lambda: True)
    monkeypatch.setattr(kernels, "_is_mkl_on_intel", lambda: False)
    monkeypatch.setattr(kernels, "_LARGE", 1)
    if not (products := kernels._thin_products(os.getpid())):
        pytest.skip("numba is not installed, or has no OpenMP")
    ran = set()

    class Watched:
        def __getattr__(self, name):
            ran.add(name)
            return getattr(products, name)

    monkeypatch.setattr(kernels, "_thin_products", lambda process: Watched())
    return ran


@pytest.mark.parametrize("threads", [1, 2])
def test_compiled_products_are_the_plain_ones(compiled, threads):
    draw, before = random.Random(threads), torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        for rows in range(1, 65):
            height, width = draw.randint(1, 130), 8 * draw.randint(1, 9)
            fenced = torch.randn(height + 2, width)
            matrix, x, y = fenced[1:-1], torch.randn(rows, width), torch.randn(height, rows).T
            exact = fenced.double()
            for ours, theirs in [
                (kernels.step_product(x, matrix), x.double() @ exact[1:-1].T),
                (kernels.step_product(y, matrix.T), y.double() @ exact[1:-1]),
            ]:
                torch.testing.assert_close(ours.double(), theirs, atol=1e-4, rtol=0)
            kernels.add_product(matrix, y, x, -0.5)
            exact[1:-1] -= 0.5 * y.double().T @ x.double()
            torch.testing.assert_close(fenced.double(), exact, atol=1e-4, rtol=0)
        assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    assert compiled == {"times_matrix", "times_transpose", "add_to_matrix"}


def test_what_the_compiled_products_cannot_take_goes_to_torch(compiled):
    x, matrix = torch.randn(3, 16), torch.randn(20, 32)
    for rows, weight in [
        (x[:, :9], matrix[:, :9].contiguous()),
        (x, matrix[:, ::2]),
        (x.double(), matrix[:, :16].double()),
        (x[:0], matrix[:, :16].contiguous()),
    ]:
        torch.testing.assert_close(kernels.step_product(rows, weight), rows @ weight.T)
    with pytest.raises(RuntimeError):
        kernels.step_product(x, matrix)
    with pytest.raises(RuntimeError):
        kernels.add_product(matrix, x, x, 1.0)
    assert not compiled


def test_a_forked_process_leaves_the_compiled_products_alone():
    assert kernels._thin_products(os.getpid() + 1) is None


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_adapting_with_compiled_products_equals_the_plain_loop(compiled, family):
    model, texts = families.model(family), ["The man saw the dog.", "We go home.", "We went."]
    scores = wuglab.adapt(plain.table(*texts), model, lr=0.5, by="sentence")
    ours = scores["adapted_surprisal"] / scores["n_tokens"]
    assert ours.tolist() == pytest.approx(plain.adaptation_losses(model, texts, 0.5)[0], abs=1e-4)
    assert len(compiled) == 3
