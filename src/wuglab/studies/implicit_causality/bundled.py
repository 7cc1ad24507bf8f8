"""The bundled stimuli: each model-labelled verb with each noun pair, in both orders."""

import re
from importlib.resources import files

import pandas as pd

from wuglab.errors import WuglabError
from wuglab.studies.implicit_causality.languages import LANGUAGES

# Nothing after the gap shows gender. Noun pairs take the two frames in turn.
_FRAMES = {
    "en": ("because ___ was like that.", "because ___ had changed."),
    "es": ("porque ___ era así.", "porque ___ había cambiado."),
    "it": ("perché ___ è così.", "perché ___ sta cambiando."),
}
_CONTRACTIONS = {
    "en": {},
    "es": {"a el ": "al ", "de el ": "del "},
    "it": {
        f"{preposition} {article}": stem + ending
        for preposition, stem in {"a": "a", "di": "de"}.items()
        for article, ending in {"il ": "l ", "lo ": "llo ", "la ": "lla ", "l'": "ll'"}.items()
    },
}


def bundled_stimuli(language: str) -> pd.DataFrame:
    if language not in _FRAMES:
        raise WuglabError(
            f"There are no bundled {LANGUAGES[language].name} stimuli. Add --stimuli published, "
            "or give a table of your own."
        )
    he, she = LANGUAGES[language].pronouns
    rows = [
        {
            "verb": verb["verb"],
            "lemma": verb["lemma"],
            "bias": verb["bias"],
            "pair": str(number + 1),
            "subject_pronoun": pronouns[0],
            "object_pronoun": pronouns[1],
            "sentence": _sentence(language, first, verb["verb"], second, number),
        }
        for verb in _rows("verbs.csv", language)
        for number, nouns in enumerate(_rows("nouns.csv", language))
        for first, second, pronouns in [
            (nouns["male"], nouns["female"], (he, she)),
            (nouns["female"], nouns["male"], (she, he)),
        ]
    ]
    return pd.DataFrame(rows)


def _sentence(language: str, first: str, verb: str, second: str, pair: int) -> str:
    frames = _FRAMES[language]
    text = f"{first} {verb} {second} {frames[pair % len(frames)]}"
    for apart, together in _CONTRACTIONS[language].items():
        text = re.sub(rf"(?<= ){apart}", together, text)
    return text[0].upper() + text[1:]


def _rows(file: str, language: str) -> list[dict[str, str]]:
    with files("wuglab.studies.implicit_causality").joinpath(file).open("rb") as source:
        table = pd.read_csv(source)
    return table[table["language"] == language].to_dict("records")
