"""Ablate and patch a relation's head, and each other head of its layer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wuglab.materials.markup import Marked, render_markup
from wuglab.materials.tables import Table
from wuglab.measures.patch import patch
from wuglab.measures.surprisal import surprisal
from wuglab.models.head_names import Head
from wuglab.options import StartToken
from wuglab.progress import progress
from wuglab.studies.encapsulation.sentences import Stimuli

if TYPE_CHECKING:
    from wuglab.models.model import Model


def intervene(
    model: Model, pairs: Stimuli, heads: pd.DataFrame, most_items: int, start: StartToken
) -> pd.DataFrame:
    """`row, layer, head`, with the sentence's `surprisal`, `ablated` and `patched`."""
    parts = []
    for relation, layer in zip(heads["relation"], heads["layer"], strict=True):
        chosen = _evenly_spaced(pairs.only(pairs.design["relation"] == relation), most_items)
        if chosen.design.empty:
            continue
        sentences = [
            _affected(sentence, later, model.can("predict"))
            for sentence, later in zip(chosen.marked, chosen.design["later"], strict=True)
        ]
        table = chosen.table(sentence=sentences, item=chosen.design["item"].tolist())
        parts.append(_layer(model, table, [(layer, head) for head in range(model.n_heads)], start))
    return pd.concat(parts, ignore_index=True)


def _evenly_spaced(pairs: Stimuli, most: int) -> Stimuli:
    items = pairs.design["item"].unique()
    n = min(most, len(items))
    return pairs.only(pairs.design["item"].isin(items[np.arange(n) * len(items) // max(n, 1)]))


def _affected(sentence: Marked, later: str, causal: bool) -> str:
    """The sentence with roles on just the words whose surprisal is measured."""
    if causal:  # the later word attends, and nothing before it can change as a result
        return render_markup(
            sentence.text, {"rest": (sentence.roles[later][0], len(sentence.text))}
        )
    roles = {role: sentence.roles[role] for role in ("governor", "dependent")}
    return render_markup(sentence.text, roles)


def _layer(model: Model, table: Table, heads: list[Head], start: StartToken) -> pd.DataFrame:
    keys = ["row", "layer", "head"]
    patched = patch(table, model, head=heads, by="role", start_token=start)
    ablated = []
    with progress("Ablating", len(heads)) as advance:
        for layer, head in heads:
            scores = surprisal(table, model, by="role", ablate=(layer, head), start_token=start)
            ablated.append(scores.assign(layer=layer, head=head))
            advance(1)
    sums = patched.groupby(keys)[["surprisal", "patched_surprisal"]].sum(skipna=False)
    sums["ablated"] = pd.concat(ablated).groupby(keys)["surprisal"].sum(skipna=False)
    return sums.rename(columns={"patched_surprisal": "patched"}).reset_index()
