"""From a plan to a run: check the folder, do the units that are missing, combine."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wuglab.disk import guarding_inputs, note_input, noted_inputs
from wuglab.errors import WuglabError, listing, require_at_least, warn
from wuglab.models.spec import ModelSpec
from wuglab.models.start import log_start
from wuglab.progress import progress
from wuglab.runs import resuming
from wuglab.runs.combining import combine
from wuglab.runs.folder import RunFolder, TemporaryFolder, hold, is_disk_full
from wuglab.runs.plan import Plan, Unit
from wuglab.runs.record import describe_spec, installation, new_record, note_model
from wuglab.runs.run import Run, open_run
from wuglab.runs.storage import is_whole_unit
from wuglab.runs.timing import Clock, log_estimate
from wuglab.runs.worker import Done, Task, Worker, attempt, spec_id, unit_id, unit_seed

if TYPE_CHECKING:
    from wuglab.runs.cluster import Cluster

_log = logging.getLogger("wuglab")
_OUR_MAIN = str(Path("wuglab", "__main__.py"))


@guarding_inputs()
def execute(plan: Plan, options: Mapping[str, Any]) -> Run:
    """Carry out a plan. Reads `out`, `overwrite`, `workers` and `scheduler` from the options."""
    _check(plan, options)
    _note_inputs(plan)
    out = options.get("out")
    temporary = TemporaryFolder() if out is None else None
    path = temporary.path if temporary else Path(str(out)).expanduser()
    with hold(path) as folder:
        work = _Work(plan, folder, overwrite=options.get("overwrite", False))
        if work.stands():
            _log.info(f"The run in {folder.shown} is finished, and nothing has changed.")
            return open_run(path)
        with _workers(options, work.pending) as worker:
            work.do(worker)
        run = work.result()
        run._inputs = noted_inputs()
        run._settle(folder, temporary)
    return run


class _Work:
    """One attempt at a plan, in a folder that may hold part of it already."""

    def __init__(self, plan: Plan, folder: RunFolder, *, overwrite: bool) -> None:
        self.plan, self.folder = plan, folder
        self.specs = {spec_id(unit.model): unit.model for unit in plan.units}
        self.models = {key: describe_spec(spec) for key, spec in self.specs.items()}
        settings = {"seed": plan.seed, **plan.settings}
        self.record = new_record(plan.command, settings, plan.inputs, list(self.models.values()))
        self.record |= {"title": plan.title, "status": "unfinished"}
        self.record |= {"installation": installation()} if plan.settled else {}
        self.errors: dict[str, Exception] = {}  # by the model's label
        self.warned: set[str] = set()

        folder.refuse_losing_inputs()
        self.resumed = resuming.may_resume(folder, self.record, overwrite)
        folder.refuse_clashes(plan.keeps)
        self.pending = [unit for unit in plan.units if not self._is_done(unit)]
        self.earlier = {
            resuming.model_id(model): model
            for model in (folder.record["models"] if self.resumed and folder.record else [])
            if model.get("units_done")
        }
        reusing = len(self.pending) < len(plan.units) or (self.resumed and folder.has_checkpoints())
        if reusing and (changes := resuming.version_changes(folder.record or {}, self.record)):
            self.record["version_changes"] = changes

    def stands(self) -> bool:
        """Whether going on would only write again what the folder holds."""
        earlier, own = self.folder.record or {}, self.record.get("installation")
        finished = self.resumed and earlier.get("status") == "finished" and not self.pending
        held = any(spec.loaded is not None for spec in self.specs.values())
        unchanged = own is not None and own == earlier.get("installation") and not held
        return finished and unchanged and not earlier["failed"] and self.folder.is_as_published()

    def do(self, worker: Worker | Cluster) -> None:
        order = self._pending_by_model()
        self._verify_models(worker, [*(self.specs.keys() - order.keys()), *reversed(order)])
        done = len(self.plan.units) - len(self.pending)
        if done:
            _log.info(f"Reusing {done} of {len(self.plan.units)} units in {self.folder.shown}.")
        for change in self.record.get("version_changes", []):
            self._warn_once(change)
        # Nothing in the folder changes until a model has loaded.
        first = next((self.specs[key] for key in order if self._loads(worker, key)), None)
        if first is None:
            return
        if not self.resumed:
            self.folder.clear()
        self.folder.write_record(self.record)
        if self.plan.workload:
            share = len(self.pending) / len(self.plan.units)
            width = min(worker.width, len(self.pending))
            log_estimate(self.plan.workload * share / worker.speed(first) / width, first.label)
        self._perform(worker, [unit for units in order.values() for unit in units], done)

    def result(self) -> Run:
        units = [unit for unit in self.plan.units if unit.model.label not in self.errors]
        if self.errors and not units:
            self._give_up()
            raise next(iter(self.errors.values()))
        if not self.resumed and not self.plan.units:
            self.folder.clear()
        failed = {label: _reason(error) for label, error in self.errors.items()}
        record = self.record | {"status": "finished", "failed": failed}
        return combine(self.plan, units, self.folder, record, self._warn_once)

    def _is_done(self, unit: Unit) -> bool:
        return self.resumed and is_whole_unit(self.folder.unit_file(unit_id(unit)))

    def _pending_by_model(self) -> dict[Any, list[Unit]]:
        order: dict[Any, list[Unit]] = {}
        for unit in self.pending:
            order.setdefault(spec_id(unit.model), []).append(unit)
        return order

    def _verify_models(self, worker: Worker | Cluster, keys: list[Any]) -> None:
        """Stored units stand only if their model's name still means the same weights."""
        for key in (key for key in keys if key in self.earlier):
            earlier, spec = self.earlier[key], self.specs[key]
            if "checksum" not in earlier or spec.loaded is not None:
                resuming.refuse_changed_model(self.folder, earlier, worker.describe(spec))
            self.models[key] |= earlier
            own = [unit for unit in self.plan.units if spec_id(unit.model) == key]
            self.models[key]["units_done"] = sum(map(self._is_done, own))

    def _loads(self, worker: Worker | Cluster, key: Any) -> bool:
        spec = self.specs[key]
        if spec.label not in self.errors:
            outcome = attempt(worker.describe, spec)
            if isinstance(outcome, Exception):
                self._fail(spec, outcome)
        return spec.label not in self.errors

    def _perform(self, worker: Worker | Cluster, units: list[Unit], done: int) -> None:
        tasks = (self._task(unit) for unit in units if unit.model.label not in self.errors)
        clock = Clock(done, len(self.plan.units))
        with progress(self.plan.title, len(units)) as advance:
            for task, outcome in worker.perform_all(tasks):
                if isinstance(outcome, Exception):
                    self._fail(task.unit.model, outcome)
                else:
                    self._store(task.unit, outcome)
                    clock.log_unit(task.unit)
                advance(1)

    def _task(self, unit: Unit) -> Task:
        scratch, kept = self.folder.scratch(unit_id(unit)), self.folder.kept(unit_id(unit))
        return Task(unit, unit_seed(self.plan.seed, unit), scratch, kept)

    def _store(self, unit: Unit, done: Done) -> None:
        model = self.models[spec_id(unit.model)]
        if model.get("units_done"):
            resuming.refuse_changed_model(self.folder, model, model | done.model)
        known, used = model.get("start_tokens", []), done.model.get("start_tokens", [])
        for token in sorted({*used} - {*known}):
            log_start(unit.model.label, token)  # a worker's own log is out of sight
        model |= done.model | {"model": model["model"], "start_tokens": sorted({*known, *used})}
        model["units_done"] = model.get("units_done", 0) + 1
        self.folder.store_unit(self.record, unit_id(unit), done.content)
        for message in done.warnings:
            self._warn_once(message)

    def _fail(self, spec: ModelSpec, error: Exception) -> None:
        if is_disk_full(error):
            raise error
        self.errors.setdefault(spec.label, error)
        if self.errors.keys() < {spec.label for spec in self.specs.values()}:
            _log.info(f"{spec.label} failed, so the run goes on without it.")

    def _give_up(self) -> None:
        """Every model failed. If nothing was measured, the corrected command finds no obstacle."""
        if self.folder.record is not self.record:  # the folder was never touched
            return
        if any(model.get("units_done") for model in self.models.values()):
            return
        if self.folder.has_checkpoints():
            self.folder.write_record(self.record | {"status": "failed"})
        else:
            self.folder.forget()

    def _warn_once(self, message: str) -> None:
        if message not in self.warned:
            self.warned.add(message)
            warn(message)


def _note_inputs(plan: Plan) -> None:
    for checksum in plan.inputs.values():
        if source := getattr(checksum, "source", None):
            note_input(source)
    for spec in {spec_id(unit.model): unit.model for unit in plan.units}.values():
        note_model(spec)


def _check(plan: Plan, options: Mapping[str, Any]) -> None:
    if len({unit_id(unit) for unit in plan.units}) < len(plan.units):
        raise ValueError("Two units of one model have the same key.")
    if options.get("out") == "":
        raise WuglabError("The name of the run's folder is empty. Give one with -o.")
    workers, scheduler = options.get("workers"), options.get("scheduler")
    if workers is None and scheduler is None:
        return
    if workers is not None and scheduler is not None:
        raise WuglabError("Give --workers to start a cluster or --scheduler to join one, not both.")
    if workers is not None:
        require_at_least("workers", workers, 1)
    if loaded := {unit.model.label for unit in plan.units if unit.model.loaded is not None}:
        raise WuglabError(
            f"A model that is already loaded cannot go to workers: {listing(loaded)}. Give its "
            "name or folder instead, and each worker will load it."
        )
    if find_spec("distributed") is None:
        raise WuglabError("Workers need Dask. Install it with: pip install 'dask[distributed]'")


@contextmanager
def _workers(options: Mapping[str, Any], units: list[Unit]) -> Iterator[Worker | Cluster]:
    workers, scheduler = options.get("workers"), options.get("scheduler")
    gpus = [] if scheduler else _gpus_to_share(units)
    if workers is None and len(gpus) > 1 and _may_spawn():
        if find_spec("distributed") is None:
            _log.info(f"With Dask installed, this run would use all {len(gpus)} GPUs.")
        else:
            workers = len(gpus)
    if workers is None and scheduler is None:
        with closing(Worker()) as worker:
            yield worker
        return
    from wuglab.runs.cluster import connect

    workers = workers and min(workers, max(1, len(units)))
    with connect(workers, scheduler, gpus) as cluster, closing(cluster):
        yield cluster


def _may_spawn() -> bool:
    """A new process runs the main script again, which a user's script may not be ready for."""
    script = getattr(sys.modules["__main__"], "__file__", None)
    return script is None or Path(script).name == "wuglab" or script.endswith(_OUR_MAIN)


def _gpus_to_share(units: list[Unit]) -> list[str]:
    """None if the caller has said where a model is to run."""
    free = all(u.model.loaded is None and u.model.device in (None, "auto", "cuda") for u in units)
    if len(units) < 2 or not free:
        return []
    from wuglab.models.devices import visible_gpus

    return visible_gpus()


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, WuglabError) else f"{type(error).__name__}: {error}"
