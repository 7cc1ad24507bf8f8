"""From a table's file to its header and rows, whatever the format."""

import os
import sys
from collections.abc import Set
from pathlib import Path

from wuglab.disk import note_input
from wuglab.errors import WuglabError, warn
from wuglab.materials.delimited import decode, read_delimited
from wuglab.materials.grid import MAX_BYTES, MAX_CHARACTERS, MAX_ROWS, Grid, filled
from wuglab.materials.workbooks import read_workbook

STANDARD_INPUT = "-"
_REMEDIES = {
    ".xls": "In Excel, choose File > Save As > Excel Workbook (.xlsx), with no password.",
    ".numbers": "In Numbers, choose File > Export To > Excel or CSV.",
    ".ods": "In LibreOffice, choose File > Save As > Excel 2007-365 (.xlsx).",
    ".gsheet": "In Google Sheets, choose File > Download > Microsoft Excel (.xlsx).",
    ".rds": "In R, use write.csv(table, 'table.csv', row.names = FALSE).",
    ".rdata": "In R, use write.csv(table, 'table.csv', row.names = FALSE).",
    ".docx": "Paste the table into a spreadsheet, and save it as .xlsx or .csv.",
    ".gz": "Unpack it first.",
    ".zip": "Unpack it first.",
}


def read_grid(
    path: Path, name: str, wanted: Set[str], *, encoding: str | None, sheet: str | None
) -> Grid:
    """Rows as wide as a header in which every column has a name."""
    content = file_content(path)
    if content.startswith(b"PK\x03\x04"):
        grid = read_workbook(content, name, wanted, sheet)
    elif sheet is not None:
        raise WuglabError(f"{name} is not a workbook, so it has no sheets. Leave out --sheet.")
    else:
        text = decode(content, name, encoding)
        grid = read_delimited(text, name, wanted, prose=path.suffix.lower() == ".txt")
    if len(grid.records) > MAX_ROWS:
        raise WuglabError(f"{name} has more than {MAX_ROWS:,} rows, the limit. Split it.")
    return _named(_squared(grid, name))


def file_content(path: Path) -> bytes:
    if str(path) == STANDARD_INPUT:
        note_input(path, content := sys.stdin.buffer.read())
        return content
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on an overlong name)
        raise WuglabError(f"There is no file {path}. Check its name and folder.")
    if remedy := _REMEDIES.get(path.suffix.lower()):
        raise WuglabError(f"{path} is in a format that wuglab does not read. {remedy}")
    if path.is_dir():
        raise WuglabError(f"{path} is a folder. Name a .csv, .tsv, .xlsx or .txt file.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise WuglabError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit. Split it.")
        content = path.read_bytes()
    except OSError as error:
        raise WuglabError(f"{path} cannot be read: {error.strerror}.") from None
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise WuglabError(f"{path} is an old or a locked workbook. {_REMEDIES['.xls']}")
    note_input(path, content)
    return content


def _squared(grid: Grid, name: str) -> Grid:
    header = [cell.strip().replace("\n", " ") for cell in grid.header]
    width, records = len(header), []
    for line, cells in grid.records:
        if len(cells) > width and filled(cells[width:]):
            raise WuglabError(
                f"{name}, line {line}, has {len(cells)} cells, but the header has {width}. If a "
                "cell holds the separator, such as a comma, put that cell in quotation marks."
            )
        if max(map(len, cells)) > MAX_CHARACTERS:
            raise WuglabError(
                f"{name}, line {line}, has a cell of over {MAX_CHARACTERS:,} characters, the "
                "limit. Split the text over several rows."
            )
        if width > 1 and cells == grid.header:
            warn(f"{name}, line {line}, repeats the header and was left out.")
        else:
            records.append((line, cells[:width] + [""] * (width - len(cells))))
    return Grid(header, records, grid.semicolons, grid.sheet)


def _named(grid: Grid) -> Grid:
    """Drop columns that are empty from top to bottom, and name the nameless."""
    if all(grid.header):
        return grid
    kept = [
        i
        for i, title in enumerate(grid.header)
        if title or any(cells[i].strip() for _, cells in grid.records)
    ]
    header = [grid.header[i] or f"column_{place}" for place, i in enumerate(kept, 1)]
    records = [(line, [cells[i] for i in kept]) for line, cells in grid.records]
    return Grid(header, records, grid.semicolons, grid.sheet)
