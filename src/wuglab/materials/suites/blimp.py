"""BLiMP's JSON lines (Warstadt et al. 2020) as a table of minimal pairs."""

import re
from pathlib import PurePath

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError
from wuglab.materials.suites.json_text import field, parse_json
from wuglab.materials.table import Table

_SIDES = (("sentence_good", "acceptable", "1"), ("sentence_bad", "unacceptable", "0"))


def blimp_table(text: str, name: str) -> Table:
    rows: list[dict[str, str]] = []
    lines = []
    for number, line in enumerate(re.split(r"\r\n|[\r\n]", text), 1):
        if not line.strip():
            continue
        pair = parse_json(line, name, number)
        for key, condition, acceptable in _SIDES:
            sentence = field(pair, key, f"{name}, line {number},", str)
            rows.append(
                {
                    "suite": str(pair.get("UID") or PurePath(name).stem),
                    "item": str(pair.get("pairID", pair.get("pair_id", len(rows) // 2))),
                    "condition": condition,
                    "acceptable": acceptable,
                    "sentence": sentence,
                    **{k: str(pair[k]) for k in ("field", "linguistics_term") if k in pair},
                }
            )
            lines.append(number)
    if not rows:
        raise WuglabError(f"{name} is empty. It needs a line of JSON for each pair.")
    frame = pd.DataFrame(rows, dtype="str").fillna("")
    return Table(frame, name, np.arange(1, len(rows) + 1), np.array(lines))
