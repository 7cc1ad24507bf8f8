"""Seeds of one trained model, as a random effect beside the materials."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wuglab.errors import listing
from wuglab.stats.result import Result
from wuglab.stats.wording import rounded

METHOD = "over seeds"


def over_seeds(fits: pd.DataFrame) -> Result:
    """One coefficient's mean over its fits, a row a seed.

    The seeds read the same materials, so the error that is due to those does not shrink with
    more seeds. The variance between seeds is added to it. Noise of a seed on an item is in both
    parts, so the test errs on the side of caution.
    """
    fits = fits.dropna(subset="estimate") if fits["estimate"].count() else fits[:1]
    estimate, k = fits["estimate"].mean(), len(fits)
    within, between = (fits["se"] ** 2).mean(skipna=False), fits["estimate"].var() / k
    with np.errstate(divide="ignore", invalid="ignore"):
        se = np.sqrt(within + between)
        df = se**4 / (within**2 / fits["df"].fillna(np.inf).min() + np.divide(between**2, k - 1))
    alike = {name: fits[name].iloc[0] for name in fits if fits[name].nunique() == 1}
    means = fits.filter(["first_mean", "second_mean"]).mean().to_dict()
    each = listing(map(rounded, fits["estimate"].dropna()), 10)
    return replace(
        Result.from_row(alike | means | {"seeds": each}),
        estimate=estimate,
        se=se,
        df=df,
        singular=fits["singular"].eq(True).any(),
        converged=fits["converged"].all(),
        withheld=bool(fits.filter(["withheld"]).any(axis=None)),
        method=METHOD,
        formula="",
    ).with_t_test()
