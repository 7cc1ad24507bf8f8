"""`wuglab.rerun`: a run's recorded call, made again among the copies of its inputs."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir, suppress
from importlib import import_module
from importlib.machinery import all_suffixes
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wuglab import disk
from wuglab.context import set_for_now
from wuglab.errors import WuglabError, listing
from wuglab.experiments.rerun.differences import compared
from wuglab.flags import options_of
from wuglab.models.spec import ModelSource
from wuglab.options import Arguments, MachineOptions, RunOptions, chosen
from wuglab.protocol.finding import bundled
from wuglab.runs.calls import recorded_arguments, restored
from wuglab.runs.folder import inside
from wuglab.runs.inputs import copy_name, is_data_set
from wuglab.runs.record import RECORD_FILE, Record
from wuglab.runs.run import Run, open_run


def repeat_run(
    folder: str | Path,
    model: ModelSource | Sequence[ModelSource] | None,
    settings: Arguments,
    options: Mapping[str, Any],
) -> Run:
    earlier, out = open_run(folder), options.get("out")
    source, record = Path(earlier.folder or folder), earlier.record
    function = _function(source, record)
    _require_repeatable(source, record, has_models=bool(model))
    if not settings.trust_code:
        _refuse_code(source, record)
    target = Path(out).expanduser().absolute() if out else out
    if target and Path(target).resolve() == source.resolve():
        raise WuglabError(f"{out} is the run to repeat. Choose another folder with -o.")
    # A cluster's workers share the disk of the run folder, and perhaps no other.
    near = source.absolute().parent if options.get("scheduler") else None
    with TemporaryDirectory(prefix="wuglab-", dir=near, ignore_cleanup_errors=True) as temporary:
        home = _with_inputs(Path(temporary).resolve(), source, record)
        arguments = restored(record["call"], home)
        arguments = recorded_arguments(arguments, options_of(function))
        arguments |= {"model": model} if model else {}
        _reach_models(arguments, record, home, Path(temporary).resolve())
        machine = chosen(options, MachineOptions)
        arguments |= {n: v for n, v in machine.items() if v is not None or n in arguments}
        trusted = record["call"].get("import_path", []) if settings.trust_code else []
        import_path = [*(str((home / name).resolve()) for name in trusted), *sys.path]
        with set_for_now(sys, path=import_path), chdir(home):
            run = function(**arguments, **chosen(options, RunOptions) | {"out": target})
    run.folder = Path(out).expanduser() if out else None
    run.redraw({"rerun": compared(earlier, run)})
    return run


def _function(source: Path, record: Record) -> Callable[..., Run]:
    if record["command"] == "report":
        raise WuglabError(f"{source} is a comparison. Repeat each of the runs that it compares.")
    if "call" not in record:
        raise WuglabError(
            f"{source} was written by an earlier release of wuglab, which kept neither the command "
            "nor copies of the inputs, so it cannot be repeated from the folder alone. Its report "
            f"lists its settings: give them to `wuglab {record['command']}` with the same files."
        )
    function = getattr(import_module("wuglab"), str(record["call"]["function"]), None)
    if not getattr(function, "is_recorded", False):
        raise WuglabError(f"{source} was made by a command that this wuglab lacks. Upgrade it.")
    return function  # type: ignore[return-value]


def _require_repeatable(source: Path, record: Record, *, has_models: bool) -> None:
    call = record["call"]
    objects = [name for name, types in call["types"].items() if "object" in types]
    if has_models and "model" not in call["arguments"]:
        raise WuglabError(f"wuglab {call['function']} takes no model. Leave out -m.")
    if "model" in objects and not has_models:
        raise WuglabError(
            f"The run in {source} was given a model that was already loaded, and perhaps changed. "
            "Name the model to use with -m."
        )
    if others := [name for name in objects if name != "model"]:
        raise WuglabError(
            f"The run in {source} was given a Python object as `{listing(others)}`, and the folder "
            "holds no copy of it. Only a run on files and DataFrames can be repeated."
        )
    missing = [
        each["model"]
        for each in record["models"]
        if each.get("files") and each.get("untrained_seed") is None
        if not os.path.exists(os.path.expanduser(each["model"]))  # noqa: PTH110, PTH111
    ]
    if missing and not has_models:
        raise WuglabError(
            f"The run in {source} used the model at {listing(missing)}, which is not there. A run "
            "folder holds no copy of the models that it read: name yours with -m."
        )


def _refuse_code(source: Path, record: Record) -> None:
    arguments = record["call"]["arguments"]
    code = [name for name in record["inputs"] if name.lower().endswith((*all_suffixes(), ".pyw"))]
    if code or (record["call"]["function"] == "study" and arguments["name"] not in bundled()):
        shown = listing(map(copy_name, code or [str(arguments["name"])]), 3)
        reason = f"holds Python code ({shown}), and repeating the run would execute it"
    elif arguments.get("trust_remote_code"):
        reason = "was run with --trust-remote-code, so repeating it would execute its model's code"
    else:
        return
    raise WuglabError(f"{source} {reason}. If you trust that code, add --trust-code.")


def _with_inputs(root: Path, source: Path, record: Record) -> Path:
    """Set the inputs out under `root` as they were. Gives the run's working directory there."""
    depth = max((Path(name).parts.count("..") for name in record["inputs"]), default=0)
    (home := root.joinpath(*["work"] * (depth + 1))).mkdir(parents=True)
    copied = [name for name in record["inputs"] if copy_name(name) in record["files"]]
    for name in record["inputs"]:
        if not (home / name).resolve().is_relative_to(root):
            raise WuglabError(f"{source / RECORD_FILE} is damaged: it names the input {name}.")
    for name in copied:
        copy = inside(source, copy_name(name))
        if not copy.is_file() or disk.file_checksum(copy) != record["inputs"][name]:
            raise WuglabError(
                f"{copy} is missing, or is not the file that the run read. Restore it. To use an "
                f"edited file, give it to `wuglab {record['call']['function']}` itself."
            )
        disk.copy_file(copy, (home / name).resolve())
    for name, known in record["inputs"].items():
        if name not in copied and not is_data_set(name, known) and Path(name).is_file():
            _link(name, home, root)  # such as the files of a second model, which a study loads
    return home


def _reach_models(arguments: dict[str, Any], record: Record, home: Path, root: Path) -> None:
    """A model's relative path is its label, so it is made to work from `home` too."""

    def reached(model: Any) -> Any:
        local = isinstance(model, str | Path) and os.path.exists(model)  # noqa: PTH110
        if not local or Path(model).is_absolute() or _link(model, home, root):
            return model
        return Path(model).resolve()

    if not (given := arguments.get("model")):  # a study's default models
        for each in record["models"]:
            reached(each["model"])
    else:
        several = isinstance(given, list | tuple)
        arguments["model"] = [*map(reached, given)] if several else reached(given)


def _link(name: str | Path, home: Path, root: Path) -> bool:
    with suppress(OSError):  # Windows allows links only to some users
        if (home / name).resolve().is_relative_to(root):
            disk.link((home / name).resolve(), Path(name).resolve())
            return True
    return False
