"""From a study's measures to units of work."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError
from wuglab.models.start import starting_with
from wuglab.models.training.recipe import tuning_with
from wuglab.options import StartToken
from wuglab.protocol.checking import needs, require_known
from wuglab.protocol.declaration import Study
from wuglab.protocol.importing import import_path, importing_afresh, open_folder, user_modules
from wuglab.protocol.parts import GIVEN, IN_A_UNIT, Measure
from wuglab.protocol.steps import Step, Values, as_table
from wuglab.runs.plan import Job, Tables
from wuglab.runs.timing import STEP_PASSES, TOKENS_A_WORD
from wuglab.runs.worker import key_seed
from wuglab.tables.origins import rows_of
from wuglab.tables.table import Table

MODELS = "models"


@dataclass(frozen=True, eq=False)
class Work:
    """One call of a measure, for whichever model."""

    step: Step
    gives: tuple[str, ...]
    labels: dict[str, Any]
    arguments: dict[str, Any]
    seed: int
    start_token: StartToken
    origin: Table | None  # of the stimuli, for messages
    mixed_precision: bool = False

    @property
    def key(self) -> tuple[Any, ...]:
        return (self.step.name, *self.labels.values())

    def __call__(self, job: Job) -> Tables:
        model = job.model
        given = {"model": model, "unit_seed": self.seed, "scratch": job.scratch}
        given["unit_folder"] = job.folder
        with (
            starting_with(self.start_token),
            tuning_with(self.mixed_precision),
            naming_rows(self.origin),
        ):
            result = self.step((given | self.arguments).__getitem__)
        if not isinstance(result, Mapping):
            result = {self.gives[0]: result}
        for name in result:
            require_known(self.step.place, "table among the measure's gives=:", name, self.gives)
        facts = {"kind": [model.kind], "lr": [model.known_lr or np.nan]}
        tables = {name: self._labelled(as_table(t, self.step)) for name, t in result.items()}
        return tables | {MODELS: pd.DataFrame(facts)}

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        """A worker has no copy of the study's files, so its functions travel by value."""
        import cloudpickle  # comes with Dask, for which alone this is pickled

        folder = open_folder()
        beside = [
            sys.modules[name] for name, file in user_modules().items() if folder in file.parents
        ]
        for module in beside:
            cloudpickle.register_pickle_by_value(module)
        try:
            content = cloudpickle.dumps(vars(self))
        finally:
            for module in beside:
                cloudpickle.unregister_pickle_by_value(module)
        return _Sent, (content, folder, [str(path) for path in import_path() if folder])

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        absent = {name: value for name, value in self.labels.items() if name not in table}
        return table.assign(**absent)[[*absent, *table.columns]]


@dataclass(frozen=True)
class _Sent:
    """A `Work` on a worker, which may still hold the modules of an earlier run."""

    content: bytes
    folder: Path | None  # of a user's study
    search: list[str]

    def __call__(self, job: Job) -> Tables:
        import cloudpickle

        with importing_afresh(self.folder, self.search) if self.folder else nullcontext():
            return Work(**cloudpickle.loads(self.content))(job)


def naming_rows(stimuli: Table | None) -> AbstractContextManager[None]:
    return nullcontext() if stimuli is None else rows_of(stimuli)


def works(study: Study, measure: Measure, values: Values, stimuli: Table | None) -> list[Work]:
    step = measure.step
    origin = None if stimuli is None else replace(stimuli, frame=pd.DataFrame())
    found: dict[tuple[Any, ...], Work] = {}
    for given in _units(measure, values):
        labels = {name: _plain(value) for name, value in given.items() if np.isscalar(value)}
        for name in step.arguments:
            known = [*given, *IN_A_UNIT, *GIVEN, *study.parts.takes, "items", *needs(study)]
            require_known(step.place, f"step for {step.name} to take:", name, known)
        find = values.beside(**given)
        arguments = {name: find(name) for name in step.arguments if name not in IN_A_UNIT}
        seed = key_seed(values("seed"), tuple(labels.values()))
        work = Work(step, measure.gives, labels, arguments, seed, values("start_token"), origin)
        if found.setdefault(work.key, work) is not work:
            raise step.place.error(
                f"two units of {step.name} are both {labels or 'nameless'}. Give each unit's dict "
                "a number or a name of its own."
            )
    return list(found.values())


def workload(study: Study, settings: Any, measure: Measure, work: Work) -> int:
    """Tokens through the model, as a plan counts them."""
    declared = measure.passes(settings) if callable(measure.passes) else measure.passes
    passes = declared or (STEP_PASSES if "adapt" in study.parts.needs else 1)
    words = 0.0
    for name, table in work.arguments.items():
        if isinstance(table, pd.DataFrame):
            cells = table.filter(["word"] if "word" in table else ["sentence", "context"])
            count = sum(len(str(cell).split()) for cell in cells.to_numpy().ravel())
            each = passes.get(name, 0) if isinstance(passes, Mapping) else passes
            words += count * (STEP_PASSES if each == "adapt" else each)
    return round(TOKENS_A_WORD * words)


def _units(measure: Measure, values: Values) -> Iterator[Mapping[str, Any]]:
    if measure.over.name == "items" and "items" not in values.known:
        yield {}  # a command with no materials
        return
    source, place = measure.over(values), measure.step.place
    if not isinstance(source, pd.DataFrame):
        if not isinstance(source, list | tuple) or not all(isinstance(u, Mapping) for u in source):
            raise place.error(f"{measure.over.name} should give a table, or a dict for each unit.")
        yield from source
        return
    for column in measure.by:
        require_known(place, f"column in {measure.over.name}:", column, list(source.columns))
    if source.empty:
        raise WuglabError(f"{measure.over.name} has no rows to measure. Check the settings.")
    groups = source.groupby(list(measure.by), sort=False, dropna=False) if measure.by else None
    for key, rows in [((), source)] if groups is None else groups:
        labels = dict(zip(measure.by, key, strict=True))
        yield labels | {"items": rows, measure.over.name: rows}


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
