"""Word frequencies on the Zipf scale: log10 of a word's occurrences in a billion words."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import regex

from wuglab.errors import WuglabError, listing, warn
from wuglab.tables.datasets import DATASETS, data_file
from wuglab.tables.reading import Table, read_table

_OUTER_PUNCTUATION = regex.compile(r"^[^\p{L}\p{N}\p{M}]+|[^\p{L}\p{N}\p{M}]+$")
_PER_MILLION = ("per_million", "SUBTLWF")
_COUNTS = ("count", "frequency", "freq", "FREQcount")


@dataclass(frozen=True)
class Frequencies:
    name: str
    language: str
    listed: Mapping[str, float] | None = field(default=None, repr=False)  # None asks wordfreq

    def zipf(self, word: str) -> float:
        """NaN for a word that the source lacks. Case and outer punctuation do not matter."""
        bare = _bare(word)
        if self.listed is not None:
            return self.listed.get(bare, math.nan)
        from wordfreq import zipf_frequency

        return zipf_frequency(bare, self.language) or math.nan

    def mean_zipf(self, text: str) -> float:
        """The mean over those of its words that the source has."""
        known = [zipf for zipf in map(self.zipf, words_in(text)) if not math.isnan(zipf)]
        return sum(known) / len(known) if known else math.nan

    @cached_property
    def floor(self) -> float:
        """The Zipf value of the rarest word that the source has."""
        if self.listed is not None:
            return min(self.listed.values())
        from wordfreq import cB_to_zipf, get_frequency_list

        bands = get_frequency_list(self.language)  # each a hundredth of a Zipf unit below the last
        return cB_to_zipf(-max(place for place, words in enumerate(bands) if words))


def words_in(text: str) -> list[str]:
    """Those that can have a frequency. Punctuation that stands alone is no word."""
    return re.findall(r"\S*\w\S*", text)


def load_frequencies(source: str | Path, language: str | None) -> Frequencies:
    """From wordfreq, SUBTLEX-US, or a table with `word` and `zipf`, `per_million` or `count`."""
    language = language or "en"
    if source == "wordfreq":
        _require_language(language)
        return Frequencies("wordfreq", language)
    named = source == "subtlex-us"
    if not named and not Path(source).expanduser().exists():
        raise WuglabError(
            f"There are no frequencies called {source}. Give wordfreq, subtlex-us or a file."
        )
    path = data_file("subtlex-us", *DATASETS["subtlex-us"].files) if named else source
    table = read_table(path, {"marks": "as-typed"}, required=("word",))
    return Frequencies(str(source) if named else table.name, language, _zipfs(table))


def _require_language(language: str) -> None:
    from wordfreq import available_languages, zipf_frequency

    if language not in available_languages():
        raise WuglabError(
            f"wordfreq has no language {language!r}. Give a table of frequencies, or choose from: "
            f"{listing(sorted(available_languages()), 50)}."
        )
    try:
        zipf_frequency("a", language)
    except ImportError:
        raise WuglabError(
            f"wordfreq needs a word segmenter for {language}: pip install 'wordfreq[cjk]'."
        ) from None


def _zipfs(table: Table) -> dict[str, float]:
    """Forms that differ only in case are one word, and their frequencies add up."""
    rates: dict[str, float] = defaultdict(float)
    for word, rate in zip(table.texts("word"), _per_billion(table), strict=True):
        if rate > 0:
            rates[_bare(word)] += rate
    if not any(rates):
        raise WuglabError(f"{table.name} gives no word a frequency above zero. Check its columns.")
    return {word: math.log10(rate) for word, rate in rates.items() if word}


def _per_billion(table: Table) -> list[float]:
    column = next((name for name in ("zipf", *_PER_MILLION, *_COUNTS) if table.has(name)), None)
    if column is None:
        raise WuglabError(
            f"{table.name} needs a column zipf, per_million or count beside word. Its columns "
            f"are: {listing(table.frame.columns, 30)}."
        )
    values = table.numbers(column)
    wrong = values > 9 if column == "zipf" else values < 0
    if wrong.any():
        index = int(wrong.argmax())
        raise table.error(
            index,
            f"{column} cannot be {values[index]:g}. Call a column of counts count, and one of "
            "log10 occurrences in a billion words zipf.",
        )
    if column == "zipf":
        return (10**values).tolist()
    if column in _PER_MILLION:
        return (values * 1e3).tolist()
    if len(values) > 2 and values.iloc[-1] == values.iloc[:-1].sum() > 0:
        warn(f"{table.place(len(values) - 1)} is the total of the other rows, and was left out.")
        values = values.iloc[:-1].reindex(values.index)
    return (values * 1e9 / (values.sum() or 1)).tolist()


def _bare(word: str) -> str:
    word = unicodedata.normalize("NFC", word).replace("’", "'").lower()
    return _OUTER_PUNCTUATION.sub("", word)
