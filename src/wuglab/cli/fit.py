from typing import Annotated, Literal

from cyclopts import Parameter

import wuglab
from wuglab.cli import common


def fit(
    table: common.TablePath,
    formula: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    family: Literal["gaussian", "binomial", "poisson"] = "gaussian",
    weights: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    reml: Annotated[bool, Parameter(negative="--ml")] = True,
    contrasts: Literal["treatment", "sum"] = "treatment",
    reference: Annotated[list[str] | None, Parameter(metavar="COLUMN=LEVEL")] = None,
    split_by: Annotated[str | None, Parameter(metavar="A,B")] = None,
    compare: Annotated[str | None, Parameter(metavar="FORMULA", allow_leading_hyphen=True)] = None,
    reading: common.TableFlags = common.TABLE_FLAGS,
    out: common.OutFile = None,
) -> None:
    """Fit a mixed model with an lme4 formula.

    Parameters
    ----------
    formula
        Such as 'surprisal ~ condition + (1|item)'. Random effects are optional.
    family
        binomial is for 0 and 1, two labels or cbind(successes, failures); poisson is for counts.
    weights
        Each row's weight. For a binomial proportion, its number of trials.
    reml
        Restricted maximum likelihood, or plain maximum likelihood.
    contrasts
        treatment compares each level with the first, and sum with the mean of the levels.
    reference
        The level that comes first in a factor. Repeat it for several factors.
    split_by
        Fit the rows that share these columns' values apart, going on past any that cannot be.
    compare
        A second, nested formula. Gives the likelihood-ratio test between the two, fitted by ML.
    """
    from wuglab.cli.output import show_table

    result = wuglab.fit(
        table,
        formula,
        family=family,
        weights=weights,
        reml=reml,
        contrasts=contrasts,
        reference=reference,
        split_by=split_by,
        compare=compare,
        out=out,
        **common.keywords(reading),
    )
    show_table(result, out)
