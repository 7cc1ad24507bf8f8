"""The one door to every study."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from os import PathLike
from typing import Any

import pandas as pd

from wuglab.flags import Option
from wuglab.models.spec import ModelSource
from wuglab.options import Arguments, ExperimentOptions
from wuglab.protocol.declaration import Study
from wuglab.protocol.engine import Engine
from wuglab.protocol.finding import opened_study
from wuglab.protocol.importing import import_path
from wuglab.runs.calls import current_call
from wuglab.runs.execution import execute
from wuglab.runs.pieces import piece_of
from wuglab.runs.run import Run
from wuglab.tables.reading import TableSource


def run_study(
    name: str | PathLike[str] | Study,
    model: ModelSource | Sequence[ModelSource] | None,
    settings: Arguments,
    options: dict[str, Any],
) -> Run:
    shared, call, piece, reuse = _shared(options), current_call(), settings.piece, settings.reuse
    folders = [reuse] if isinstance(reuse, str | PathLike) else reuse or ()
    stored = {"keep_measurements": settings.keep_measurements, "reuse": folders}
    with opened_study(name) as (declared, file):
        engine = Engine(
            declared,
            options,
            stimuli=settings.stimuli,
            size=settings.size,
            seed=settings.seed,
            start_token=settings.start_token,
            options=shared,
        )
        plan = engine.plan(model, f"study {declared.name}")
        defaults = {each.name: each.default for each in fields(declared.parts.settings)}
        call.options |= {key: Option(key, default=value) for key, value in defaults.items()}
        call.arguments |= {
            key: value for key, value in defaults.items() if options.get(key) is None
        }
        if file is not None:
            call.arguments["name"], call.study = str(file), file.parent
            call.import_path = import_path()
        return execute(plan if piece is None else piece_of(plan, piece), shared | stored)


def stimuli(
    name: str | PathLike[str] | Study, source: TableSource = "bundled", **options: Any
) -> pd.DataFrame:
    """A study's "bundled" or "published" table, or yours, once it has passed the study's checks.

    `options` are the table options and the study's own.
    """
    shared = _shared(options)
    with opened_study(name) as (declared, _):
        return Engine(declared, options, stimuli=source, options=shared).read()


def _shared(options: dict[str, Any]) -> dict[str, Any]:
    """Takes the options that every study has out of `options`."""
    return {key: options.pop(key) for key in ExperimentOptions.__annotations__ if key in options}
