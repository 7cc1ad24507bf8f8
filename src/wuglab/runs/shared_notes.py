"""Notes that the seeds of one model share, each said once."""

import re
from collections.abc import Iterable

from wuglab.models.seed_names import BEFORE_SEED
from wuglab.stats.wording import joined

_VARYING = re.compile(rf"({BEFORE_SEED}\d+|\d+\.\d+)")


def once_for_all_seeds(notes: Iterable[str]) -> list[str]:
    """Notes are merged if they differ only in the seed and in decimals, which are then listed."""
    alike: dict[tuple[str, ...], list[list[str]]] = {}
    for note in notes:
        parts = _VARYING.split(note)  # the fixed text and the varying values alternate
        fixed = tuple(parts[::2]) if note.count(BEFORE_SEED) == 1 else (note,)
        alike.setdefault(fixed, []).append(parts)
    return [note for group in alike.values() for note in _merged(group)]


def _merged(group: list[list[str]]) -> list[str]:
    named = (each for note in group for each in note if each.startswith(BEFORE_SEED))
    seeds = [each.removeprefix(BEFORE_SEED) for each in named]
    if len(group) == 1 or len(set(seeds)) < len(group):  # a seed's own notes are about two things
        return ["".join(parts) for parts in group]
    text = ""
    for values in zip(*group, strict=True):
        if values[0].startswith(BEFORE_SEED):
            text += f" (seeds {joined(seeds)})"
        else:
            text += joined(values) if len(set(values)) > 1 else values[0]
    return [text]
