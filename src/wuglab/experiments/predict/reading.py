"""What people read. Each word or marked span is one part, however many rows respond to it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from wuglab.corpora.splitting import sentence_starts
from wuglab.errors import WuglabError, listing
from wuglab.experiments.predict.settings import Settings
from wuglab.experiments.predict.units import holds, item_labels, merged, without_readers
from wuglab.measures.row_order import (
    find_gap,
    in_order,
    positions,
    refuse_empty_words,
    refuse_repeats,
)
from wuglab.measures.texts import Text, words_from
from wuglab.measures.word_rows import WordRows
from wuglab.models.passages import in_context
from wuglab.options import by_name
from wuglab.stats.predictive import FEWEST_GROUPS
from wuglab.tables.columns import column_list
from wuglab.tables.markup import Marked, Span
from wuglab.tables.reading import Table


class Reading:
    words: list[str]  # each part as typed
    units: list[str]  # for each row, what it stays with in folds and permutations
    unit_name: str
    read: Sequence[object]  # for each row, a value that it shares with responses to the same thing
    whole_sentences = False  # whether the parts are
    few_texts = False  # whether they are too few to be the units, so that their sentences are

    def __init__(self, table: Table) -> None:
        self.table = table

    def values(self, of_parts: np.ndarray, lag: int) -> np.ndarray:
        """For each row, the value of the part this many words before its own."""
        raise NotImplementedError

    def shifted(self, of_rows: np.ndarray, lag: int) -> np.ndarray | None:
        """The same for a column of the table, if its rows have an order."""
        return None

    @property
    def texts(self) -> list[Text]:
        """Their `indices` are the numbers of their parts."""
        raise WuglabError(
            f"{self.table.name} has nothing for a model to read. Name its column of words with "
            "--words, or give it a column sentence."
        )

    @property
    def sentences(self) -> tuple[list[Text], list[str] | None]:
        """What a model adapts to, in order, and for each part the text after which it resets."""
        return self.texts, None

    @property
    def first_rows(self) -> Table:
        """A row a part, for messages."""
        return self.table


class Rows(Reading):
    """A table that has its predictors already, and no text."""

    def __init__(self, table: Table, settings: Settings) -> None:
        super().__init__(table)
        self.words = []
        self.read = range(len(table))  # with no text, no two rows are known to be alike
        if column_list(settings.item or ()) == ["row"] and not table.has("row"):
            self.units, self.unit_name = list(map(str, self.read)), "rows"
            return
        named = without_readers(table, settings.item or settings.group, settings)
        if not named and not table.has("item"):
            raise WuglabError(
                f"Nothing in {table.name} says which responses are to the same text or item. Name "
                "that column with --item. If each row is an item of its own, add --item row."
            )
        self.units, self.unit_name = table.items(named or "item"), "items"


class Words(Reading):
    """A word a row, perhaps again for each reader."""

    def __init__(self, table: Table, settings: Settings, readers: np.ndarray | None) -> None:
        super().__init__(table)
        self.settings = settings
        self.readers = np.zeros(len(table), int) if readers is None else readers
        words = table.texts(settings.words) if settings.words else [""] * len(table)
        names = self._names(words)
        rows = pd.DataFrame({"text": pd.factorize(np.array(names, object))[0], "word": words})
        rows["position"] = self._positions(rows)
        self.row_parts = rows.groupby(["text", "position"]).ngroup().to_numpy()
        self.first = np.unique(self.row_parts, return_index=True)[1]
        self.parts = rows.iloc[self.first].reset_index(drop=True)
        self._require_one_text(rows, named_readers=readers is not None)
        self.words = self.parts["word"].tolist() if settings.words else []
        texts = self.parts.groupby("text")["word"].agg(list)
        self.parts["sentence"] = np.cumsum([s for text in texts for s in sentence_starts(text)])
        self.read = self._same_words() if self.words else self.row_parts.tolist()
        self.units, self.unit_name = self._units(names)

    def values(self, of_parts: np.ndarray, lag: int) -> np.ndarray:
        return _at(of_parts, self._earlier(lag)[self.row_parts])

    def shifted(self, of_rows: np.ndarray, lag: int) -> np.ndarray:
        by_part = pd.Series(of_rows).groupby(self.row_parts)
        # If it is the word's, a reader who lacks the word's row has it too.
        if by_part.nunique(dropna=False).max() <= 1:
            return self.values(by_part.first().to_numpy(), lag)
        theirs = pd.Series(of_rows).groupby([self.readers, self.row_parts]).first()
        wanted = pd.MultiIndex.from_arrays([self.readers, self._earlier(lag)[self.row_parts]])
        return theirs.reindex(wanted).to_numpy()

    @cached_property
    def first_rows(self) -> Table:
        return self.table.subset(self.first)

    @cached_property
    def texts(self) -> list[Text]:
        if not self.words:
            return super().texts
        groups = self._groups("text")
        places, order = self.parts["position"].tolist(), self.settings.order or "position"
        gap = find_gap(self.first_rows, groups, places, order)
        if gap and not self.settings.keep_gaps:
            raise WuglabError(
                f"{gap}, so the model would read that text with a word missing. Give the word a "
                "row with an empty response, or leave out its response with --exclude in place of "
                "--where. To read the text as it is, use --keep-gaps."
            )
        if self.settings.order != "row":
            words = str(self.settings.words)
            refuse_repeats(self.first_rows, groups, words, self.settings.group)
            if not self.settings.keep_gaps:
                refuse_empty_words(self.first_rows, groups, words, "--keep-gaps")
        return self._joined("text")

    @cached_property
    def sentences(self) -> tuple[list[Text], list[str] | None]:
        counts = self.parts.groupby("text")["sentence"].nunique()
        resets = self.parts["text"].astype(str).tolist() if counts.median() > 1 else None
        if counts.max() == 1:
            return self.texts, None
        return self._joined("sentence"), resets

    def _joined(self, unit: str) -> list[Text]:
        settings = self.settings
        rows = by_name(WordRows, vars(settings))
        return rows.joined(self.first_rows, self._groups(unit))

    def _groups(self, unit: str) -> list[list[int]]:
        return [parts.tolist() for parts in self.parts.groupby(unit).indices.values()]

    def _names(self, words: list[str]) -> list[str]:
        """Each row's text. Readers' copies are one text if the other columns of `group` say so."""
        table, group, order = self.table, self.settings.group, self.settings.order
        if not group:
            return [""] * len(table)
        shared = without_readers(table, group, self.settings)
        if order and table.has(order) and len(shared) < len(column_list(group)):
            names = table.items(shared) if shared else [""] * len(table)
            if pd.Series(words).groupby([np.array(names), table.texts(order)]).nunique().max() == 1:
                return names
        return table.items(group)

    def _positions(self, rows: pd.DataFrame) -> pd.Series:
        table, settings = self.table, self.settings
        if settings.order and (settings.order != "row" or table.has("row")):
            return pd.Series(positions(table, settings.order), dtype=float)
        readings = rows.groupby(["text", self.readers])
        if settings.words:
            groups = [places.tolist() for places in readings.indices.values()]
            ordered = in_order(table, groups, settings.words, settings.group, settings.order)
            places = {row: place for text in ordered for place, row in enumerate(text, 1)}
            return pd.Series(places).sort_index()
        return readings.cumcount() + 1

    def _require_one_text(self, rows: pd.DataFrame, *, named_readers: bool) -> None:
        first = self.first[self.row_parts]
        words = rows["word"].str.normalize("NFC").to_numpy()
        if self.settings.words and not any(words):
            raise WuglabError(f"{self.settings.words} is empty on every row. Check --words.")
        for index in np.flatnonzero(words != words[first]).tolist():
            ordering = "" if self.settings.order else ", and the words' positions with --order"
            raise self.table.error(
                index,
                f"the word is {rows['word'][index]!r}, but row {self.table.rows[first[index]]} has "
                f"{rows['word'][first[index]]!r} at the same place in the same text. Correct it, "
                f"or name all the columns that tell texts apart, as in --group item,condition"
                f"{ordering}.",
            )
        if not named_readers and (repeated := first != np.arange(len(rows))).any():
            index = int(repeated.argmax())
            raise self.table.error(
                index,
                f"this word is also in row {self.table.rows[first[index]]}. If each reader has a "
                "row for it, name their column with --reader; or else choose rows with --where.",
            )

    @cached_property
    def _counts_words(self) -> bool:
        """Whether the positions do, so that a longer step is a gap."""
        return self.parts.groupby("text")["position"].diff().median() == 1

    def _earlier(self, lag: int) -> np.ndarray:
        """For each part, that which is `lag` words before it, or -1."""
        parts = self.parts
        follows = parts["text"].eq(parts["text"].shift(lag))
        if self._counts_words:
            follows &= parts["position"].diff(lag).eq(lag)
        return np.where(follows, parts.index - lag, -1)

    def _same_words(self) -> list[int]:
        """For each row, a number for its word that is the same in every copy of its text."""
        parts = self.parts
        texts = parts["word"].str.normalize("NFC").groupby(parts["text"]).agg(" ".join)
        places = [pd.factorize(texts)[0][parts["text"]], parts.groupby("text").cumcount()]
        return pd.MultiIndex.from_arrays(places).factorize()[0][self.row_parts].tolist()

    def _units(self, texts: list[str]) -> tuple[list[str], str]:
        table, settings = self.table, self.settings
        if settings.item:
            named = settings.item
        else:
            items = table.labels("item") if table.has("item") else [""]
            # It must hold whole texts, as an item does its conditions.
            named = ["item"] if "" not in items and holds(items, texts) else []
        if self.words:
            texts = item_labels(table, named, settings, self.read) if named else texts
            texts = merged(texts, self.read)
        elif named := without_readers(table, named or settings.group, settings):
            texts = table.items(named)
        sentences = self.parts.groupby("text")["sentence"].rank("dense").to_numpy()[self.row_parts]
        if self.settings.item or len(set(texts)) >= FEWEST_GROUPS or sentences.max() == 1:
            return texts, "items" if self.settings.item else "texts"
        self.few_texts = True
        return [f"{text}/{n:.0f}" for text, n in zip(texts, sentences, strict=True)], "sentences"


class Sentences(Reading):
    """A sentence a row, whole or with a marked role, less any `control` sentence."""

    def __init__(self, table: Table, settings: Settings) -> None:
        super().__init__(table)
        self.settings, self.words = settings, []
        self._texts: list[Text] = []
        self._rows: list[int] = []
        self._known: dict[tuple[str, int, Span], int] = {}
        self.row_parts = self._parts_of(table)
        self.control = None
        controls = table.texts("control") if table.has("control") else []
        if any(marked := ["{" in control for control in controls]):
            if not all(marked):
                message = "control has no marked sentence. Add one, or use --where."
                raise table.error(marked.index(False), message)
            self.control = self._parts_of(table.with_columns(sentence=controls))
        self.read = self.row_parts[:, 0].tolist()
        self.units, self.unit_name = self._units()

    def values(self, of_parts: np.ndarray, lag: int) -> np.ndarray:
        if lag > self.settings.lag:
            raise WuglabError(f"The baseline looks {lag} words back. Add --lag {lag}.")
        values = _at(of_parts, self.row_parts[:, lag])
        return values if self.control is None else values - _at(of_parts, self.control[:, lag])

    @property
    def texts(self) -> list[Text]:
        return self._texts

    @cached_property
    def first_rows(self) -> Table:
        return self.table.subset(self._rows)

    def _parts_of(self, table: Table) -> np.ndarray:
        """[row, lag]. Rows that mark other words of one sentence share its text."""
        keys = [table.texts(name) for name in ("context", "sentence", "role") if table.has(name)]
        codes = pd.MultiIndex.from_arrays(keys).factorize()[0]
        first = np.unique(codes, return_index=True)[1]
        placed = in_context(table.subset(first))
        roles = list(dict.fromkeys(role for sentence, _ in placed for role in sentence.roles))
        if self.settings.role not in (None, *roles):
            has = f"It has: {listing(roles)}." if roles else "Mark it as {name:words}."
            raise WuglabError(f"{table.name} has no role {self.settings.role}. {has}")
        self.whole_sentences = not roles
        if self.settings.lag and not roles:
            raise WuglabError("--lag needs --words, or a marked role in each sentence.")
        found = np.full((len(first), self.settings.lag + 1), -1)
        named = table.texts("role") if table.has("role") else [""] * len(table)
        places = {(text.text, text.start): i for i, text in enumerate(self._texts)}
        for lags, row, (sentence, start) in zip(found, first.tolist(), placed, strict=True):
            whole = (start, len(sentence.text))
            if span := self._span(sentence, named[row], row) if roles else whole:
                before = [word for word in words_from(sentence.text, start) if word[1] <= span[0]]
                place = places.setdefault((sentence.text, start), len(places))
                if place == len(self._texts):
                    self._texts.append(Text(sentence.text, start, [], ()))
                spans = [span, *before[::-1]][: len(lags)]
                lags[: len(spans)] = [self._part(place, each, row) for each in spans]
        return found[codes]

    def _span(self, sentence: Marked, named: str, row: int) -> Span | None:
        role = self.settings.role or (named if named in sentence.roles else None)
        if role is None and len(sentence.roles) > 1:
            message = f"the sentence has the roles {listing(sentence.roles)}. Choose with --role."
            raise self.table.error(row, message)
        return sentence.roles.get(role) if role else next(iter(sentence.roles.values()), None)

    def _part(self, place: int, span: Span, row: int) -> int:
        text = self._texts[place]
        number = self._known.setdefault((text.text, text.start, span), len(self.words))
        if number == len(self.words):
            self.words.append(text.text[slice(*span)])
            self._rows.append(row)
            more = {"indices": [*text.indices, number], "parts": (*text.parts, span)}
            self._texts[place] = replace(text, **more)  # type: ignore[arg-type]
        return number

    def _units(self) -> tuple[list[str], str]:
        table, settings = self.table, self.settings
        plain = {part: text.text for text in self._texts for part in text.indices}
        sentences = [plain.get(part, "") for part in self.row_parts[:, 0].tolist()]
        if named := settings.item or settings.group:
            return merged(item_labels(table, named, settings, sentences), sentences), "items"
        if table.has("item"):
            items = merged(table.items("item"), sentences)
            if len(set(items)) <= len(set(sentences)):
                return items, "items"
        return sentences, "sentences"


def _at(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.append(values.astype(float), np.nan)[places]
