"""The head search: every relation, head and direction in one pass over a treebank."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wuglab.corpora.treebanks import Treebank
from wuglab.corpora.trees import Sentence, Span
from wuglab.errors import listing, warn
from wuglab.experiments.heads.ranking import Ranking, rank_heads
from wuglab.experiments.heads.scoring import Tally, hits, trials_of
from wuglab.experiments.heads.settings import SearchSettings
from wuglab.progress import progress

if TYPE_CHECKING:
    from wuglab.models.model import Model


def search_heads(model: Model, treebank: Treebank, settings: SearchSettings, seed: int) -> Ranking:
    tally, too_long = Tally(list(model.attention_layers)), []
    first_copies: dict[int, int] = {}  # a sentence's copies go into the block of the first

    def sentences() -> Iterator[Sentence]:
        for index, sentence in enumerate(treebank):
            first_copies.setdefault(_identity(sentence), index)
            yield sentence

    with progress(f"Searching {treebank.name}", treebank.size.words) as advance:
        for _, sentence, attention in attend(model, sentences(), settings):
            if attention is None:
                too_long.append(sentence.line)
            elif trials := trials_of(sentence, causal=model.can("predict")):
                won = hits(attention, sentence, trials, transpose=settings.transpose)
                tally.add(first_copies[_identity(sentence)], trials, won)
            advance(len(sentence.words))
    if too_long:
        warn(
            f"{treebank.name}: left out the sentences that start at line "
            f"{listing(sorted(too_long))}, which are longer than the {model.max_tokens} "
            f"tokens that {model.label} takes."
        )
    return rank_heads(tally, min_instances=settings.min_instances, seed=seed)


def _identity(sentence: Sentence) -> int:
    return hash(tuple(word.form for word in sentence.words))


def attend(
    model: Model, sentences: Iterable[Sentence], settings: SearchSettings
) -> Iterator[tuple[int, Sentence, NDArray[np.floating] | None]]:
    """Each sentence with its [layer, head, from, to] attention, in the order that batches give."""
    from wuglab.models.attention import word_attention

    waiting: dict[int, Sentence] = {}

    def texts() -> Iterator[tuple[str, list[Span]]]:
        for index, written in enumerate(sentences):
            sentence = waiting[index] = written.spaced() if settings.spacing == "words" else written
            yield sentence.text, sentence.spans

    for index, attention in word_attention(model, texts(), pooling=settings.pooling):
        yield index, waiting.pop(index), attention
