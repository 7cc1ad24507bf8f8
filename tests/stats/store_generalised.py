"""Store R's answers for the binomial and Poisson models of generalised_designs.py.

PYTHONPATH=tests python tests/stats/store_generalised.py    # needs lmerTest, and WUGLAB_DATA
"""

import io
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from generalised_designs import ANSWERS, CASES, table

from wuglab.stats.r_script import Refit, refit_script

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in {case.table for case in CASES}:
            table(name).to_csv(Path(folder, f"{name}.csv"), index=False)
        code = refit_script(Refit(**vars(case)) for case in CASES)
        (script := Path(folder, "refit.R")).write_text(code, encoding="utf-8")
        printed = subprocess.run(["Rscript", script], stdout=subprocess.PIPE, check=True).stdout
    answers = pd.read_csv(io.BytesIO(printed)).drop(columns=["model", "method", "t"])
    answers.to_csv(ANSWERS, index=False, float_format="%.8g")
