"""The two ends of a table command: the checks before the work, and the table and its record."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import pandas as pd

from wuglab.cli.common import ModelFlags, TableFlags, keywords
from wuglab.cli.terminal import printable
from wuglab.errors import WuglabError, warn
from wuglab.materials.tables import Table, read_table
from wuglab.materials.writing import fits_workbook, require_format, write_table
from wuglab.models.spec import ModelSpec, model_specs
from wuglab.options import ModelOptions
from wuglab.runs.record import Record, describe_spec, plain, record_bytes, table_record


def require_writable(path: Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse now what would fail, or would destroy an input, once the work is done."""
    if path.is_dir():
        raise WuglabError(f"{path} is a folder. Name a file to write.")
    for source in inputs:
        if source and path.exists() and Path(source).exists() and path.samefile(source):
            raise WuglabError(f"{path} is an input of this command. Write to another file.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    writable = folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)
    if not writable or (path.exists() and not os.access(path, os.W_OK)):
        raise WuglabError(f"{path} cannot be written. Choose another place, or allow writing.")


def check_output(out: Path | None, *inputs: str | Path | None) -> None:
    if out is not None:
        require_writable(out, inputs)
        require_format(out)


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
    out.parent.mkdir(parents=True, exist_ok=True)
    write_table(frame, out)
    checksums = {str(table.source or table.name): table.checksum for table in inputs}
    record = table_record(command, settings, checksums, models)
    out.with_name(f"{out.name}.run.json").write_bytes(record_bytes(record))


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
