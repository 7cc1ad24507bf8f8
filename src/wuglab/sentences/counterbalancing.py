"""Presentation lists in a Latin square."""

from collections import Counter
from itertools import product
from math import lcm
from random import Random
from string import ascii_lowercase
from typing import Unpack

import pandas as pd

from wuglab.errors import WuglabError, listing, require_at_least
from wuglab.options import LatinSquareOptions, chosen, refuse_unknown
from wuglab.tables.origins import indexed
from wuglab.tables.reading import Table, TableSource, read_table

FILLER = "filler"
Conditions = tuple[str, ...]


def counterbalance(
    table: TableSource,
    *,
    reverse: bool = False,
    seed: int = 0,
    **options: Unpack[LatinSquareOptions],
) -> pd.DataFrame:
    """Lists that show each item once, with the conditions rotating over the items.

    The `options` are `condition` and `orders`, as in `wuglab.lists`: the column of conditions or
    several crossed columns, and the number of random orders. Each order gives a list for each
    condition, and with `reverse` as many again, read backwards. Rows whose condition is "filler"
    are in every list. Adds `list`, `order`, `direction` and `trial`.

    Groups of items that have no condition in common, such as two experiments, each rotate over
    their own conditions. Groups with two and three conditions need six lists.
    """
    refuse_unknown(options, LatinSquareOptions.__annotations__)
    rotation = chosen(options, LatinSquareOptions)
    condition, orders = rotation["condition"], rotation["orders"]
    require_at_least("orders", orders, 1)
    names = [condition] if isinstance(condition, str) else list(condition)
    source = read_table(table, required=["item", *names])
    filler = pd.Series(source.texts(names[0])).str.lower() == FILLER
    critical = source.subset(~filler)
    cells = pd.DataFrame({"item": critical.items("item"), "cell": critical.items(names)})
    items = _items(source, cells.set_axis(filler.index[~filler]))
    if not items:
        raise WuglabError(f"{source.name} has 0 conditions besides its fillers. Add the items.")
    if (n := lcm(*(len(rows) for _, rows in items))) > len(ascii_lowercase):
        raise WuglabError(f"The conditions of {source.name} need {n} lists. The limit is 26.")

    lists, frame = [], indexed(source)
    directions = ["forward", "reversed"] if reverse else ["forward"]
    for order in range(1, orders + 1):
        random = Random(f"{seed} {order}")
        trials, met = [], Counter[Conditions]()
        for conditions, rows in random.sample(items, len(items)):
            met[conditions] += 1
            trials.append([rows[(met[conditions] + turn) % len(rows)] for turn in range(n)])
        trials += [[row] * n for row in filler.index[filler]]
        random.shuffle(trials)
        for direction, turn in product(directions, range(n)):
            rows = [versions[turn] for versions in trials][:: 1 if direction == "forward" else -1]
            letter = ascii_lowercase[turn]
            name = f"{order} {direction} {letter}" if reverse else f"{order} {letter}"
            labels = {"list": name, "order": order, "direction": direction}
            lists.append(frame.iloc[rows].assign(**labels, trial=range(1, len(rows) + 1)))
    return pd.concat(lists)


def _items(source: Table, cells: pd.DataFrame) -> list[tuple[Conditions, list[int]]]:
    """Each item's conditions in alphabetical order, with the places of their rows."""
    in_order = cells.sort_values("cell", kind="stable").groupby("item")
    designs, items = set(in_order["cell"].agg(tuple)), []
    for item, rows in sorted(in_order, key=lambda group: group[1].index.min()):
        own = rows["cell"].tolist()
        # Items with one sentence each are more often misnumbered than a design of their own.
        alike = (each for each in designs if len(own) == 1 or not set(each).isdisjoint(own))
        if own != (levels := sorted(set().union(*alike))):
            raise source.error(
                rows.index.max(),
                f"item {item} has {listing(rows['cell'])}. Give it each of {listing(levels)} once. "
                "If these rows are different items, give them different names.",
            )
        items.append((tuple(levels), rows.index.tolist()))
    return items
