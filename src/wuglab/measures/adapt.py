"""Surprisal under a model that learns from each sentence after reading it."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError
from wuglab.measures.several import Models, other_table, with_each
from wuglab.measures.surprisal import score_texts, scoring_for
from wuglab.measures.tabulation import Layout, column, outputs, result, summarise
from wuglab.measures.texts import Text
from wuglab.models.adaptation import Reading, scores_while_learning
from wuglab.models.model import Model
from wuglab.models.parts import Parts, parse_parts
from wuglab.models.passages import require_fit
from wuglab.models.scoring import Scoring, encode_passages
from wuglab.options import Arguments, MeasureOptions
from wuglab.progress import progress
from wuglab.tables.reading import Table, TableSource


def adapt_table(
    table: TableSource,
    model: Models,
    layout: Layout,
    settings: Arguments,
    options: MeasureOptions,
) -> pd.DataFrame:
    scoring, lr, seed = scoring_for(layout, settings.start_token), settings.lr, settings.seed
    if (lr == "auto") != (settings.held_out is not None):
        raise WuglabError("--lr auto and --held-out TABLE go together. Give both, or a rate.")
    if isinstance(lr, str) and lr != "auto":
        raise WuglabError(f"The learning rate must be a number or 'auto', not {lr!r}.")
    learn = None if settings.learn is None else parse_parts(settings.learn)
    source, texts = layout.read(table, options)
    held_out = other_table(settings.held_out, options)
    blocks = source.items(settings.reset_by) if settings.reset_by else None

    def measure(loaded: Model) -> pd.DataFrame:
        if held_out is not None:
            rate = loaded.choose_rate(
                held_out, learn=learn, seed=seed, start_token=scoring.start_token
            )
        else:
            rate = loaded.default_lr if lr is None else float(lr)
        adapted = adapted_scores(loaded, source, texts, blocks, layout, scoring, rate, seed, learn)
        frozen = score_texts(loaded, texts, layout, scoring)
        frame = outputs(
            loaded, texts, frozen, layout, adapted_surprisal=column(adapted, "surprisal")
        )
        joined = result(source, loaded, frame)
        joined.attrs["lr"] = rate
        return joined

    return with_each(model, options, source, measure, "adaptation", "adapt")


def adapted_scores(
    model: Model,
    table: Table,
    texts: Sequence[Text],
    blocks: Sequence[str] | None,
    layout: Layout,
    scoring: Scoring,
    lr: float,
    seed: int,
    learn: Parts | None = None,
) -> list[np.ndarray]:
    encodings = encode_passages(model, [text.whole for text in texts], scoring)
    members: dict[str, list[int]] = {}
    for i, (text, encoding) in enumerate(zip(texts, encodings, strict=True)):
        rows = text.indices or [i]
        require_fit(model, table, rows[0], encoding)
        if blocks and len({blocks[row] for row in rows}) > 1:
            raise table.error(rows[0], "--reset-by changes within a text. Add it to --group.")
        members.setdefault(blocks[rows[0]] if blocks else "", []).append(i)
    readings = [
        [Reading(texts[i].scored, texts[i].whole, encodings[i]) for i in block]
        for block in members.values()
    ]
    with progress("Adapting", len(texts)) as advance:
        found = scores_while_learning(model, readings, scoring, lr, seed, advance, learn)
    scores = dict(zip(chain(*members.values()), chain(*found), strict=True))
    return [summarise(text.parts, scores[i], layout) for i, text in enumerate(texts)]
