import inspect
import re
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import get_type_hints

import pytest

import wuglab
from wuglab.cli.main import _COMMANDS

# A study's flags depend on the study.
NAMES = [name for commands in _COMMANDS.values() for name in commands if name != "study"]
EXTRAS = dict.fromkeys(["entropy", "rank", "frequency", "length"], "extras")


def flags(command):
    hints = get_type_hints(command)
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(hints[name]):
            yield from (field.name for field in fields(hints[name]))
        elif parameter.kind is not parameter.POSITIONAL_ONLY:
            yield name


def keywords(function):
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            kind = re.search(r"\w+Options", str(parameter.annotation))[0]
            yield from inspect.unwrap(function).__globals__[kind].__annotations__
        else:
            yield name


@pytest.mark.parametrize("name", NAMES)
def test_each_flag_is_a_keyword_of_the_commands_function(name):
    command = getattr(import_module(f"wuglab.cli.{name}"), name)
    assert {EXTRAS.get(flag, flag) for flag in flags(command)} <= {*keywords(getattr(wuglab, name))}
