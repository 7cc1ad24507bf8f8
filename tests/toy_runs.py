"""A small experiment on stand-in models, for testing runs without torch."""

import os
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from wuglab import WuglabError, warn
from wuglab.models.spec import ModelSpec
from wuglab.runs.plan import Outcome, Plan, Unit


def note(event):
    """Keep a diary across processes, in the file that TOY_DIARY names."""
    if "TOY_DIARY" in os.environ:
        with Path(os.environ["TOY_DIARY"]).open("a") as file:
            file.write(f"{event} {os.getpid()}\n")


class ToyModel:
    def __init__(self, spec):
        self.origin = spec
        self.busy = False

    def describe(self):
        revision = os.environ.get("TOY_REVISION", "r1")
        return {"revision": revision, "kind": "causal", "dtype": "float32", "device": "cpu"}

    def tokens_per_second(self):
        return 10.0


@dataclass(frozen=True)
class ToySpec(ModelSpec):
    def load(self):
        if self.name.startswith("typo"):
            raise WuglabError(f"There is no model {self.name}.")
        note(f"load:{self.name}")
        return ToyModel(self)


def measure(job, part, hook=None):
    assert not job.model.busy, "two units share a model"
    job.model.busy = True
    try:
        note(f"start:{job.model.origin.name}:{part}")
        if hook:
            hook(job, part)
    finally:
        job.model.busy = False
    values = np.random.default_rng(job.seed).normal(len(job.model.origin.name), size=4)
    trials = {
        "item": ["007", "NA", "1.10", ""],
        "condition": ["a", "b", "a", "c"],
        "sentence": "We go.",
        "part": part,
        "value": values + np.array([0, 2, 0, 1]),
    }
    return {"trials": pd.DataFrame(trials)}


def wait_at_gate(gate, job, part):
    """Part 2 leaves a checkpoint and then waits until the gate exists."""
    if part == 2:
        (job.scratch / "checkpoint").write_text("half way")
        note("waiting")
        while not Path(gate).exists():
            time.sleep(0.02)


def complain(job, part):
    warn("The text looks tokenised.")


def wait_and_complain(gate, job, part):
    wait_at_gate(gate, job, part)
    complain(job, part)


def summarise(tables):
    trials = tables["trials"]
    means = trials.groupby("model", sort=False)["value"].mean().rename("effect").reset_index()
    claims = pd.DataFrame(
        [
            (model, "Values are above two.", "t = 9", f"{mean:.2f}", verdict, "none")
            for model, mean in means.to_numpy()
            for verdict in ["replicated" if mean > 2 else "reversed"]
        ],
        columns=["model", "claim", "published", "observed", "verdict", "deviations"],
    )
    return Outcome(
        findings=[f"The mean is {trials['value'].mean():.3f}."],
        tables={"claims": claims, "means": means, "trials": trials},
        figures={},
        methods="One paragraph.\n\nAnother.",
        captions={"claims": "Claims.", "means": "Means.", "trials": "Trials."},
        notes=["A note."],
        files={"refit.R": "# R\n"},
    )


def toy_plan(*models, parts=3, hook=None, seed=0, inputs=None, **settings):
    specs = [ToySpec(str(name)) for name in models or ["m"]]
    return Plan(
        command="toy",
        title="A toy experiment",
        seed=seed,
        settings={"parts": parts, **settings},
        inputs=inputs or {"items.csv": "abc"},
        units=[
            Unit(spec, ("part", part), partial(measure, part=part, hook=hook))
            for part in range(parts)
            for spec in specs
        ],
        combine=summarise,
        workload=3000,
    )


class Diary:
    """What `note` wrote, in any process."""

    def __init__(self, path):
        self.path = path
        path.touch()

    def entries(self, prefix=""):
        lines = [line.rsplit(" ", 1) for line in self.path.read_text().splitlines()]
        return [(event, int(pid)) for event, pid in lines if event.startswith(prefix)]

    def events(self, prefix=""):
        return [event for event, _ in self.entries(prefix)]

    def wait_for(self, prefix, ended):
        deadline = time.monotonic() + 120
        while not self.entries(prefix):
            assert time.monotonic() < deadline and not ended(), f"{prefix} never happened"
            time.sleep(0.05)
        return self.entries(prefix)[0][1]

    def clear(self):
        self.path.write_text("")


def own_gpu(job):
    return {"gpus": pd.DataFrame({"gpu": [os.environ["CUDA_VISIBLE_DEVICES"]]})}
