"""How surprising each word, token, role or sentence is to a model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wuglab.corpora.frequencies import load_frequencies
from wuglab.errors import WuglabError
from wuglab.measures.acceptability import acceptability, require_sentences
from wuglab.measures.alignment import cut_tokens, warn_of_cut_tokens
from wuglab.measures.attention_predictors import (
    PREDICTORS,
    attention_predictors,
    chosen_heads,
    require_attention,
)
from wuglab.measures.several import Models, other_table, stacked, with_each
from wuglab.measures.tabulation import Layout, nats_per_unit, outputs, result, summarise
from wuglab.measures.texts import Text
from wuglab.models.head_names import Heads
from wuglab.models.model import Model
from wuglab.models.scoring import Scoring, score
from wuglab.models.spec import model_specs
from wuglab.models.unknown_words import UnknownWords
from wuglab.options import Arguments, FrequencyOptions, MeasureOptions, StartToken, chosen
from wuglab.tables.reading import TableSource

_TEXTS_A_PART = 1000  # of a result by layer


def surprisal_table(
    table: TableSource,
    model: Models,
    layout: Layout,
    settings: Arguments,
    options: MeasureOptions,
) -> pd.DataFrame:
    scoring, layers = scoring_for(layout, settings.start_token), settings.layers
    ablation = Ablation.of(options, settings.start_token)
    source, texts = layout.read(table, options)
    known = None
    if "frequency" in layout.extras or settings.acceptability:
        counts = chosen(options, FrequencyOptions)
        known = load_frequencies(counts["frequencies"], counts["language"])
    if settings.acceptability:
        require_sentences(texts, layout.by)

    def columns(
        loaded: Model,
        some: Sequence[Text],
        summaries: list[np.ndarray],
        more: dict[str, np.ndarray],
    ) -> pd.DataFrame:
        frame = outputs(loaded, some, summaries, layout, known, **more)
        if not (known and settings.acceptability):
            return frame
        nats = frame["surprisal"].to_numpy() * nats_per_unit(layout.base)
        measures = acceptability([text.part_texts[0] for text in some], -nats, known)
        return frame.join(measures.set_axis(frame.index))

    def attention(loaded: Model, some: Sequence[Text]) -> dict[str, np.ndarray]:
        if not settings.attention:
            return {}
        heads = chosen_heads(loaded, settings.head)
        found = attention_predictors(loaded, some, layout.by, scoring, heads)
        return {name: found[name] for name in PREDICTORS}

    def by_layer(loaded: Model, depths: list[int]) -> Iterator[pd.DataFrame]:
        for start in range(0, len(texts), _TEXTS_A_PART):
            some = texts[start : start + _TEXTS_A_PART]
            more = attention(loaded, some)
            scored = score_layers(loaded, some, layout, scoring, depths)
            frames = [columns(loaded, some, each, more) for each in scored]
            frame = pd.concat(frames, keys=depths, names=["layer"]).reset_index("layer")
            yield result(source, loaded, frame)

    def measure(loaded: Model) -> pd.DataFrame:
        with ablation.applied(loaded):
            if layers is not None:
                return stacked(by_layer(loaded, loaded.parse_layers(layers)))
            more = attention(loaded, texts)
            summaries = score_texts(loaded, texts, layout, scoring)
        return result(source, loaded, columns(loaded, texts, summaries, more))

    specs = model_specs(model, options) if settings.attention else []
    require_attention(specs, settings.attention, settings.head)
    if layers is not None:
        model_specs(model, options, "--layers", "layers")
    return with_each(model, options, source, measure, "ablation", *ablation.needs)


def scoring_for(layout: Layout, start_token: StartToken) -> Scoring:
    correction = layout.correction and layout.corrects
    return Scoring(start_token, correction, layout.masking == "word", layout.details)


def score_texts(
    model: Model, texts: Sequence[Text], layout: Layout, scoring: Scoring
) -> list[np.ndarray]:
    return score_layers(model, texts, layout, scoring, ())[0]


def score_layers(
    model: Model, texts: Sequence[Text], layout: Layout, scoring: Scoring, layers: Sequence[int]
) -> list[list[np.ndarray]]:
    """Each text's summary for each layer, or with no layers for the model as a whole."""
    summaries, unknown = {}, UnknownWords(model)
    cuts: list[str] = []
    for passage, scores in score(model, [text.scored for text in texts], scoring, layers):
        summaries[passage] = [summarise(passage.wanted, each, layout) for each in scores]
        unknown.add(passage.text, scores[0].encoding)
        cuts += cut_tokens(passage.text, passage.wanted, scores[0].encoding)
    if layout.by != "token":
        warn_of_cut_tokens(model.label, cuts, layout.by)
    unknown.report()
    return [[summaries[text.scored][i] for text in texts] for i in range(len(layers) or 1)]


@dataclass(frozen=True)
class Ablation:
    """The heads to ablate, if there are any."""

    heads: Heads | None
    reference: TableSource | None
    start_token: StartToken

    @classmethod
    def of(cls, options: Mapping[str, Any], start_token: StartToken) -> "Ablation":
        reference = other_table(options.get("ablate_reference"), options)
        return cls(options.get("ablate"), reference, start_token)

    def __post_init__(self) -> None:
        if self.heads is None and self.reference is not None:
            raise WuglabError("--ablate-reference goes with --ablate. Name the heads to ablate.")

    @property
    def needs(self) -> list[str]:
        return [] if self.heads is None else ["intervene"]

    def applied(self, model: Model) -> AbstractContextManager[object]:
        if self.heads is None:
            return nullcontext()
        return model.ablated(self.heads, reference=self.reference, start_token=self.start_token)
