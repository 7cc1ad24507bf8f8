"""Reports from run folders alone: no model is loaded."""

from collections.abc import Sequence
from pathlib import Path

from wuglab.errors import WuglabError
from wuglab.options import Arguments
from wuglab.runs.run import Run, open_run

RunSource = Run | str | Path


def report_runs(runs: Sequence[RunSource | Sequence[RunSource]], settings: Arguments) -> Run:
    sources = [one for run in runs for one in ([run] if isinstance(run, Run | str | Path) else run)]
    if not sources:
        raise WuglabError("No run was given. Name the folder of one, or several to compare.")
    opened = [source if isinstance(source, Run) else open_run(source) for source in sources]
    homes = {run.home for run in opened}
    target = None if (out := settings.out) is None else Path(out).expanduser()
    if len(opened) == 1:
        run = opened[0]
        if target is not None and target.resolve() not in homes:
            run.save(target, overwrite=settings.overwrite)
        elif run.folder is not None and run.lacks_drawings():
            run.save(run.folder, overwrite=True)
        else:
            run.redraw()
        return run
    if target is not None and target.resolve() in homes:
        raise WuglabError(f"{out} is one of the runs to compare. Choose another folder with -o.")
    from wuglab.runs.comparison import compare  # draws with Altair, which is slow to import

    comparison = compare(opened)
    comparison.input_files = [file for run in opened for file in run.stored_files()]
    if target is not None:
        comparison.save(target, overwrite=settings.overwrite)
    return comparison
