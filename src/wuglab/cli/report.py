from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import wuglab
from wuglab.cli import common


def report(
    folders: list[Path],
    /,
    *,
    out: Annotated[Path | None, Parameter(name=["--out", "-o"], metavar="DIR")] = None,
    overwrite: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
) -> None:
    """Draw a finished run's report again, or compare several runs. No model is loaded.

    Parameters
    ----------
    folders
        One run folder, or several to compare.
    out
        The folder for a comparison, by default runs/comparison, or for a copy of one run.
    overwrite
        Replace the run in that folder.
    """
    if out is None and len(folders) > 1:
        out = Path("runs", "comparison")
    run = wuglab.report(*folders, out=out, overwrite=overwrite)
    common.show_findings(run, run.folder)
