"""The functions that a formula may call, and their arguments, matched as R matches them."""

from typing import Any

from wuglab.errors import listing
from wuglab.stats.syntax import Node

FACTORS = ("factor", "as.factor")
BASES = ("poly", "ns", "bs")  # each gives several columns
_PLAIN = ("log2", "log10", "log1p", "exp", "sqrt", "abs", "qlogis", "I", "offset", *FACTORS)

_WHOLE, _NUMBER, _NUMBERS = "a whole number from 1 to 50", "a number", "numbers, as in c(1, 2.5)"
_FLAG, _EITHER = "TRUE or FALSE", "TRUE, FALSE or a number"
_EDGES = {"intercept": _FLAG, "Boundary.knots": _NUMBERS}
_OPTIONS: dict[str, dict[str, str]] = {
    "log": {"base": _NUMBER},
    "scale": {"center": _EITHER, "scale": _EITHER},
    "poly": {"degree": _WHOLE, "raw": _FLAG},
    "ns": {"df": _WHOLE, "knots": _NUMBERS, **_EDGES},
    "bs": {"df": _WHOLE, "knots": _NUMBERS, "degree": _WHOLE, **_EDGES},
    **{name: {} for name in _PLAIN},
}


class UnsupportedError(Exception):
    """Its text goes on from "The formula ..."."""


def function_name(node: Node) -> str:
    """Empty unless the node is a call."""
    if node.kind != "call":
        return ""
    return node.text.removeprefix("splines::") if node.text[-4:] in ("::ns", "::bs") else node.text


def options(call: Node) -> dict[str, Any]:
    """The arguments after the first, by name. They are constants."""
    name = function_name(call)
    if name not in _OPTIONS:
        raise UnsupportedError(
            f"calls {call.text}(). The functions are {listing(sorted(_OPTIONS), 20)}; "
            "compute anything else as a column."
        )
    if call.parts[0].kind == "argument":
        raise UnsupportedError(f"has {call}. Give the column first, with no name before it.")
    left = dict(_OPTIONS[name])
    found = {}
    for part in sorted(call.parts[1:], key=lambda part: part.kind != "argument"):
        named = part.kind == "argument"
        keys = [key for key in left if key.startswith(part.text)] if named else list(left)[:1]
        if len(keys) != 1:
            takes = f"a column, then {listing(_OPTIONS[name])}" if _OPTIONS[name] else "one column"
            raise UnsupportedError(f"has {call}, but {name}() takes {takes}.")
        wanted = left.pop(keys[0])
        found[keys[0]] = _constant(part.parts[0] if named else part, wanted)
        if found[keys[0]] is None:
            raise UnsupportedError(f"has {call}, where {keys[0]} must be {wanted}.")
    return found


def _constant(node: Node, wanted: str) -> Any:
    if node.kind == "flag":
        return node.text.startswith("T") if wanted in (_FLAG, _EITHER) else None
    if wanted == _NUMBERS:
        values = [_constant(p, _NUMBER) for p in (node.parts if node.text == "c" else [node])]
        return None if None in values or not values else sorted(values)
    negative = node.kind == "sign" and node.text == "-"
    node = node.parts[0] if node.kind == "sign" else node
    if node.kind != "number" or wanted == _FLAG or float(node.text) == float("inf"):
        return None
    value = -float(node.text) if negative else float(node.text)
    if wanted == _WHOLE:
        return int(value) if value in range(1, 51) else None
    return value
