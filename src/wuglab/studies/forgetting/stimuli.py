"""Sentences of several genres, some to adapt to and some held out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError
from wuglab.materials.markup import read_marked
from wuglab.materials.tables import Table
from wuglab.materials.treebanks import read_treebank
from wuglab.measures.texts import LOOKS_TOKENISED
from wuglab.studies.adaptation import read_labels

TREEBANK = "ud-english-ewt"
PHASES = ("prime", "test")

_SPLITS = {"train": "prime", "dev": "test", "test": "test"}
_HELD_OUT_SHARE = 1 / 3


@dataclass(frozen=True)
class Genre:
    primes: Table
    tests: Table

    def sample(self, n: int, random: np.random.Generator) -> "Genre":
        primes, tests = (
            part.subset(random.permutation(len(part))[:n]) for part in (self.primes, self.tests)
        )
        return Genre(primes, tests)


def treebank_genres() -> pd.DataFrame:
    """The training split to adapt to, and the other two held out: they share no document.

    Sentences that would pass for role markup or for tokenised text are left out.
    """
    rows = [
        (sentence.sent_id.partition("-")[0], phase, sentence.text)
        for split, phase in _SPLITS.items()
        for sentence in read_treebank(f"{TREEBANK}:{split}")
        if "{" not in sentence.text and not LOOKS_TOKENISED.search(sentence.text)
    ]
    return pd.DataFrame(rows, columns=["genre", "phase", "sentence"])


def read_genres(table: Table) -> tuple[dict[str, Genre], int]:
    """The genres, and how many repeated sentences were left out so that none is both kinds."""
    texts = pd.Series([sentence.text for sentence in read_marked(table)])
    frame = pd.DataFrame({"genre": table.items("genre"), "sentence": table.texts("sentence")})
    kept = ~texts.duplicated()
    if table.has("phase"):
        held_out = read_labels(table, "phase", PHASES) == "test"
    else:
        place = kept.groupby(frame["genre"]).cumsum()
        held_out = place > (1 - _HELD_OUT_SHARE) * kept.groupby(frame["genre"]).transform("sum")
    table = replace(table, frame=frame)
    genres = {}
    for name in frame["genre"].unique():
        own = kept & (frame["genre"] == name)
        genre = Genre(table.subset(own & ~held_out), table.subset(own & held_out))
        if not len(genre.primes) or not len(genre.tests):
            raise WuglabError(
                f"The genre {name} of {table.name} has {len(genre.primes)} sentences to adapt to "
                f"and {len(genre.tests)} to hold out, repeats aside. It needs some of each."
            )
        genres[name] = genre
    if len(genres) < 2:
        raise WuglabError(f"{table.name} has one genre, and forgetting needs two. Add another.")
    return genres, int((~kept).sum())
