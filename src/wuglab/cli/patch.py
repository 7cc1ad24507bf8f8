from typing import Annotated, Literal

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
    by: Literal["word", "role"] = "word",
    base: scoring.Base = "2",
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
        A head as layer-head, both from 0, several with commas between them, or all. Each is
        patched alone.
    by
        What a row of the result is.
    """
    from wuglab.cli.output import run_measure

    settings = {
        "head": ",".join(head),
        "item": item,
        "by": by,
        "base": base,
        "correction": correction,
        "start_token": start_token,
    }
    run_measure(wuglab.patch, table, model, settings, reading=reading, loading=loading, out=out)
