"""What commands are declared with: their decorators, and the types of the options they share."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec, TypeVar, Unpack, get_origin

from typing_extensions import TypedDict

from wuglab.disk import guarding_inputs
from wuglab.errors import require_choice
from wuglab.flags import MODEL, OUTPUT, Flag, options_of
from wuglab.models.head_names import Heads
from wuglab.options import Arguments, as_arguments, refuse_unknown
from wuglab.tables.options import OtherTable

if TYPE_CHECKING:
    from wuglab.models.spec import ModelSource
    from wuglab.tables.reading import TableSource

_P = ParamSpec("_P")
_T = TypeVar("_T")

Table = Annotated[
    "TableSource",
    Flag(
        help="A .csv, .tsv or .txt file, a workbook, R, SPSS, Stata or Parquet data, or - for "
        "standard input. Several files, or a folder, make one table with a column file.",
        several="files",
        hyphen=True,
    ),
]
Models = Annotated[
    "ModelSource | Sequence[ModelSource]",
    Flag(
        "NAME",
        "A Hugging Face name, NAME@REVISION, a folder, or a .pt or .arpa file. Repeat it for "
        "several models.",
        MODEL,
        several="repeated",
        short="-m",
    ),
]
OutFile = Annotated[
    str | Path | None,
    Flag(
        "FILE",
        "Write a .csv, .tsv or .xlsx file, with its record beside it, and print nothing.",
        OUTPUT,
        short="-o",
    ),
]
PlotFile = Annotated[
    str | Path | None, Flag("FILE", "Draw the table as .svg, .pdf, .png or .json.", OUTPUT)
]


class AblationOptions(TypedDict, total=False):
    """Ablation.

    Attributes:
        ablate: Silence these attention heads (layer-head, both from 0).
        ablate_reference: Give each silenced head its mean output over this table's sentences, in
            place of zero.
    """

    ablate: Annotated[Heads | None, Flag("7-9,...", several="commas")]
    ablate_reference: OtherTable


def command(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Refuses unknown keywords and choices, and keeps the function from replacing its inputs."""
    return _checked(function, is_recorded=lambda keywords: False)


def table_command(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """A `command` whose call and inputs are recorded if it writes its table to `out`."""
    return _checked(function, is_recorded=lambda keywords: keywords.get("out") is not None)


def run_command(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """A `command` whose call and inputs are always recorded, so that `rerun` can repeat it."""
    vars(function)["is_recorded"] = True
    return _checked(function, is_recorded=lambda keywords: True)


def arguments_of(function: Callable[..., Any], values: dict[str, Any]) -> Arguments:
    """A command's keyword-only arguments. `values` are its `locals()`."""
    parameters = inspect.signature(function).parameters.values()
    return as_arguments({p.name: values[p.name] for p in parameters if p.kind is p.KEYWORD_ONLY})


def _checked(
    function: Callable[_P, _T], is_recorded: Callable[[dict[str, Any]], bool]
) -> Callable[_P, _T]:
    @wraps(function)
    def checked(*args: _P.args, **keywords: _P.kwargs) -> _T:
        _check_keywords(function, keywords)
        recording: Any = nullcontext()
        if is_recorded(keywords):
            from wuglab.runs.calls import bound, calling

            recording = calling(bound(function, args, keywords))
        with guarding_inputs(), recording:
            return function(*args, **keywords)

    return checked


def _check_keywords(function: Callable[..., Any], keywords: dict[str, Any]) -> None:
    options = options_of(function)
    # Python cannot tell, since `**options` swallows any keyword.
    if get_origin(inspect.get_annotations(function).get("options")) is Unpack:
        refuse_unknown(keywords, options)
    for name, value in keywords.items():
        if name in options and options[name].choices and value != options[name].default:
            require_choice(name, value, options[name].choices)
