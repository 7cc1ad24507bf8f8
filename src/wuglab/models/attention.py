"""Attention between spans of text, pooled from attention between their tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Literal

import numpy as np
import torch
from torch import Tensor

from wuglab.errors import WuglabError, require_choice
from wuglab.models import architecture, forward
from wuglab.models.encoding import Span, encode
from wuglab.models.head_names import Head
from wuglab.models.kernels import weight_of
from wuglab.models.packing import Ids
from wuglab.models.projection import precise
from wuglab.options import StartToken

if TYPE_CHECKING:
    from wuglab.models.model import Model

Pooling = Literal["mean", "first"]
_CHUNK = 1024  # sentences sorted by length at a time


def word_attention(
    model: Model,
    sentences: Iterable[tuple[str, Sequence[Span]]],
    *,
    start_token: StartToken = "auto",
    pooling: Pooling = "mean",
) -> Iterator[tuple[int, np.ndarray | None]]:
    """Stream each sentence's (layer, head, from, to) weights, or None if it is too long."""
    model._heads("all")
    numbered = enumerate(sentences)
    while chunk := list(islice(numbered, _CHUNK)):
        encodings = encode(model, [text for _, (text, _) in chunk], start_token=start_token)
        indices, ids, spans = [], [], []
        for (index, (_, words)), encoding in zip(chunk, encodings, strict=True):
            if 0 < len(encoding.ids) <= model.max_tokens:
                indices.append(index)
                ids.append(encoding.ids)
                spans.append([encoding.tokens_in(word) for word in words])
            else:
                yield index, None
        for member, weights in token_attention(model, ids, range(model.n_layers)):
            yield indices[member], pool(weights, spans[member], pooling).cpu().numpy()


def token_attention(
    model: Model, sentences: Sequence[Ids], layers: Sequence[int], *, value_norm: bool = False
) -> Iterator[tuple[int, Tensor]]:
    """Each sentence's index and weights (these layers in order, head, from, to)."""
    reweigh = _by_value_norm(model) if value_norm else None
    for pack in forward.packs(model, sentences, share_prefixes=False):
        if value_norm and pack.plain:
            raise WuglabError(f"wuglab cannot read the value vectors of {model.label}'s heads.")
        found: dict[tuple[int, ...], list[Tensor]] = {}

        def keep(
            layer: int,
            members: list[int],
            weights: Tensor,
            values: Tensor | None,
            found: dict[tuple[int, ...], list[Tensor]] = found,
        ) -> None:
            if layer in layers:
                kept = reweigh(layer, weights, values) if reweigh else weights
                found.setdefault(tuple(members), []).append(precise(kept))

        forward.observe(model, pack, keep, max(layers))
        while found:
            members, by_layer = found.popitem()
            yield from zip(members, torch.stack(by_layer, 1), strict=True)


def pool(weights: Tensor, spans: Sequence[range], pooling: Pooling) -> Tensor:
    """(..., token, token) to (..., span, span): the sum to a span, the mean or first from it."""
    require_choice("pooling", pooling, ("mean", "first"))
    covers = np.zeros((len(spans), weights.shape[-1]))
    for row, tokens in enumerate(spans):
        covers[row, tokens.start : tokens.stop] = 1
    sources = covers * (covers.cumsum(1) == 1) if pooling == "first" else covers
    sources = sources / np.maximum(1, sources.sum(1, keepdims=True))
    to_spans = weights @ weights.new_tensor(covers.T)  # ..., token, span
    return (to_spans.transpose(-1, -2) @ weights.new_tensor(sources.T)).transpose(-1, -2)


def span_attention(
    model: Model,
    sentences: Sequence[Ids],
    spans: Sequence[Sequence[range]],
    heads: Sequence[Head],
    *,
    pooling: Pooling,
    value_norm: bool,
) -> Iterator[tuple[int, np.ndarray]]:
    """Each sentence's index and weights (these heads, from, to). Later layers are not run."""
    layers = sorted({layer for layer, _ in heads})
    chosen = ([layers.index(layer) for layer, _ in heads], [head for _, head in heads])
    for index, weights in token_attention(model, sentences, layers, value_norm=value_norm):
        yield index, pool(weights[chosen], spans[index], pooling).cpu().double().numpy()


def _by_value_norm(model: Model) -> Callable[[int, Tensor, Tensor | None], Tensor]:
    """Kobayashi et al. (2020): weigh each token by the norm of what the head passes on from it.

    Rows are scaled to sum to 1 again, so the result is a share, as plain attention is.
    """
    projections = architecture.output_projections(model.network)
    grams: dict[int, Tensor] = {}

    def reweigh(layer: int, weights: Tensor, values: Tensor | None) -> Tensor:
        assert values is not None
        if layer not in grams:
            output = precise(weight_of(projections[layer])).unflatten(1, (model.n_heads, -1))
            grams[layer] = torch.einsum("ohi,ohj->hij", output, output)
        values = precise(values)
        norms = ((values @ grams[layer]) * values).sum(-1).clamp_min(0).sqrt()  # sentence, head, to
        weighted = weights * norms[:, :, None]
        return weighted / weighted.sum(-1, keepdim=True)

    return reweigh
