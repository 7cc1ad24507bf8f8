"""The models whose terms, means, tests and predictions are compared with R's, and their tables."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import wuglab

ANSWERS = Path(__file__).parent / "stats" / "lmertest" / "after_fit.json"
_LME4 = ("sleepstudy", "cake", "cbpp")


@dataclass(frozen=True)
class Case:
    table: str
    formula: str
    shown: list = field(default_factory=list)  # keywords of fit, beyond the terms
    how: dict = field(default_factory=dict)

    @property
    def name(self):
        return f"{self.table}: {self.formula} {self.how or ''}".strip()


def _show(show, **more):
    return {"show": show, **more}


ANOVA, LR = _show("anova"), _show("lr")
OWN = [_show("variances"), _show("random"), _show("predictions")]
_FACTORIAL = [
    ANOVA,
    _show("means", of=["a", "b"]),
    _show("pairs", of=["b"], by=["a"]),
    _show("pairs", of=["b"], adjust="holm"),
]
_CURVED = [
    ANOVA,
    _show("means", of=["x"], by=["a"], at={"x": [-4, 0.3, 4]}),  # beyond the boundary knots too
    _show("slopes", of=["x"], by=["a"]),
]
_TERMS = [
    *("poly(x, 3)", "poly(x, degree = 2, raw = TRUE)", "poly(x, 1)", "splines::ns(x, 1)"),
    *("ns(x, df = 4)", "ns(x, knots = c(-0.5, 1), Boundary.knots = c(-1.5, 2))"),
    *("bs(x)", "bs(x, df = 6)", "bs(x, knots = 0, degree = 1)", "bs(x, 4, deg = 2)"),
    *(
        "scale(x, scale = FALSE)",
        "scale(x, center = FALSE)",
        "scale(x, center = 1, scale = 2)",
        "log(x + 9, base = 3)",
    ),
]
_CONTRASTS = [
    *("simple", "sum", "helmert", "successive", "polynomial"),
    ["sum", "b=helmert"],
    ["a=-0.5,0.5", "b=successive"],
    ["b=low:-1,high:1"],
    {"b": {"rise": {"low": -1, "high": 1}, "bend": [1, 1, -2, 0], "top": [0, 0, 0, 1]}},
]
_ORDER = {"b": ["low", "mid", "high"]}
_COUNTS = [ANOVA, LR, _show("means", of=["b"]), _show("pairs", of=["b"]), *OWN]
CASES = [
    *(Case("seed0", f"y ~ a * {term} + (1|item)", _CURVED) for term in _TERMS),
    Case("seed0", "y ~ 0 + ns(x, df = 3, intercept = TRUE) + (1|item)", [ANOVA]),
    Case("seed0", "y ~ poly(x, 2) + (poly(x, 2)|reader)", [ANOVA, _show("variances")]),
    Case("seed0", "gappy ~ scale(x, center = F) + ns(z, 3) + (1|item)", [_show("predictions")]),
    *(
        Case("seed1", "y ~ a * b + (1|reader)", [ANOVA], {"contrasts": c, "reference": _ORDER})
        for c in _CONTRASTS
    ),
    Case("seed1", "y ~ factor(block) + late + (1|item)", [], {"contrasts": ["block=1,0,-1"]}),
    *(
        Case(f"seed{seed}", formula, [*_FACTORIAL, *more])
        for seed, formula, more in [
            (2, "y ~ a * b + x + (a|reader) + (1|item)", [LR, *OWN]),
            (3, "y ~ a * b * x + (x||reader) + (1|item)", [_show("slopes", of=["x"], by=["b"])]),
            (4, "y ~ a * b * late + half + (1|reader) + (1|item)", [_show("pairs", of=["a", "b"])]),
            (5, "log(rt) ~ a * b + log(n) + (1|item)", []),
            (6, "y ~ a * b + offset(log(n)) + (1|reader/block)", OWN[:2]),
            (7, "y ~ a + b + half * x", [_show("means", of=["half"])]),
        ]
    ),
    Case("seed8", "y ~ b + (1|item)", [ANOVA, _show("pairs", of=["b"], adjust="bonferroni")]),
    Case("seed8", "y ~ a * b + (x|reader)", [*_FACTORIAL, *OWN], {"weights": "1/n"}),
    Case("seed8", "y ~ a + b + offset(z)", _FACTORIAL, {"weights": "n"}),
    Case("hole", "y ~ a * b + (1|item)", [*_FACTORIAL[:3], _show("pairs", of=["a", "b"])]),
    Case("seed9", "correct ~ a * b + (1|item)", _COUNTS, {"family": "binomial"}),
    Case("seed9", "count ~ b + x + offset(log(n)) + (1|item)", _COUNTS, {"family": "poisson"}),
    Case("sleepstudy", "Reaction ~ ns(Days, 3) + (Days|Subject)", [ANOVA, LR, *OWN[:2]]),
    Case("sleepstudy", "Reaction ~ poly(Days, 2) + (1|Subject)", [_show("slopes", of=["Days"])]),
    Case(
        "cake",
        "angle ~ recipe * temperature + (1|recipe:replicate)",
        [ANOVA, _show("means", of=["temperature"]), _show("pairs", of=["recipe"])],
        {"contrasts": ["recipe=helmert", "temperature=polynomial"]},
    ),
    Case(
        "cbpp",
        "cbind(incidence, size - incidence) ~ period + (1|herd)",
        [ANOVA, LR, _show("means", of=["period"]), _show("pairs", of=["period"]), *OWN[:2]],
        {"family": "binomial"},
    ),
    Case(
        "maze",
        "log(rt) ~ part * ns(unigramsurp, 3) + poly(wlen, 2) + (1|subject) + (1|sentid:sentpos)",
        [ANOVA, _show("pairs", of=["part"]), _show("slopes", of=["wlen"]), _show("variances")],
        {"contrasts": "successive"},
    ),
]


@cache
def table(name):
    """None where the data are not on this machine."""
    if name in _LME4:
        return _from_lme4().get(name)
    if name == "hole":
        return _simulated(10).query("not (a == 'old' and b == 'mid')").reset_index(drop=True)
    return _maze() if name == "maze" else _simulated(int(name.removeprefix("seed")))


def _simulated(seed):
    random = np.random.RandomState(seed)  # whose stream never changes
    item, reader = np.nonzero(random.random_sample((14, 12)) < 0.85)
    n, old = len(item), (item + reader) % 2
    x, b = random.normal(size=n), random.choice(["high", "low", "mid", "top"], n)
    by_reader, block = random.normal(size=(12, 4))[reader], random.choice([2, 5, 10], n)
    eta = random.normal(size=14)[item] + by_reader[:, 0] + old * (0.3 + by_reader[:, 1])
    eta += x * (0.4 + by_reader[:, 2]) + x**2 * by_reader[:, 3] / 2 + (b == "low") * 0.8
    y = eta + random.normal(size=n) + random.normal(size=(12, 11))[reader, block] / 2
    columns = {
        "item": item,
        "reader": reader,
        "a": np.where(old, "old", "new"),
        "b": b,
        "x": x,
        "z": random.normal(size=n),
        "half": random.choice([-0.5, 0.5], n, p=[0.3, 0.7]),
        "block": block,
        "late": random.random_sample(n) < 0.5,
        "n": random.randint(1, 9, n),
        "y": y,
        "gappy": np.where(random.random_sample(n) < 0.2, np.nan, y),
        "rt": np.exp(6 + y / 5),
        "correct": random.binomial(1, expit(eta)),
    }
    columns["count"] = random.poisson(columns["n"] * np.exp(eta / 4))
    return pd.DataFrame(columns).round(4)


@cache
def _from_lme4():
    if not shutil.which("Rscript"):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        script = "; ".join(
            f"data({n}, package = 'lme4'); save({n}, file = '{n}.rda')" for n in _LME4
        )
        if subprocess.run(["Rscript", "-e", script], capture_output=True, cwd=folder).returncode:
            return {}
        frames = {
            name: wuglab.table(Path(folder, f"{name}.rda")).reset_index(drop=True) for name in _LME4
        }
    # As words, so that R reads them back from CSV as factors, in the same order.
    return {
        name: frame.assign(
            **{c: "n" + frame[c].astype(str) for c in frame.select_dtypes("category")}
        )
        for name, frame in frames.items()
    }


def _maze():
    path = Path(os.environ.get("WUGLAB_DATA", ""), "natural-stories-maze", "boyce_2023.tsv")
    if not path.exists():
        return None
    rows = pd.read_csv(path, sep="\t").query("docid == 'Boar' and sentid < 16")
    part = pd.cut(rows["sentpos"], [0, 6, 14, 999], labels=["early", "later", "latest"])
    return rows.assign(part=part.astype(str)).reset_index(drop=True)
