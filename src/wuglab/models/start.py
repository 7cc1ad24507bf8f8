"""The start token: which is asked for, and telling the user which was used."""

import logging
from contextlib import AbstractContextManager
from contextvars import ContextVar

from wuglab.context import set_to
from wuglab.errors import WuglabError
from wuglab.models.seed_names import any_seed_name
from wuglab.options import StartToken

POLICIES = ("auto", "add", "spaced", "none")
CHAT = "chat template"  # stands for the start token in a record
# That of the run in progress, so that no study has to pass it on to each measure.
_of_run: ContextVar[StartToken | None] = ContextVar("start_token", default=None)


def starting_with(start_token: StartToken) -> AbstractContextManager[None]:
    return set_to(_of_run, start_token)


def chosen_start(start_token: StartToken) -> StartToken:
    return (_of_run.get() or "auto") if start_token == "auto" else start_token


def require_start_token(value: object) -> None:
    """None is a word that most models have a token for, but nobody means that."""
    if (
        not isinstance(value, str)
        or not value
        or (value.lower() in POLICIES) != (value in POLICIES)
    ):
        raise no_such_start(value)


def no_such_start(value: object, why: str = "") -> WuglabError:
    return WuglabError(
        f"start_token cannot be {value!r}{why}. Choose from: auto, add, spaced, none, or the text "
        "of one token, such as '<|endoftext|>'."
    )


def is_in_run() -> bool:
    return _of_run.get() is not None


def log_start(label: str, token: str) -> None:
    before = {"none": "no start token", CHAT: "its chat template"}.get(token)
    before = before or f"the start token {token}"
    label = any_seed_name(label)  # so that a terminal shows it once for all
    logging.getLogger("wuglab").info(f"{label} reads each text with {before}.")
