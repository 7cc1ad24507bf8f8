"""The claims of Bhattacharya & van Schijndel (2020), and the comparisons that test them."""

from collections.abc import Iterator

import pandas as pd

from wuglab.experiments.prime.effects import Cell, Effects, crossing
from wuglab.experiments.prime.inference import Comparison, Conditions
from wuglab.studies.claims import Claim
from wuglab.studies.filler_gaps.materials import (
    ACCEPTABLE,
    CONSTRAINED,
    D_LINKED,
    SIGNS,
    UNACCEPTABLE,
)

SAME = "same sign"
FROZEN = "frozen wh-islands: D-linked - bare"
CLAIMS = {
    "acceptable primes": Claim(
        "Acceptable questions prime island violations more than their shuffled words do",
        "1.32 against 0.64",
        1,
    ),
    "unacceptable primes": Claim(
        "Island violations prime acceptable questions more than their shuffled words do",
        "1.58 against 0.60",
        1,
    ),
    "Subjacency: same sign - unrelated": Claim(
        "Subjacency is not learned: the same sign primes less than an unrelated construction",
        "1.33 against 1.51",
        -1,
    ),
    "ECP: same sign - opposite sign": Claim(
        "The Empty Category Principle is not learned: the same sign primes less than the opposite",
        "1.52 against 1.75",
        -1,
    ),
    "L-marking: same sign - opposite sign": Claim(
        "L-marking is not learned: the same sign primes less than the opposite",
        "1.27 against 1.76",
        -1,
    ),
    "D-linking: same sign - unrelated": Claim(
        "D-linked questions prime other D-linked constructions more than bare ones do",
        "1.80 against 1.64",
        1,
    ),
    FROZEN: Claim(
        "Unlike people, the frozen model finds wh-islands more surprising when D-linked",
        "D-linked > bare",
        1,
    ),
}


def comparisons(effects: Effects) -> Iterator[Comparison]:
    for name, conditions in existence(effects).items():
        yield Comparison(name, conditions, "existence")
    for constraint, conditions in constraints(effects).items():
        for rival in (name for name in conditions if name != SAME):
            pair = {name: conditions[name] for name in (SAME, rival)}
            yield Comparison(f"{constraint}: {SAME} - {rival}", pair, "constraints")
    yield Comparison(FROZEN, frozen_wh_islands(effects), "frozen")


def existence(effects: Effects) -> dict[str, Conditions]:
    """Priming across acceptability, by intact and by shuffled primes."""
    directions = {
        "acceptable primes": crossing(ACCEPTABLE, UNACCEPTABLE),
        "unacceptable primes": crossing(UNACCEPTABLE, ACCEPTABLE),
    }
    return {
        name: {"intact": effects.gain.mean(cells), "shuffled": effects.shuffled_gain.mean(cells)}
        for name, cells in directions.items()
    }


def constraints(effects: Effects) -> dict[str, Conditions]:
    """The same test sentences, by how the constraint relates the prime's construction to theirs."""
    found = {name: _balanced(effects, _by_sign(signs)) for name, signs in SIGNS.items()}
    linked = crossing(D_LINKED, list(D_LINKED), own=False)
    bare = [(D_LINKED[primed], tested) for primed, tested in linked]
    return found | {"D-linking": _balanced(effects, {SAME: linked, "unrelated": bare})}


def frozen_wh_islands(effects: Effects) -> Conditions:
    return {
        "D-linked": _frozen(effects, "wh_d_linked"),
        "bare": _frozen(effects, "wh"),
    }


def _by_sign(signs: dict[str, str]) -> dict[str, list[Cell]]:
    cells: dict[str, list[Cell]] = {SAME: [], "opposite sign": [], "unrelated": []}
    for primed, tested in crossing(CONSTRAINED, list(signs), own=False):
        related = SAME if signs.get(primed) == signs[tested] else "opposite sign"
        cells[related if primed in signs else "unrelated"].append((primed, tested))
    return {name: chosen for name, chosen in cells.items() if chosen}


def _balanced(effects: Effects, conditions: dict[str, list[Cell]]) -> Conditions:
    """Means over just the tested constructions that every condition has, weighted equally."""
    present = set(effects.gain.values.columns)
    tested = sorted(
        set.intersection(*({t for _, t in present & set(c)} for c in conditions.values()))
    )
    if not tested:
        return dict.fromkeys(conditions, effects.gain.mean([]))
    return {
        name: sum(effects.gain.mean(cell for cell in cells if cell[1] == t) for t in tested)
        / len(tested)
        for name, cells in conditions.items()
    }


def _frozen(effects: Effects, construction: str) -> pd.Series:
    """Nothing was adapted, so each matched set is an observation of its own."""
    values = effects.frozen.mean(c for c in effects.frozen.values.columns if c[1] == construction)
    once = values.rename("value").reset_index().drop_duplicates("matched_set")
    once["run"] = "set " + once["matched_set"].astype(str)
    return once.set_index(list(values.index.names))["value"]
