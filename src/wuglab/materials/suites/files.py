"""The files of test suites as tables, so that every command can read them."""

from pathlib import Path

from wuglab.materials.delimited import decode
from wuglab.materials.files import file_content
from wuglab.materials.suites.blimp import blimp_table
from wuglab.materials.suites.syntaxgym import SyntaxGym, read_syntaxgym
from wuglab.materials.table import Table


def suite_table(path: Path, name: str, encoding: str | None) -> Table:
    if path.suffix.lower() == ".jsonl":
        return blimp_table(decode(file_content(path), name, encoding), name)
    return syntaxgym_file(path, name, encoding).table


def syntaxgym_file(path: Path, name: str, encoding: str | None) -> SyntaxGym:
    return read_syntaxgym(decode(file_content(path), name, encoding), name)
