"""A table command's file, and the record that goes beside it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from wuglab.disk import note_output, write_file
from wuglab.errors import warn
from wuglab.materials.tables import Table
from wuglab.materials.writing import fits_workbook, require_format, write_table
from wuglab.models.spec import ModelSpec
from wuglab.runs.record import Record, describe_spec, plain, record_bytes, table_record

_PAPER = (".tex", ".md", ".html")


def check_output(out: Path, paper: bool = False) -> None:
    """Refuse now what would fail, or would destroy an input, once the work is done."""
    note_output(out)
    require_format(out, _PAPER if paper else ())
    note_output(_record_file(out))


def save_table(
    frame: pd.DataFrame,
    out: Path,
    *,
    command: str,
    settings: Mapping[str, Any],
    inputs: Sequence[Table],
    models: Sequence[ModelSpec],
    written: bool = False,
) -> None:
    """Of a table that is `written` already, only the record is left to save."""
    if out.suffix.lower() == ".xlsx" and not fits_workbook(frame):
        out = out.with_name(f"{out.name}.csv")
        warn(f"The table is too large for a workbook, so it is in {out}.")
    if out.suffix.lower() in _PAPER:
        from wuglab.rendering.paper import paper_table

        write_file(out, paper_table(frame, out.suffix.lower()))
    elif not written:
        write_table(frame, out)
    checksums = {str(table.source or table.name): table.checksum for table in inputs}
    record = table_record(command, settings, checksums, [_model_record(m, frame) for m in models])
    write_file(_record_file(out), record_bytes(record))


def _record_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.run.json")


def _model_record(spec: ModelSpec, frame: pd.DataFrame) -> Record:
    """The model as it was loaded, and what the measure chose for it, such as a learning rate."""
    attrs = frame.attrs["models"][spec.label] if "models" in frame.attrs else frame.attrs
    chosen = {name: value for name, value in attrs.items() if name != "model"}
    return describe_spec(spec) | plain(attrs["model"] | chosen)
