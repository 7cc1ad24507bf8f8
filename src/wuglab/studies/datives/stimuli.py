"""Datives in both forms, as primes and as tests, and the fillers among which primes are read."""

import re
from dataclasses import dataclass, replace
from importlib.resources import files

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError
from wuglab.materials.datasets import dataset_file
from wuglab.materials.markup import read_marked
from wuglab.materials.tables import Table
from wuglab.studies.adaptation import read_labels
from wuglab.studies.datives.lexicon import TEMPLATES, generate

STRUCTURES = tuple(TEMPLATES)
FILLER = "filler"
PHASES = ("prime", "test")

_PUBLISHED_FILES = dict(zip(STRUCTURES, ("doubleobj", "prepobj"), strict=True))
_PUBLISHED_SPLITS = dict(zip(PHASES, ("dev", "test"), strict=True))
_WIKITEXT_BREAK = re.compile(r"(?<= \.) (?=[A-Z])")
_WIKITEXT_SPACING = re.compile(r" (?=[.,;:%)]|'s\b)|(?<=\() | @(?=[-,.]@ )|(?<=@[-,.])@ ")
_PLAIN_SENTENCE = re.compile(r"[A-Z][\w,;:%().'-]*( [\w,;:%().'-]+){4,39}\.")


@dataclass(frozen=True)
class Stimuli:
    table: Table  # item, phase, structure, sentence
    items: dict[str, pd.DataFrame]  # by phase: a row an item, with its table row for each structure
    fillers: np.ndarray


def bundled_items() -> pd.DataFrame:
    fillers = files(__package__).joinpath("fillers.txt").read_text(encoding="utf-8").splitlines()
    return pd.concat([generate(), _as_fillers(fillers)], ignore_index=True)


def published_items() -> pd.DataFrame:
    """The authors' development set as primes and their test set as tests, with WikiText fillers."""
    parts = []
    for phase, split in _PUBLISHED_SPLITS.items():
        for structure, stem in _PUBLISHED_FILES.items():
            text = dataset_file("datives", f"{stem}.{split}.txt").read_text(encoding="utf-8")
            sentences = text.replace(" .", ".").splitlines()
            items = [f"{phase}{line}" for line in range(1, len(sentences) + 1)]
            columns = {"item": items, "phase": phase, "structure": structure, "sentence": sentences}
            parts.append(pd.DataFrame(columns))
    wikitext = dataset_file("wikitext-2", "valid.txt").read_text(encoding="utf-8")
    return pd.concat([*parts, _as_fillers(wikitext_sentences(wikitext))], ignore_index=True)


def wikitext_sentences(text: str) -> list[str]:
    """The sentences of 5 to 40 words with no unknown word or quotation, spaced as usual."""
    pieces = (piece for line in text.splitlines() for piece in _WIKITEXT_BREAK.split(line.strip()))
    sentences = (_WIKITEXT_SPACING.sub("", piece) for piece in pieces)
    plain = (sentence for sentence in sentences if _PLAIN_SENTENCE.fullmatch(sentence))
    return list(dict.fromkeys(sentence for sentence in plain if " '" not in sentence))


def read_stimuli(table: Table) -> Stimuli:
    structures = read_labels(table, "structure", (*STRUCTURES, FILLER))
    is_dative = structures != FILLER
    datives = table.subset(is_dative)
    read_marked(table)
    frame = pd.DataFrame(
        {"item": "", "phase": "", "structure": structures, "sentence": table.texts("sentence")}
    )
    frame.loc[is_dative, "phase"] = read_labels(datives, "phase", PHASES)
    frame.loc[is_dative, "item"] = datives.items("item")
    items = {phase: _items(table, frame[frame["phase"] == phase], phase) for phase in PHASES}
    return Stimuli(replace(table, frame=frame), items, np.flatnonzero(~is_dative))


def _as_fillers(sentences: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"item": "", "phase": "", "structure": FILLER, "sentence": sentences})


def _items(table: Table, rows: pd.DataFrame, phase: str) -> pd.DataFrame:
    if rows.empty:
        raise WuglabError(f"{table.name} has no dative whose phase is {phase}. Add some.")
    unpaired = rows.duplicated(["item", "structure"]) | ~rows.duplicated("item", keep=False)
    if unpaired.any():
        index = int(unpaired.idxmax())
        raise table.error(
            index,
            f"the {phase} item {rows['item'][index]} needs one {' and one '.join(STRUCTURES)} "
            "sentence. Add the missing one, or remove the extra one.",
        )
    return rows.reset_index().pivot(index="item", columns="structure", values="index")
