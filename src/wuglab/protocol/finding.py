"""Studies by name and by path. Light to import, so that listing them is instant."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from wuglab.disk import note_input
from wuglab.errors import WuglabError, listing

if TYPE_CHECKING:
    from wuglab.protocol.declaration import Study

ENTRY = "study.py"
_PACKAGE = "_wuglab_study"  # stands for the study's folder, so that `from .materials` works
_own_modules: list[ModuleType] = []  # those that the last study from a path brought in


def bundled() -> dict[str, Path]:
    """Each bundled study's folder, by its name."""
    entries = sorted((Path(__file__).parents[1] / "studies").glob(f"*/{ENTRY}"))
    return {entry.parent.name.replace("_", "-"): entry.parent for entry in entries}


def summary(folder: Path) -> str:
    """The first line of the study's docstring, read without running it."""
    tree = ast.parse((folder / ENTRY).read_text(encoding="utf-8"))
    return (ast.get_docstring(tree) or "").partition("\n")[0]


def find_study(source: str | os.PathLike[str] | Study) -> Study:
    """A bundled study's name never runs a file that happens to share it."""
    from wuglab.protocol.declaration import Study
    from wuglab.protocol.steps import Place, explained

    if isinstance(source, Study):
        return source
    if not isinstance(source, str | os.PathLike):
        raise WuglabError(f"A {type(source).__name__} is no study. Give a name, a path or a Study.")
    if isinstance(source, str) and source in bundled():
        return import_module(f"wuglab.studies.{bundled()[source].name}.study").study
    path = entry_file(source)
    with explained(Place(str(path), 1)):
        module = _run(path)
    found = {id(v): v for v in vars(module).values() if isinstance(v, Study)}
    if len(found) != 1:
        raise WuglabError(
            f"{source} declares {len(found)} studies. It needs one line like: study = "
            "wuglab.Study(...). For a file to start from, run: wuglab new PATH"
        )
    return next(iter(found.values()))


def entry_file(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    path = path / ENTRY if path.is_dir() else path
    if path.suffix != ".py" or not path.is_file():
        close = get_close_matches(str(source), bundled(), 1)
        if close:
            raise WuglabError(f"There is no study {source}. Did you mean {close[0]}?")
        raise WuglabError(
            f"There is no study {source}. Give the path of a .py file or of a folder with a "
            f"{ENTRY}, or choose from: {listing(bundled(), 50)}."
        )
    return path.resolve()


def own_modules() -> list[ModuleType]:
    return [module for module in _own_modules if sys.modules.get(module.__name__) is module]


def _run(path: Path) -> ModuleType:
    """Afresh each time, with the modules beside it, since the user is editing them."""
    for module in own_modules():
        del sys.modules[module.__name__]
    before = set(sys.modules)
    package = sys.modules[_PACKAGE] = ModuleType(_PACKAGE)
    package.__path__ = [str(path.parent)]
    spec = spec_from_file_location(f"{_PACKAGE}._study", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        with _importing_from(path.parent):
            spec.loader.exec_module(module)
    finally:
        new = [sys.modules[name] for name in sys.modules.keys() - before]
        _own_modules[:] = [each for each in new if _is_beside(each, path.parent)]
    for file in filter(None, (getattr(each, "__file__", None) for each in _own_modules)):
        note_input(file)
    return module


def _is_beside(module: ModuleType, folder: Path) -> bool:
    about = getattr(module, "__dict__", {})
    top, file = about.get("__name__", "").partition(".")[0], Path(about.get("__file__") or "")
    beside = file == folder / f"{top}.py" or file.is_relative_to(folder / top)
    return top == _PACKAGE or (beside and top not in ("", "wuglab"))


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """No bytecode is kept: it would hide an edit made within the same second."""
    writes, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.append(str(folder))
    invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = writes
