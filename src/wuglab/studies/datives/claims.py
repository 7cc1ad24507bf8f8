"""What the paper found with datives, and how this run's results are worded beside it."""

import pandas as pd

from wuglab.studies.claims import Claim
from wuglab.studies.datives.analysis import (
    HIGH_RATE,
    SYNTAX,
    WORDS,
    advantage_name,
    gain_name,
    highest_stable_rate,
)
from wuglab.studies.datives.stimuli import STRUCTURES

_DOUBLE, _PREPOSITIONAL = STRUCTURES
_ADVANTAGES = {
    advantage_name(tested): Claim(
        f"New {tested} sentences gain more from their own form than from the other",
        "inferred from the fall with shared syntax",
        1,
    )
    for tested in STRUCTURES
}
CLAIMS = {
    gain_name(WORDS, _DOUBLE): Claim(
        "Double-object primes help the same words in the prepositional form", "fall of 94%", 1
    ),
    gain_name(SYNTAX, _DOUBLE): Claim(
        "Double-object primes help new double-object sentences", "fall of 84%", 1
    ),
    gain_name(WORDS, _PREPOSITIONAL): Claim(
        "Prepositional primes help the same words in the double-object form", "a fall", 1
    ),
    gain_name(SYNTAX, _PREPOSITIONAL): Claim(
        "Prepositional primes help new prepositional sentences", "a fall", 1
    ),
    **_ADVANTAGES,
    HIGH_RATE: Claim("Too high a rate hurts shared syntax first", "syntax before words", 1),
}


def observed(
    gains: pd.DataFrame, lr: float, model: str, analysis: str, test: pd.Series | None
) -> str:
    if analysis == HIGH_RATE:
        return _at_high_rate(highest_stable_rate(gains[gains["model"] == model]), lr, test)
    if test is None:
        return f"adapting diverged at the rate {lr:g}"
    if analysis in _ADVANTAGES:
        return f"own form {test['estimate']:+.2f} bits a token"
    return describe_gain(test["estimate"])


def describe_gain(bits: float) -> str:
    """A gain in bits a token as a change in perplexity."""
    return f"fall of {1 - 2**-bits:.0%}" if bits >= 0 else f"rise of {2**-bits - 1:.0%}"


def _at_high_rate(highest: float, lr: float, test: pd.Series | None) -> str:
    if not highest > lr:
        return f"no rate above {lr:g} ran without diverging"
    if test is None:
        return f"the highest stable rate, {highest:g}, hurt neither set"
    return f"from {lr:g} to {highest:g}, syntax loses {test['estimate']:+.2f} bits beyond words"
