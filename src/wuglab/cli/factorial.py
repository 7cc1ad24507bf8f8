from typing import Annotated

from cyclopts import Parameter

import wuglab
from wuglab.cli import common, scoring


def factorial(
    table: common.TablePath,
    /,
    *,
    model: common.Models,
    factor: Annotated[list[str] | None, Parameter(metavar="COLUMN[=BASELINE]")] = None,
    role: Annotated[list[str] | None, Parameter(metavar="NAME")] = None,
    item: scoring.Item = "item",
    spillover: int = 0,
    correction: scoring.Correction = True,
    start_token: common.Start = "auto",
    loading: common.ModelFlags = common.MODEL_FLAGS,
    reading: common.TableFlags = common.TABLE_FLAGS,
    running: common.RunFlags = common.RUN_FLAGS,
) -> None:
    """Effects and interactions of crossed factors on each marked region's surprisal.

    Parameters
    ----------
    factor
        A column whose values each item has. Repeat it to cross factors. By default, condition.
        The baseline is its first value, unless you name one.
    role
        A region to test. By default, all that are marked.
    spillover
        Count this many words after each region with it.
    """
    running = running.named("factorial")
    run = wuglab.factorial(
        table,
        model,
        factor=factor or "condition",
        role=role or (),
        item=item,
        spillover=spillover,
        correction=correction,
        start_token=start_token,
        **common.keywords(loading, reading, running),
    )
    common.show_run(run, running.out)
