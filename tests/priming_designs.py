"""Small priming designs."""

import pandas as pd

from wuglab import Lexicon

_TEMPLATES = {
    "active": "the $agent {verb:$verb} the $theme.",
    "passive": "the $theme was {verb:$verb} by the $agent.",
    "cleft": "it was the $agent that {verb:$verb} the $theme.",
}
_WORDS = {
    "prime": {"noun": "cook, nurse, pilot, judge", "verb": "helped, called, warned"},
    "test": {"noun": "dog, cat, fox, owl", "verb": "chased, heard, bit"},
}


def stimuli(lists=1, primes=3, tests=3):
    frame = {"agent": "noun", "theme": "noun", "verb": "verb"}
    parts = [
        Lexicon(_WORDS[phase])
        .sentences(_TEMPLATES, [frame], n * lists)
        .assign(phase=phase)
        .assign(list=lambda sets, n=n: ((sets["item"] - 1) // n + 1).astype(str))
        for phase, n in (("prime", primes), ("test", tests))
    ]
    return pd.concat(parts, ignore_index=True)


def changed(row, column, value):
    frame = stimuli(lists=2)
    frame.loc[row, column] = value
    return frame
