"""Whether a folder's earlier work belongs to the run that is starting."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from wuglab.errors import WuglabError
from wuglab.runs.folder import RunFolder
from wuglab.runs.record import Record, read_record

_LONGEST_VALUE = 60
_MEASURING_PACKAGES = ("torch", "transformers", "tokenizers")


def may_resume(folder: RunFolder, record: Record, overwrite: bool) -> bool:
    """True to go on with the earlier work, False to start afresh; refuses if it would be lost."""
    earlier = folder.record
    if overwrite:
        return False
    if earlier is None:
        refuse_occupied(folder)
        return False
    differences = [*_setting_differences(earlier, record), *_model_differences(earlier, record)]
    checkpointed = earlier.get("status") == "unfinished" and folder.has_checkpoints()
    if differences and (checkpointed or earlier.get("status") == "finished" or _measured(earlier)):
        raise _refusal(folder, differences)
    return not differences


def finished_models(options: Mapping[str, Any], command: str) -> set[str]:
    """Those that this command has measured in full already, in the folder that the options name."""
    if options.get("out") is None or options.get("overwrite"):
        return set()
    try:
        record = read_record(Path(options["out"]).expanduser())
    except WuglabError:
        return set()
    whole = record.get("status") == "finished" and record.get("command") == command
    return {model["model"] for model in _measured(record)} if whole else set()


def refuse_occupied(folder: RunFolder) -> None:
    if folder.record is not None:
        raise WuglabError(
            f"{folder.shown} already holds a run. Choose another folder, or add --overwrite."
        )
    if folder.has_other_files():
        raise WuglabError(
            f"{folder.shown} holds files that are not a run's. Choose a new or empty folder, or "
            "add --overwrite to write the run beside them; they will be kept."
        )


def refuse_changed_model(folder: RunFolder, earlier: Record, now: Record) -> None:
    """Compare what two loaded copies say of themselves, such as the revision a name resolved to."""
    free = ("model", "device", "start_tokens")  # the last grows as units are done
    keys = [key for key in earlier if key in now and key not in free]
    changes = [
        f"the {key} of {earlier['model']} {_change(earlier[key], now[key])}"
        for key in keys
        if earlier[key] != now[key]
    ]
    if changes:
        raise _refusal(folder, changes)


def version_changes(earlier: Record, record: Record) -> list[str]:
    """The libraries that have changed since stored units were measured, at this or any resuming."""
    before, now = earlier.get("packages", {}), record["packages"]
    changes = [
        f"The run was resumed under {name} {now.get(name)}, and its stored units were measured "
        f"under {before.get(name)}. To measure them all under one version, add --overwrite."
        for name in _MEASURING_PACKAGES
        if before.get(name) != now.get(name)
    ]
    return list(dict.fromkeys([*earlier.get("version_changes", []), *changes]))


def model_id(model: Record) -> tuple[str, int | None]:
    return model["model"], model.get("untrained_seed")


def _measured(record: Record) -> list[Record]:
    return [model for model in record.get("models", []) if model.get("units_done")]


def _setting_differences(earlier: Record, record: Record) -> Iterator[str]:
    if earlier.get("command") != record["command"]:
        yield f"the command {_change(earlier.get('command'), record['command'])}"
        return
    versions = [r.get("packages", {}).get("wuglab") for r in (earlier, record)]
    if versions[0] != versions[1]:
        yield f"wuglab's version {_change(*versions)}"
    before, now = earlier.get("settings", {}), record["settings"]
    for name in {**before, **now}:
        if before.get(name) != now.get(name):
            yield f"{name} {_change(before.get(name), now.get(name))}"
    yield from _input_differences(earlier.get("inputs", {}), record["inputs"])


def _input_differences(before: dict[str, str], now: dict[str, str]) -> Iterator[str]:
    if list(before.values()) == list(now.values()):  # a file may move or take another name
        return
    for name in {**before, **now}:
        if name == "@study.measure":
            if before.get(name) != now.get(name):
                yield "what a @study.measure does, or is given, has changed"
        elif name not in now:
            yield f"the input {name} is no longer given"
        elif name not in before:
            yield f"the input {name} is new"
        elif before[name] != now[name]:
            yield f"the input {name} has changed"


def _model_differences(earlier: Record, record: Record) -> Iterator[str]:
    """A model of which nothing was measured, such as a misspelt one, may be dropped or replaced."""
    before = {model_id(model): model for model in earlier.get("models", [])}
    now = {model_id(model): model for model in record["models"]}
    measured = {model_id(model) for model in _measured(earlier)}
    for key in before:
        if measured and key not in measured:
            continue
        if key not in now:
            yield f"the model {key[0]} is no longer given"
        elif before[key]["dtype"] != now[key]["dtype"]:
            yield f"the dtype of {key[0]} {_change(before[key]['dtype'], now[key]['dtype'])}"
        elif changed := [n for n in ("chat", "system") if before[key].get(n) != now[key].get(n)]:
            yield f"--{changed[0]} {_change(before[key].get(changed[0]), now[key].get(changed[0]))}"
        elif before[key].get("checksum") != now[key].get("checksum"):
            yield f"the files of the model {key[0]} have changed"
    if len(measured) == len(before):
        yield from (f"the model {key[0]} is new" for key in now if key not in before)


def _change(before: Any, now: Any) -> str:
    return f"was {_brief(before)} and is now {_brief(now)}"


def _brief(value: Any) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"


def _refusal(folder: RunFolder, differences: list[str]) -> WuglabError:
    return WuglabError(
        f"{folder.shown} holds a different run: {'; '.join(dict.fromkeys(differences))}. "
        "Choose another folder, or add --overwrite to replace it."
    )
