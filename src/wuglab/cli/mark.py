from typing import Annotated

from cyclopts import Parameter

import wuglab
from wuglab.cli import common, scoring


def mark(
    table: common.TablePath,
    /,
    *,
    role: Annotated[list[str], Parameter(metavar="NAME=PLACE", consume_multiple=True)],
    item: scoring.Item = "item",
    reading: common.TableFlags = common.TABLE_FLAGS,
    out: common.OutFile = None,
) -> None:
    """Mark roles in sentences, as {name:words}, and list the rows that could not be marked.

    Parameters
    ----------
    role
        A place is a word's position (3, -1 for the last, 2..4), a /pattern/ (its first group, if
        it has one), the words or position in a column:NAME, or diff, where an item's sentences
        differ (diff:2 is the second such place). Repeat it for several roles.
    """
    from wuglab.cli.output import show_table

    show_table(wuglab.mark(table, role=role, item=item, out=out, **common.keywords(reading)), out)
