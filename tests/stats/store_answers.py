"""Simulate the designs in lmertest/ and store R's answers for them.

python tests/stats/store_answers.py    # needs Rscript with lmerTest
"""

import io
import itertools
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from wuglab.stats.r_script import Refit, refit_script

FOLDER = Path(__file__).parent / "lmertest"
CASES = [
    Refit("paired", "paired", "y ~ condition + frequency + (1|item)"),
    Refit("paired ML", "paired", "y ~ condition + frequency + (1|item)", reml=False),
    Refit("singular", "paired", "opposed ~ condition + frequency + (1|item)"),
    Refit("nearly exact pairs", "paired", "exact ~ condition + (1|item)"),
    Refit("least squares", "paired", "y ~ condition * frequency"),
    Refit("odd names", "paired", "log(`rt ms`) ~ condition + `log freq` + (1|item)"),
    Refit("arithmetic", "paired", "-1000/`rt ms` ~ scale(frequency) + I(frequency^2/2) + (1|item)"),
    Refit("unbalanced", "unbalanced", "y ~ a + x + (1|item)"),
    Refit("unbalanced, crossed", "unbalanced", "y ~ a * b + (1|item) + (1|reader)"),
    Refit("unbalanced slopes", "unbalanced", "y ~ x + (x|item) + (x|reader)"),
    Refit("crossed", "crossed", "y ~ a + x + (1|item) + (1|reader)"),
    Refit("crossed ML", "crossed", "y ~ a + x + (1|item) + (1|reader)", reml=False),
    Refit("slopes", "crossed", "y ~ a + x + (1 + x|item) + (1 + a|reader)"),
    Refit("three effects", "crossed", "y ~ a * x + (1|item) + (a + x|reader)"),
    Refit("uncorrelated", "crossed", "y ~ x + (x||item) + (1|reader)"),
    Refit("slope alone", "crossed", "y ~ x + (0 + x|item)"),
    Refit("singular slope", "crossed", "y ~ a + z + (z|reader) + (1|item)"),
    Refit("nested", "crossed", "y ~ x + (1|group/member)"),
    Refit("interaction", "crossed", "y ~ a * b * x + (1|item) + (1|reader)"),
    Refit("sum", "crossed", "y ~ a * b + (a|reader) + (1|item)", contrasts="sum"),
    Refit("reference", "crossed", "y ~ a * b + (1|item)", reference={"b": "mid", "a": "old"}),
    Refit(
        "sum and reference", "crossed", "y ~ b + (1|item)", contrasts="sum", reference={"b": "mid"}
    ),
    Refit("factor and flag", "crossed", "y ~ factor(block) + late + (1|item)"),
    *(
        Refit(terms, "crossed", f"y ~ {terms} + (1|item)")
        for terms in [
            *("x:a", "x + x:b", "a:b", "b/a", "b/x", "0 + x + b + a", "a:b - 1", "x:a + b:z - 1"),
            *("(a + b + x)^2", "a * b * x - a:b:x", "b:a + a + b", "a:b + a:x", "(a + b)/x", "1"),
            *("x + I(2 * x) + z", "(a + b) * (x + z)", "(a + b + x + z)^3", "late:x"),
        ]
    ),
]


def paired(random):
    item = np.repeat(np.arange(1, 41), 2)
    plausible = np.tile([1, 0], 40)
    frequency = random.normal(4, 1, 80)
    own = random.normal(size=40)[item - 1]
    y = own + 0.5 * plausible - 0.2 * frequency + random.normal(0, 0.7, 80)
    columns = {
        "item": item,
        "condition": np.where(plausible, "plausible", "implausible"),
        "frequency": frequency,
        "log freq": np.log(frequency),
        "y": y,
        "opposed": own * (2 * plausible - 1) + random.normal(0, 0.7, 80),
        "exact": 100 * own + 0.1 * plausible + random.normal(0, 0.5, 80),
        "rt ms": np.exp(6 + y / 5),
    }
    return pd.DataFrame(columns)


def crossed(random):
    item, reader = np.array(list(itertools.product(range(18), range(16)))).T
    n, old = len(item), (item + reader) % 2
    x, b = random.normal(size=n), random.choice(["high", "low", "mid"], n)
    by_item, by_reader = random.normal(size=(18, 2))[item], random.normal(size=(16, 3))[reader]
    y = by_item[:, 0] + by_reader[:, 0] + (reader // 4) + random.normal(size=n) + (b == "low") / 2
    y += x * (0.4 + 0.5 * by_item[:, 1] + 0.5 * by_reader[:, 1]) + old * (0.3 + by_reader[:, 2])
    columns = {
        "item": item,
        "reader": reader,
        "group": reader // 4,
        "member": reader % 4,
        "a": np.where(old, "old", "new"),
        "b": b,
        "x": x,
        "z": random.normal(size=n),
        "block": random.choice([2, 5, 10], n),
        "late": random.random(n) < 0.5,
        "y": y,
    }
    return pd.DataFrame(columns)


def main():
    random = np.random.default_rng(1)
    FOLDER.mkdir(exist_ok=True)
    tables = {"paired": paired(random), "crossed": crossed(random)}
    kept = random.random(288) < 0.15 + tables["crossed"]["item"] / 24
    tables["unbalanced"] = tables["crossed"].loc[kept, ["item", "reader", "a", "b", "x", "y"]]
    for name, table in tables.items():
        table.round(3).to_csv(FOLDER / f"{name}.csv", index=False)
    script = subprocess.run(
        ["Rscript", "-"],
        input=refit_script(CASES),
        cwd=FOLDER,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    answers = pd.read_csv(io.StringIO(script.stdout)).drop(columns=["model", "method", "t"])
    answers.to_csv(FOLDER / "answers.csv", index=False, float_format="%.8g")
    settings = ("table", "formula", "reml", "contrasts", "reference")
    cases = [
        f"{json.dumps(case.analysis)}: {json.dumps({key: getattr(case, key) for key in settings})}"
        for case in CASES
    ]
    (FOLDER / "cases.json").write_text("{\n" + ",\n".join(cases) + "\n}\n")


if __name__ == "__main__":
    main()
