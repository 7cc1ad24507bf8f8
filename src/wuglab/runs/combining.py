"""From a folder's stored units to a Run.

Fresh units are read back from the disk as well, so that a resumed run cannot differ from one that
was never interrupted.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import pandas as pd

from wuglab.models import unknown_words
from wuglab.runs.folder import RunFolder
from wuglab.runs.plan import Plan, Tables, Unit
from wuglab.runs.record import Record
from wuglab.runs.run import Run, new_run
from wuglab.runs.shared_notes import once_for_all_seeds
from wuglab.runs.storage import read_unit
from wuglab.runs.worker import collected_warnings, unit_id
from wuglab.tables.writing import formula_warning


def combine(
    plan: Plan, units: list[Unit], folder: RunFolder, record: Record, warn: Callable[[str], None]
) -> Run:
    tables, warned = _gather(units, folder)
    unknown = tables.pop(unknown_words.TABLE, None)
    with collected_warnings() as messages:
        outcome = plan.combine(tables)
    if unknown is not None:
        counts, counted = unknown_words.summary(unknown)
        messages += counted
        if counted:
            outcome = replace(outcome, tables={**outcome.tables, unknown_words.TABLE: counts})
    of_cells = _formula_warnings(outcome.tables)
    failures = [f"{model} failed and is left out: {why}" for model, why in record["failed"].items()]
    for message in [*warned, *once_for_all_seeds(messages), *of_cells, *failures]:
        warn(message)
    n_models = len({unit.model.label for unit in units})
    notes = [
        message
        if len(models) == n_models or all(model in message for model in models)
        else f"{', '.join(models)}: {message}"
        for message, models in warned.items()
    ]
    # What a unit has said too is given once, with the names of its models.
    before, after = ([m for m in said if m not in warned] for said in (outcome.warnings, messages))
    return new_run(record, replace(outcome, warnings=before), [*notes, *after], of_cells)


def _gather(units: list[Unit], folder: RunFolder) -> tuple[Tables, dict[str, list[str]]]:
    """The units' tables joined by name, and for each warning the models that gave it."""
    parts: dict[str, list[pd.DataFrame]] = {}
    warned: dict[str, list[str]] = {}
    for unit in units:
        (tables, warnings), label = read_unit(folder.unit_file(unit_id(unit))), unit.model.label
        for name, frame in tables.items():
            parts.setdefault(name, []).append(_labelled(frame, label))
        for message in warnings:
            if label not in warned.setdefault(message, []):
                warned[message].append(label)
    return {name: _concatenated(frames) for name, frames in parts.items()}, warned


def _formula_warnings(tables: Tables) -> list[str]:
    remedy = "import it as text and save it as .xlsx"
    found = (formula_warning(frame, remedy, f"{name}.csv") for name, frame in tables.items())
    return list(islice(filter(None, found), 1))


def _labelled(frame: pd.DataFrame, label: str) -> pd.DataFrame:
    name = "model"
    while name in frame:  # the user's own column, passed through
        name = f"input_{name}"
    frame = frame.rename(columns={"model": name})
    frame.insert(0, "model", pd.Series(label, index=frame.index, dtype=str))
    return frame


def _concatenated(frames: list[pd.DataFrame]) -> pd.DataFrame:
    # The columns of an empty table have no meaningful type, and would spoil the others'.
    return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
