"""Small tables for the adaptation studies, and a way to see a plan without running it."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wuglab.studies.catalog import entry
from wuglab.studies.request import Request
from wuglab.studies.study import bundled_stimuli

_GARDEN_PATHS = bundled_stimuli("garden-paths")
_DATIVES = bundled_stimuli("datives")
SENTENCES = _GARDEN_PATHS.loc[_GARDEN_PATHS["condition"] == "filler", "sentence"].tolist()


def stories(genres=("tale", "tale", "report", "report"), n_sentences=5):
    """A word a row, with random numbers for times."""
    sentences = iter(SENTENCES)
    rows = [
        (f"s{story}", genre, sentence, word)
        for story, genre in enumerate(genres, 1)
        for sentence in range(1, n_sentences + 1)
        for word in next(sentences).split()
    ]
    words = pd.DataFrame(rows, columns=["story", "genre", "sentence", "word"])
    times = np.random.default_rng(0).normal(300, 20, len(words))
    return words.assign(zone=words.groupby("story").cumcount() + 1, rt=times)


SMALL = {
    "reading": stories(("tale", "report")),
    "garden-paths": _GARDEN_PATHS.groupby("condition").head(4).reset_index(drop=True),
    "datives": _DATIVES.groupby(["phase", "structure"]).head(2).reset_index(drop=True),
    "forgetting": pd.DataFrame({"genre": list("abc") * 3, "sentence": SENTENCES[:9]}),
}


def plan_of(name, stimuli, size="quick", seed=0, **settings):
    request = Request(name, None, stimuli, size, seed, "auto", {})
    return (
        entry(name)
        .module("protocol")
        .plan(request, entry(name).module("settings").Settings(**settings))
    )


def needs(*datasets):
    folder = Path(os.environ.get("WUGLAB_DATA", "."))
    present = all((folder / name).is_dir() for name in datasets)
    return pytest.mark.skipif(not present, reason=f"WUGLAB_DATA lacks {' or '.join(datasets)}")
