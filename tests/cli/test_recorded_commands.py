"""The command that a record gives is one that makes the same call, and released flags stay.

Internal names parse and record each command, since running them all would be too slow.
"""

import inspect
import shlex
from functools import wraps
from pathlib import Path

import pytest
from command_line import run_wuglab
from cyclopts import CycloptsError

import wuglab
from wuglab.cli.main import build_app
from wuglab.runs.calls import as_words, bound

TEXT = (Path(__file__).parents[1] / "release_0_1_0" / "commands.txt").read_text()
RELEASED = [line.split() for line in TEXT.splitlines()]
LINES = RELEASED.copy()
LINES += [["surprisal", "s.csv", "-m", "m", "--entropy", "--frequency", "--layers", "0,2"]]
LINES += [["fit", "s.csv", "y ~ x", "--ml", "--of", "a", "--of", "b", "--at", "x=1,2"]]
LINES += [["predict", "s.csv", "--within", "-1,30", "--no-keep-punctuated"]]
LINES += [["train", "a.txt", "b.txt", "--kind", "lstm", "--kind", "ngram"]]
NAMES = {words[0] for words in LINES} - {"study", "report", "data"}


class Called(Exception):
    pass


@pytest.mark.parametrize("name", sorted(NAMES))
def test_it_gives_the_same_arguments(name, monkeypatch):
    function = inspect.unwrap(getattr(wuglab, name))

    @wraps(function)
    def record_call(*args, **keywords):
        raise Called(bound(function, args, keywords).record)

    def recorded(words):
        with pytest.raises(Called) as called:
            run_wuglab(words)
        record = called.value.args[0]
        typed = {key: as_words(key, value) for key, value in record["call"]["arguments"].items()}
        return typed, shlex.split(record["command_line"])[1:]

    monkeypatch.setattr(wuglab, name, record_call)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    for words in (words for words in LINES if words[0] == name):
        arguments, again = recorded(words)
        assert recorded(again)[0] == arguments


def command_of(words):
    return " ".join(words[: 2 if words[0] == "study" else 1])


@pytest.mark.parametrize("command", dict.fromkeys(map(command_of, RELEASED)))
def test_a_command_takes_the_flags_of_an_earlier_release(command):
    app = build_app(command.split())
    lines = [words for words in RELEASED if command_of(words) == command]
    for words in lines:
        app.parse_args(words, exit_on_error=False, print_error=False)
    with pytest.raises(CycloptsError, match="--nonsense"):
        app.parse_args([*lines[0], "--nonsense"], exit_on_error=False, print_error=False)
