"""The claims of Prasad, van Schijndel & Linzen (2019)."""

from functools import partial

import wuglab

NAMES = {
    "orc": "unreduced object relatives",
    "orrc": "reduced object relatives",
    "prc": "unreduced passive relatives",
    "prrc": "reduced passive relatives",
    "src": "subject relatives",
    "ocont": "coordinations matched to object relatives",
    "scont": "coordinations matched to subject relatives",
}
claim = partial(wuglab.Claim, expect="positive")
feature = partial(claim, figure="features")

CLAIMS = [
    *(
        claim(
            f"{name.capitalize()} ({code}) prime themselves more than other structures",
            analysis=f"primed {code}",
            published="same > different",
            figure="same-and-different",
        )
        for code, name in NAMES.items()
    ),
    feature(
        "Relatives prime other relatives more than coordination",
        analysis="primed with a relative",
        published="0.84 against 0.76",
        main=True,
    ),
    feature(
        "Coordination primes the other coordination more than relatives",
        analysis="primed with a coordination",
        published="1.05 against 0.71",
    ),
    feature(
        "Matching in voice and reduction beats matching in voice only",
        analysis="both match - voice only",
        published="1.18 against 0.86",
        main=True,
    ),
    feature(
        "Matching in voice beats matching in reduction",
        analysis="voice only - reduction only",
        published="0.86 against 0.80",
        main=True,
    ),
    feature(
        "Matching in reduction beats matching in neither",
        analysis="reduction only - neither",
        published="0.80 against 0.72",
    ),
]
RATIO_CLAIMS = [
    claim(
        "D is higher for the same relative than for the same reduction",
        analysis="D same relative - same reduction",
        published="1.46 against 1.17",
    ),
    claim(
        "D is higher for the same reduction than for any relative",
        analysis="D same reduction - any relative",
        published="1.17 against 1.10",
    ),
    claim(
        "Even an untrained model has D above 1 for any relative",
        analysis="D any relative - 1",
        published="about 1.10",
        observed="in the untrained control",
        untrained=True,
    ),
]
