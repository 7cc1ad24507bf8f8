"""The claims of Prasad, van Schijndel & Linzen (2019), and the comparisons that test them."""

from collections.abc import Iterator
from itertools import pairwise

import pandas as pd

from wuglab.experiments.prime.effects import Effects, crossing, diagonal, ratio
from wuglab.experiments.prime.inference import Comparison, Conditions
from wuglab.studies.claims import Claim
from wuglab.studies.relative_clauses.materials import FEATURES

RELATIVES = ("orc", "orrc", "prc", "prrc", "src")
COORDINATIONS = ("ocont", "scont")
NAMES = {
    "orc": "unreduced object relatives",
    "orrc": "reduced object relatives",
    "prc": "unreduced passive relatives",
    "prrc": "reduced passive relatives",
    "src": "subject relatives",
    "ocont": "coordinations matched to object relatives",
    "scont": "coordinations matched to subject relatives",
}
# Whether voice matches, and whether reduction does.
_MATCHES = {
    "both match": (True, True),
    "voice only": (True, False),
    "reduction only": (False, True),
    "neither": (False, False),
}

CLAIMS = {
    f"primed {code}": Claim(
        f"{name.capitalize()} ({code}) prime themselves more than other structures",
        "same > different",
        1,
    )
    for code, name in NAMES.items()
} | {
    analysis: Claim(text, published, 1)
    for analysis, text, published in [
        (
            "primed with a relative",
            "Relatives prime other relatives more than coordination",
            "0.84 against 0.76",
        ),
        (
            "primed with a coordination",
            "Coordination primes the other coordination more than relatives",
            "1.05 against 0.71",
        ),
        (
            "both match - voice only",
            "Matching in voice and reduction beats matching in voice only",
            "1.18 against 0.86",
        ),
        (
            "voice only - reduction only",
            "Matching in voice beats matching in reduction",
            "0.86 against 0.80",
        ),
        (
            "reduction only - neither",
            "Matching in reduction beats matching in neither",
            "0.80 against 0.72",
        ),
        (
            "D same relative - same reduction",
            "D is higher for the same relative than for the same reduction",
            "1.46 against 1.17",
        ),
        (
            "D same reduction - any relative",
            "D is higher for the same reduction than for any relative",
            "1.17 against 1.10",
        ),
    ]
}
ANY_RELATIVE = "D any relative - 1"
UNTRAINED = Claim("Even an untrained model has D above 1 for any relative", "about 1.10", 1)


def comparisons(effects: Effects) -> Iterator[Comparison]:
    for name, conditions in families(effects).items():
        yield Comparison(name, conditions, "relatives")
    yield from _steps(matches(effects), "", "voice and reduction")
    ratios = class_ratios(effects)
    yield from _steps(ratios, "D ", "D")
    any_relative = ratios["any relative"]
    yield Comparison(ANY_RELATIVE, {"D": any_relative, "1": any_relative * 0 + 1}, "D")


def families(effects: Effects) -> dict[str, Conditions]:
    mean = effects.effect.mean
    return {
        "primed with a relative": {
            "other relatives": mean(crossing(RELATIVES, RELATIVES, own=False)),
            "coordination": mean(crossing(RELATIVES, COORDINATIONS)),
        },
        "primed with a coordination": {
            "other coordination": mean(crossing(COORDINATIONS, COORDINATIONS, own=False)),
            "relatives": mean(crossing(COORDINATIONS, RELATIVES)),
        },
    }


def matches(effects: Effects) -> Conditions:
    """The object and passive relatives, by the features that prime and test share."""
    cells = crossing(RELATIVES[:4], RELATIVES[:4])
    return {
        name: effects.effect.mean(cell for cell in cells if _shared(*cell) == shared)
        for name, shared in _MATCHES.items()
    }


def class_ratios(effects: Effects) -> Conditions:
    mean = effects.effect.mean
    cells = crossing(RELATIVES, RELATIVES)
    others = mean(crossing(RELATIVES, RELATIVES, own=False))
    alike, unlike = (
        mean(cell for cell in cells if _shared(*cell)[1] == same) for same in (True, False)
    )
    return {
        "same relative": ratio(mean(diagonal(RELATIVES)), others),
        "same reduction": ratio(alike, unlike),
        "any relative": ratio(others, mean(crossing(RELATIVES, COORDINATIONS))),
    }


def _shared(primed: str, tested: str) -> tuple[bool, bool]:
    (_, voice, reduction), (_, other_voice, other_reduction) = FEATURES[primed], FEATURES[tested]
    return voice == other_voice, reduction == other_reduction


def _steps(conditions: Conditions, prefix: str, family: str) -> Iterator[Comparison]:
    """Each condition against the next."""
    for first, second in pairwise(conditions):
        pair: dict[str, pd.Series] = {name: conditions[name] for name in (first, second)}
        yield Comparison(f"{prefix}{first} - {second}", pair, family)
