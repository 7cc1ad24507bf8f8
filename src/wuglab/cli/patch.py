from typing import Annotated

from cyclopts import Parameter

import wuglab
from wuglab.cli import common, scoring


def patch(
    table: common.TablePath,
    /,
    *,
    model: common.Models,
    head: Annotated[list[str], Parameter(metavar="7-9|all")],
    item: scoring.Item = "item",
    correction: scoring.Correction = True,
    start_token: common.Start = "auto",
    loading: common.ModelFlags = common.MODEL_FLAGS,
    reading: common.TableFlags = common.TABLE_FLAGS,
    out: common.OutFile = None,
) -> None:
    """Score each sentence of a pair with a head's attention pattern taken from the other.

    Parameters
    ----------
    head
        A head as layer-head, both from 0, several with commas between them, or all.
    """
    from wuglab.cli.output import run_measure

    settings = {
        "head": ",".join(head),
        "item": item,
        "correction": correction,
        "start_token": start_token,
    }
    run_measure(wuglab.patch, table, model, settings, reading=reading, loading=loading, out=out)
