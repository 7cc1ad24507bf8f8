"""A command's options, as its function declares them. The flags and the records come from these."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Required, Union, get_args, get_origin

from typing_extensions import get_original_bases, is_typeddict

REQUIRED: Any = inspect.Parameter.empty
# Titles in a command's help. The options under OUTPUT change no result, and are not recorded.
MODEL, READING, OUTPUT = "Model", "Reading the table", "Output"


@dataclass(frozen=True, repr=False)
class Flag:
    """Goes in an `Annotated` type, to say what the type does not about the option in a shell."""

    value: str | None = None  # what stands for the value in the help, such as COLUMN
    help: str | None = None  # of a shared type; a docstring that names the option comes first
    title: str | None = None  # of the part of the help that lists it
    # How a list is typed: --a x --a y; --a x,y; --a x y; or as files that follow one another.
    several: Literal["repeated", "commas", "spaces", "files"] | None = None
    short: str | None = None  # such as -m
    negative: str | None = None  # what switches it off, if not --no-NAME
    choices: tuple[str, ...] = ()  # if the shell has fewer than Python
    switches: Mapping[str, str] | None = None  # each item of the list is a flag, with this help
    hyphen: bool = False  # whether the value may start with one
    default: Any = None  # of a key of a TypedDict, which has no other place for it

    def __repr__(self) -> str:
        """Python's `help` prints a signature's annotations, where only the text is of use."""
        return repr(self.help or "")


@dataclass(frozen=True)
class Option:
    name: str
    types: tuple[Any, ...] = ()  # the members of its union
    default: Any = None
    flag: Flag = Flag()
    positional: bool = False  # in a shell
    group: type | None = None  # the TypedDict that declares it, if the signature does not

    @property
    def choices(self) -> tuple[Any, ...]:
        """Empty unless these are the only values that it takes."""
        kinds = [kind for kind in self.types if kind is not type(None)]
        if not all(get_origin(kind) is Literal for kind in kinds):
            return ()
        return tuple(choice for kind in kinds for choice in get_args(kind))


@cache
def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """Its parameters, and the keys of the TypedDict that its `**options` unpack."""
    found: list[Option] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            found += group_options(get_args(parameter.annotation)[-1])
            continue
        types, flag = unwrapped(parameter.annotation)
        positional = parameter.kind is not parameter.KEYWORD_ONLY and not flag.short
        found.append(Option(name, types, parameter.default, flag, positional))
    return {option.name: option for option in found}


def flag_name(name: str) -> str:
    return f"--{name.strip('_').replace('_', '-')}"


def group_options(group: type) -> Iterator[Option]:
    """The first line of a group's docstring is the title of its options in the help."""
    bases = [base for base in get_original_bases(group) if is_typeddict(base)]
    for base in bases:
        yield from group_options(base)
    for name, hint in group.__annotations__.items():
        if not any(name in base.__annotations__ for base in bases):
            types, flag = unwrapped(hint)
            title = flag.title or (group.__doc__ or "").partition(".")[0]
            default = False if types == (bool,) and flag.default is None else flag.default
            default = REQUIRED if get_origin(hint) is Required else default
            yield Option(name, types, default, replace(flag, title=title or None), group=group)


def unwrapped(hint: Any) -> tuple[tuple[Any, ...], Flag]:
    """The members of a union, and its `Flag`. A later one adds to that of a shared type."""
    if get_origin(hint) is Required:
        return unwrapped(get_args(hint)[0])
    if get_origin(hint) is Annotated:
        kind, *flags = get_args(hint)
        stated = {n: v for flag in flags for n, v in vars(flag).items() if v != getattr(Flag, n)}
        return unwrapped(kind)[0], Flag(**stated)
    if get_origin(hint) not in (Union, UnionType):
        return (hint,), Flag()
    members = [unwrapped(member) for member in get_args(hint)]
    flag = next((flag for _, flag in members if flag != Flag()), Flag())
    return tuple(kind for types, _ in members for kind in types), flag
