"""Excel workbooks, as Excel, Numbers, Google Sheets and LibreOffice export them."""

import io
import re
import warnings
import zipfile
from collections.abc import Set
from typing import Any

from wuglab.errors import WuglabError, listing, warn
from wuglab.materials.cells import cell_text
from wuglab.materials.columns import matching_columns
from wuglab.materials.grid import MAX_BYTES, Grid, filled, header_index, names_found

_MAX_CELLS = 20_000_000


def read_workbook(content: bytes, name: str, wanted: Set[str], sheet: str | None) -> Grid:
    """The named sheet, or else the first that has the wanted columns."""
    values, formulas = _open(content, name)
    if sheet is None:
        titles = [page.title for page in values.worksheets if page.sheet_state == "visible"]
    else:
        titles = [_title([page.title for page in values.worksheets], str(sheet), name)]
    grids = [grid for t in titles if (grid := _grid(values[t], formulas[t], name, wanted))]
    if not grids:
        raise WuglabError(f"{name} is empty. It needs a header and at least one row.")
    merits = [(names_found(grid.header, wanted), bool(grid.records)) for grid in grids]
    best = [grid for grid, merit in zip(grids, merits, strict=True) if merit == max(merits)]
    if len(best) > 1:
        warn(
            f"Only the sheet {best[0].sheet} of {name} was read. Choose another with --sheet: "
            f"{listing(grid.sheet for grid in best[1:])}."
        )
    return best[0]


def _open(content: bytes, name: str) -> tuple[Any, Any]:
    """The workbook twice: with each formula's last result, and with the formulas themselves."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise WuglabError(f"{name} unpacks to over {MAX_BYTES // 10**6} MB. Split it.")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it drops
            formulas = openpyxl.load_workbook(io.BytesIO(content))
            cells = (cell for page in formulas.worksheets for cell in page._cells.values())
            if not any(cell.data_type == "f" for cell in cells):
                return formulas, formulas
            return openpyxl.load_workbook(io.BytesIO(content), data_only=True), formulas
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, OSError, SyntaxError) as error:
        raise WuglabError(
            f"{name} cannot be opened as a workbook ({error}). Save it again as .xlsx or .csv."
        ) from None


def _title(titles: list[str], sheet: str, name: str) -> str:
    if found := matching_columns(sheet, titles):
        return found[0]
    if sheet.isdecimal() and 1 <= int(sheet) <= len(titles):
        return titles[int(sheet) - 1]
    raise WuglabError(f"{name} has no sheet {sheet!r}. Its sheets are: {listing(titles, 30)}.")


def _grid(page: Any, formulas: Any, name: str, wanted: Set[str]) -> Grid | None:
    # Only stored cells are visited: a formatted column can make a sheet a million rows long.
    texts = {
        (row, column): text
        for (row, column), cell in formulas._cells.items()
        if cell.value is not None and (text := _shown(page.cell(row, column), cell))
    }
    for merged in page.merged_cells.ranges:  # an item's number, merged down over its rows
        if top := texts.get((merged.min_row, merged.min_col)):
            texts |= {(r, merged.min_col): top for r in range(merged.min_row, merged.max_row + 1)}
    columns = sorted({column for _, column in texts})
    rows = sorted({row for row, _ in texts})
    if len(rows) * len(columns) > _MAX_CELLS:
        raise WuglabError(f"{name} has a sheet of over {_MAX_CELLS:,} cells. Save it as .csv.")
    records = [(row, [texts.get((row, column), "") for column in columns]) for row in rows]
    records = [record for record in records if filled(record[1])]
    if not records:
        return None
    header = header_index([cells for _, cells in records], wanted)
    return Grid(records[header][1], records[header + 1 :], sheet=page.title)


def _shown(cell: Any, source: Any) -> str:
    value = cell.value
    if value is None:  # a formula whose result is empty, or that was never calculated
        return "" if cell.data_type in ("s", "str") else cell_text(source.value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and re.fullmatch(r"0+(\.0+)?", cell.number_format):
        decimals = len(cell.number_format.partition(".")[2])
        padded = f"{value:0{len(cell.number_format)}.{decimals}f}"  # 007 and 1.10
        if float(padded) == value:
            return padded
    return cell_text(value)
