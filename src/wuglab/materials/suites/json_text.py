"""JSON whose faults are told by their place in the file."""

import json
from typing import Any

from wuglab.errors import WuglabError

_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number"}


def parse_json(text: str, name: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text, parse_float=_number)
    except json.JSONDecodeError as error:
        raise WuglabError(
            f"{name}, line {first_line + error.lineno - 1}, is not valid JSON: {error.msg} at "
            f"character {error.colno}. SyntaxGym suites are .json, and BLiMP files .jsonl."
        ) from None
    except (RecursionError, ValueError):
        raise WuglabError(
            f"{name} nests too deep, or holds too long a number, to be a suite."
        ) from None


def field(record: Any, key: str, place: str, *kinds: type) -> Any:
    """A value that must be there, and of one of these kinds."""
    if not isinstance(record, dict) or key not in record:
        raise WuglabError(f"{place} has no {key}. Add it.")
    if not isinstance(record[key], kinds):
        shown = json.dumps(record[key])[:40]
        raise WuglabError(f"{place} has {key} = {shown}, where it needs {_KINDS[kinds[0]]}.")
    return record[key]


def _number(text: str) -> float:
    """Some writers spell the item 1 as 1.0."""
    value = float(text)
    return int(value) if value.is_integer() else value
