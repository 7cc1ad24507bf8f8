"""A checksum of what a measure does and is given.

With it, a study whose analysis was edited keeps its measurements, and one whose measure was
edited is never resumed on the old ones.
"""

import ast
import inspect
import os
import textwrap
from collections.abc import Iterator, Mapping, Set
from functools import partial
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd


def fingerprint(value: Any, folder: Path) -> str:
    """Code counts only if it is the study's, which lives in `folder`."""
    digest = sha256()
    for part in _Walk(folder).parts(value):
        digest.update(part.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()


class _Walk:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.seen: dict[int, Any] = {}  # holds each object, so that its id is not reused

    def parts(self, value: Any) -> Iterator[str]:
        if value is None or isinstance(value, str | bytes | int | float | np.generic | os.PathLike):
            yield repr(value)
        elif isinstance(value, tuple | list):
            for item in (len(value), *value):
                yield from self.parts(item)
        elif isinstance(value, Mapping):
            yield from self.parts(list(value.items()))
        elif isinstance(value, Set):
            yield from sorted(map(repr, value))
        elif id(value) not in self.seen:
            self.seen[id(value)] = value
            yield from self.parts(self._contents(value))

    def _contents(self, value: Any) -> Any:
        if isinstance(value, pd.DataFrame | pd.Series):
            return value.to_csv()
        if isinstance(value, np.ndarray | pd.Index):
            return value.tolist()
        if isinstance(value, partial):
            return value.func, value.args, value.keywords
        if hasattr(value, "__wrapped__"):
            return value.__wrapped__
        if isinstance(value, FunctionType) and self._is_own(value.__code__.co_filename):
            names = sorted(set(_names(value.__code__)) & value.__globals__.keys())
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults = value.__defaults__, value.__kwdefaults__
            return _source(value), defaults, cells, [value.__globals__[name] for name in names]
        if isinstance(value, ModuleType):
            own = self._is_own(getattr(value, "__file__", None) or os.devnull)
            return _source(value) if own else value.__name__
        if isinstance(value, type):
            members = [getattr(m, "fget", getattr(m, "func", m)) for m in vars(value).values()]
            return value.__name__, [m for m in members if isinstance(m, FunctionType)]
        if callable(value) and hasattr(value, "__name__"):
            return value.__name__
        if hasattr(value, "pattern"):
            return value.pattern
        fields = getattr(value, "__dataclass_fields__", getattr(value, "__dict__", {}))
        return type(value), {name: getattr(value, name) for name in fields if name != "source"}

    def _is_own(self, file: str) -> bool:
        path = Path(file)
        if not path.exists():  # a notebook's cell
            return "<string>" not in file and "<frozen" not in file
        path = path.resolve()
        inside = path.is_relative_to(self.folder)
        return inside and "site-packages" not in path.relative_to(self.folder).parts


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _source(code: Any) -> Any:
    """As a tree, so that comments and line breaks do not count."""
    try:
        return ast.dump(ast.parse(textwrap.dedent(inspect.getsource(code))))
    except (OSError, SyntaxError):  # typed at a prompt, or a lambda in the middle of a call
        compiled = code.__code__
        return compiled.co_code, [c for c in compiled.co_consts if not isinstance(c, CodeType)]
