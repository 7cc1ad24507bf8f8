"""Small tables for the adaptation studies, and a way to see their steps without a model."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wuglab
from wuglab.protocol.engine import Engine
from wuglab.protocol.finding import find_study
from wuglab.protocol.testing import Tester

_GARDEN_PATHS = wuglab.stimuli("garden-paths").reset_index(drop=True)
_DATIVES = wuglab.stimuli("datives").reset_index(drop=True)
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


def steps_of(name, stimuli, size="quick", **settings):
    """Gives any step by its name. Made-up measurements go into its `known`."""
    engine = Engine(find_study(name), settings, stimuli=stimuli, size=size)
    engine.plan(None, name)
    return engine.values


def first_tests(steps, name, which=slice(1)):
    """The results of some of a study's tests. In a simulation, each `model` is one experiment."""
    return Tester("holm", {}).results(find_study(name)._tests[which], steps)


def needs(*datasets):
    folder = Path(os.environ.get("WUGLAB_DATA", "."))
    present = all((folder / name).is_dir() for name in datasets)
    return pytest.mark.skipif(not present, reason=f"WUGLAB_DATA lacks {' or '.join(datasets)}")
