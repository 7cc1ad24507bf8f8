"""Changing what a head does: silencing it, or giving it another sentence's attention."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from wuglab.errors import WuglabError
from wuglab.models import architecture, forward
from wuglab.models.answers import answer
from wuglab.models.attention import token_attention
from wuglab.models.encoding import Encoding
from wuglab.models.head_names import Head
from wuglab.models.packing import Ids
from wuglab.models.projection import precise
from wuglab.models.scoring import Inquiry, Scoring, TokenScores, assemble

if TYPE_CHECKING:
    from wuglab.models.model import Model


@contextmanager
def ablation(
    model: Model, heads: Sequence[Head], reference: Sequence[Encoding] | None
) -> Iterator[None]:
    """Replace these heads' outputs with zero, or with their mean over the reference's tokens."""
    layers = sorted({layer for layer, _ in heads})
    projections = architecture.output_projections(model.network)
    if heads and len(projections) != model.n_layers:
        raise WuglabError(
            f"wuglab cannot ablate heads of {model.label}: its layers do not each have an "
            "attention output projection of their own."
        )
    watched = {layer: projections[layer] for layer in layers}
    means = _mean_outputs(model, watched, reference) if reference and heads else {}

    def overwrite(layer: int, module: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor]:
        outputs = inputs[0].unflatten(-1, (model.n_heads, -1)).clone()  # ..., head, width
        chosen = [head for its_layer, head in heads if its_layer == layer]
        outputs[..., chosen, :] = means[layer][chosen].to(outputs.dtype) if means else 0
        return (outputs.flatten(-2),)

    with ExitStack() as stack:
        for layer, module in watched.items():
            stack.enter_context(module.register_forward_pre_hook(partial(overwrite, layer)))
        yield


def _mean_outputs(
    model: Model, projections: dict[int, nn.Module], reference: Sequence[Encoding]
) -> dict[int, Tensor]:
    """For each layer, (head, width), over every token but the special ones."""
    sums: dict[int, list[Tensor]] = {layer: [] for layer in projections}
    own: list[int] = []

    def add(layer: int, module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sums[layer].append(precise(inputs[0].flatten(0, -2)[own]).sum(0))

    with ExitStack() as stack:
        for layer, module in projections.items():
            stack.enter_context(module.register_forward_pre_hook(partial(add, layer)))
        for pack in forward.packs(model, [e.ids for e in reference], share_prefixes=False):
            own[:] = [
                node
                for member, nodes in zip(pack.members, pack.nodes, strict=True)
                for node in nodes[reference[member].first : reference[member].end]
            ]
            forward.states(model, pack, torch.arange(len(pack.ids), device=model.network.device))
    count = sum(encoding.end - encoding.first for encoding in reference)
    return {
        layer: (torch.stack(parts).sum(0) / count).view(model.n_heads, -1)
        for layer, parts in sums.items()
    }


def patched_scores(
    model: Model,
    recipients: Sequence[Inquiry],
    donors: Sequence[Ids],
    heads: Sequence[Head],
    scoring: Scoring,
    advance: Callable[[float], None],
) -> Iterator[list[TokenScores]]:
    """For each head in turn, the recipients' scores when it attends as it does in their donors.

    A masked model's donor has the same places hidden as the recipient.
    """
    queries = [query for inquiry in recipients for query in inquiry.queries]
    if any(len(query.ids) > model._longest_packable for query in queries):
        raise WuglabError(f"wuglab cannot overwrite the attention of {model.label}'s heads.")
    layers = sorted({layer for layer, _ in heads})
    chosen = ([layers.index(layer) for layer, _ in heads], [head for _, head in heads])
    mask = model._vocabulary.mask
    opposite = [
        tuple(own if own == mask else other for own, other in zip(query.ids, donor, strict=False))
        for inquiry, donor in zip(recipients, donors, strict=True)
        for query in inquiry.queries
    ]
    patterns = {i: weights[chosen] for i, weights in token_attention(model, opposite, layers)}

    def overwrite(
        which: int, layer: int, members: list[int], weights: Tensor, values: Tensor | None
    ) -> None:
        if layer == heads[which][0]:
            weights[:, heads[which][1]] = torch.stack([patterns[i][which] for i in members])

    for which in range(len(heads)):
        answers = iter(answer(model, queries, observer=partial(overwrite, which), advance=advance))
        yield [assemble(model, inquiry, answers, scoring) for inquiry in recipients]
