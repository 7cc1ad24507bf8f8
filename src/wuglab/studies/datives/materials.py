"""Datives in both forms, as primes and as tests, and the fillers among which primes are read."""

import re
from pathlib import Path

import pandas as pd

import wuglab

from .lexicon import TEMPLATES, generate

STRUCTURES = tuple(TEMPLATES)
FILLER = "filler"
PHASES = ("prime", "test")

_PUBLISHED_FILES = dict(zip(STRUCTURES, ("doubleobj", "prepobj"), strict=True))
_PUBLISHED_SPLITS = dict(zip(PHASES, ("dev", "test"), strict=True))
_WIKITEXT_BREAK = re.compile(r"(?<= \.) (?=[A-Z])")
_WIKITEXT_SPACING = re.compile(r" (?=[.,;:%)]|'s\b)|(?<=\() | @(?=[-,.]@ )|(?<=@[-,.])@ ")
_PLAIN_SENTENCE = re.compile(r"[A-Z][\w,;:%().'-]*( [\w,;:%().'-]+){4,39}\.")


def bundled_items() -> pd.DataFrame:
    fillers = Path(__file__).with_name("fillers.txt").read_text(encoding="utf-8").splitlines()
    return pd.concat([generate(), _as_fillers(fillers)], ignore_index=True)


def published_items() -> pd.DataFrame:
    """The authors' development set as primes and their test set as tests, with WikiText fillers."""
    parts = []
    for phase, split in _PUBLISHED_SPLITS.items():
        for structure, stem in _PUBLISHED_FILES.items():
            text = wuglab.data_file("datives", f"{stem}.{split}.txt").read_text(encoding="utf-8")
            sentences = text.replace(" .", ".").splitlines()
            items = [f"{phase}{line}" for line in range(1, len(sentences) + 1)]
            columns = {"item": items, "phase": phase, "structure": structure, "sentence": sentences}
            parts.append(pd.DataFrame(columns))
    wikitext = wuglab.data_file("wikitext-2", "valid.txt").read_text(encoding="utf-8")
    return pd.concat([*parts, _as_fillers(wikitext_sentences(wikitext))], ignore_index=True)


def wikitext_sentences(text: str) -> list[str]:
    """The sentences of 5 to 40 words with no unknown word or quotation, spaced as usual."""
    pieces = (piece for line in text.splitlines() for piece in _WIKITEXT_BREAK.split(line.strip()))
    sentences = (_WIKITEXT_SPACING.sub("", piece) for piece in pieces)
    plain = (sentence for sentence in sentences if _PLAIN_SENTENCE.fullmatch(sentence))
    return list(dict.fromkeys(sentence for sentence in plain if " '" not in sentence))


def _as_fillers(sentences: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"item": "", "phase": "", "structure": FILLER, "sentence": sentences})
