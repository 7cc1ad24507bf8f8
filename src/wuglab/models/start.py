"""The start token of the run in progress, so that no study has to pass it on to each measure."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from wuglab.options import StartToken

_of_run: ContextVar[StartToken] = ContextVar("start_token", default="auto")


@contextmanager
def starting_with(start_token: StartToken) -> Iterator[None]:
    token = _of_run.set(start_token)
    try:
        yield
    finally:
        _of_run.reset(token)


def chosen_start(start_token: StartToken) -> StartToken:
    return _of_run.get() if start_token == "auto" else start_token
