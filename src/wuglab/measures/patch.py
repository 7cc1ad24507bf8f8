"""What changes when a head attends as it does in the other sentence of a pair."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.measures.several import Models, with_each
from wuglab.measures.surprisal import score_texts, scoring_for
from wuglab.measures.tabulation import Layout, column, outputs, result, summarise
from wuglab.measures.texts import Text, indices_by
from wuglab.models.encoding import Encoding
from wuglab.models.head_names import Head
from wuglab.models.model import Model
from wuglab.models.passages import require_fit
from wuglab.models.patching import Patching, Swap, in_place
from wuglab.models.queries import Ids, Query
from wuglab.models.scoring import encode_passages, patched_scores, text_queries
from wuglab.options import Arguments, MeasureOptions, by_name
from wuglab.progress import progress
from wuglab.tables.markup import word_spans
from wuglab.tables.reading import Table, TableSource


def patch_table(
    table: TableSource, model: Models, settings: Arguments, options: MeasureOptions
) -> pd.DataFrame:
    layout = by_name(Layout, vars(settings))
    scoring = scoring_for(layout, settings.start_token)
    source, texts = layout.read(table, options)
    partner = partners(source, settings.item)

    def measure(loaded: Model) -> pd.DataFrame:
        if not (heads := loaded.parse_heads(settings.head)):
            raise WuglabError("No head was given. Name one as in --head 7-9.")
        encodings = encode_passages(loaded, [text.scored for text in texts], scoring)
        for index, encoding in enumerate(encodings):
            require_fit(loaded, source, index, encoding)
        shapes = [_shape(text, e) for text, e in zip(texts, encodings, strict=True)]
        aligned = [i for i in partner if shapes[i] == shapes[partner[i]]]
        _report_unaligned(source, aligned)

        plain = score_texts(loaded, texts, layout, scoring)
        recipients = [text_queries(loaded, texts[i].scored, encodings[i], scoring) for i in aligned]
        patchings = (
            _patching(loaded, query, encodings[partner[i]].ids, heads)
            for i, asked in zip(aligned, recipients, strict=True)
            for query in asked.queries
        )
        patched = [[np.full_like(summary, np.nan) for summary in plain] for _ in heads]
        with progress("Patching", len(aligned)) as advance:
            results = patched_scores(loaded, recipients, patchings)
            for i, scores in zip(aligned, results, strict=True):
                for summaries, its_scores in zip(patched, islice(scores, 1, None), strict=False):
                    summaries[i] = summarise(texts[i].parts, its_scores, layout)
                advance(1)
        frames = []
        for (layer, number), summaries in zip(heads, patched, strict=True):
            values = column(summaries, "surprisal")
            frame = outputs(loaded, texts, plain, layout, patched_surprisal=values)
            frame.insert(0, "head", number)
            frame.insert(0, "layer", layer)
            frames.append(frame)
        return result(source, loaded, pd.concat(frames))

    return with_each(model, options, source, measure, "patching", "intervene")


def _patching(model: Model, query: Query, donor: Ids, heads: Sequence[Head]) -> Patching:
    """A masked model's donor has the same places hidden as the recipient."""
    mask, links = model.vocabulary.mask, in_place(len(query.ids))
    donor = tuple(a if a == mask else b for a, b in zip(query.ids, donor, strict=False))
    return Patching(query, donor, [Swap("pattern", *head, links) for head in heads])


def partners(table: Table, item: str | Sequence[str]) -> dict[int, int]:
    """Each row's partner. The two rows of a pair are neighbours in it."""
    rows = indices_by(table.items(item))
    for name, indices in rows.items():
        if len(indices) != 2:
            raise table.error(
                indices[0],
                f"item {name} has {len(indices)} rows, and patching needs a pair. Choose two "
                "conditions with --where, or name more columns with --item A,B.",
            )
    return {a: b for pair in rows.values() for a, b in (pair, pair[::-1])}


def _shape(text: Text, encoding: Encoding) -> list[range]:
    """Each word's tokens. Where no spaces show the words, the roles do."""
    spans = [*word_spans(text.text), *(text.parts if text.delimited else ())]
    return [encoding.tokens_in(span) for span in spans]


def _report_unaligned(table: Table, aligned: list[int]) -> None:
    others = sorted(set(range(len(table))) - set(aligned))
    if others:
        warn(
            f"The tokens of {len(others) // 2} of {len(table) // 2} pairs do not line up, starting "
            f"with {table.place(others[0])}. They have no patched surprisal; see `wuglab check`."
        )
