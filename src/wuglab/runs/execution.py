"""From a plan to a run: check the folder, do the units that are missing, combine."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wuglab.disk import guarding_inputs, noted_inputs, remove_scratch
from wuglab.errors import WuglabError, listing, require_at_least, warn
from wuglab.models.identity import cached_commit, held_checksum, model_files, note_model
from wuglab.models.spec import ModelSpec
from wuglab.models.start import log_start
from wuglab.options import RunOptions, by_name, fields_of
from wuglab.progress import progress
from wuglab.runs import resuming
from wuglab.runs.calls import current_call
from wuglab.runs.combining import combine
from wuglab.runs.folder import RunFolder, TemporaryFolder, changed_while_running, hold, is_disk_full
from wuglab.runs.pieces import Pieces
from wuglab.runs.plan import Plan, Unit
from wuglab.runs.record import Record, by_file_name, describe_spec, new_record, repeated_weights
from wuglab.runs.run import Run, open_run
from wuglab.runs.storage import is_whole_unit
from wuglab.runs.timing import Pace, log_estimate
from wuglab.runs.worker import Done, Task, Worker, attempt, key_seed, spec_id, unit_id

if TYPE_CHECKING:
    from wuglab.runs.cluster import Cluster

_log = logging.getLogger("wuglab")
_OUR_MAIN = str(Path("wuglab", "__main__.py"))


@dataclass(frozen=True)
class _Options(fields_of(RunOptions)):  # type: ignore[misc]
    keep_measurements: bool | None = None  # None if the command has no such option
    reuse: Sequence[str | Path] = ()

    def check(self, units: Sequence[Unit]) -> None:
        if len({unit_id(unit) for unit in units}) < len(units):
            raise ValueError("Two units of one model have the same key.")
        if self.out == "":
            raise WuglabError("The name of the run's folder is empty. Give one with -o.")
        if self.overwrite and self.keep_measurements:
            raise WuglabError(
                "--overwrite measures again and --keep-measurements does not. Give one."
            )
        if self.workers is None and self.scheduler is None:
            return
        if self.workers is not None and self.scheduler is not None:
            raise WuglabError(
                "Give --workers to start a cluster or --scheduler to join one, not both."
            )
        if self.workers is not None:
            require_at_least("workers", self.workers, 1)
        if loaded := {unit.model.label for unit in units if unit.model.loaded is not None}:
            raise WuglabError(
                f"A model that is already loaded cannot go to workers: {listing(loaded)}. Give its "
                "name or folder instead, and each worker will load it."
            )
        if find_spec("distributed") is None:
            raise WuglabError("Workers need Dask. Install it with: pip install 'dask[distributed]'")

    @contextmanager
    def start_workers(self, units: list[Unit]) -> Iterator[Worker | Cluster]:
        workers, gpus = self.workers, [] if self.scheduler else _gpus_to_share(units)
        if workers is None and len(gpus) > 1 and _may_spawn():
            if find_spec("distributed") is None:
                _log.info(f"With Dask installed, this run would use all {len(gpus)} GPUs.")
            else:
                workers = len(gpus)
        if workers is None and self.scheduler is None:
            with closing(Worker()) as worker:
                yield worker
            return
        from wuglab.runs.cluster import connect

        workers = workers and min(workers, max(1, len(units)))
        with connect(workers, self.scheduler, gpus) as cluster, closing(cluster):
            yield cluster


@guarding_inputs()
def execute(plan: Plan, options: Mapping[str, Any]) -> Run:
    """Carry out a plan. Reads `keep_measurements` and the run options from `options`."""
    given = by_name(_Options, options)
    given.check(plan.units)
    _note_models(plan)
    temporary = TemporaryFolder() if given.out is None else None
    path = temporary.path if temporary else Path(str(given.out)).expanduser()
    with hold(path) as folder:
        work = _Work(plan, folder, given)
        if work.stands():
            _log.info(f"The run in {folder.shown} is finished, and nothing has changed.")
            return open_run(path)
        with given.start_workers(work.pending) as worker:
            work.do(worker)
        run = work.result()
        run.input_files = noted_inputs()
        run.settle(folder, work.folder, temporary)
    return run


class _Work:
    """One attempt at a plan, in a folder that may hold part of it already."""

    def __init__(self, plan: Plan, home: RunFolder, options: _Options) -> None:
        self.plan, self.home, self.call = plan, home, current_call()
        self.specs = {spec_id(unit.model): unit.model for unit in plan.units}
        self.models = {key: describe_spec(spec) for key, spec in self.specs.items()}
        for key, spec in self.specs.items():
            if spec.loaded is not None and options.out is not None:
                self.models[key]["held"] = held_checksum(spec.loaded)
        settings = {"seed": plan.seed, **plan.settings}
        self.record = new_record(plan.command, settings, list(self.models.values()))
        self.record |= self.call.record | {"contents": by_file_name(plan.inputs)}
        self.record |= {"title": plan.title, "status": "unfinished"}
        self._record_inputs()
        self.errors: dict[str, Exception] = {}  # by the model's label
        self.warned: set[str] = set()
        self.unchanged = False

        home.refuse_losing_inputs()
        self.folder = self._workplace(overwrite=options.overwrite)
        self.resumed = not options.overwrite and self._may_resume(options.keep_measurements)
        self.call.inputs.add_named()
        self._record_inputs()
        home.refuse_clashes([*plan.keeps, *self.call.inputs.copies()])
        self.pending = [unit for unit in plan.units if not self._is_done(unit)]
        self.earlier = {
            resuming.model_id(model): model
            for model in (self.folder.record or {}).get("models", [])
            if self.resumed and model.get("units_done")
        }
        self.pieces = Pieces(options.reuse, self.record, bool(options.keep_measurements))
        self._note_kept(self.pieces.changes)

    def _workplace(self, *, overwrite: bool) -> RunFolder:
        """An earlier run stays as it is until the one that replaces it is finished."""
        if self.home.record is None:
            return self.home
        staged = self.home.replacement()
        begun = staged.record is not None and not any(self._differences(staged.record))
        if overwrite or begun or resuming.holds_work(staged):
            staged.refuse_losing_inputs()
            return staged
        remove_scratch(staged.path)
        return self.home

    def _may_resume(self, keep_measurements: bool | None) -> bool:
        """True to go on with the earlier work, False to start afresh. Refuses to lose any."""
        if (earlier := self.folder.record) is None:
            resuming.refuse_occupied(self.folder)
            return False
        conflicts, changes = self._differences(earlier)
        if (conflicts or changes) and not resuming.holds_work(self.folder):
            return False
        if conflicts or (changes and not keep_measurements):
            may_keep = keep_measurements is not None and not conflicts
            raise resuming.refusal(self.folder, [*conflicts, *changes], may_keep)
        self._note_kept([*earlier.get("kept_measurements", []), *changes])
        self.unchanged = not changes
        if "call" in earlier:
            read, study = resuming.files_read(earlier), earlier["call"].get("study")
            self.call.inputs.carry_over(read, study, self.folder.files)
        return True

    def _note_kept(self, changes: list[str]) -> None:
        """Record the changes after which measurements were kept."""
        if kept := list(dict.fromkeys([*self.record.get("kept_measurements", []), *changes])):
            self.record["kept_measurements"] = kept

    def _differences(self, earlier: Record) -> tuple[list[str], list[str]]:
        conflicts = resuming.conflicts(earlier, self.record)
        if earlier.get("command") != self.plan.command:
            return conflicts, []
        return conflicts, resuming.changes(earlier, self.record, self.call.inputs)

    def _record_inputs(self) -> None:
        self.call.inputs.leave_out(file for s in self.specs.values() for file in model_files(s))
        self.record["inputs"], self.record["listed_folders"] = self.call.inputs.checksums()

    def _keep_inputs(self) -> None:
        self._record_inputs()
        self.folder.keep_inputs(self.record, self.call.inputs.copies())

    def stands(self) -> bool:
        """Whether going on would only write again what the folder holds."""
        earlier = self.folder.record or {}
        finished = self.resumed and earlier.get("status") == "finished" and not self.pending
        if not (self.plan.settled and finished and self.unchanged) or earlier["failed"]:
            return False
        for key, spec in self.specs.items():
            revision = self.earlier.get(key, {}).get("revision")
            if spec.loaded is not None or (
                revision and cached_commit(spec) not in (None, revision)
            ):
                return False
        return earlier["packages"] == self.record["packages"] and self.folder.is_as_published()

    def do(self, worker: Worker | Cluster) -> None:
        order = self._pending_by_model()
        self._verify_models(worker, [*(self.specs.keys() - order.keys()), *reversed(order)])
        done = len(self.plan.units) - len(self.pending)
        if done:
            _log.info(f"Reusing {done} of {len(self.plan.units)} units in {self.folder.shown}.")
        # Nothing in the folder changes until a model has loaded.
        first = next((self.specs[key] for key in order if self._loads(worker, key)), None)
        if first is None:
            return
        if not self.resumed:
            self.folder.clear()
        self.folder.write_record(self.record)
        self._keep_inputs()
        pending = [unit for units in order.values() for unit in units]
        pending = self.pieces.join(pending, worker.describe, self._store)
        if self.plan.workload and pending:
            share = sum(unit.size for unit in pending) / sum(unit.size for unit in self.plan.units)
            width = min(worker.width, len(pending))
            log_estimate(self.plan.workload * share / worker.speed(first) / width, first.label)
        self._perform(worker, pending)

    def result(self) -> Run:
        for label, reason in repeated_weights(self.models.values()).items():
            self.errors.setdefault(label, WuglabError(reason))
        units = [unit for unit in self.plan.units if unit.model.label not in self.errors]
        if self.errors and not units:
            self._give_up()
            raise next(iter(self.errors.values()))
        if not self.resumed and not self.plan.units:
            self.folder.clear()
        failed = {label: _reason(error) for label, error in self.errors.items()}
        if failed and self.folder is not self.home:
            self._refuse_replacing(failed)
        record = self.record | {"status": "finished", "failed": failed}
        run = combine(self.plan, units, self.folder, record, self._warn_once)
        self._keep_inputs()  # with those that the analysis read
        run.record |= {key: self.record[key] for key in ("inputs", "listed_folders")}
        return run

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
            units = [unit for unit in self.plan.units if spec_id(unit.model) == key]
            self.models[key]["units_done"] = sum(map(self._is_done, units))

    def _loads(self, worker: Worker | Cluster, key: Any) -> bool:
        spec = self.specs[key]
        if spec.label not in self.errors:
            outcome = attempt(worker.describe, spec)
            if isinstance(outcome, Exception):
                self._fail(spec, outcome)
        return spec.label not in self.errors

    def _perform(self, worker: Worker | Cluster, units: list[Unit]) -> None:
        tasks = (self._task(unit) for unit in units if unit.model.label not in self.errors)
        pace = Pace(units, len(self.plan.units))
        size = sum(unit.size for unit in units)
        with progress(self.plan.title, size, logged=False) as advance:  # `pace` logs it
            for task, outcome in worker.perform_all(tasks):
                if isinstance(outcome, Exception):
                    self._fail(task.unit.model, outcome)
                else:
                    self._store(task.unit, outcome)
                    pace.finished(task.unit)
                advance(task.unit.size)

    def _task(self, unit: Unit) -> Task:
        scratch, kept = self.folder.scratch(unit_id(unit)), self.folder.kept(unit_id(unit))
        return Task(unit, key_seed(self.plan.seed, unit.key), scratch, kept)

    def _store(self, unit: Unit, done: Done) -> None:
        self._check_files(unit, done)
        self.call.reads.include(done.reads)
        self._keep_inputs()
        model = self.models[spec_id(unit.model)]
        if model.get("units_done"):
            resuming.refuse_changed_model(self.folder, model, model | done.model)
        known, used = model.get("start_tokens", []), done.model.get("start_tokens", [])
        if len(used) == 1 and not known:  # a study that tries several names them in its methods
            log_start(unit.model.label, used[0])
        model |= done.model | {"model": model["model"], "start_tokens": sorted({*known, *used})}
        model["units_done"] = model.get("units_done", 0) + 1
        self.folder.store_unit(self.record, unit_id(unit), done.content)
        for message in done.warnings:
            self._warn_once(message)

    def _check_files(self, unit: Unit, done: Done) -> None:
        for file, known in done.reads.files.items():
            if self.call.reads.files.get(file) not in (None, known) and not file.is_dir():
                raise changed_while_running(file)
        if not all((self.folder.kept(unit_id(unit)) / name).is_file() for name in done.kept):
            raise WuglabError(
                f"A worker wrote its model to its own disk, because it does not see "
                f"{self.folder.shown}. Choose a folder that the workers share with this machine."
            )

    def _fail(self, spec: ModelSpec, error: Exception) -> None:
        if is_disk_full(error):
            raise error
        self.errors.setdefault(spec.label, error)
        if self.errors.keys() < {spec.label for spec in self.specs.values()}:
            _log.info(f"{spec.label} failed, so the run goes on without it.")

    def _refuse_replacing(self, failed: dict[str, str]) -> None:
        if self.folder.record is not None:
            self.folder.write_record(self.record | {"failed": failed})
        reasons = " ".join(f"{label} failed: {why}" for label, why in failed.items())
        raise WuglabError(
            f"{reasons}\nThe earlier run in {self.home.shown} has not been replaced. Correct or "
            "leave out what failed, and repeat the command without --overwrite to keep what the "
            "other models have done."
        )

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
            if self.folder is not self.home:
                remove_scratch(self.folder.path)

    def _warn_once(self, message: str) -> None:
        if message not in self.warned:
            self.warned.add(message)
            warn(message)


def _note_models(plan: Plan) -> None:
    for spec in {spec_id(unit.model): unit.model for unit in plan.units}.values():
        note_model(spec)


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
