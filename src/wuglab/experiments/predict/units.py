"""Which rows go together: those of one text or item, and those of one reader."""

from collections.abc import Sequence

import pandas as pd

from wuglab.experiments.predict.settings import Settings
from wuglab.options import Columns
from wuglab.stats.exclusions import READERS
from wuglab.tables.columns import column_list
from wuglab.tables.reading import Table


def reader_column(table: Table, read: Sequence[object]) -> str | None:
    """One that is named like readers' and tells apart the rows in which the same thing was `read`.

    A sentence's grammatical subject does not.
    """
    named = (table.column(name) for name in READERS if table.has(name))
    return next((name for name in named if not holds(table.texts(name), read)), None)


def without_readers(table: Table, columns: Columns | None, settings: Settings) -> list[str]:
    """A text is the same text whoever reads it."""
    readers = {table.column(name) for name in column_list(settings.reader or ())}
    return [name for name in column_list(columns or ()) if table.column(name) not in readers]


def item_labels(
    table: Table, columns: Columns, settings: Settings, texts: Sequence[object]
) -> list[str]:
    """Each row's label, without its reader's if the other columns keep each text together."""
    shared = without_readers(table, columns, settings)
    if shared and holds(labels := table.items(shared), texts):
        return labels
    return table.items(columns)


def holds(units: Sequence[object], texts: Sequence[object]) -> bool:
    """Whether each text lies in one unit."""
    return len(set(zip(texts, units, strict=True))) == len(set(texts))


def merged(units: list[str], texts: Sequence[object]) -> list[str]:
    """Units that hold the same texts are one unit, under the first of their names."""
    pairs = pd.DataFrame({"unit": units, "text": texts}).drop_duplicates()
    first: dict[frozenset[object], str] = {}
    held = pairs.groupby("unit")["text"].agg(frozenset)
    names = {unit: first.setdefault(its_texts, str(unit)) for unit, its_texts in held.items()}
    return [names[unit] for unit in units]
