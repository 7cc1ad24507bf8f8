"""Layers as users name them: 0 is the embeddings, and N what the Nth block gives."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from wuglab.errors import WuglabError

Layers: TypeAlias = str | int | Sequence[str | int]


def parse_layers(value: Layers, last: int, label: str) -> list[int]:
    """From all, last, numbers and ranges such as 3-6."""
    parts: Iterable[object] = (
        [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
    )
    layers: set[int] = set()
    for name in ",".join(map(str, parts)).lower().split(","):
        ends = {"all": f"0-{last}", "last": str(last)}.get(name.strip(), name)
        found = re.fullmatch(r"\s*(\d{1,4})(?:-(\d{1,4}))?\s*", ends)
        if not found or not int(found[1]) <= int(found[2] or found[1]) <= last:
            raise WuglabError(
                f"{label} has no layer {name.strip()!r}. Write all, last, or numbers from 0, the "
                f"embeddings, to {last}, as in --layers 0,{last}."
            )
        layers.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return sorted(layers)
