"""Sentences that show a winning head at work. They are chosen blind to whether it succeeds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from wuglab.corpora.trees import Sentence
from wuglab.experiments.heads.scoring import Trial, hits, is_transposed, trials_of
from wuglab.experiments.heads.search import attend
from wuglab.experiments.heads.settings import SearchSettings

if TYPE_CHECKING:
    from wuglab.models.model import Model

_ARGUMENTS = ("dobj", "nsubj", "pobj", "iobj")
_RELATIONS = 6
_SENTENCES = 2
_MOST_CHARACTERS = 70
_FEWEST_WORDS = 6
_COLUMNS = ["relation", "example", "layer", "head", "hit", "position", "word", "role", "attention"]


def featured(best: pd.DataFrame) -> pd.DataFrame:
    """The arguments of verbs and prepositions, then the relations furthest above their baseline."""
    rank = best["relation"].map({relation: at for at, relation in enumerate(_ARGUMENTS)})
    ordered = best.assign(rank=rank, lag=best["baseline"] - best["score"])
    return best.loc[ordered.sort_values(["rank", "lag"]).index[:_RELATIONS]]


def example_attention(
    model: Model, sentences: Iterable[Sentence], best: pd.DataFrame, settings: SearchSettings
) -> pd.DataFrame:
    """A row for each word of each example: the attention that the trial compares there."""
    winners = {row["relation"]: row for row in featured(best).to_dict("records")}
    chosen = _choose(sentences, winners, causal=model.can("predict"))
    rows = []
    for index, sentence, attention in attend(model, [each for each, _ in chosen], settings):
        if attention is None:
            continue
        trial = chosen[index][1]
        layer, head = winners[trial.relation]["layer"], winners[trial.relation]["head"]
        place = model.attention_layers.index(layer)
        hit = hits(attention, sentence, [trial], transpose=settings.transpose)[0, place, head]
        weights = attention[place, head]
        down = is_transposed(trial.direction, settings.transpose)
        compared = weights[:, trial.target] if down else weights[trial.source]
        roles = {trial.source: "source", trial.target: "target"}
        for word, weight in zip(sentence.words, compared.tolist(), strict=True):
            cells = (word.index + 1, word.form, roles.get(word.index, "other"), weight)
            rows.append((trial.relation, index + 1, layer, head, hit, *cells))
    return pd.DataFrame(rows, columns=_COLUMNS).sort_values(["example", "position"])


def _choose(
    sentences: Iterable[Sentence], winners: dict[str, Any], *, causal: bool
) -> list[tuple[Sentence, Trial]]:
    """The first sentences with each relation that fit on a line; very short ones come last."""
    full: dict[str, list[tuple[Sentence, Trial]]] = {relation: [] for relation in winners}
    short: dict[str, list[tuple[Sentence, Trial]]] = {relation: [] for relation in winners}
    for sentence in sentences:
        if all(len(found) >= _SENTENCES for found in full.values()):
            break
        if len(sentence.text) > _MOST_CHARACTERS:
            continue
        trials = {(t.relation, t.direction): t for t in trials_of(sentence, causal=causal)}
        for relation, found in (full if len(sentence.words) >= _FEWEST_WORDS else short).items():
            trial = trials.get((relation, winners[relation]["direction"]))
            if trial and len(found) < _SENTENCES and not _links_a_number(sentence, trial):
                found.append((sentence, trial))
    return [each for name in winners for each in (full[name] + short[name])[:_SENTENCES]]


def _links_a_number(sentence: Sentence, trial: Trial) -> bool:
    """In an example, it could be read as a word's position."""
    return any(sentence.words[at].form.isdigit() for at in (trial.source, trial.target))
