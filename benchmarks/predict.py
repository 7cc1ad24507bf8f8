"""`predict` without the scoring: five predictors, on simulated readers.

python benchmarks/predict.py
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import wordfreq
from harness import describe_machine, timed

import wuglab

READERS, WORDS_A_TEXT, PREDICTORS = 30, 20, list("abcde")


def simulated(rows, path):
    random, n = np.random.default_rng(0), rows // READERS
    words = pd.DataFrame(random.gamma(3, 3, (n, len(PREDICTORS))).round(3), columns=PREDICTORS)
    words["word"] = random.choice(wordfreq.top_n_list("en", 5000), n)
    words["text"], words["position"] = divmod(words.index, WORDS_A_TEXT)
    table = pd.concat(words.assign(reader=reader) for reader in range(READERS))
    table["rt"] = (300 + 2 * table["a"] + random.normal(0, 50, len(table))).round()
    table.to_csv(path, index=False)


def seconds(rows, folder):
    """From the file to the run's folder, with its tables, figures and report."""
    simulated(rows, path := Path(folder, f"{rows}.csv"))
    how = {"group": "text", "order": "position", "reader": "reader", "out": path.with_suffix("")}
    return timed(lambda: wuglab.predict(path, response="rt", predictor=PREDICTORS, **how))[0]


if __name__ == "__main__":
    warnings.simplefilter("ignore", wuglab.WuglabWarning)
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        small, large = seconds(60_000, folder), seconds(600_000, folder)
    print(f"60,000 rows: {small:.1f} s. 600,000: {large:.1f} s, {large / small:.1f} times as long.")
