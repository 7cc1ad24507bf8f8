"""For each row: the baseline's variables, the table's own predictors, and whether it counts."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing, warn
from wuglab.experiments.predict.reading import Reading
from wuglab.experiments.predict.settings import Settings
from wuglab.materials.cells import is_missing, is_number
from wuglab.materials.columns import assignments, column_list
from wuglab.materials.frequencies import load_frequencies
from wuglab.materials.tables import Table, matching_rows
from wuglab.stats.formula import Formula, parse_formula

_LAGGED = re.compile(r"(.+)_lag([1-9]\d?)")
_USUAL = ("length", "frequency")
_INFINITE = ("Inf", "-Inf", "inf", "-inf")
_MOSTLY = 0.8  # of a column's distinct cells
_MOST_POINTS = 11  # of a rating scale
_SLOWEST_PERCENT = 100  # a response whose median is above this is in milliseconds


def lag_names(name: str, lag: int) -> list[str]:
    return [name, *(f"{name}_lag{n}" for n in range(1, lag + 1))]


def formulas(table: Table, settings: Settings) -> dict[str, Formula]:
    """Each response against the baseline, in which a dot stands for the usual terms."""
    usual = " + ".join(name for each in _USUAL for name in lag_names(each, settings.lag))
    terms = re.sub(r"^\s*~?\s*\.(?![\w.])", usual, settings.baseline).strip().removeprefix("~")
    found = {}
    for response in column_list(settings.response):
        computed = "(" in response and not table.has(response)
        name = response if computed else f"`{table.column(response)}`"
        formula = found[response] = parse_formula(f"{name} ~ {terms}")
        if formula.random or formula.offsets or formula.counts:
            raise WuglabError(
                "--baseline takes fixed terms alone, such as 'length + frequency'. To give each "
                "reader an intercept, name their column with --reader."
            )
    if not found:
        raise WuglabError(
            f"Name the column to predict with --response. {table.name} has: "
            f"{listing(table.frame.columns, 30)}."
        )
    return found


def without_other_events(table: Table, settings: Settings, measured: list[str]) -> Table:
    """An experiment's log also has questions and forms: rows that are no word and have no time."""
    for name in measured:  # as Ibex writes the time of a word that was never reached
        if "None" in (cells := table.texts(name)):
            table = table.with_columns(**{name: ["" if c == "None" else c for c in cells]})
    if not settings.words:
        return table
    other = _each(table.texts(settings.words), lambda cell: not cell)
    for name in column_list(settings.group or ()):
        other |= _each(table.texts(name), lambda cell: not cell)
    if settings.order:
        other |= _each(table.texts(settings.order), lambda c: is_missing(c) or not is_number(c))
    for name in measured:
        other &= _each(table.texts(name), is_missing)
    if other.all():
        raise WuglabError(f"No row of {table.name} has a word and its place. Check --order.")
    if other.any():
        warn(
            f"{other.sum():,} rows are no word of a text and have no response, and are left out, "
            f"starting with {table.place(int(other.argmax()))}."
        )
    return table.subset(~other) if other.any() else table


class Variables:
    def __init__(self, reading: Reading, settings: Settings, measured: list[str]) -> None:
        self.reading, self.table, self.settings = reading, reading.table, settings
        self.measured = measured  # the columns of the responses

    def column(self, name: str, *, as_numbers: bool = False) -> np.ndarray | pd.Series:
        """The table's own column or else ours, perhaps of an earlier word, as `length_lag1` is."""
        table, lagged = self.table, _LAGGED.fullmatch(name)
        base, lag = (lagged[1], int(lagged[2])) if lagged else (name, 0)
        usual = self.settings.baseline.strip("~ ").startswith(".") and not as_numbers
        if base in _USUAL and self.reading.words and (usual or not table.has(base)):
            return self.reading.values(getattr(self, f"_{base}"), lag)
        if table.has(name) or not (table.has(base) or base in _USUAL):
            if as_numbers or _mostly_numbers(table, name):
                return _finite(table, name)
            return pd.Series(table.labels(name), dtype=str).replace("", None)
        if not table.has(base):
            raise WuglabError(
                f"The baseline needs each word's {base}. Name the column of words with --words, or "
                "give your own terms with --baseline, which may be 1 for none."
            )
        values = _finite(table, base)
        if table.column(base) in self.measured:  # what is no response is none a word later either
            values[np.any([rows for _, rows in self.faults(base)], axis=0)] = np.nan
        if (shifted := self.reading.shifted(values, lag)) is None:
            raise WuglabError(
                f"{table.name} has no column {name}, and no order of words to make it from. Give "
                "--words, or --lag 0."
            )
        return shifted

    def predictor(self, name: str) -> np.ndarray:
        """[row, lag]"""
        if self.table.has(name) and not _mostly_numbers(self.table, name):
            raise WuglabError(
                f"A predictor is a column of numbers, and {name} has text. A factor can go in "
                f"--baseline '. + {name}', or be tested with wuglab fit."
            )
        names = lag_names(name, self.settings.lag)
        return np.column_stack([self.column(each, as_numbers=True) for each in names])

    def faults(self, name: str) -> Iterator[tuple[str, np.ndarray]]:
        """Each reason to leave out a response, and the rows that have it."""
        measured = self.table.numbers(name).to_numpy()
        yield "excluded", self._excluded
        yield "missing", np.isnan(measured)
        positive = measured[measured > 0]
        timed = len(positive) and np.median(positive) > _SLOWEST_PERCENT and not any(measured < 0)
        yield "skipped", (measured == 0) & bool(timed and not self.settings.keep_zeros)
        values, zeros = set(measured[~np.isnan(measured)]), np.sum(measured == 0)
        graded = len(values) > _MOST_POINTS and min(values) == 0
        if values == {0, 1}:
            warn(f"{name} is 0 or 1, and is fitted by least squares. See fit --family binomial.")
        elif graded and zeros > 1 and not (timed or self.settings.keep_zeros):
            warn(
                f"{zeros:,} values of {name} are 0, and count as such. If they are skipped words, "
                f"add --exclude '{name}=0'; if not, --keep-zeros."
            )
        low, high = self._limits
        yield "out_of_range", (measured < low) | (measured > high)

    @cached_property
    def _excluded(self) -> np.ndarray:
        found = np.zeros(len(self.table), bool)
        for name, value in assignments(self.settings.exclude, "--exclude", "COLUMN=VALUE"):
            column = self.table.column(name.removesuffix("!").strip())
            found |= matching_rows(self.table, column, value) != name.endswith("!")
        return found

    @cached_property
    def _limits(self) -> tuple[float, float]:
        if (given := self.settings.within) is None:
            return -np.inf, np.inf
        try:
            low, high = map(float, given.split(",") if isinstance(given, str) else given)
        except (TypeError, ValueError):
            low = high = np.nan
        if not low < high:
            raise WuglabError(f"--within cannot be {given!r}. Write it as in --within 100,3000.")
        return low, high

    @cached_property
    def _length(self) -> np.ndarray:
        words = self.reading.words
        return np.array([len(unicodedata.normalize("NFC", word)) or np.nan for word in words])

    @cached_property
    def _frequency(self) -> np.ndarray:
        """Zipf; for a phrase, its words' mean. Punctuation has none."""
        known = load_frequencies(self.settings.frequencies, self.settings.language)
        zipfs = {}
        for text in set(self.reading.words):
            words = [word for word in text.split() if re.search(r"\w", word)]
            zipfs[text] = sum(map(known.zipf, words)) / len(words) if words else np.nan
        if lacking := sorted(text for text, zipf in zipfs.items() if np.isnan(zipf)):
            warn(
                f"{known.name} has no frequency for {len(lacking):,} of {len(zipfs):,} words, such "
                f"as {lacking[-1]!r}, so their rows and those that lag on them are left out. See "
                "--language and --frequencies."
            )
        return np.array([zipfs[text] for text in self.reading.words])


def _mostly_numbers(table: Table, name: str) -> bool:
    """So that one mistyped cell is an error, and does not make every number a level."""
    if pd.api.types.is_numeric_dtype(table.frame[table.column(name)]):
        return True
    cells = [cell for cell in set(table.texts(name)) if not is_missing(cell)]
    return sum(map(is_number, cells)) >= _MOSTLY * len(cells)


def _finite(table: Table, name: str) -> np.ndarray:
    """Inf, as R writes the log of a frequency of 0, is missing."""
    cells = table.frame[table.column(name)]
    if not pd.api.types.is_numeric_dtype(cells):
        table = table.with_columns(**{str(cells.name): cells.mask(cells.isin(_INFINITE), "")})
    values = table.numbers(name).to_numpy()
    return np.where(np.isinf(values), np.nan, values)


def _each(cells: list[str], test: Callable[[str], bool]) -> np.ndarray:
    found = {cell: test(cell) for cell in set(cells)}
    return np.array([found[cell] for cell in cells], bool)
