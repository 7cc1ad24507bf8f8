"""The seven structures: model-written lists, and the authors' own."""

import pandas as pd

import wuglab

# structure: family, voice, reduction
FEATURES = {
    "orc": ("relative", "active", "unreduced"),
    "orrc": ("relative", "active", "reduced"),
    "prc": ("relative", "passive", "unreduced"),
    "prrc": ("relative", "passive", "reduced"),
    "src": ("relative", "active", "unreduced"),
    "ocont": ("coordination", "", ""),
    "scont": ("coordination", "", ""),
}

_THINGS = ("text", "food", "machine", "garment", "artwork")
_AGENT = "the $agent_adjective $agent"
_PATIENT = "the $patient_adjective $patient"
_PATIENT_DOES = "{verb:$effect.2} the $witness_adjective $witness $time."
_AGENT_DOES = "{verb:$action.2} the $object_adjective $object $time."
_TEMPLATES = {
    "orc": f"{_PATIENT} that {_AGENT} $manner $verb.2 {_PATIENT_DOES}",
    "orrc": f"{_PATIENT} {_AGENT} $manner $verb.2 {_PATIENT_DOES}",
    "prc": f"{_PATIENT} that was $manner $verb.3 by {_AGENT} {_PATIENT_DOES}",
    "prrc": f"{_PATIENT} $manner $verb.3 by {_AGENT} {_PATIENT_DOES}",
    "src": f"{_AGENT} that $manner $verb.2 {_PATIENT} {_AGENT_DOES}",
    "ocont": f"{_PATIENT} $manner $verb.2 {_AGENT} and {_PATIENT_DOES}",
    "scont": f"{_AGENT} $manner $verb.2 {_PATIENT} and {_AGENT_DOES}",
}
# Half of the relativised nouns are people.
_FRAMES = [
    {
        "agent": "person",
        "agent_adjective": "person_adjective?",
        "patient": patient,
        "patient_adjective": f"{patient}_adjective?",
        "verb": f"on_{patient}",
        "manner": "manner?",
        "effect": "affect",
        "witness": "person",
        "witness_adjective": "person_adjective?",
        "action": f"on_{other}",
        "object": other,
        "object_adjective": f"{other}_adjective?",
        "time": "time?",
    }
    for thing, other in zip(_THINGS, _THINGS[1:] + _THINGS[:1], strict=True)
    for patient in ("person", thing)
]


def bundled_lists() -> pd.DataFrame:
    lexicon = wuglab.Lexicon.english()
    return _with_features(lexicon.priming_lists(_TEMPLATES, _FRAMES, primes=20, tests=50))


def published_lists() -> pd.DataFrame:
    """The authors' five lists, capitalised and with the full stop attached."""
    rows = [
        (number, phase, item, structure, line[0].upper() + line[1:].replace(" .", "."))
        for number in range(6, 11)
        for phase, folder in (("prime", "adapt"), ("test", "test"))
        for structure in FEATURES
        for item, line in enumerate(_lines(f"{folder}/list{number}_{structure}.txt"), 1)
    ]
    columns = ["list", "phase", "item", "structure", "sentence"]
    return _with_features(pd.DataFrame(rows, columns=columns))


def _lines(file: str) -> list[str]:
    text = wuglab.data_file("relative-clauses", file).read_text(encoding="utf-8")
    return [line.strip() for line in text.splitlines() if line.strip()]


def _with_features(lists: pd.DataFrame) -> pd.DataFrame:
    features = pd.DataFrame(FEATURES, index=["family", "voice", "reduction"]).T
    return lists.join(features, on="structure")
