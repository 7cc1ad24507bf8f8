"""Whether a folder's earlier work belongs to the run that is starting."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from wuglab.errors import WuglabError, listing
from wuglab.flags import flag_name
from wuglab.runs.calls import as_words
from wuglab.runs.folder import RunFolder
from wuglab.runs.inputs import Inputs
from wuglab.runs.record import Record, read_record

_LONGEST_VALUE = 60
_NOT_MEASURING = ("python", "altair")
_HOW_A_MODEL_READS = ("dtype", "chat", "system", "chat_date")
_UNSEEN = (
    "the study was given as a Python object, whose code may have changed (given by the path of "
    "its file, it can be checked)"
)


def changes(earlier: Record, record: Record, inputs: Inputs) -> list[str]:
    """All that makes the earlier measurements stale, apart from the command and the models."""
    found = list(option_changes(earlier, record))
    if "call" in earlier:
        found += inputs.changes(files_read(earlier), earlier["call"].get("study"))
        found = found or list(content_changes(earlier["contents"], record["contents"]))
    return [*found, *unseen_changes(record), *software_changes(earlier, record)]


def conflicts(earlier: Record, record: Record) -> list[str]:
    """Differences that no edit of an analysis can explain."""
    if earlier.get("command") != record["command"]:
        return [f"the command {_change(earlier.get('command'), record['command'])}"]
    return list(_model_changes(earlier, record))


def holds_work(folder: RunFolder) -> bool:
    """Whether starting afresh would lose anything."""
    earlier = folder.record or {}
    checkpointed = earlier.get("status") == "unfinished" and folder.has_checkpoints()
    return checkpointed or earlier.get("status") == "finished" or bool(measured_models(earlier))


def files_read(record: Record) -> dict[str, str]:
    return record["inputs"] | record.get("listed_folders", {})


def finished_models(options: Mapping[str, Any], command: str) -> set[str]:
    """Those that this command has measured in full already, in the folder that the options name."""
    if options.get("out") is None or options.get("overwrite"):
        return set()
    try:
        record = read_record(Path(options["out"]).expanduser())
    except WuglabError:
        return set()
    whole = record.get("status") == "finished" and record.get("command") == command
    return {model["model"] for model in measured_models(record)} if whole else set()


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
    found = [
        f"the {key} of {earlier['model']} {_change(earlier[key], now[key])}"
        for key in keys
        if earlier[key] != now[key]
    ]
    if found:
        raise refusal(folder, found)


def refusal(folder: RunFolder, differences: list[str], may_keep: bool = False) -> WuglabError:
    named = list(dict.fromkeys(differences))
    more = f"; and {len(named) - 8} more changes" if len(named) > 8 else ""
    keep = " If only the analysis is affected, add --keep-measurements." if may_keep else ""
    which = "a different run" + (", begun with --overwrite" if folder.is_replacement else "")
    return WuglabError(
        f"{folder.shown} holds {which}: {'; '.join(named[:8])}{more}. Choose another "
        f"folder, or add --overwrite to measure again and replace it.{keep}"
    )


def unseen_changes(record: Record) -> list[str]:
    return [_UNSEEN] if "object" in record["call"]["types"].get("name", ()) else []


def software_changes(earlier: Record, record: Record) -> Iterator[str]:
    before, now = earlier.get("packages", {}), record["packages"]
    for name in now:
        if name not in _NOT_MEASURING and before.get(name) != now[name]:
            yield f"{name}'s version {_change(before.get(name), now[name])}"
    same_version = before.get("wuglab") == now["wuglab"]
    if same_version and earlier.get("installation") != record["installation"]:
        yield "wuglab's own code has changed"


def changed_weights(before: Record, now: Record) -> Iterator[str]:
    """For two records of what should be one model."""
    label, files = now["model"], [model.get("files", {}) for model in (before, now)]
    if before.get("checksum") != now.get("checksum"):
        names = [name for name in files[0] | files[1] if files[0].get(name) != files[1].get(name)]
        yield f"the files of the model {label} have changed ({listing(names, 4)})"
    elif before.get("held") and now.get("held") and before["held"] != now["held"]:
        yield f"the weights or the tokenizer of the loaded model {label} have changed"
    elif bool(before.get("held")) != bool(now.get("held")):
        yield f"{label} was loaded by the caller in only one of the runs, so its weights may differ"


def model_id(model: Record) -> tuple[str, int | None]:
    return model["model"], model.get("untrained_seed")


def measured_models(record: Record) -> list[Record]:
    return [model for model in record.get("models", []) if model.get("units_done")]


def option_changes(earlier: Record, record: Record, free: Sequence[str] = ()) -> Iterator[str]:
    """Every argument, and then what the command made of them."""
    named = set(free)
    before, now = (earlier.get("call") or record["call"])["arguments"], record["call"]["arguments"]
    for name in {**before, **now}:
        words = [as_words(name, arguments.get(name)) for arguments in (before, now)]
        files = [
            [each["inputs"].get(word, word) for word in typed]
            for each, typed in zip((earlier, record), words, strict=True)
        ]
        if name not in ("model", *free) and words[0] != words[1] and files[0] != files[1]:
            named.add(name)
            texts = [" ".join(typed) or "not set" for typed in words]
            first = name == next(iter(now))  # the one argument that has no flag
            yield f"{f'the {name}' if first else flag_name(name)} {_worded(*texts)}"
    before, now = earlier.get("settings", {}), record["settings"]
    for name in {**before, **now}:
        if name not in named and before.get(name) != now.get(name):
            yield f"{name} {_change(before.get(name), now.get(name))}"


def content_changes(before: dict[str, str], now: dict[str, str]) -> Iterator[str]:
    """The tables as they were read. This catches those that a study's code makes."""
    if list(before.values()) != list(now.values()):
        names = [name for name in {**before, **now} if before.get(name) != now.get(name)]
        yield f"the input {listing(names or now)} has changed"


def _model_changes(earlier: Record, record: Record) -> Iterator[str]:
    """A model that gave no results, such as a misspelt one, may be dropped or replaced."""
    before = {model_id(model): model for model in earlier.get("models", [])}
    now = {model_id(model): model for model in record["models"]}
    measured = {model_id(model) for model in measured_models(earlier)}
    for key, model in before.items():
        if measured and key not in measured:
            continue
        if key not in now:
            if key[0] not in earlier.get("failed", ()):
                yield f"the model {key[0]} is no longer given"
        elif changed := [n for n in _HOW_A_MODEL_READS if model.get(n) != now[key].get(n)]:
            name = changed[0]
            yield f"{flag_name(name)} {_change(model.get(name), now[key].get(name))}"
        else:
            yield from changed_weights(model, now[key])
    if len(measured) == len(before):
        yield from (f"the model {key[0]} is new" for key in now if key not in before)


def _change(before: Any, now: Any) -> str:
    texts = ("not set" if v is None else json.dumps(v, ensure_ascii=False) for v in (before, now))
    return _worded(*texts)


def _worded(before: str, now: str) -> str:
    first, second = (
        t if len(t) <= _LONGEST_VALUE else t[:_LONGEST_VALUE] + "…" for t in (before, now)
    )
    return f"was {first} and is now {second}"
