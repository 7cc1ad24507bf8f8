from typing import Annotated, Literal

from cyclopts import Parameter

import wuglab
from wuglab.cli import common


def attention(
    table: common.TablePath,
    /,
    *,
    model: common.Models,
    head: Annotated[list[str], Parameter(metavar="7-9|all")],
    source: Annotated[str, Parameter(metavar="ROLE")],
    target: Annotated[str, Parameter(metavar="ROLE")],
    pooling: Literal["mean", "first"] = "mean",
    weighting: Literal["none", "value-norm"] = "none",
    start_token: common.Start = "auto",
    loading: common.ModelFlags = common.MODEL_FLAGS,
    reading: common.TableFlags = common.TABLE_FLAGS,
    out: common.OutFile = None,
) -> None:
    """A head's attention from one role to another.

    Parameters
    ----------
    head
        A head as layer-head, both from 0, several with commas between them, or all.
    source
        The role that attends.
    target
        The role that is attended to.
    pooling
        For a source of several tokens: their mean, or the first alone.
    weighting
        value-norm weights attention by the length of what the head passes on.
    """
    from wuglab.cli.output import run_measure

    settings = {
        "head": ",".join(head),
        "source": source,
        "target": target,
        "pooling": pooling,
        "weighting": weighting,
        "start_token": start_token,
    }
    run_measure(wuglab.attention, table, model, settings, reading=reading, loading=loading, out=out)
