"""A long run in pieces. A piece is a run of some of the units, which the whole run later reuses."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from wuglab.errors import WuglabError
from wuglab.models.spec import ModelSpec
from wuglab.runs import resuming
from wuglab.runs.folder import RunFolder
from wuglab.runs.plan import Outcome, Plan, Unit
from wuglab.runs.record import Record, read_record
from wuglab.runs.resuming import model_id
from wuglab.runs.storage import is_whole_unit
from wuglab.runs.watching import Reads
from wuglab.runs.worker import Done, spec_id, unit_id

PIECE = "piece"  # among a record's settings
_log = logging.getLogger("wuglab")


def piece_of(plan: Plan, piece: str) -> Plan:
    """For "2/5", the second fifth of the work. No piece is empty."""
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", str(piece).strip())
    number, count = map(int, match.groups()) if match else (0, 0)
    if not 1 <= number <= count:
        raise WuglabError(f"--piece cannot be {piece!r}. For the second of five pieces, write 2/5.")
    if count > len(plan.units):
        raise WuglabError(
            f"This run can be cut into at most {len(plan.units)} pieces, not {count}."
        )
    start, stop = _cuts([unit.size for unit in plan.units], count)[number - 1 : number + 1]
    units = plan.units[start:stop]
    share = sum(unit.size for unit in units) / sum(unit.size for unit in plan.units)
    done = (
        f"Piece {number} of {count} is measured, with {len(units)} of the run's {len(plan.units)} "
        "units. A piece has no results of its own. For those, repeat the command without --piece, "
        "and name the pieces' folders after --reuse."
    )
    return replace(
        plan,
        settings={**plan.settings, PIECE: f"{number}/{count}"},
        units=units,
        combine=lambda tables: Outcome([done], {}, {}, ""),
        workload=plan.workload and round(plan.workload * share),
    )


class Pieces:
    """The folders of pieces, each checked against the record of the whole run.

    `changes` are the differences that the caller has vouched for with `keep_measurements`.
    """

    def __init__(
        self, paths: Sequence[str | Path], record: Record, keep_measurements: bool
    ) -> None:
        self._folders = [RunFolder(Path(path).expanduser()) for path in paths]
        self.changes = [
            change for piece in self._folders for change in _check(piece, record, keep_measurements)
        ]

    def join(
        self,
        units: list[Unit],
        describe: Callable[[ModelSpec], Record],
        store: Callable[[Unit, Done], None],
    ) -> list[Unit]:
        """Store the units that the pieces hold, and give the others."""
        left = []
        for unit in units:
            name = unit_id(unit)
            holders = (each for each in self._folders[::-1] if is_whole_unit(each.unit_file(name)))
            if (piece := next(holders, None)) is None:
                left.append(unit)
                continue
            model = _model_of(piece, unit.model)
            resuming.refuse_changed_model(piece, model, describe(unit.model))
            store(unit, Done(piece.unit_file(name).read_bytes(), model, [], Reads(), []))
        if joined := len(units) - len(left):
            _log.info(f"Joined {joined} units from the pieces. {len(left)} are left to measure.")
        return left


def _check(piece: RunFolder, record: Record, keep_measurements: bool) -> list[str]:
    """Refuses a piece of another run. Gives the changes that the caller has vouched for."""
    theirs = piece.record or read_record(piece.shown)
    models = {model_id(model): model for model in record["models"]}
    shared = [model for model in resuming.measured_models(theirs) if model_id(model) in models]
    if not shared:
        raise WuglabError(
            f"{piece.shown} has measured none of this run's models. Name them as the piece did."
        )
    ours = [models[model_id(model)] for model in shared]
    found = resuming.conflicts(theirs | {"models": shared}, record | {"models": ours})
    # The piece's machine has other paths, so its tables are compared as they were read.
    changed = [
        *resuming.option_changes(theirs, record, free=(PIECE, "name", "stimuli")),
        *resuming.content_changes(theirs.get("contents", {}), record["contents"]),
        *_file_changes(theirs, record),
        *resuming.unseen_changes(record),
        *resuming.software_changes(theirs, record),
    ]
    if found or (changed and not keep_measurements):
        keep = "" if found else " If no measurement is affected, add --keep-measurements."
        raise WuglabError(
            f"{piece.shown} is a piece of a different run: {'; '.join([*found, *changed][:8])}. "
            f"Repeat the piece's command without --piece, or leave the piece out.{keep}"
        )
    return [*theirs.get("kept_measurements", []), *changed]


def _file_changes(earlier: Record, record: Record) -> Iterator[str]:
    """Of the files that both have read so far, such as those of a user's study."""
    for name, checksum in earlier["inputs"].items():
        if record["inputs"].get(name, checksum) != checksum:
            yield f"the file {name} has changed"


def _model_of(piece: RunFolder, spec: ModelSpec) -> Record:
    model = next(each for each in (piece.record or {})["models"] if model_id(each) == spec_id(spec))
    return {name: value for name, value in model.items() if name != "units_done"}


def _cuts(sizes: list[int], count: int) -> list[int]:
    """Where each piece starts, and where the last one ends."""
    before, cuts = [0, *accumulate(sizes)], [0]
    for left in range(count, 1, -1):
        even = before[cuts[-1]] + (before[-1] - before[cuts[-1]]) / left
        places = range(cuts[-1] + 1, len(sizes) - left + 2)
        cuts.append(min((abs(before[place] - even), place) for place in places)[1])
    return [*cuts, len(sizes)]
