"""The example item at the top of a report, for a study that does not choose its own."""

import pandas as pd

from wuglab.protocol.materials import Materials, factors
from wuglab.sentences.counterbalancing import FILLER
from wuglab.tables.columns import column_list

_MOST_SENTENCES = 4


def first_item(items: pd.DataFrame, materials: Materials) -> list[str]:
    """A line for each condition of the first item, or for two kinds of prime and one test."""
    if "sentence" not in items or "word" in items:
        return []
    labels = list(factors(materials)) or [n for n in ("condition", "structure") if n in items]
    rows = items[items[labels].ne(FILLER).all(axis=1)]
    if "phase" in rows and rows["phase"].nunique() > 1:
        labels = ["phase", *labels]
        rows = rows.drop_duplicates(labels)
        rows = pd.concat([rows[rows["phase"] != "test"][:2], rows[rows["phase"] == "test"][:1]])
    elif item := [name for name in column_list(materials.item) if name in rows]:
        rows = rows[item].head(1).merge(rows)
    rows = rows.drop_duplicates(labels).head(_MOST_SENTENCES) if labels else rows.head(1)
    # Where two factors share a level's name, the levels alone do not say which is which.
    levels = [level for name in labels for level in rows[name].dropna().unique() if level != ""]
    named, lines = "{} = {}" if len(set(levels)) < len(levels) else "{1}", []
    for row in (
        rows.filter([*labels, "context", "sentence"]).astype(object).fillna("").to_dict("records")
    ):
        label = ", ".join(named.format(name, row[name]) for name in labels if row[name] != "")
        label = label or "sentence"
        lines.append(f"{label}: {row.get('context', '')} {row['sentence']}".replace(":  ", ": ", 1))
    return lines
