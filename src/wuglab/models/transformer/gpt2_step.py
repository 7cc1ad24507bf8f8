"""GPT-2's adaptation step, without autograd."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from wuglab.models.kernels import step_product
from wuglab.models.queries import Example
from wuglab.models.stepping import FactoredGradient, errors_of
from wuglab.models.transformer.layers import weight_of
from wuglab.models.transformer.step import FusedStepper
from wuglab.models.weights import Learning

_MOST_ROWS = 256  # in a pass, as its attention weights are kept for every pair of rows
_MODULES = {"GPT2LMHeadModel", "GPT2Model", "GPT2Block", "GPT2Attention", "GPT2MLP", "ModuleList"}
_MODULES |= {"Embedding", "LayerNorm", "Conv1D", "Linear", "NewGELUActivation", "Dropout"}
_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")
aten = torch.ops.aten


def is_plain_gpt2(network: Any, learning: Learning) -> bool:
    """On the CPU, with nothing replaced, hooked or shared, and no single head that learns."""
    for module in network.modules():
        is_known = type(module).__name__ in _MODULES and type(module).__module__.startswith(
            ("torch.nn.", "transformers.")
        )
        if not is_known or _is_altered(module):
            return False
    config, body, parameters = network.config, network.transformer, list(network.parameters())
    is_tied = network.lm_head.weight is body.wte.weight
    return (
        config.scale_attn_weights
        and not config.scale_attn_by_inverse_layer_idx
        and body.wte.padding_idx is None
        and len(parameters) == 12 * len(body.h) + (4 if is_tied else 5)
        and all(learning.get(p) is None and p.is_cpu for p in parameters)
    )


def _is_altered(module: nn.Module) -> bool:
    """Once asked for attention or states, transformers leaves hooks behind, which only record."""
    hooks = (hook for kind in _HOOKS for hook in vars(module)[kind].values())
    sources = {getattr(hook, "__module__", None) for hook in hooks}
    is_hooked = sources - {"transformers.utils.output_capturing"}
    return bool(is_hooked or any(map(vars(module).get, ("forward", "max_norm"))))


class Gpt2Stepper(FusedStepper):
    @cached_property
    def lowest(self) -> int:
        """The lowest block that learns: -1 for the embeddings, and past the last for the output."""
        body = self.runner.network.transformer
        stages = [[body.wte.weight, body.wpe.weight], *(block.parameters() for block in body.h)]
        learns = [any(p in self.learning for p in stage) for stage in stages]
        return [*learns, True].index(True) - 1

    def step(self, example: Example, lr: float) -> tuple[float, Tensor]:
        if len(example.ids[0]) > _MOST_ROWS:
            return super().step(example, lr)
        return _Pass(self, [example]).step(example, lr)

    def steps(self, examples: Sequence[Example], lr: float) -> Iterator[tuple[float, Tensor]]:
        """The blocks below the lowest never change, so they read several sentences in one pass."""
        longest = max((len(example.ids[0]) for example in examples), default=1)
        if self.lowest < 1 or not (size := _MOST_ROWS // longest):
            yield from super().steps(examples, lr)
            return
        for start in range(0, len(examples), size):
            some = examples[start : start + size]
            states = _Pass(self, some).enter().split([len(example.ids[0]) for example in some])
            for example, entering in zip(some, states, strict=True):
                yield _Pass(self, [example]).step(example, lr, entering)


class _Pass:
    """Sentences end to end. Every tensor has a row for each token."""

    def __init__(self, stepper: Gpt2Stepper, examples: Sequence[Example]) -> None:
        self.stepper, network = stepper, stepper.runner.network
        self.body, self.head = network.transformer, network.lm_head
        blocks, fixed = list(self.body.h), max(0, stepper.lowest)
        self.below, self.above = blocks[:fixed], blocks[fixed:]  # the backward pass stops between
        tokens = [
            (n, *token) for n, each in enumerate(examples) for token in enumerate(each.ids[0])
        ]
        sentences, self.positions, self.ids = torch.tensor(tokens, device="cpu").T.contiguous()
        hidden = (sentences[:, None] != sentences) | (self.positions[:, None] < self.positions)
        self.mask = self.head.weight.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)
        self.saved: list[tuple[Tensor, ...]] = []  # by the forward pass, for the backward one
        self.of_vectors: dict[nn.Parameter, Tensor] = {}  # gradients
        self.of_matrices: dict[Tensor, FactoredGradient] = defaultdict(FactoredGradient)

    @torch.no_grad()
    def enter(self) -> Tensor:
        """The states that enter the lowest block that learns."""
        x = self.body.wte.weight[self.ids] + self.body.wpe.weight[self.positions]
        for block in self.below:
            x = self._block(block, x)
            self.saved.clear()
        return x

    @torch.no_grad()
    def step(
        self, example: Example, lr: float, entering: Tensor | None = None
    ) -> tuple[float, Tensor]:
        """Learn from the pass's one sentence."""
        x = self.enter() if entering is None else entering
        for block in self.above:
            x = self._block(block, x)
        log_ps = self._linear(self.head, self._norm(self.body.ln_f, x)).log_softmax(1)
        self._backward(errors_of(log_ps, example))
        self.stepper.descend(self.of_matrices, self.of_vectors, lr)
        return -log_ps[example.places, example.targets].mean().item(), log_ps

    def _block(self, block: Any, x: Tensor) -> Tensor:
        attn, mlp = block.attn, block.mlp
        mixed = self._attend(attn, self._linear(attn.c_attn, self._norm(block.ln_1, x)))
        x = x + self._linear(attn.c_proj, mixed)
        inner = self._linear(mlp.c_fc, self._norm(block.ln_2, x))
        self.saved.append((inner,))
        return x + self._linear(mlp.c_proj, functional.gelu(inner, approximate="tanh"))

    def _backward(self, errors: Tensor) -> None:
        body, self.reached = self.body, slice(len(errors))
        to_x = self._norm_back(body.ln_f, self._linear_back(self.head, errors))
        for block in reversed(self.above):
            attn, mlp = block.attn, block.mlp
            to_inner = self._linear_back(mlp.c_proj, to_x)
            to_inner = aten.gelu_backward(to_inner, *self._recalled(), approximate="tanh")
            to_x = to_x + self._norm_back(block.ln_2, self._linear_back(mlp.c_fc, to_inner))
            to_qkv = self._attend_back(attn, self._linear_back(attn.c_proj, to_x))
            to_x = to_x + self._norm_back(block.ln_1, self._linear_back(attn.c_attn, to_qkv))
        for table, ids in ((body.wte, self.ids), (body.wpe, self.positions)):
            self.of_matrices[table.weight].lookups.append((ids[self.reached], to_x))

    def _recalled(self) -> list[Tensor]:
        return [each[self.reached] for each in self.saved.pop()]

    def _linear(self, layer: Any, x: Tensor) -> Tensor:
        self.saved.append((x,))
        y = step_product(x, weight_of(layer))
        return y if layer.bias is None else y.add_(layer.bias)

    def _linear_back(self, layer: Any, to_y: Tensor) -> Tensor:
        (x,) = self._recalled()
        factors = (to_y, x) if type(layer) is nn.Linear else (x, to_y)
        self.of_matrices[layer.weight].products.append(factors)
        if layer.bias is not None:
            self.of_vectors[layer.bias] = to_y.sum(0)
        return step_product(to_y, weight_of(layer).T)

    def _norm(self, layer: Any, x: Tensor) -> Tensor:
        y, *moments = torch.native_layer_norm(x, x.shape[1:], layer.weight, layer.bias, layer.eps)
        self.saved.append((x, *moments))
        return y

    def _norm_back(self, layer: Any, to_y: Tensor) -> Tensor:
        x, mean, inverse_sd = self._recalled()
        given = (to_y, x, x.shape[1:], mean, inverse_sd, layer.weight, layer.bias)
        to_x, to_gain, to_bias = aten.native_layer_norm_backward(*given, [True, True, True])
        self.of_vectors |= {layer.weight: to_gain, layer.bias: to_bias}
        return to_x

    def _attend(self, layer: Any, qkv: Tensor) -> Tensor:
        q, k, v = qkv.unflatten(1, (3, -1, layer.head_dim)).permute(1, 2, 0, 3)  # head, row, width
        weights = torch.baddbmm(self.mask, q, k.mT, alpha=layer.head_dim**-0.5).softmax(2)
        self.saved.append((qkv, weights.transpose(0, 1)))
        return (weights @ v).transpose(0, 1).flatten(1)

    def _attend_back(self, layer: Any, to_y: Tensor) -> Tensor:
        qkv, weights = self._recalled()
        q, k, v = qkv.unflatten(1, (3, -1, layer.head_dim)).permute(1, 2, 0, 3)
        weights = weights[:, :, self.reached].transpose(0, 1)  # head, from, to
        to_y = to_y.unflatten(1, (-1, layer.head_dim)).transpose(0, 1)
        to_scores = (to_y @ v.mT).mul_(weights)
        to_scores.addcmul_(weights, to_scores.sum(2, True), value=-1).mul_(layer.head_dim**-0.5)
        to_qkv = torch.stack([to_scores @ k, to_scores.mT @ q, weights.mT @ to_y])
        return to_qkv.permute(2, 0, 1, 3).flatten(1)
