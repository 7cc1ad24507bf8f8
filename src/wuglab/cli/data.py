import sys

import wuglab
from wuglab.cli import common


def data(name: str | None = None, /, *, out: common.OutFile = None) -> None:
    """List or fetch the named data sets.

    Parameters
    ----------
    name
        Fetch this set and list its files. WUGLAB_DATA names a folder to look in first.
    """
    from wuglab.cli.output import show_table

    frame = wuglab.data(name, out=out)
    if name is None and out is None and sys.stdout.isatty():
        for row in frame.itertuples():
            print(f"{row.dataset:20}{row.status:12}{row.summary}")
            print(f"{'':32}{row.credit}. Licence: {row.licence}")
        return
    show_table(frame, out)
