"""The claims of Bhattacharya & van Schijndel (2020)."""

from functools import partial

import wuglab

from .contrasts import CONSTRAINTS

FROZEN = "frozen wh-islands: D-linked - bare"
exists = partial(wuglab.Claim, expect="positive", figure="existence", main=True)
constraint = partial(wuglab.Claim, expect="negative", figure="constraints")

CLAIMS = [
    exists(
        "Acceptable questions prime island violations more than their shuffled words do",
        analysis="acceptable primes",
        published="1.32 against 0.64",
    ),
    exists(
        "Island violations prime acceptable questions more than their shuffled words do",
        analysis="unacceptable primes",
        published="1.58 against 0.60",
    ),
    constraint(
        "Subjacency is not learned: the same sign primes less than an unrelated construction",
        analysis="Subjacency: same sign - unrelated",
        published="1.33 against 1.51",
    ),
    constraint(
        "The Empty Category Principle is not learned: the same sign primes less than the opposite",
        analysis="ECP: same sign - opposite sign",
        published="1.52 against 1.75",
    ),
    constraint(
        "L-marking is not learned: the same sign primes less than the opposite",
        analysis="L-marking: same sign - opposite sign",
        published="1.27 against 1.76",
    ),
    constraint(
        "D-linked questions prime other D-linked constructions more than bare ones do",
        analysis="D-linking: same sign - unrelated",
        published="1.80 against 1.64",
        expect="positive",
    ),
    wuglab.Claim(
        "Unlike people, the frozen model finds wh-islands more surprising when D-linked",
        analysis=FROZEN,
        published="D-linked > bare",
        expect="positive",
    ),
]

# In percent of the mean gain, as gains vary tenfold with the model and the rate. It is the
# one advantage that the paper took for learning: D-linking's 1.80 against 1.64.
BOUND = 10
RIVALS = {"Subjacency": "unrelated", "ECP": "opposite sign", "L-marking": "opposite sign"}
ADJUSTED = [
    wuglab.Claim(
        f"With each prime's strength allowed for, agreeing on {name} adds to priming",
        analysis=f"{name}: adjusted advantage",
        expect="positive",
        main=True,
    )
    for name in CONSTRAINTS
]
PLANTED = [
    wuglab.Claim(
        f"The adjusted test finds a planted advantage of {BOUND}% for {name}",
        analysis=f"{name}: planted, adjusted contrast",
        expect="positive",
    )
    for name in RIVALS
]
