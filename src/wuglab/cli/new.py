import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import wuglab
from wuglab.characters import printable


def new(
    path: Path, /, *, from_: Annotated[str | None, Parameter(name="--from", metavar="STUDY")] = None
) -> None:
    """Write a study that runs as it is, to change into your own.

    Parameters
    ----------
    path
        A new folder, or a new .py file.
    from_
        Copy this bundled study. By default, a small commented one.
    """
    file = wuglab.new(path, from_=from_)
    print(printable(f"Wrote {file}. Run it with: wuglab study {shlex.quote(str(path))}"))
