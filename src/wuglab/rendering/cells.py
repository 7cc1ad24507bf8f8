"""Tables for a reader: rounded numbers, p-values as papers print them, verdicts as labels."""

import math
import re
from dataclasses import dataclass
from itertools import takewhile

import pandas as pd

from wuglab.stats.result import Result
from wuglab.stats.wording import p_text, rounded

MOST_ROWS = 60
VERDICT_TONES = {
    "replicated": "good",
    "within_bound": "notable",
    "reversed": "bad",
    "new_effect": "bad",
    "penetrable": "notable",
    "encapsulated": "good",
    "not_run": "absent",
}
_VERDICTS = {"within_bound": "not supported", "new_effect": "contradicted"}
_P_VALUE = re.compile(r"(.+_)?p(_adjusted|_equivalence|_in_a_set)?")  # p_subject is a probability
_HEADINGS = {"se": "SE", "sd": "SD", "vif": "VIF"}
_DECIMALS = {"df": 1, "t": 2, "z": 2}
_ESTIMATES = ("estimate", "low", "high", "detectable")
_FIRST_NUMBERS = ("estimate", "low", "high", "unit", "se", "df", "t", "p", "side", "p_adjusted")
_SAID_ONCE = ("model", "deviations", "formula", "method", "term", "unit", "singular", "converged")
_LONG_TEXT = 32  # characters; longer text may wrap
_MISSING = "–"


@dataclass(frozen=True)
class Cell:
    text: str
    style: str = ""  # CSS classes


@dataclass(frozen=True)
class ShownTable:
    caption: str
    file: str
    headings: list[Cell]
    rows: list[list[Cell]]
    n_rows: int
    constants: dict[str, str]  # columns that say one thing throughout, and so say it once


def show_table(frame: pd.DataFrame, caption: str, file: str) -> ShownTable:
    constant = [name for name in frame if name in _SAID_ONCE and _is_constant(frame[name])]
    shown = _arranged(frame.drop(columns=constant)).head(MOST_ROWS)
    columns = [_column(shown, name) for name in shown]
    return ShownTable(
        caption,
        file,
        [Cell(_heading(name), _alignment(shown[name])) for name in shown],
        [list(row) for row in zip(*columns, strict=True)],
        len(frame),
        {_heading(name): _column(frame[:1], name)[0].text for name in constant},
    )


def verdict_cell(verdict: str, source: str = "") -> Cell:
    """`source` is "ours" for a claim that no paper made."""
    return Cell(verdict_text(verdict, source), f"verdict {VERDICT_TONES.get(verdict, 'unsure')}")


def verdict_text(verdict: str, source: str) -> str:
    if verdict == "replicated" and source == "ours":  # no paper made the claim
        return "supported"
    return _VERDICTS.get(verdict, verdict).replace("_", " ")


def _arranged(frame: pd.DataFrame) -> pd.DataFrame:
    """In a table of tests, what a reader looks for comes before the edge of the page."""
    if not {"estimate", "tested_term"} <= set(frame):
        return frame
    # `result` is the row again, as a sentence.
    frame = frame.drop(columns="result", errors="ignore").dropna(axis="columns", how="all")
    names = list(takewhile(lambda name: name not in _FIRST_NUMBERS, frame))
    return frame[list(dict.fromkeys([*names, *(n for n in _FIRST_NUMBERS if n in frame), *frame]))]


def _number_text(value: float, decimals: int) -> str:
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    text = f"{value:,.{decimals}f}"
    if abs(value) >= 1e9 or (value != 0 and not text.strip("-0.")):  # never 0 for what is not
        text = f"{value:.1e}"
    return text.replace("-", "−")


def _is_constant(column: pd.Series) -> bool:
    return len(column) > 1 and column.notna().all() and column.nunique() == 1


def _heading(name: str) -> str:
    return _HEADINGS.get(name, name.replace("p_adjusted", "corrected p").replace("_", " "))


def _alignment(column: pd.Series) -> str:
    return "number" if column.dtype.kind in "iuf" else ""


def _column(frame: pd.DataFrame, name: str) -> list[Cell]:
    absent = frame[name].isna()
    cells = iter(_cells(frame[~absent], name))
    missing = Cell(_MISSING, f"{_alignment(frame[name])} missing")
    return [missing if is_absent else next(cells) for is_absent in absent]


def _cells(rows: pd.DataFrame, name: str) -> list[Cell]:
    values = rows[name]
    kind = values.dtype.kind
    if kind == "b":
        return [Cell("yes") if value else Cell("no", "missing") for value in values]
    if kind in "iu":  # a year or a seed has no comma
        texts = [f"{value:,}" if abs(value) >= 10_000 else str(value) for value in values]
        return [Cell(text.replace("-", "−"), "number") for text in texts]
    if kind == "f" and _P_VALUE.fullmatch(name) and values.between(0, 1).all():
        is_judged = name != "p" or "p_adjusted" not in rows
        return [
            Cell(p_text(p), "number strong" if is_judged and Result(p=p).significant else "number")
            for p in values
        ]
    if kind == "f":
        return [Cell(text, "number") for text in _fractions(rows, name)]
    texts = [str(value) for value in values]
    if name == "verdict" or (texts and set(texts) <= {*VERDICT_TONES, "inconclusive"}):
        return [verdict_cell(text) for text in texts]
    style = "prose" if any(len(text) > _LONG_TEXT for text in texts) else ""
    return [Cell(text, style) for text in texts]


def _fractions(rows: pd.DataFrame, name: str) -> list[str]:
    """Rows may differ in unit, so an estimate and its interval are rounded as in a sentence."""
    values, ends = rows[name], rows.select_dtypes("floating").filter(["estimate", "low", "high"])
    if name in (*_ESTIMATES, "se") and ends.shape[1] == 3 and values.abs().lt(1e9).all():
        sizes = values.abs() if name == "se" else ends.abs().max(axis="columns")
        return list(map(rounded, values, sizes))
    decimals = _DECIMALS.get(name, _decimals(values))
    return [_number_text(value, decimals) for value in values]


def _decimals(values: pd.Series) -> int:
    """The same for a whole column, so that points line up: about three figures of a usual value."""
    sizes = values[(values != 0) & (values.abs() < math.inf)].abs()
    if (sizes % 1 == 0).all():
        return 0
    return min(4, max(1, 2 - math.floor(math.log10(sizes.quantile(0.75)))))
