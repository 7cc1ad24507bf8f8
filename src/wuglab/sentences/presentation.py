"""The work of `lists`: what each participant sees, and in which order."""

import html
from collections import Counter
from collections.abc import Mapping
from random import Random
from typing import Any

import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.options import Arguments, LatinSquareOptions, chosen
from wuglab.sentences.as_read import as_read
from wuglab.sentences.counterbalancing import FILLER, counterbalance
from wuglab.tables.columns import column_list
from wuglab.tables.joining import MARKED, TRIAL_ID
from wuglab.tables.markup import read_marked
from wuglab.tables.reading import Table, TableSource, read_table

_CRITICAL = "critical"


def lists_table(
    source: TableSource, settings: Arguments, options: Mapping[str, Any]
) -> pd.DataFrame:
    fillers, seed, format = settings.fillers, settings.seed, settings.format
    rotation = chosen(options, LatinSquareOptions)
    factors, keys = column_list(rotation["condition"]), column_list(settings.item)
    required = [*keys, "sentence"]
    table = read_table(source, options, required=required, layouts=[[*required, *factors]])
    for name in factors:
        table.column(
            name, "Name the column of each factor with --condition, as in --condition A,B."
        )
    if keys != ["item"]:  # the analysis of the responses takes each item from this one column
        items = ["/".join(key).strip("/") for key in zip(*map(table.labels, keys), strict=True)]
        table = table.renamed({table.column("item"): "input_item"} if table.has("item") else {})
        table = table.with_columns(item=items)
    added = ["list", "trial", TRIAL_ID, MARKED]
    # PCIbex would take a column of either name as its own.
    added += {"csv": [], "pcibex": ["html", "group", "label"], "jspsych": ["html"]}[format]
    clashing = [table.column(name) for name in added if table.has(name)]
    table = _as_shown(table.renamed({name: f"input_{name}" for name in clashing}))
    # Only the rows' places are taken from the Latin square, whose columns replace the user's.
    design = table.with_columns(place_=range(len(table)))
    square = counterbalance(design, condition=factors, orders=rotation["orders"], seed=seed)
    more = _fillers(fillers, table, factors, options)
    random, parts = Random(seed), []
    for number, (_, places) in enumerate(square.groupby("list", sort=False)["place_"], 1):
        rows = pd.concat([table.frame.iloc[sorted(places)], *more], ignore_index=True)
        is_filler = rows[factors[0]].astype(str).str.lower() == FILLER
        cells = rows[factors].astype(str).agg("/".join, axis=1)
        trials = _ordered(cells.where(~is_filler, None), random)
        rows = _with_filler_items(rows, is_filler).iloc[trials].reset_index(drop=True)
        parts.append(pd.concat([_numbering(number, len(rows)), rows], axis=1))
    _warn_if_uneven(table, factors)
    frame = pd.concat(parts, ignore_index=True)
    if format != "csv":  # both tools show a text as HTML
        frame["html"] = [html.escape(text, quote=False) for text in frame["sentence"]]
    return frame.assign(group=frame["list"]) if format == "pcibex" else frame


def _warn_if_uneven(table: Table, factors: list[str]) -> None:
    critical = table.subset(pd.Series(table.texts(factors[0])).str.lower() != FILLER)
    designs = pd.Series(critical.items(factors)).groupby(critical.items("item")).agg(frozenset)
    for conditions, n_items in Counter(designs).items():
        if n_items % len(conditions):
            warn(
                f"{n_items} items do not divide among {len(conditions)} conditions, so a list has "
                "some conditions once more than others. The lists together are balanced."
            )


def _as_shown(table: Table) -> Table:
    """With the sentences as people will read them. The roles are kept in another column."""
    table = as_read(table, who="Participants will see")
    sentences = read_marked(table)
    if any(sentence.roles for sentence in sentences):
        table = table.with_columns(**{MARKED: table.texts("sentence")})
    return table.with_columns(sentence=[sentence.text for sentence in sentences])


def _fillers(
    source: TableSource | None, table: Table, factors: list[str], options: Mapping[str, Any]
) -> list[pd.DataFrame]:
    if source is None:
        return []
    fillers = read_table(source, {name: options.get(name) for name in ("encoding", "marks")})
    reserved = [name for name in ("list", "trial", TRIAL_ID, "group", "label") if fillers.has(name)]
    kinds = [name for name in factors if fillers.has(name)]
    names = {fillers.column(name): f"input_{name}" for name in reserved}
    names |= {fillers.column(name): f"filler_{name}" for name in kinds}
    frame = _as_shown(fillers.renamed(names)).frame
    for sentence in sorted(set(frame["sentence"]) & set(table.frame["sentence"])):
        raise WuglabError(
            f"{sentence!r} is in both {fillers.name} and {table.name}, so a participant could see "
            "it twice. Remove it from one."
        )
    return [frame.assign(**dict.fromkeys(factors, FILLER))]


def _with_filler_items(rows: pd.DataFrame, is_filler: pd.Series) -> pd.DataFrame:
    """A filler that shared a number with an item would be analysed as that item."""
    items = rows["item"].astype(str).fillna("")
    if items[is_filler].isin(["", *items[~is_filler]]).any() or items.duplicated().any():
        items = items.mask(is_filler, f"{FILLER}-" + is_filler.cumsum().astype(str))
    return rows.assign(item=items)


def _ordered(conditions: pd.Series, random: Random) -> list[int]:
    """A random order in which no condition follows itself. A filler has no condition.

    With as many fillers as items, every item follows a filler.
    """
    kinds, last = [None if pd.isna(each) else each for each in conditions], None
    if conditions.isna().sum() >= conditions.notna().sum():
        kinds, last = [kind and _CRITICAL for kind in kinds], _CRITICAL
    waiting = random.sample(range(len(kinds)), len(kinds))
    if conditions.nunique() == 1 and last is None:  # the only condition has to follow itself
        return waiting
    left, order = Counter(filter(None, kinds)), []
    while waiting:
        # A condition that would need more than every second place must come now.
        due = [kind for kind, n in left.items() if 2 * n > len(waiting)]
        allowed = [
            row
            for row in waiting
            if (kinds[row] in due if due else kinds[row] is None or kinds[row] != last)
        ]
        row = random.choice(allowed)
        waiting.remove(row)
        order.append(row)
        if last := kinds[row]:
            left[last] -= 1
    return order


def _numbering(number: int, n_trials: int) -> pd.DataFrame:
    trials = range(1, n_trials + 1)
    # A spreadsheet would make a date of 1-2.
    names = [f"L{number}T{trial}" for trial in trials]
    return pd.DataFrame({"list": number, "trial": trials, TRIAL_ID: names})
