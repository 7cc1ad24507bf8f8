"""An option is declared once, in a command's function or in a group that it unpacks.

Internal names declare mock commands, which the public interface cannot do.
"""

import ast
import inspect
import pydoc
import shlex
import textwrap
from dataclasses import asdict
from typing import Annotated, Literal, Unpack, get_args

import pytest
from typing_extensions import TypedDict

import wuglab
from wuglab.cli.main import COMMANDS, build_app
from wuglab.commands.declaring import OutFile, table_command
from wuglab.flags import Flag, options_of
from wuglab.options import Columns, Correction, TableOptions, fields_of
from wuglab.runs.calls import current_call


def keywords(function):
    """Each keyword that Python takes, with its default if the signature has it."""
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            yield from ((key, ...) for key in get_args(parameter.annotation)[-1].__annotations__)
        else:
            yield name, parameter.default


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_flags_are_its_functions_parameters(name):
    expected = dict(keywords(getattr(wuglab, name)))
    app = build_app([name, "pro-drop"])[name]
    arguments = (app["pro-drop"] if name == "study" else app).assemble_argument_collection()
    flags = {each.field_info.name: each for each in arguments if each.show}
    if name == "surprisal":
        del expected["extras"]
        expected |= dict.fromkeys(["entropy", "rank", "frequency", "length"], False)
    if name == "study":
        del expected["name"], flags["export_stimuli"]
        flags = {n: f for n, f in flags.items() if "This study" not in str(f.parameter.group)}
    assert flags.keys() == expected.keys()
    for key, flag in flags.items():
        assert flag.parameter.help, f"{key} has no help"
        assert expected[key] in (..., flag.field_info.default)


def test_a_new_option_needs_only_its_declaration(command, monkeypatch):
    calls = []

    @table_command
    def data(
        *,
        shape: Literal["round", "flat"] = "round",
        size: Annotated[float, Flag("METRES")] = 1.5,
        by: Columns | None = None,
        tidy: Annotated[bool, Flag(negative="--raw")] = True,
        out: OutFile = None,
        **options: Unpack[TableOptions],
    ):
        """Made for this test.

        Args:
            size: How large it is.
        """
        calls.append(((shape, size, by, tidy, options.get("where")), current_call().record))

    monkeypatch.setattr(wuglab, "data", data)
    shown = " ".join(command("data --help").out.split())
    assert "--size METRES How large it is. [default: 1.5]" in shown
    line = "data --shape flat --size 2 --by a,b --raw --where x=1 --where y=2"
    assert command(f"{line} -o x.csv").status == 0
    data(shape="flat", size=2, by=["a", "b"], tidy=False, where={"x": 1, "y": 2}, out="x.csv")
    assert calls[0][0] == ("flat", 2.0, "a,b", False, ["x=1", "y=2"])
    for _, record in calls:
        assert shlex.split(record["command_line"])[1:] == line.split()
        assert record["call"]["arguments"]["size"] == 2 and "out" not in record["call"]["arguments"]
    assert command("data --shape square").status == 2
    with pytest.raises(wuglab.WuglabError, match="shape cannot be 'square'"):
        data(shape="square")
    with pytest.raises(TypeError, match="colour"):
        data(colour="red")


def test_a_shared_option_needs_only_its_key(command, monkeypatch):
    class Paint(TypedDict, total=False):
        """The paint.

        Attributes:
            coats: How many.
        """

        coats: Annotated[int, Flag(default=2)]
        is_dry: bool

    records = []

    @table_command
    def data(*, out: OutFile = None, **options: Unpack[Paint]):
        """Made for this test."""
        records.append(current_call().record)

    monkeypatch.setattr(wuglab, "data", data)
    shown = " ".join(command("data --help").out.split())
    assert "--coats INT How many. [default: 2]" in shown and "The paint" in shown
    assert command("data --is-dry -o x.csv").status == 0
    data(is_dry=True, out="x.csv")
    assert records[0] == records[1]
    assert records[0]["command_line"] == "wuglab data --is-dry"
    assert records[0]["call"]["arguments"] == {"coats": 2, "is_dry": True}


def public_functions(name):
    public = getattr(wuglab, name)
    if inspect.ismodule(public):
        return [getattr(public, each) for each in public.__all__]
    if inspect.isclass(public):
        return [f for n, f in inspect.getmembers(public) if n == "__init__" or n[0] != "_"]
    return [public]


@pytest.mark.parametrize("name", wuglab.__all__)
def test_a_public_signature_is_the_one_in_the_source(name):
    """Editors and type checkers read the source, and run nothing."""
    for function in filter(inspect.isfunction, public_functions(name)):
        file = inspect.unwrap(function).__code__.co_filename
        if not file.startswith(wuglab.__path__[0]):  # such as a dataclass's __init__
            continue
        written = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].args
        names = [node.arg for node in ast.walk(written) if isinstance(node, ast.arg)]
        assert sorted(inspect.signature(function).parameters) == sorted(names), function


def test_a_dataclass_takes_its_fields_from_the_declaration():
    class Paint(TypedDict, total=False):
        coats: Annotated[int, Flag(default=2)]
        correction: Annotated[Correction, Flag(default=True)]

    def paint(wall, *, colour: str = "red", **options: Unpack[Paint]): ...

    assert asdict(fields_of(Paint)(coats=3)) == {"coats": 3, "correction": True}
    assert asdict(fields_of(paint)()) == {"colour": "red"}


def test_a_priming_design_has_the_defaults_of_prime():
    design, command = dict(keywords(wuglab.PrimingDesign)), options_of(wuglab.prime)
    assert design.keys() - command.keys() == {"structures", "sample", "runs"}
    assert all(design[name] == command[name].default for name in design.keys() & command.keys())


def test_pythons_help_shows_a_commands_settings():
    shown = pydoc.render_doc(wuglab.heads, renderer=pydoc.plaintext)
    assert "min_instances: int = 50" in shown and "margin: By how much" in shown
