"""Binomial and Poisson models whose answers from R are stored, and the tables that they fit."""

import io
import os
import shutil
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

ANSWERS = Path(__file__).parent / "stats" / "lmertest" / "generalised.csv"
_RANDOM = ["(1|item)", "(1|item) + (1|reader)", "(x||reader) + (1|item)", "(a|item) + (x|reader)"]
_LME4 = ("cbpp", "VerbAgg", "grouseticks", "Arabidopsis")


@dataclass(frozen=True)
class Case:
    analysis: str
    table: str
    formula: str
    family: str
    weights: str | None = None
    reml: bool = True
    contrasts: str = "treatment"
    reference: dict = field(default_factory=dict)
    joint_modes: bool = False


def _case(table, family, formula, **settings):
    name = " ".join([table, family, formula, *map(str, settings.values())])
    return Case(name, table, formula, family=family, **settings)


CASES = [
    *(
        _case(f"seed{seed}", family, f"{response} ~ a * x + {_RANDOM[seed % 4]}")
        for seed in range(8)
        for family, response in [("binomial", "correct"), ("poisson", "count")]
    ),
    _case("seed0", "binomial", "cbind(hits, n - hits) ~ a + x + (a|reader) + (1|item)"),
    _case("seed0", "binomial", "cbind(hits, n - hits) ~ a + (1|reader)", weights="w"),
    _case("seed0", "binomial", "hits/n ~ a + x + (1|reader) + (1|row)", weights="n"),
    _case("seed0", "binomial", "correct ~ a + offset(x) + (1|reader)", weights="n"),
    _case("seed0", "binomial", "answer ~ a + (1|reader)", reference={"answer": "yes"}),
    _case("seed1", "binomial", "correct ~ a * x"),
    _case("seed1", "binomial", "cbind(hits, n - hits) ~ a + offset(x)", weights="w"),
    _case("seed1", "poisson", "count ~ a + x + offset(log(n))", weights="w"),
    _case("seed1", "poisson", "count ~ a + offset(log(n)) + (1|item) + (1|row)"),
    _case("seed1", "poisson", "count ~ a + (1|item)", weights="w"),
    _case("seed2", "gaussian", "y ~ a + offset(x) + (a|item) + (1|reader)", weights="w"),
    _case("seed2", "gaussian", "y ~ a + x + (1|item)", weights="1/n", reml=False),
    _case("seed2", "gaussian", "y ~ a + offset(x)", weights="w"),
    _case("cbpp", "binomial", "cbind(incidence, size - incidence) ~ factor(period) + (1|herd)"),
    _case("VerbAgg", "binomial", "r2 ~ scale(Anger) + Gender + btype + (1|id) + (1|item)"),
    _case(
        "grouseticks",
        "poisson",
        "TICKS ~ factor(YEAR) + scale(HEIGHT) + (1|BROOD) + (1|INDEX) + (1|LOCATION)",
    ),
    _case("Arabidopsis", "poisson", "total.fruits ~ factor(nutrient) * amd + (1|popu/gen)"),
    _case(
        "maze",
        "binomial",
        "slow ~ scale(wlen) + scale(unigramsurp) + (1|subject) + (1|sentid:sentpos)",
    ),
    _case("story", "binomial", "slow ~ scale(wlen) + (scale(wlen)|subject) + (1|sentid:sentpos)"),
]


@cache
def table(name):
    """None for other people's data that this computer lacks."""
    if name in _LME4:
        return _from_lme4().get(name)
    return _simulated(int(name[4:])) if name.startswith("seed") else _maze(name == "story")


def _simulated(seed):
    random = np.random.RandomState(seed)  # whose streams never change
    sizes = random.randint(14, 26, size=2)
    item, reader = np.indices(sizes).reshape(2, -1)
    n, old = len(item), (item + reader) % 2
    x, trials = random.normal(size=n).round(3), random.randint(1, 9, n)
    effects = np.column_stack([np.ones(n), old, x])
    eta = effects @ random.normal(0, 0.5, 3)
    for codes, size in zip((item, reader), sizes, strict=True):
        eta += (effects * random.normal(0, random.uniform(0.2, 1, 3), (size, 3))[codes]).sum(axis=1)
    correct = random.binomial(1, expit(eta))
    columns = {
        "row": np.arange(n),
        "item": item,
        "reader": reader,
        "a": np.where(old, "old", "new"),
        "x": x,
        "n": trials,
        "w": random.uniform(0.5, 2, n).round(2),
        "correct": correct,
        "answer": np.where(correct, "yes", "no"),
        "hits": random.binomial(trials, expit(eta)),
        "count": random.poisson(np.exp(eta / 2)),
        "y": (eta + random.normal(size=n)).round(3),
    }
    return pd.DataFrame(columns)[random.random_sample(n) < 0.85]


@cache
def _from_lme4():
    if not shutil.which("Rscript"):
        return {}
    script = 'for (n in commandArgs(TRUE)) write.csv(get(data(list = n, package = "lme4")))'
    done = subprocess.run(["Rscript", "-e", script, *_LME4], capture_output=True, text=True)
    parts = done.stdout.split('"",')[1:]  # each header starts so
    return {n: pd.read_csv(io.StringIO(f"_,{part}")) for n, part in zip(_LME4, parts, strict=False)}


def _maze(one_story):
    path = Path(os.environ.get("WUGLAB_DATA", ""), "natural-stories-maze", "boyce_2023.tsv")
    if not path.exists():
        return None
    rows = pd.read_csv(path, sep="\t")
    rows = rows[rows["docid"] == "Boar"] if one_story else rows
    return rows.assign(slow=(rows["rt"] > 1000).astype(int))
