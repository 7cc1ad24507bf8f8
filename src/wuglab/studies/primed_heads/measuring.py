"""Adapt to each list of primes in turn, and read the heads on the test sentences."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pandas as pd

from wuglab.options import StartToken
from wuglab.progress import progress
from wuglab.runs.plan import Job, Tables
from wuglab.studies.encapsulation.attending import in_chosen_heads, one_start_token, usable
from wuglab.studies.encapsulation.heads import HeadSource, choose_heads
from wuglab.studies.primed_heads.materials import Materials


@dataclass(frozen=True)
class Procedure:
    materials: Materials
    heads: HeadSource
    start_token: StartToken
    lr: float
    seed: int  # the run's, so that orders do not depend on how the work is divided
    runs: tuple[tuple[str, int], ...]  # list and repeat


def measure(procedure: Procedure, job: Job) -> Tables:
    model = job.model
    start = one_start_token(model, procedure.start_token)
    tests = usable(model, procedure.materials.tests, start)
    heads, _ = choose_heads(model, tests, procedure.heads, start, job.seed)
    tests = tests.only(tests.design["relation"].isin(heads["relation"]))
    before = in_chosen_heads(model, tests, heads, start_token=start)
    readings = []
    with progress("Adapting to lists", len(procedure.runs)) as advance:
        for name, repeat in procedure.runs:
            # Matched primes get the same order and the same masks.
            seed = crc32(f"{procedure.seed} {name} {repeat}".encode())
            for condition, primes in procedure.materials.primes[name].items():
                ordered = primes.subset(np.random.default_rng(seed).permutation(len(primes)))
                with model.adapted(ordered, lr=procedure.lr, seed=seed, start_token=start):
                    after = in_chosen_heads(model, tests, heads, start_token=start)
                reading = pd.DataFrame({"before": before, "after": after}).reset_index()
                readings.append(reading.assign(list=name, repeat=repeat, primes=condition))
            advance(1)
    return {"heads": heads.assign(start_token=start), "readings": pd.concat(readings)}
