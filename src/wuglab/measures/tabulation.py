"""From scored tokens to a result table, for `surprisal`, `adapt` and `patch` alike."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wuglab.corpora.frequencies import Frequencies
from wuglab.errors import WuglabError, require_at_least, require_choice, warn
from wuglab.measures.alignment import tokens_of_parts
from wuglab.measures.long_cells import shortened, with_short_cells
from wuglab.measures.texts import Text, sentence_texts
from wuglab.measures.word_rows import WordRows
from wuglab.models.model import Model
from wuglab.models.scoring import TokenScores
from wuglab.options import LayoutOptions, by_name, fields_of
from wuglab.tables.reading import Table, TableSource, read_table

EXTRAS = ("entropy", "rank", "frequency", "length")
_LAGGED = ("surprisal", "adapted_surprisal", "attention_entropy", "attention_shift", *EXTRAS)
# A text's scored rows: the part that each belongs to, its characters, and its numbers.
_PLACE = ("part", "start", "stop")
_FIELDS = (*_PLACE, "token_id", "surprisal", "n_tokens", "entropy", "rank", "unknown")


@dataclass(frozen=True)
class Layout(fields_of(LayoutOptions)):  # type: ignore[misc]
    """Which rows and columns a result has. `Layout()` is the plain one: each word, in bits."""

    by: str = "word"
    extras: Sequence[str] = ()

    def __post_init__(self) -> None:
        nats_per_unit(self.base)
        require_at_least("spillover", self.spillover, 0)
        require_at_least("lag", self.lag, 0)
        for extra in self.extras:
            require_choice("An extra column", extra, EXTRAS)
        rules = {
            "--spillover goes with --by role": self.spillover and self.by != "role",
            "--lag goes with --by word": self.lag and self.by != "word",
            "--words goes with --by word": self.words and self.by != "word",
            "--group and --order go with --words": (self.group or self.order) and not self.words,
            "--spacing and --space-after go with --words": (
                (self.spacing != "written" or self.space_after) and not self.words
            ),
            "Entropy and rank are a word's, a token's or a role's": (
                self.details and self.by == "sentence"
            ),
            "Frequency is a word's or a role's": (
                "frequency" in self.extras and self.by in ("token", "sentence")
            ),
        }
        for rule, broken in rules.items():
            if broken:
                raise WuglabError(f"{rule}. Change or leave out one of these options.")

    @property
    def details(self) -> bool:
        return "entropy" in self.extras or "rank" in self.extras

    @property
    def corrects(self) -> bool:
        """Tokens, and so whole sentences, keep the model's own probabilities."""
        return self.by in ("word", "role")

    def read(self, source: TableSource, options: Mapping[str, Any]) -> tuple[Table, list[Text]]:
        table = read_table(source, options, required=[self.words or "sentence"])
        if self.words:
            return table, by_name(WordRows, vars(self)).texts(table)
        return table, sentence_texts(table, self.by, self.spillover)


def nats_per_unit(base: float | str) -> float:
    units = {"2": math.log(2), "e": 1.0, "10": math.log(10), f"{math.e:g}": 1.0}
    name = base if isinstance(base, str) else f"{base:g}"
    if name not in units:
        raise WuglabError(f"base cannot be {base!r}. Choose from: 2, e, 10.")
    return units[name]


def summarise(parts: Sequence[tuple[int, int]], scores: TokenScores, layout: Layout) -> np.ndarray:
    """One text's rows, with the columns of `_FIELDS`."""
    rows = list(_rows(parts, scores, layout.by))
    summary = np.array(rows, dtype=float).reshape(len(rows), len(_FIELDS))
    summary[:, [_FIELDS.index("surprisal"), _FIELDS.index("entropy")]] /= nats_per_unit(layout.base)
    return summary


def _rows(
    parts: Sequence[tuple[int, int]], scores: TokenScores, by: str
) -> Iterator[tuple[float, ...]]:
    encoding, values = scores.encoding, scores.corrected.tolist()
    for part, tokens in enumerate(tokens_of_parts(parts, encoding)):
        if by == "token":
            for t in tokens:
                unknown = encoding.ids[t] == scores.unknown
                numbers = (values[t], 1, scores.entropy[t], scores.rank[t], unknown)
                yield part, *encoding.span_of(t), encoding.ids[t], *numbers
        elif tokens:
            t, total = tokens[0], sum(values[token] for token in tokens)
            unknown = scores.unknown in encoding.ids[t : tokens[-1] + 1]
            numbers = (total, len(tokens), scores.entropy[t], scores.rank[t], unknown)
            yield part, *parts[part], encoding.ids[t], *numbers
        else:
            yield part, *parts[part], -1, math.nan, 0, math.nan, math.nan, False


def column(summaries: Iterable[np.ndarray], name: str) -> np.ndarray:
    return np.concatenate([summary[:, _FIELDS.index(name)] for summary in summaries])


def outputs(
    model: Model,
    texts: Sequence[Text],
    summaries: Sequence[np.ndarray],
    layout: Layout,
    frequencies: Frequencies | None = None,
    **more: np.ndarray,
) -> pd.DataFrame:
    """The columns that a measure adds, indexed by the table row that each belongs to."""
    text_of = np.repeat(np.arange(len(texts)), [len(summary) for summary in summaries])
    part, start, stop = (column(summaries, name).astype(int) for name in _PLACE)
    typed = [texts[i].text[a:b] for i, a, b in zip(text_of.tolist(), start, stop, strict=True)]
    if layout.by == "token":
        places = list(zip(text_of.tolist(), part.tolist(), strict=True))
        frame = pd.DataFrame(index=[texts[text].indices[i] for text, i in places])
        frame["position"] = frame.groupby(text_of).cumcount().to_numpy() + 1
        frame["token"] = [model.vocabulary.token(int(i)) for i in column(summaries, "token_id")]
        frame["word_position"] = part + 1
        words = [[shortened(word) for word in text.part_texts] for text in texts]
        frame["word"] = [words[text][i] for text, i in places]
    else:
        frame = part_columns(texts, layout)
    frame = frame.assign(surprisal=column(summaries, "surprisal"), **more)
    frame["n_tokens"] = column(summaries, "n_tokens").astype(int)
    if model.vocabulary.closed:
        frame["unknown"] = column(summaries, "unknown").astype(bool)
    for extra in (name for name in EXTRAS if name in layout.extras):
        frame[extra] = _extra(extra, summaries, typed, frequencies)
    for name in [name for name in _LAGGED if name in frame]:
        for lag in range(1, layout.lag + 1):
            frame[f"{name}_lag{lag}"] = frame[name].groupby(text_of).shift(lag).array
    return frame


def part_columns(texts: Sequence[Text], layout: Layout) -> pd.DataFrame:
    """The columns that name each word, role or sentence, indexed by its row in the table."""
    frame = pd.DataFrame(index=[index for text in texts for index in text.indices])
    if layout.by == "role":
        frame["role"] = [role for text in texts for role in text.roles]
        frame["text"] = [part for text in texts for part in text.part_texts]
    elif layout.by == "word" and not layout.words:
        frame["position"] = [place + 1 for text in texts for place in range(len(text.parts))]
        frame["word"] = [text.as_typed(word) for text in texts for word in text.part_texts]
    return frame


def _extra(
    name: str, summaries: Sequence[np.ndarray], typed: list[str], frequencies: Frequencies | None
) -> Any:
    if name == "length":
        return pd.array([len(unicodedata.normalize("NFC", text)) for text in typed], dtype="Int64")
    if name == "frequency":
        assert frequencies is not None
        zipf = {text: frequencies.zipf(text) for text in dict.fromkeys(typed)}
        if unknown := [text for text, value in zipf.items() if math.isnan(value)]:
            warn(
                f"{frequencies.name} has no frequency for {len(unknown)} words, "
                f"such as {unknown[0]!r}."
            )
        return [zipf[text] for text in typed]
    values = column(summaries, name)
    return pd.array(values, dtype="Int64") if name == "rank" else values


def result(
    table: Table, model: Model, frame: pd.DataFrame, *, long: Sequence[str] | None = None
) -> pd.DataFrame:
    """Join outputs to their table rows, in the table's order.

    `long` names the columns that can grow with the number of a row's outputs; by default, all.
    """
    frame = frame.sort_index(kind="stable")
    joined = with_short_cells(table, frame.index.to_numpy(), long).extend(frame.index, frame)
    joined.attrs["model"] = model.describe() | {"start_tokens": model.start_tokens_used[-1:]}
    return joined
