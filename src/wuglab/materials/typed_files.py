"""Files whose columns have types: R's .rds and .rda, and Parquet. Nothing in them is run."""

import bz2
import gzip
import io
import lzma
import warnings
from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing, warn
from wuglab.materials.cells import cell_text
from wuglab.materials.columns import holds_text
from wuglab.materials.grid import MAX_BYTES, MAX_CHARACTERS, MAX_ROWS, names_found
from wuglab.materials.workbooks import sheet_title

SUFFIXES = (".rds", ".rda", ".rdata", ".parquet", ".pq")
_PARQUET = b"PAR1\x15"
_R = (b"RDX2\n", b"RDX3\n", b"RDA2", b"RDA3", b"X\n\0\0\0", b"A\n2\n", b"A\n3\n", b"A\r\n3\r\n")
_PACKED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
SIGNATURES = (_PARQUET, *_R, *_PACKED)

_Columns = list[tuple[str, Any]]


class _RTable(dict[str, Any]):
    """A data frame's columns as rdata gives them, with all their names, and the rows'."""

    def __init__(self, columns: Any, attributes: Mapping[str, Any]) -> None:
        super().__init__(columns if isinstance(columns, Mapping) else {})
        self.names = [str(name) for name in attributes.get("names", ())]
        self.row_names = attributes.get("row.names")


def read_typed(
    content: bytes, name: str, wanted: Set[str], *, encoding: str | None, sheet: str | None
) -> pd.DataFrame:
    """`sheet` names one of several data frames."""
    if not content.startswith(b"PAR1"):
        tables = _r_tables(content, name, encoding)
        columns = _r_columns(_chosen(tables, name, wanted, sheet), name)
    elif sheet is None:
        columns = _parquet_columns(content, name)
    else:
        raise WuglabError(f"{name} holds one table, so it has no sheets. Leave out --sheet.")
    if nested := [title for title, cells in columns if cells is None]:
        warn(f"Left out {listing(nested)} of {name}: a cell there holds several values.")
    kept = [(title, _plain(title, cells, name)) for title, cells in columns if cells is not None]
    if not kept:
        raise WuglabError(f"{name} is empty. It needs a column and at least one row.")
    frame = pd.concat([cells for _, cells in kept], axis=1)
    _check_size(name, len(frame), 0)
    titles = [title.strip() or f"column_{i}" for i, (title, _) in enumerate(kept, 1)]
    return frame.set_axis(titles, axis=1)


def _check_size(name: str, rows: int, size: int) -> None:
    if rows > MAX_ROWS:
        raise WuglabError(f"{name} has more than {MAX_ROWS:,} rows, the limit. Split it.")
    if size > MAX_BYTES:
        raise WuglabError(f"{name} unpacks to over {MAX_BYTES // 10**6} MB. Split it.")


def _plain(title: str, values: Any, name: str) -> pd.Series:
    """Numbers stay numbers and factors keep their order. The rest is text, as in any file."""
    cells = pd.Series(values).reset_index(drop=True)
    if pd.api.types.is_bool_dtype(cells):
        return cells.map({True: "TRUE", False: "FALSE"}).astype("str").fillna("")
    if pd.api.types.is_numeric_dtype(cells):
        known = cells.dropna()
        if not ((known % 1 == 0) & (known.abs() < 1e15)).all():
            return cells if pd.api.types.is_integer_dtype(cells) else cells.astype(float)
        return cells.astype("int64" if len(known) == len(cells) else "Int64")
    codes, distinct = pd.factorize(cells)
    factor = isinstance(cells.dtype, pd.CategoricalDtype)
    if factor:
        codes, distinct = cells.cat.codes.to_numpy(), cells.cat.categories
    if any(isinstance(value, bytes) for value in distinct):
        raise WuglabError(f"{title} in {name} is not UTF-8 text. Name its encoding: --encoding.")
    texts = [cell_text(value) for value in distinct]
    if any(len(text) > MAX_CHARACTERS for text in texts):
        raise WuglabError(
            f"{title} in {name} has a cell of over {MAX_CHARACTERS:,} characters, the limit."
        )
    column = pd.Series(np.array([*texts, ""], dtype=object)[codes], dtype="str")
    if not factor or holds_text(title):
        return column
    levels = [level for level in dict.fromkeys(text.strip() for text in texts) if level]
    return column.str.strip().replace("", None).astype(pd.CategoricalDtype(levels))


def _parquet_columns(content: bytes, name: str) -> _Columns:
    try:
        import pyarrow as pa
        from pyarrow import parquet
    except ImportError:
        raise WuglabError(
            f"{name} is Parquet, which needs pyarrow: pip install 'wuglab[parquet]'."
        ) from None
    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _check_size(name, file.metadata.num_rows, sum(group.total_byte_size for group in groups))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise WuglabError(f"{name} cannot be opened as Parquet ({error}). Save it again.") from None

    def exact(kind: Any) -> Any:  # or a missing cell would round a long number, or retype a flag
        if pa.types.is_integer(kind):
            return pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()
        return pd.BooleanDtype() if pa.types.is_boolean(kind) else None

    return [
        (title, None if pa.types.is_nested(cells.type) else cells.to_pandas(types_mapper=exact))
        for title, cells in zip(table.column_names, table.columns, strict=True)
        if not title.startswith("__index_level_")
    ]


def _r_tables(content: bytes, name: str, encoding: str | None) -> dict[str, _RTable]:
    import rdata

    classes: dict[str | bytes, Callable[..., Any]] = {
        "data.frame": _RTable,
        "factor": _factor,
        "Date": lambda days, _: pd.to_datetime(days, unit="D", errors="coerce"),
        "POSIXct": lambda seconds, _: pd.to_datetime(seconds, unit="s", errors="coerce"),
    }
    try:
        for signature, unpack in _PACKED.items():
            if content.startswith(signature):
                content = unpack(io.BytesIO(content)).read(MAX_BYTES + 1)
        _check_size(name, 0, len(content))
        if not content.startswith(_R):
            raise WuglabError(
                f"{name} is not R data or Parquet. If it is packed, unpack it first; if it is "
                "text, end its name in .csv."
            )
        with warnings.catch_warnings(action="ignore"):  # about classes that add nothing, as tibble
            parsed = rdata.parser.parse_data(content)
            own = encoding or parsed.extra.encoding or "utf-8"
            convert = rdata.conversion.SimpleConverter(classes, default_encoding=own).convert
            return dict(_data_frames(parsed.object, name, convert))
    except WuglabError:
        raise
    except Exception as error:  # rdata has no errors of its own
        raise WuglabError(
            f"{name} cannot be opened as R data ({str(error)[:80] or 'it is damaged'}). In R, "
            "save the table alone: saveRDS(as.data.frame(table), 'table.rds')."
        ) from None


def _data_frames(
    saved: Any, name: str, convert: Callable[..., Any]
) -> Iterator[tuple[str, _RTable]]:
    """Of a workspace, a list or one object. The models and functions beside them are left alone."""
    while saved.info.type.name == "LIST":
        yield from _data_frames(saved.value[0], str(convert(saved.tag)), convert)
        saved = saved.value[1]
    if saved.info.type.name != "VEC" or not saved.attributes:
        return
    attributes = convert(saved.attributes)
    if "data.frame" in attributes.get("class", ()):
        yield name, convert(saved)
    elif "class" not in attributes:
        for title, part in zip(attributes.get("names", ()), saved.value, strict=False):
            yield from _data_frames(part, str(title), convert)


def _factor(codes: np.ndarray, attributes: Mapping[str, Any]) -> pd.Categorical:
    levels = pd.Categorical(names := list(attributes["levels"]), pd.Index(names).dropna().unique())
    return levels.take(np.ma.filled(codes, 0) - 1, allow_fill=True)


def _chosen(tables: dict[str, _RTable], name: str, wanted: Set[str], sheet: str | None) -> _RTable:
    if not tables:
        raise WuglabError(
            f"{name} holds no data frame. In R, use saveRDS(as.data.frame(table), 'table.rds')."
        )
    if sheet is not None:
        return tables[sheet_title(list(tables), str(sheet), name)]
    merits = {title: names_found(table.names, wanted) for title, table in tables.items()}
    best = [title for title, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:  # raw data and cleaned data, often, in no order that means anything
        raise WuglabError(f"{name} holds several tables. Choose with --sheet: {listing(best, 30)}.")
    return tables[best[0]]


def _r_columns(table: _RTable, name: str) -> _Columns:
    if twice := {title for title in table.names if table.names.count(title) > 1}:
        raise WuglabError(f"{name} has two columns named {min(twice)!r}. Rename one.")
    columns = [(str(title), _r_cells(values)) for title, values in table.items()]
    rows = table.row_names
    if rows is not None and rows.dtype.kind == "U" and not np.char.isdigit(rows).all():
        columns.insert(0, ("", rows))  # as write.csv writes them
    return columns


def _r_cells(values: Any) -> Any:
    """None unless there is one value a row."""
    if isinstance(values, pd.Categorical | pd.Index):
        return values
    if not hasattr(values, "shape") or values.shape[1:] not in ((), (1,)):  # scale() gives a matrix
        return None
    cells: Any = np.ma.asarray(getattr(values, "values", values)).ravel()
    if cells.dtype.kind == "b":
        return pd.arrays.BooleanArray(cells.filled(False), np.ma.getmaskarray(cells))
    return cells.astype(float).filled(np.nan) if cells.dtype.kind in "if" else cells.data
