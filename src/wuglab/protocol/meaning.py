"""What a coefficient compares, in words."""

from collections.abc import Sequence

import pandas as pd

from wuglab.protocol.fitting import variable_of
from wuglab.stats.contrasts import level_name
from wuglab.stats.formula import Formula


def comparison(
    coefficient: str, others: Sequence[str], formula: Formula, rows: pd.DataFrame, centred: bool
) -> str:
    """Such as "plural − singular, where verb is grammatical". Empty unless it is of plain columns.

    `others` are the fit's coefficients. `centred` factors are averaged over, not held at a level.
    """
    columns = [name for name in map(str, formula.predictors) if name in rows]
    baselines = {name: _baseline(rows[name], others) for name in columns}
    parts = {variable_of(part, columns): part for part in coefficient.split(":")}
    crossed = [
        name
        for term in formula.fixed.terms
        if parts.keys() < set(map(str, term))
        for name in map(str, term)
        if name not in parts
    ]
    if not all(name in baselines for name in (*parts, *crossed)):
        return ""
    said = [
        f"{part.removeprefix(name)} − {baselines[name]}" if part != name else f"for 1 more {name}"
        for name, part in parts.items()
    ]
    if any(part != name and not baselines[name] for name, part in parts.items()):
        return ""
    held = [
        f"averaged over {name}"
        if centred and baselines[name]
        else f"where {name} is {baselines[name] or 0}"
        for name in dict.fromkeys(crossed)
    ]
    return ", ".join([" × ".join(f"({s})" for s in said) if said[1:] else said[0], *held])


def _baseline(column: pd.Series, coefficients: Sequence[str]) -> str:
    """The one level that has no coefficient. Empty for numbers."""
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return ""
    parts = {part for name in coefficients for part in name.split(":")}
    levels = map(level_name, column.dropna().unique())
    lacking = [level for level in levels if f"{column.name}{level}" not in parts]
    return lacking[0] if len(lacking) == 1 else ""
