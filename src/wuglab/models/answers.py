"""The one scoring path: the network answers queries about tokens' probabilities."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from wuglab.models import forward
from wuglab.models.packed_attention import Observer
from wuglab.models.packing import Ids
from wuglab.models.queries import Query

if TYPE_CHECKING:
    from wuglab.models.model import Model


def answer(
    model: Model,
    queries: Sequence[Query],
    *,
    details: bool = False,
    observer: Observer | None = None,
    advance: Callable[[float], None] = lambda share: None,
) -> list[np.ndarray]:
    """Answer each query. Entropy and rank are missing without `details`."""
    answers = [np.empty(0)] * len(queries)
    projection = model._projection
    for asking, states, rows in _states(model, queries, observer):
        targets = rows.new_tensor([t for i in asking for t in queries[i].targets])
        if projection.is_linear and not details:
            log_p, classes = projection.tiled(states, rows, targets)
            unasked = log_p.new_full((len(rows), 2), torch.nan)
            values = torch.cat([log_p[:, None], classes[rows, 1:], unasked], 1)
        else:
            values = projection.classes.new_empty((len(rows), 5))
            for block, log_ps in projection.distributions(states):
                here = (rows >= block.start) & (rows < block.stop)
                values[here] = read(model, log_ps, rows[here] - block.start, targets[here])
        ends = np.cumsum([len(queries[i].places) for i in asking])[:-1]
        for i, part in zip(asking, np.split(values.cpu().double().numpy(), ends), strict=True):
            answers[i] = part
        advance(len(asking) / len(queries))
    return answers


def read(model: Model, log_ps: Tensor, rows: Tensor, targets: Tensor) -> Tensor:
    """An answer's columns, from whole log-distributions (row, vocabulary)."""
    ps = log_ps.exp()
    classes = (ps @ model._projection.classes.to(ps.dtype)).log()[rows]
    entropy = torch.special.entr(ps).sum(1)[rows]
    log_p = log_ps[rows, targets]
    above = [(log_ps[row] > value).sum() for row, value in zip(rows.tolist(), log_p, strict=True)]
    columns = [log_p, classes[:, 1], classes[:, 2], entropy, torch.stack(above) + 1]
    return torch.stack(columns, 1).to(model._projection.classes.dtype)


def likeliest(
    model: Model, queries: Sequence[Query], k: int, advance: Callable[[float], None]
) -> list[list[tuple[int, float]]]:
    """For queries of one place each, the top ordinary tokens and their log-probabilities."""
    vocabulary, projection = model._vocabulary, model._projection
    ordinary = [
        i for i in range(min(vocabulary.size, projection.size)) if i not in vocabulary.special
    ]
    allowed = torch.tensor(ordinary, device=model.network.device)
    found: list[list[tuple[int, float]]] = [[] for _ in queries]
    for asking, states, rows in _states(model, queries, None):
        best = []
        for _, log_ps in projection.distributions(states):
            values, places = log_ps[:, allowed].topk(min(k, len(allowed)))
            for tokens, log_p in zip(allowed[places].tolist(), values.tolist(), strict=True):
                best.append(list(zip(tokens, log_p, strict=True)))
        for i, row in zip(asking, rows.tolist(), strict=True):
            found[i] = best[row]
        advance(len(asking) / len(queries))
    return found


def _states(
    model: Model, queries: Sequence[Query], observer: Observer | None
) -> Iterator[tuple[list[int], Tensor, Tensor]]:
    """For each pass: the queries it serves, its distinct states, and each place's row in them.

    Queries about one sentence share it, unless an observer has to tell them apart by index.
    """
    askers: dict[Ids | int, list[int]] = {}
    for i, query in enumerate(queries):
        askers.setdefault(i if observer else query.ids, []).append(i)
    groups = list(askers.values())
    sentences = [queries[group[0]].ids for group in groups]
    for pack in forward.packs(model, sentences, share_prefixes=observer is None):
        asking, wanted = [], []
        for member, nodes in zip(pack.members, pack.nodes, strict=True):
            for i in groups[member]:
                asking.append(i)
                wanted += [nodes[place] for place in queries[i].places]
        distinct, rows = torch.tensor(wanted, device=model.network.device).unique(
            return_inverse=True
        )
        yield asking, forward.states(model, pack, distinct, observer), rows
