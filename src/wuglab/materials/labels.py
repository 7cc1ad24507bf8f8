"""The one rule for columns that sort rows into groups: items, conditions, readers, lists."""

import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal

from wuglab.errors import listing, warn
from wuglab.materials.cells import is_missing, is_number
from wuglab.materials.columns import holds_text

# As R, EyeLink, pandas and Excel write them. `null` and `none` name real conditions.
_MISSING = frozenset({"NA", ".", "NaN", "#N/A", "N/A", "<NA>"})


def missing_labels(column: str, labels: Collection[str]) -> set[str]:
    """Which of a column's distinct labels mean that there is none."""
    if holds_text(column):
        return set()
    absent = {label for label in labels if label and is_missing(label)}
    if len(absent) < len(labels) and all(map(is_number, labels)):
        return absent
    return absent & _MISSING


def warn_of_lookalikes(column: str, table: str, cells: Iterable[str]) -> None:
    """Name the labels that are probably one label, typed in two ways."""
    spellings: dict[str | Decimal, list[str]] = {}
    for cell in dict.fromkeys(cells):
        if not is_missing(cell):
            spellings.setdefault(_likeness(cell), []).append(cell)
    alike = [group for group in spellings.values() if len(group) > 1]
    apart = [labels for group in alike if len(labels := {cell.strip() for cell in group}) > 1]
    if apart:
        warn(
            f"{column} in {table} has {_named(apart)}, which differ only in case, spaces or "
            "number format. They are kept apart: if they are the same, spell them alike."
        )
    if padded := [group for group in alike if len({cell.strip() for cell in group}) == 1]:
        warn(
            f"{column} in {table} has {_named(padded)}, which differ only in outer spaces. They "
            "are read as one, but R would keep them apart: remove the spaces."
        )


def _likeness(label: str) -> str | Decimal:
    if label.isascii() and label.isdecimal():
        return Decimal(label)
    folded = unicodedata.normalize("NFKC", label).casefold()
    bare = "".join(c for c in "".join(folded.split()) if unicodedata.category(c) != "Cf")
    number = bare.replace(",", ".")
    if number.removeprefix("-").replace(".", "", 1).isdecimal():
        return Decimal(number)  # exact, since a reader's number may have twenty digits
    return bare


def _named(groups: Iterable[Iterable[str]]) -> str:
    return listing((" and ".join(map(repr, sorted(group)[:4])) for group in groups), 5)
