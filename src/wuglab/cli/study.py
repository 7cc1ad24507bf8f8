"""`wuglab study NAME` and `wuglab study PATH`, with a flag for each of the study's settings."""

import inspect
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from cyclopts import App, Parameter
from docstring_parser import parse_from_object

import wuglab
from wuglab.characters import printable
from wuglab.cli.parsing import described_options, help_group, with_flags
from wuglab.cli.printing import Arguments, print_run
from wuglab.disk import note_output
from wuglab.errors import WuglabError
from wuglab.flags import Flag, Option
from wuglab.options import TableOptions, chosen
from wuglab.protocol.finding import bundled, find_study, summary
from wuglab.protocol.settings import rules, shown

_EXPORT = Option(
    "export_stimuli",
    flag=Flag(
        "FILE", "Write the study's table, as a starting point for your own, and run nothing."
    ),
)


def study_app(arguments: Sequence[str]) -> App:
    """Only the study that the first argument names is imported."""
    app = App(name="study", help="Run a bundled study by NAME, or your own by PATH.")
    app.default(_list_studies)
    if not arguments or arguments[0].startswith("-"):
        return app
    source = arguments[0]
    study = find_study(source)

    def perform(given: Arguments) -> None:
        if (path := given.pop(_EXPORT.name)) is None:
            print_run("study", {"name": source} | given, study.name)
        else:
            options = chosen(given, TableOptions) | {n: given[n] for n in given.keys() & names}
            _export(source, given["stimuli"], options, Path(path))

    settings = list(_setting_flags(study.parts.settings))
    names = {setting.name for setting in settings}
    shared = [option for option in described_options(wuglab.study) if not option.positional]
    app.command(with_flags(perform, [*shared, _EXPORT], settings), name=source, help=study.question)
    return app


def _list_studies() -> None:
    """With neither, list the bundled studies."""
    studies = bundled()
    for name, folder in studies.items():
        print(f"{name:{max(map(len, studies))}}  {summary(folder)}")
    print("\nRun one with: wuglab study NAME. For its options, add --help.")
    print("Start your own with: wuglab new PATH")


def _setting_flags(settings: type) -> Iterator[inspect.Parameter]:
    """Each has its field's type, whatever that is, and the docstring under the field as help."""
    hints, group = get_type_hints(settings), help_group("This study")
    helps = {each.arg_name: each.description for each in parse_from_object(settings).params}
    for each in fields(settings):
        text = " ".join((helps.get(each.name) or "").split())
        if sizes := rules(settings)[each.name].sizes:
            quick, paper = shown(sizes["quick"]), shown(sizes["paper"])
            text += f" Default: {quick}, or {paper} at --size paper."
        hint: Any = Annotated[
            hints[each.name], Parameter(help=text, group=group, show_default=_default)
        ]
        yield inspect.Parameter(
            each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=hint
        )


def _default(value: object) -> str | None:
    return None if value is None or value is False else shown(value) or None


def _export(source: str, stimuli: str, options: Arguments, path: Path) -> None:
    from wuglab.tables.writing import require_format, write_table

    require_format(path)
    note_output(path)
    if path.exists():  # it may hold the user's edits by now
        raise WuglabError(f"{path} already exists. Remove it, or name another file.")
    frame = wuglab.stimuli(source, stimuli, **options)
    write_table(frame, path)
    command = shlex.join(["wuglab", "study", source, "--stimuli", str(path)])
    print(printable(f"Wrote {len(frame)} rows. Run them with: {command}"))
