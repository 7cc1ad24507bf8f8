"""The one door to every study."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Literal, cast

import pandas as pd

from wuglab.errors import WuglabError, listing, require_choice
from wuglab.materials.tables import TableSource
from wuglab.models.spec import ModelSource
from wuglab.models.start import require_start_token
from wuglab.options import ExperimentOptions, StartToken
from wuglab.runs.execution import execute
from wuglab.runs.run import Run
from wuglab.studies.catalog import entry
from wuglab.studies.request import Request


def study(
    name: str,
    model: ModelSource | Sequence[ModelSource] | None = None,
    *,
    stimuli: TableSource = "bundled",
    size: Literal["quick", "paper"] = "quick",
    seed: int = 0,
    start_token: StartToken = "auto",
    **options: Any,
) -> Run:
    """Run a published study, on its default models unless others are given.

    `stimuli` is "bundled", "published" or your own table. `options` are the table, model and run
    options, and the study's own, which `wuglab study NAME --help` lists.
    """
    require_choice("size", size, ("quick", "paper"))
    require_start_token(start_token)
    shared = {key: options.pop(key) for key in ExperimentOptions.__annotations__ if key in options}
    request = Request(
        name, model, stimuli, size, seed, start_token, cast(ExperimentOptions, shared)
    )
    plan = entry(name).module("protocol").plan(request, _settings(name, options))
    return execute(plan, request.options)


def bundled_stimuli(name: str, **options: Any) -> pd.DataFrame:
    return entry(name).module("protocol").bundled(_settings(name, options))


def _settings(name: str, options: dict[str, Any]) -> Any:
    settings = entry(name).module("settings").Settings
    own = [field.name for field in fields(settings)]
    if unknown := sorted(options.keys() - own):
        raise WuglabError(
            f"The study {name} has no option {listing(unknown)}. Its own are: {listing(own, 50)}."
        )
    return settings(**options)
