"""Running a network over a pack, as far as is needed and no further."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from wuglab.errors import WuglabError
from wuglab.models import architecture
from wuglab.models.kernels import inference_forwards, replaced, without_dropout
from wuglab.models.packed_attention import Observer, PassDone, implementation, packed_attention
from wuglab.models.packing import Ids, Pack, prefix_trees, side_by_side

if TYPE_CHECKING:
    from wuglab.models.model import Model


def packs(model: Model, sentences: Sequence[Ids], *, share_prefixes: bool) -> Iterator[Pack]:
    budget, limit = model._token_budget, model._longest_packable
    if share_prefixes and model.kind == "causal" and max(map(len, sentences), default=0) <= limit:
        return prefix_trees(sentences, budget)
    return side_by_side(sentences, budget, limit)


@contextmanager
def inference(model: Model) -> Iterator[None]:
    network = model.network
    with torch.no_grad(), without_dropout(network), replaced(inference_forwards(network)):
        yield


def call(model: Model, ids: Tensor, **inputs: Any) -> Any:
    """The network's own forward pass over (sentence, token) ids."""
    if model.kind == "causal":
        inputs["use_cache"] = False
    ids = ids.to(model.network.device)
    return model.network(input_ids=ids, attention_mask=torch.ones_like(ids), **inputs)


def states(model: Model, pack: Pack, nodes: Tensor, observer: Observer | None = None) -> Tensor:
    """What the vocabulary projection would be given at these nodes: (node, width)."""
    caught: list[Tensor] = []

    def catch(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        caught.append(inputs[0].flatten(0, -2))
        raise PassDone

    mixing_point = None if pack.plain else architecture.last_mixing_point(model.network)
    with ExitStack() as stack:
        stack.enter_context(inference(model))
        if mixing_point is not None:
            keep = mixing_point.register_forward_pre_hook(
                lambda module, inputs: tuple(x[:, nodes] for x in inputs)
            )
            stack.enter_context(keep)
        elif not pack.plain and (mlp := architecture.last_feed_forward(model.network)) is not None:
            stack.enter_context(_only_at(mlp, nodes, len(pack.ids)))
        if (projection := model.network.get_output_embeddings()) is not None:
            stack.enter_context(projection.register_forward_pre_hook(catch))
        with suppress(PassDone):
            # A network that never calls its projection as a module runs on, and gives logits.
            caught.append(_run(model, pack, observer, None).logits.flatten(0, -2))
    return caught[0] if mixing_point is not None else caught[0][nodes]


@contextmanager
def _only_at(module: nn.Module, nodes: Tensor, length: int) -> Iterator[None]:
    """Run a token-by-token module at these nodes alone. The others get zeros."""

    def spread(module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        return output.new_zeros((1, length, output.shape[-1])).index_copy_(1, nodes, output)

    with (
        module.register_forward_pre_hook(lambda module, inputs: (inputs[0][:, nodes],)),
        module.register_forward_hook(spread),
    ):
        yield


def observe(model: Model, pack: Pack, observer: Observer, last_layer: int) -> None:
    """Show the observer each layer's attention, and stop after `last_layer`."""
    with inference(model):
        try:
            _run(model, pack, observer, last_layer)
        except PassDone:
            return
    raise WuglabError(
        f"{model.label} does not give attention weights for each of its layers. If you loaded it "
        "yourself, load it with attn_implementation='eager'."
    )


def _run(model: Model, pack: Pack, observer: Observer | None, last_layer: int | None) -> Any:
    network, ids = model.network, torch.tensor([pack.ids])
    if not pack.plain:
        positions = torch.tensor([pack.positions]) + architecture.first_position(network)
        with packed_attention(network, pack, model.kind == "causal", observer, last_layer):
            return call(model, ids, position_ids=positions.to(network.device))
    ids = ids.view(len(pack.members), -1)
    if observer is None:
        return call(model, ids)
    with _watching(model, pack, observer, last_layer):
        return call(model, ids, output_attentions=True)


@contextmanager
def _watching(
    model: Model, pack: Pack, observer: Observer, last_layer: int | None
) -> Iterator[None]:
    """On the plain route, take the weights from what the attention modules return."""
    length = len(pack.nodes[0])
    shape = (len(pack.members), model.n_heads, length, length)
    layer, previous = 0, None

    def watch(module: nn.Module, inputs: Any, outputs: Any) -> None:
        nonlocal layer, previous
        rest = outputs[1:] if isinstance(outputs, tuple) else ()
        weights = next((x for x in rest if isinstance(x, Tensor) and x.shape == shape), None)
        if weights is None or weights is previous:  # an outer module hands on its inner one's
            return
        observer(layer, pack.members, weights, None)
        if layer == last_layer:
            raise PassDone
        layer, previous = layer + 1, weights

    with ExitStack() as stack:
        stack.enter_context(implementation(model.network, "eager"))
        for module in model.network.modules():
            if type(module).__name__.endswith("Attention"):
                stack.enter_context(module.register_forward_hook(watch))
        yield
