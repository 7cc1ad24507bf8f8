"""Ordinal, Gamma and near-ceiling models whose answers from R are stored, and their tables."""

import io
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from generalised_designs import Case
from scipy.special import expit

ANSWERS = Path(__file__).parent / "stats" / "lmertest" / "ratings.csv"
MEANS = ANSWERS.with_name("rating_means.csv")
WORDS = ["awful", "poor", "fair", "good", "perfect"]
CROSSED = "rating ~ a * b + x + (1|reader) + (1|item)"
CEILING = "correct ~ a + (a|reader) + (a|item)"


def _case(table, family, formula, **settings):
    name = " ".join([table, family, formula, *map(str, settings)])
    return Case(name, table, formula, family=family, **settings)


CASES = [
    _case("ratings", "ordinal", CROSSED),
    _case("ratings", "ordinal", "rating ~ a + (a|reader) + (1|item)"),
    _case("ratings", "ordinal", "rating ~ a + offset(x) + (1|reader)", weights="w"),
    _case("ratings", "ordinal", "rating ~ a * b + x", contrasts="sum"),
    _case("ratings", "ordinal", "word ~ a + (1|item)", reference={"word": WORDS}),
    _case("ratings", "gamma", "rt ~ a * x"),
    _case("wine", "ordinal", "rating ~ temp + contact + (1|judge)"),
    _case("wine", "ordinal", "rating ~ temp * contact"),
    _case("soup", "ordinal", "SURENESS ~ PROD + (1|RESP) + (1|RESP:PROD)"),
    _case("ceiling9", "binomial", CEILING, joint_modes=True),
    _case("ceiling10", "binomial", CEILING, joint_modes=True),
]


@cache
def table(name):
    """None for other people's data that this computer lacks."""
    if name.startswith("ceiling"):
        return _answers(int(name[7:]))
    return _ratings() if name == "ratings" else _from_r(name)


def _design(random, readers, items, intercept, slope):
    reader, item = np.indices((readers, items)).reshape(2, -1)
    old, eta = (reader + item) % 2, 0
    for codes, size in ((reader, 1), (item, 0.6)):
        own = random.normal(0, [size * intercept, size * slope], (codes.max() + 1, 2))[codes]
        eta = eta + own[:, 0] + own[:, 1] * (old - 0.5)
    rows = pd.DataFrame({"reader": reader, "item": item, "a": np.where(old, "old", "new")})
    return rows, eta - 0.5 * old


def _ratings():
    random = np.random.RandomState(0)  # whose streams never change
    rows, eta = _design(random, 20, 16, 1, 1.2)
    x, far = random.normal(size=len(rows)).round(3), (rows["reader"] + rows["item"]) // 2 % 2
    rating = np.searchsorted([-2.2, -0.7, 0, 1.6], random.logistic(eta + 0.6 * x + far)) + 1
    return rows.assign(
        b=np.where(far, "far", "close"),
        x=x,
        w=random.randint(1, 4, len(rows)),
        rating=rating,
        word=np.array(WORDS)[rating - 1],
        rt=random.gamma(12, np.exp(6 + eta / 6 + x / 20) / 12).round(),
    )


def _answers(seed):
    random = np.random.RandomState(seed)
    rows, eta = _design(random, 24, 16, 0.8, 0.4)
    return rows.assign(correct=random.binomial(1, expit(4.5 + eta)))


def _from_r(name):
    if not shutil.which("Rscript"):
        return None
    script = f'write.csv(get(data({name}, package = "ordinal")), row.names = FALSE)'
    done = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True)
    return None if done.returncode else pd.read_csv(io.StringIO(done.stdout))
