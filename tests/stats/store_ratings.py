"""Store R's answers for the models of rating_designs.py.

PYTHONPATH=tests python tests/stats/store_ratings.py    # needs lmerTest, ordinal and emmeans
"""

import io
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from rating_designs import ANSWERS, CASES, CROSSED, MEANS, table

from wuglab.stats.r_script import Refit, refit_script

EMMEANS = f"""
rows <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE)
for (name in c("rating", "reader", "item")) rows[[name]] <- factor(rows[[name]])
fit <- ordinal::clmm({CROSSED}, rows)
latent <- summary(emmeans::emmeans(fit, ~ a * b))
rating <- summary(emmeans::emmeans(fit, ~ a * b, mode = "mean.class"))
write.csv(data.frame(estimate = latent$emmean, se = latent$SE, response = rating$mean.class,
                     response_se = rating$SE), row.names = FALSE)
"""


def printed(*arguments):
    done = subprocess.run(["Rscript", *arguments], stdout=subprocess.PIPE, check=True)
    return pd.read_csv(io.BytesIO(done.stdout))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in {case.table for case in CASES}:
            table(name).to_csv(Path(folder, f"{name}.csv"), index=False)
        code = refit_script(Refit(**vars(case)) for case in CASES)
        (script := Path(folder, "refit.R")).write_text(code, encoding="utf-8")
        answers = printed(script)[["analysis", "term", "estimate", "se", "df", "p", "loglik"]]
        means = printed("-e", EMMEANS, Path(folder, "ratings.csv"))
    answers.to_csv(ANSWERS, index=False, float_format="%.8g")
    means.to_csv(MEANS, index=False, float_format="%.8g")
