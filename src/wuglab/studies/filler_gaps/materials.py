"""The constructions, the constraints that bear on them, and the model-written lists."""

from pathlib import Path

import pandas as pd

import wuglab

ACCEPTABLE = ("object", "bridge")
UNACCEPTABLE = ("adjunct", "wh", "subject", "left_branch", "coordinate", "complex_np", "non_bridge")
D_LINKED = {f"{bare}_d_linked": bare for bare in ("wh", "left_branch", "object")}
CONSTRUCTIONS = (*UNACCEPTABLE, *ACCEPTABLE, *D_LINKED)

# The status of extraction past a verb is disputed, so those two sets count only for existence.
CONSTRAINED = ("adjunct", "wh", "subject", "left_branch", "coordinate", "complex_np", "object")
# "-" violates the constraint and "+" obeys it.
SIGNS = {
    "L-marking": {"adjunct": "-", "subject": "-", "object": "+"},
    "Subjacency": {"wh": "-", "subject": "-", "left_branch": "-", "complex_np": "-"},
    "ECP": {"adjunct": "-", "subject": "-", "coordinate": "+", "object": "+"},
}

_THINGS = ("text", "food", "machine", "garment", "artwork")
_WORDS = {
    "leave": "leave, resign, complain, laugh, frown, hesitate, panic, smile, shrug, protest",
    "since": "because, after, before, although",
    "ask": "ask, wonder, inquire, forget, explain, discover",
    "why": "why, when, whether, where",
    "doubt": "doubt, deny, repeat, spread, reject, accept",
    "claim": "claim, rumor, allegation, suggestion, idea, news",
    "think": "think, say, believe, assume, suppose, imagine, suspect, guess",
    "whisper": "whisper, mutter, shout, mumble, murmur, yell, grumble, stammer",
}
_ASKER = "the $asker_adjective $asker"
_DOER = "the $doer_adjective $doer"
_TEMPLATES = {
    "adjunct": f"what did {_ASKER} $leave $since {_DOER} $verb.2 $time?",
    "wh": f"what did {_ASKER} $ask $why {_DOER} $verb.2 $time?",
    "subject": f"who did that $verb.2 the $thing $affect {_ASKER} $time?",
    "left_branch": f"whose did {_ASKER} $verb $thing $time?",
    "coordinate": f"what did {_ASKER} $verb and the $thing $time?",
    "complex_np": f"what did {_ASKER} $doubt the $claim that {_DOER} $verb.2 $time?",
    "non_bridge": f"how did {_ASKER} $whisper that {_DOER} $verb.2 the $thing $time?",
    "object": f"what did {_ASKER} $think that {_DOER} $verb.2 $time?",
    "bridge": f"how did {_ASKER} $think that {_DOER} $verb.2 the $thing $time?",
    "wh_d_linked": f"which $thing did {_ASKER} $ask $why {_DOER} $verb.2 $time?",
    "left_branch_d_linked": f"which $doer's did {_ASKER} $verb $thing $time?",
    "object_d_linked": f"which $thing did {_ASKER} $think that {_DOER} $verb.2 $time?",
}
_FRAMES = [
    {
        "asker": "person",
        "asker_adjective": "person_adjective?",
        "doer": "person",
        "doer_adjective": "person_adjective?",
        "verb": f"on_{thing}",
        "thing": thing,
        "time": "time?",
    }
    | {name: name for name in ("affect", *_WORDS)}
    for thing in _THINGS
]


def bundled_lists() -> pd.DataFrame:
    return wuglab.Lexicon.english(**_WORDS).priming_lists(_TEMPLATES, _FRAMES, primes=15, tests=25)


def published_list() -> Path:
    return wuglab.data_file("filler-gaps", "stimuli.tsv")
