"""Tables out: CSV for R, or a workbook in which text stays text."""

import io
import math
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from wuglab.characters import utf8
from wuglab.disk import write_file, writing
from wuglab.errors import WuglabError, warn

_FORMATS = (".csv", ".tsv", ".xlsx")
_WORKBOOK_ROWS, _WORKBOOK_CHARACTERS = 1_048_575, 32_767
_FORMULA = re.compile(r"\s*(=.|[+@-].*[(!|]|@\w|[+-]\s*[^\W\d]|[+-][\d.]+[-+*/^&])", re.DOTALL)


def write_table(frame: pd.DataFrame, path: str | Path | None) -> None:
    """Write to a file, whole or not at all, or with no path as CSV to standard output."""
    if path is None:
        _warn_of_formulas(frame)
        # Line by line, since one long write to a closed pipe can end without an error.
        sys.stdout.writelines(table_csv(frame).decode().splitlines(keepends=True))
        sys.stdout.flush()
        return
    path = Path(path)
    require_format(path)
    if path.suffix.lower() == ".xlsx":
        write_file(path, _workbook(frame))
    else:
        _warn_of_formulas(frame)
        write_file(path, table_csv(frame, _separator(path)))


@contextmanager
def table_in_parts(path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Gives a function that adds rows to a .csv or .tsv file. The file appears once it is whole."""

    def add(part: pd.DataFrame) -> None:
        _warn_of_formulas(part)
        file.write(table_csv(part, _separator(path), header=not file.tell()))

    with writing(path) as file:
        yield add


def _separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def table_csv(frame: pd.DataFrame, separator: str = ",", *, header: bool = True) -> bytes:
    text = frame.to_csv(sep=separator, index=False, header=header, lineterminator="\n")
    if "\r" in text:  # Python 3.11 quotes a carriage return only if lines end in one
        text = frame.to_csv(sep=separator, index=False, header=header, lineterminator="\r\n")
    return utf8(text)


def require_format(path: Path, others: tuple[str, ...] = ()) -> None:
    if path.suffix.lower() not in (formats := (*_FORMATS, *others)):
        endings = f"{', '.join(formats[:-1])} or {formats[-1]}"
        raise WuglabError(f"Cannot write a table to {path}. End its name in {endings}.")


def fits_workbook(frame: pd.DataFrame) -> bool:
    longest = max(map(len, _texts(frame)), default=0)
    return len(frame) <= _WORKBOOK_ROWS and longest <= _WORKBOOK_CHARACTERS


def _texts(frame: pd.DataFrame) -> list[str]:
    cells = [pd.Series(frame.columns)]
    cells += [column for _, column in frame.select_dtypes(exclude=["number", "bool"]).items()]
    return [cell for column in cells for cell in column.unique() if isinstance(cell, str)]


def formula_warning(frame: pd.DataFrame, remedy: str, file: str = "") -> str:
    """About the first cell that a spreadsheet would run if it opened the table as CSV, if any."""
    if (cell := next(filter(_FORMULA.match, _texts(frame)), None)) is None:
        return ""
    return (
        f"A spreadsheet would run the cell {cell[:40]!r}{file and f' of {file}'} as a formula. The "
        f"CSV has it as typed, which suits R; for a spreadsheet, {remedy}."
    )


def _warn_of_formulas(frame: pd.DataFrame) -> None:
    if message := formula_warning(frame, "write .xlsx, where it stays text"):
        warn(message)


def _workbook(frame: pd.DataFrame) -> bytes:
    import xlsxwriter

    if not fits_workbook(frame):
        raise WuglabError(
            f"A workbook holds {_WORKBOOK_ROWS:,} rows and {_WORKBOOK_CHARACTERS:,} characters a "
            "cell, and this table has more. Write it as .csv."
        )
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        for column, name in enumerate(frame.columns):
            _write_text(sheet, 0, column, str(name), bold)
        for row, cells in enumerate(frame.astype(object).itertuples(index=False, name=None), 1):
            for column, cell in enumerate(cells):
                if pd.isna(cell) or cell == "":
                    continue
                if isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif (number := _number(cell)) is not None:
                    sheet.write_number(row, column, number)
                else:
                    _write_text(sheet, row, column, str(cell))
    return content.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    text = utf8(text).decode()
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)


def _number(cell: object) -> float | None:
    """Text becomes a number only if the spreadsheet would show it as typed: 12, but not 007."""
    if isinstance(cell, str):
        plain = re.fullmatch(r"0|-?[1-9]\d{0,8}|-?(0|[1-9]\d{0,3})\.\d{0,5}[1-9]", cell, re.ASCII)
        return float(cell) if plain else None
    return float(cell) if isinstance(cell, int | float) and math.isfinite(cell) else None
