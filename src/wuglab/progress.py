"""Progress bars on standard error, drawn only in a terminal. Elsewhere, long work is logged."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from wuglab.characters import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_FIRST_LINE = 60  # seconds; each later line comes when the time so far has doubled


@cache
def _bars() -> "Progress":
    from rich import progress as bars  # slow to import, and short commands draw no bar
    from rich.console import Console

    console = Console(stderr=True)
    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        speed_estimate_period=24 * 3600,  # one unit of a run may take many minutes
        redirect_stdout=False,
        disable=not console.is_terminal or console.is_jupyter,
    )


@contextmanager
def progress(
    description: str, total: float, *, done: int = 0, logged: bool = True
) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar. Bars nest. `done` is what an earlier run did."""
    bars = _bars()
    if bars.disable:
        yield _Log(description, total, done).advance if logged else lambda amount: None
        return
    task = bars.add_task(printable(description), total=total, completed=done)
    bars.start()
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


class _Log:
    def __init__(self, description: str, total: float, done: float) -> None:
        self.description, self.total, self.earlier, self.done = description, total, done, done
        self.start, self.next_line = time.monotonic(), float(_FIRST_LINE)

    def advance(self, amount: float) -> None:
        self.done += amount
        elapsed = time.monotonic() - self.start
        if elapsed < self.next_line or not self.earlier < self.done < self.total:
            return
        self.next_line = 2 * elapsed
        left = elapsed * (self.total - self.done) / (self.done - self.earlier)
        logging.getLogger("wuglab").info(
            f"{self.description}: {self.done / self.total:.0%} done after "
            f"{describe_duration(elapsed)}. About {describe_duration(left)} left for this part."
        )


def describe_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    if seconds < 100 * 60:
        return f"{round(seconds / 60)} min"
    return f"{seconds / 3600:.1f} h"
