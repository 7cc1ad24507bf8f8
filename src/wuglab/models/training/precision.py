"""To a run that tunes, a 16-bit dtype means mixed precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

HALVES = ("mixed", "bfloat16", "float16")
# That of the run in progress, whose models have loaded in float32 all the same.
_of_run: ContextVar[bool] = ContextVar("mixed_precision", default=False)


@contextmanager
def tuning_with(mixed_precision: bool) -> Iterator[None]:
    token = _of_run.set(mixed_precision)
    try:
        yield
    finally:
        _of_run.reset(token)


def is_mixed(dtype: str) -> bool:
    return _of_run.get() or dtype in HALVES
