"""How surprising each word, token, role or sentence is to a model."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, require_choice
from wuglab.materials.frequencies import load_frequencies
from wuglab.materials.tables import TableSource
from wuglab.measures.alignment import cut_tokens, warn_of_cut_tokens
from wuglab.measures.several import Models, with_each
from wuglab.measures.tabulation import Layout, outputs, result, summarise
from wuglab.measures.texts import Text
from wuglab.measures.word_rows import Spacing
from wuglab.models.head_names import Heads
from wuglab.models.scoring import Scoring, score
from wuglab.models.unknown_words import UnknownWords
from wuglab.options import MeasureOptions, StartToken, refuse_unknown

if TYPE_CHECKING:
    from wuglab.models.model import Model


def surprisal(
    table: TableSource,
    model: Models,
    *,
    by: Literal["word", "token", "role", "sentence"] = "word",
    base: float | str = 2,
    correction: bool = True,
    masking: Literal["word", "token"] = "word",
    start_token: StartToken = "auto",
    extras: Sequence[str] = (),
    frequencies: str | Path = "wordfreq",
    language: str = "en",
    spillover: int = 0,
    words: str | None = None,
    group: str | Sequence[str] | None = None,
    order: str | None = None,
    spacing: Spacing = "written",
    space_after: str | None = None,
    lag: int = 0,
    ablate: Heads | None = None,
    ablate_reference: TableSource | None = None,
    **options: Unpack[MeasureOptions],
) -> pd.DataFrame:
    """Surprisal in bits, a row for each word, token, role or sentence.

    A list of models gives a `model` column, here and in the other measures.

    `correction` charges the end of a word to that word (causal models). `masking="word"` hides the
    rest of a word along with the scored token (masked models). `extras` names further columns:
    entropy, rank, frequency (Zipf, from `frequencies`) and length. `spillover` extends each role
    over the next words. A `context` column conditions the model without being scored.

    For a table with a word a row, name that column in `words`, the columns that tell texts apart in
    `group`, and the word's position in `order`. The words are joined as people write, unless
    `spacing` puts a space between all "words" or "none", or the column `space_after` says yes or
    no. `lag` adds the values of the words before.

    `ablate` silences heads: with zero, or with their mean output over `ablate_reference`.
    """
    refuse_unknown(options, MeasureOptions)
    extras = [extras] if isinstance(extras, str) else extras
    layout = Layout(by, base, extras, spillover, words, group, order, lag, spacing, space_after)
    scoring = scoring_for(layout, start_token, correction, masking)
    source, texts = layout.read(table, options)
    known = load_frequencies(frequencies, language) if "frequency" in extras else None
    ablation = Ablation(ablate, ablate_reference, start_token)

    def measure(loaded: "Model") -> pd.DataFrame:
        with ablation.applied(loaded):
            summaries = score_texts(loaded, texts, layout, scoring)
        return result(source, loaded, outputs(loaded, texts, summaries, layout, known))

    return with_each(model, options, source, measure, "ablation", *ablation.needs)


def scoring_for(layout: Layout, start_token: StartToken, correction: bool, masking: str) -> Scoring:
    require_choice("masking", masking, ("word", "token"))
    return Scoring(start_token, correction and layout.corrects, masking == "word", layout.details)


def score_texts(
    model: "Model", texts: Sequence[Text], layout: Layout, scoring: Scoring
) -> list[np.ndarray]:
    summaries, unknown = {}, UnknownWords(model)
    cuts: list[str] = []
    for passage, scores in score(model, [text.scored for text in texts], scoring):
        summaries[passage] = summarise(passage.wanted, scores, layout)
        unknown.add(passage.text, scores.encoding)
        cuts += cut_tokens(passage.text, passage.wanted, scores.encoding)
    if layout.by != "token":
        warn_of_cut_tokens(model.label, cuts, layout.by)
    unknown.report()
    return [summaries[text.scored] for text in texts]


@dataclass(frozen=True)
class Ablation:
    """The heads to silence, if there are any."""

    heads: Heads | None
    reference: TableSource | None
    start_token: StartToken

    def __post_init__(self) -> None:
        if self.heads is None and self.reference is not None:
            raise WuglabError("--ablate-reference goes with --ablate. Name the heads to ablate.")

    @property
    def needs(self) -> list[str]:
        return [] if self.heads is None else ["intervene"]

    def applied(self, model: "Model") -> AbstractContextManager[object]:
        if self.heads is None:
            return nullcontext()
        return model.ablated(self.heads, reference=self.reference, start_token=self.start_token)
