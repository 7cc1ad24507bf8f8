"""A few stimuli and quick options for each bundled study, made with public names alone."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import made_responses
import numpy as np
import pandas as pd
import pytest
from made_trees import spanish_treebank

import wuglab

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


def first(frame, column, n):
    return frame[frame[column].isin(frame[column].unique()[:n])]


def few_structures(name):
    frame = first(first(wuglab.stimuli(name), "list", 2), "structure", 3)
    return frame.groupby(["list", "phase", "structure"]).head(2)


def few_verbs(name):
    frame = first(wuglab.stimuli(name), "pair", 3)
    return frame[frame["verb"].isin(frame["verb"].unique()[::8])]


def one_relation(name):
    frame = wuglab.stimuli(name)
    return first(frame[frame["relation"] == "dobj"], "item", 5)


def few_primes(name):
    frame = wuglab.stimuli(name)
    primes, tests = frame[frame["phase"] == "prime"], frame[frame["relation"] == "dobj"]
    primes = first(primes, "list", 3).groupby(["list", "condition"]).head(1)
    return pd.concat([primes, tests.groupby("condition").head(3)])


def few_targets(name):
    return wuglab.stimuli(name).groupby(["overlap", "structure"]).head(3)


def few_lessons(name):
    frame = wuglab.stimuli(name)
    frame = frame[frame["list"].isin(["noun and verb", "1", "2", "3"])]
    return frame[frame["item"].isin(["", "1", "2", "3"])]


HEAD = {"relation": "dobj", "head": "1-2"}
DESIGNS = {  # the tiny model, the stimuli and the options
    "context-priming": ("causal", few_targets, {}),
    "datives": ("causal", SMALL.get, {"repeats": 2}),
    "effect-sizes": (
        "causal",
        lambda _: made_responses.garden_paths(),
        {"times": made_responses.stories},
    ),
    "encapsulation": ("masked", one_relation, HEAD),
    "filler-gaps": ("causal", few_structures, {}),
    "forgetting": ("causal", SMALL.get, {}),
    "garden-paths": ("causal", SMALL.get, {}),
    "implicit-causality": ("masked", few_verbs, {}),
    "novel-words": ("causal", few_lessons, {"steps": 3}),
    "predictability": ("causal", lambda _: made_responses.small(), {"predictor": "bits"}),
    "primed-heads": ("masked", few_primes, HEAD),
    "priming-parts": (
        "causal",
        lambda name: first(wuglab.stimuli(name).query("construction == 'datives'"), "list", 3),
        {"primes": 1, "parts": "mlp"},
    ),
    "pro-drop": ("masked", few_verbs, {"epochs": 1, "treebank": spanish_treebank}),
    "reading": ("causal", SMALL.get, {}),
    "relative-clauses": ("causal", few_structures, {}),
}


def needs(*datasets):
    folder = Path(os.environ.get("WUGLAB_DATA", "."))
    present = all((folder / name).is_dir() for name in datasets)
    return pytest.mark.skipif(not present, reason=f"WUGLAB_DATA lacks {' or '.join(datasets)}")


def step_of(name, step, model, stimuli="bundled", **options):
    """The value of a step that precedes measuring, as a user's copy of the study sees it."""
    with TemporaryDirectory() as folder:
        copy = wuglab.new(Path(folder, "copy"), from_=name)
        head, settings, rest = copy.read_text(encoding="utf-8").partition("@study.settings")
        stop = f"@study.step\ndef stop({step}):\n    raise SystemExit({step})\n"
        copy.write_text(head + stop + settings + rest, encoding="utf-8")  # before the other steps
        with pytest.raises(SystemExit) as stopped:
            wuglab.study(copy, model, stimuli=stimuli, **options)
    return stopped.value.code
