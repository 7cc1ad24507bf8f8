"""How much a head attends from one marked role to another."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from wuglab.corpora.parsed_table import as_treebank, in_sight, read_table_or_treebank
from wuglab.errors import WuglabError
from wuglab.measures.alignment import cut_tokens, warn_of_cut_tokens
from wuglab.measures.roles import role_range, with_roles
from wuglab.measures.several import Models, with_each
from wuglab.measures.tabulation import result
from wuglab.measures.texts import indices_by
from wuglab.models.encoding import Encoding, encode
from wuglab.models.model import Model
from wuglab.models.passages import in_context, require_fit
from wuglab.options import Arguments, MeasureOptions
from wuglab.progress import progress
from wuglab.tables.markup import Marked
from wuglab.tables.reading import Table, TableSource

_Link = tuple[range, range]  # the source's tokens and the target's


def attention_table(
    table: TableSource, model: Models, settings: Arguments, options: MeasureOptions
) -> pd.DataFrame:
    source, target = settings.source, settings.target
    pairs = _pairs(source, target)
    roles = list(dict.fromkeys(role for pair in pairs for role in pair))
    every_row = read_table_or_treebank(table, options, roles)
    with_roles(every_row, roles)  # before any model loads

    def measure(loaded: Model) -> pd.DataFrame:
        if not (heads := loaded.parse_heads(settings.head)):
            raise WuglabError("No head was given. Name one as in --head 7-9, or --head all.")
        stimuli = every_row
        if loaded.can("predict") and as_treebank(table):
            stimuli = in_sight(every_row, pairs, loaded.label)
        sentences = with_roles(stimuli, roles)
        texts, starts = [s.text for s in sentences], [start for _, start in in_context(stimuli)]
        encodings = encode(loaded, texts, starts=starts, start_token=settings.start_token)
        links: list[list[_Link]] = []
        cuts: list[str] = []
        for index, (sentence, encoding) in enumerate(zip(sentences, encodings, strict=True)):
            links.append(role_links(loaded, stimuli, index, sentence, encoding, pairs))
            cuts.extend(cut_tokens(sentence.text, [sentence.roles[r] for r in roles], encoding))
        warn_of_cut_tokens(loaded.label, cuts, "role")
        value_norm = settings.weighting == "value-norm"
        values = _measure(loaded, encodings, links, heads, settings.pooling, value_norm)
        row, pair, which = np.indices(values.shape).reshape(3, -1)
        frame = pd.DataFrame(np.array(heads)[which], columns=["layer", "head"], index=row)
        if not (isinstance(source, str) and isinstance(target, str)):
            frame[["source", "target"]] = np.array(pairs, dtype=str)[pair]
        return result(stimuli, loaded, frame.assign(attention=values.ravel()), long=())

    return with_each(model, options, every_row, measure, "reading attention", "attend")


def _pairs(source: str | Sequence[str], target: str | Sequence[str]) -> list[tuple[str, str]]:
    sources, targets = ([r] if isinstance(r, str) else list(r) for r in (source, target))
    if len(sources) == 1:
        sources *= len(targets)
    if len(targets) == 1:
        targets *= len(sources)
    if not sources or len(sources) != len(targets):
        raise WuglabError("Give as many source roles as target roles, or just one of either.")
    return list(zip(sources, targets, strict=True))


def role_links(
    model: Model,
    table: Table,
    index: int,
    sentence: Marked,
    encoding: Encoding,
    pairs: list[tuple[str, str]],
) -> list[_Link]:
    require_fit(model, table, index, encoding)
    links = []
    for names in pairs:
        source, target = (role_range(model, table, index, sentence, encoding, n) for n in names)
        if model.can("predict") and target.start > source.start:
            raise table.error(
                index,
                f"the role {names[1]} comes after {names[0]}, and {model.label} is causal: it "
                "cannot attend to later words. Swap the source and target, or use a masked model.",
            )
        links.append((source, target))
    return links


def _measure(
    model: Model,
    encodings: list[Encoding],
    links: list[list[_Link]],
    heads: list[tuple[int, int]],
    pooling: Literal["mean", "first"],
    value_norm: bool,
) -> np.ndarray:
    """(row, pair, head). A sentence that several rows share is run once."""
    from wuglab.models.attention import span_attention

    rows = indices_by(encoding.ids for encoding in encodings)
    groups = list(rows.values())
    spans = [list(dict.fromkeys(s for i in g for link in links[i] for s in link)) for g in groups]
    values = np.full((len(encodings), len(links[0]), len(heads)), np.nan)
    found = span_attention(model, list(rows), spans, heads, pooling=pooling, value_norm=value_norm)
    with progress("Reading attention", len(rows)) as advance:
        for which, weights in found:
            place = spans[which].index
            for index in groups[which]:
                values[index] = [weights[:, place(a), place(b)] for a, b in links[index]]
            advance(1)
    return values
