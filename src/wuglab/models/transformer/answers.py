"""The network answers queries about tokens' probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from wuglab.models.distributions import read, read_tiled, top
from wuglab.models.queries import Advance, Ids, Query, unheeded
from wuglab.models.transformer import forward
from wuglab.models.transformer.forward import Runner
from wuglab.models.transformer.packed_attention import Observer
from wuglab.models.transformer.projection import Projection


def answer(
    projection: Projection,
    queries: Sequence[Query],
    *,
    details: bool = False,
    observer: Observer | None = None,
    advance: Advance = unheeded,
) -> list[np.ndarray]:
    """Answer each query. Entropy and rank are missing without `details`."""
    answers = [np.empty(0)] * len(queries)
    for asking, states, rows in _states(projection.runner, queries, observer):
        targets = rows.new_tensor([t for i in asking for t in queries[i].targets])
        if projection.is_linear and not details:
            values = read_tiled(projection.layer, states, rows, targets, projection.classes)
        else:
            values = projection.classes.new_empty((len(rows), 5))
            for block, log_ps in projection.distributions(states):
                here = (rows >= block.start) & (rows < block.stop)
                at = rows[here] - block.start
                part = read(log_ps, at, targets[here], projection.classes, details)
                values[here] = part.to(values.dtype)
        ends = np.cumsum([len(queries[i].places) for i in asking])[:-1]
        for i, part in zip(asking, np.split(values.cpu().double().numpy(), ends), strict=True):
            answers[i] = part
        advance(len(asking) / len(queries))
    return answers


def likeliest(
    projection: Projection, queries: Sequence[Query], k: int, advance: Advance
) -> list[list[tuple[int, float]]]:
    """For queries of one place each, the top ordinary tokens and their log-probabilities."""
    runner = projection.runner
    ordinary = [i for i in runner.vocabulary.ordinary() if i < projection.size]
    allowed = torch.tensor(ordinary, device=runner.network.device)
    found: list[list[tuple[int, float]]] = [[] for _ in queries]
    for asking, states, rows in _states(runner, queries, None):
        best = []
        for _, log_ps in projection.distributions(states):
            best += top(log_ps, allowed, k)
        for i, row in zip(asking, rows.tolist(), strict=True):
            found[i] = best[row]
        advance(len(asking) / len(queries))
    return found


def _states(
    runner: Runner, queries: Sequence[Query], observer: Observer | None
) -> Iterator[tuple[list[int], Tensor, Tensor]]:
    """For each pass: the queries it serves, its distinct states, and each place's row in them.

    Queries about one sentence share it, unless an observer has to tell them apart by index.
    """
    askers: dict[Ids | int, list[int]] = {}
    for i, query in enumerate(queries):
        askers.setdefault(i if observer else query.ids, []).append(i)
    groups = list(askers.values())
    sentences = [queries[group[0]].ids for group in groups]
    for pack in forward.packs(runner, sentences, share_prefixes=observer is None):
        asking, wanted = [], []
        for member, nodes in zip(pack.members, pack.nodes, strict=True):
            for i in groups[member]:
                asking.append(i)
                wanted += [nodes[place] for place in queries[i].places]
        distinct, rows = torch.tensor(wanted, device=runner.network.device).unique(
            return_inverse=True
        )
        yield asking, forward.states(runner, pack, distinct, observer), rows
