"""The sentences to tune on, in their unedited and edited forms."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing
from wuglab.experiments.tune.corpus import held_out_mask
from wuglab.materials.edits.corpus import EditedSentence, edit_corpus
from wuglab.materials.tables import Table
from wuglab.materials.treebanks import read_treebank

MOST_SENTENCES = 4000  # the paper's cap
LEAST_SENTENCES = 2
TREEBANKS = {
    "es": ("ud-spanish-ancora:dev", "ud-spanish-ancora:test"),
    "it": (
        "ud-italian-isdt:dev",
        "ud-italian-isdt:test",
        "ud-italian-vit:dev",
        "ud-italian-vit:test",
    ),
    "en": ("ud-english-ewt:train", "ud-english-ewt:dev", "ud-english-ewt:test"),
}


@dataclass(frozen=True)
class Corpora:
    treebanks: list[str]
    sentences: list[EditedSentence]
    held_out: list[bool]  # the same sentences in both corpora
    available: int  # before the cap

    def texts(self, stage: str, *, held_out: bool) -> list[str]:
        """`stage` is baseline or edited."""
        pairs = zip(self.sentences, self.held_out, strict=True)
        return [getattr(sentence, stage) for sentence, out in pairs if out == held_out]

    @property
    def checksum(self) -> str:
        texts = [(sentence.baseline, sentence.edited) for sentence in self.sentences]
        return hashlib.sha256(json.dumps([texts, self.held_out]).encode()).hexdigest()

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            [
                (s.sent_id, "validation" if out else "training", len(s.edits), s.baseline, s.edited)
                for s, out in zip(self.sentences, self.held_out, strict=True)
            ],
            columns=["sent_id", "split", "edits", "baseline", "edited"],
        )

    def edit_counts(self) -> pd.DataFrame:
        edits = pd.DataFrame(
            [(e.person, e.number, e.pronoun.lower()) for s in self.sentences for e in s.edits],
            columns=["person", "number", "pronoun"],
        )
        counts = edits.groupby(list(edits.columns), dropna=False).size().reset_index(name="edits")
        return counts.sort_values(["number", "person"], ascending=[False, True], ignore_index=True)


def make_corpora(
    treebanks: Sequence[str], language: str, stimuli: Table, *, most_words: int | None, seed: int
) -> Corpora:
    sources = [read_treebank(source) for source in treebanks or TREEBANKS[language]]
    names = [source.name for source in sources]
    verbs = {*stimuli.texts("verb"), *(stimuli.texts("lemma") if stimuli.has("lemma") else ())}
    found = edit_corpus(chain(*sources), language, test_verbs=sorted(verbs - {""}))
    if len(found) < LEAST_SENTENCES:
        raise WuglabError(
            f"Only {len(found)} sentences of {listing(names)} can be edited. Check that --language "
            "is the treebank's, and that it has Universal Dependencies features."
        )
    sentences = _sample(found, most_words, seed)
    return Corpora(
        names, sentences, held_out_mask([s.baseline for s in sentences], seed), len(found)
    )


def _sample(found: list[EditedSentence], most_words: int | None, seed: int) -> list[EditedSentence]:
    """A random sample under both caps, in the treebank's order."""
    order = np.random.default_rng(seed % 2**64).permutation(len(found))[:MOST_SENTENCES]
    if most_words is not None:
        words = np.cumsum([len(found[i].baseline.split()) for i in order])
        order = order[: max(LEAST_SENTENCES, int((words <= most_words).sum()))]
    return [found[i] for i in sorted(order)]
