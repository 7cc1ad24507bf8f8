"""The two ends of a table command: the checks before the work, and the table and its record."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import pandas as pd

from wuglab.characters import printable
from wuglab.cli.common import ModelFlags, TableFlags, keywords
from wuglab.disk import note_input, note_output, write_file
from wuglab.errors import warn
from wuglab.materials.tables import Table, read_table
from wuglab.materials.writing import fits_workbook, require_format, write_table
from wuglab.models.spec import ModelSpec, model_specs
from wuglab.options import ModelOptions
from wuglab.runs.record import Record, describe_spec, note_model, plain, record_bytes, table_record


def require_writable(path: Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse now what would fail, or would destroy an input, once the work is done."""
    for source in filter(None, inputs):
        note_input(source)
    note_output(path)


def check_output(out: Path | None, *inputs: str | Path | None) -> None:
    if out is not None:
        require_writable(out, inputs)
        require_format(out)
        note_output(_record_file(out))


def _record_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.run.json")


def show_table(
    frame: pd.DataFrame,
    out: Path | None,
    *,
    command: str,
    settings: Mapping[str, Any],
    inputs: Sequence[Table] = (),
    models: Sequence[Record] = (),
) -> None:
    """Print a table, or write it with FILE.run.json beside it."""
    if out is None:
        write_table(_for_terminal(frame) if sys.stdout.isatty() else frame, None)
        return
    if out.suffix.lower() == ".xlsx" and not fits_workbook(frame):
        out = out.with_name(f"{out.name}.csv")
        warn(f"The table is too large for a workbook, so it is in {out}.")
    write_table(frame, out)
    checksums = {str(table.source or table.name): table.checksum for table in inputs}
    record = table_record(command, settings, checksums, models)
    write_file(_record_file(out), record_bytes(record))


def run_measure(
    measure: Callable[..., pd.DataFrame],
    path: str,
    models: list[str],
    settings: Mapping[str, Any],
    *,
    reading: TableFlags,
    loading: ModelFlags,
    out: Path | None,
    required: Sequence[str] = ("sentence",),
    other_tables: Sequence[str] = (),
) -> pd.DataFrame:
    """Apply a measure with each model, and show the result.

    `other_tables` names the settings that are paths of further tables.
    """
    paths = {name: settings[name] for name in other_tables if settings[name] is not None}
    check_output(out, path, *paths.values(), settings.get("frequencies"))
    table = read_table(path, keywords(reading), required=required)
    others = {name: _other_table(source, reading) for name, source in paths.items()}
    specs = model_specs(models, cast(ModelOptions, keywords(loading)))
    for spec in specs:
        note_model(spec)
    results = [
        measure(table, name, **{**settings, **others}, **keywords(loading)) for name in models
    ]
    frame = (
        results[0]
        if len(results) == 1
        else _stacked(results, [spec.label for spec in specs], table)
    )
    show_table(
        frame,
        out,
        command=measure.__name__,
        settings={**settings, **keywords(reading)},
        inputs=[table, *others.values()],
        models=list(map(_model_record, specs, results)) if out else [],
    )
    return frame


def _model_record(spec: ModelSpec, result: pd.DataFrame) -> Record:
    """The model as it was loaded, and what the measure chose for it, such as a learning rate."""
    chosen = {name: value for name, value in result.attrs.items() if name != "model"}
    return describe_spec(spec) | plain(result.attrs["model"] | chosen)


def _other_table(path: Path, reading: TableFlags) -> Table:
    return read_table(path, {"encoding": reading.encoding}, required=())


def _stacked(results: list[pd.DataFrame], labels: list[str], table: Table) -> pd.DataFrame:
    frame = pd.concat(results, ignore_index=True).rename(columns=table.renamed_inputs(["model"]))
    frame.insert(0, "model", pd.Index(labels).repeat([len(result) for result in results]))
    return frame


def _for_terminal(frame: pd.DataFrame) -> pd.DataFrame:
    shown = frame.rename(columns=printable)
    for column in shown.select_dtypes(exclude=["number", "bool"]):
        shown[column] = shown[column].map(lambda cell: printable(str(cell)), na_action="ignore")
    return shown
