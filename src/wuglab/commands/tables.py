"""The commands that give a table and need no language model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from wuglab.commands.declaring import OutFile, PlotFile, Table, arguments_of, table_command
from wuglab.errors import WuglabError
from wuglab.flags import OUTPUT, Flag
from wuglab.options import (
    Adjustment,
    Assignments,
    Columns,
    ScreenedFitOptions,
    Seed,
    View,
)

if TYPE_CHECKING:
    import pandas as pd

    from wuglab.tables.reading import TableSource

_AFTER, _TRUTH = "After the fit", "What is taken as true"
Formula = Annotated[str, Flag("FORMULA", hyphen=True)]
Predictors = Annotated[Columns | None, Flag("A,B", title=_AFTER, several="commas")]
PaperFile = Annotated[
    str | Path | None,
    Flag(
        "FILE",
        "Write a .csv, .tsv or .xlsx file, or a rounded table for a paper as .tex, .md or .html.",
        OUTPUT,
        short="-o",
    ),
]


@table_command
def fit(
    table: Table,
    formula: Formula,
    *,
    reml: Annotated[bool, Flag(negative="--ml")] = True,
    split_by: Columns | None = None,
    compare: Formula | None = None,
    show: Annotated[View, Flag(title=_AFTER)] = "terms",
    of: Predictors = None,
    by: Predictors = None,
    at: Annotated[Assignments, Flag("COLUMN=X,Y", title=_AFTER, several="repeated")] = None,
    adjust: Annotated[Adjustment, Flag(title=_AFTER)] = "tukey",
    out: PaperFile = None,
    plot: PlotFile = None,
    script: Annotated[str | Path | None, Flag("FILE.R", title=OUTPUT)] = None,
    **options: Unpack[ScreenedFitOptions],
) -> "pd.DataFrame":
    """Fit a mixed model with an lme4 formula.

    Overdispersed counts get a random effect for each row, and a test that is significant only for
    want of a random slope gets no p-value, unless you add --as-written.

    Args:
        formula: Such as 'surprisal ~ condition + (1|item)'. Random effects are optional.
        reml: Restricted maximum likelihood, or plain maximum likelihood.
        split_by: Fit the rows that share these columns' values apart. A group that cannot be
            fitted is named in a warning, and has no rows in the result.
        compare: A second, nested formula. Gives the likelihood-ratio test between the two, both
            fitted by ML on the same rows.
        show: The coefficients; a test of each term (anova, or lr by likelihood ratio); marginal
            means, their pairs, or slopes; the random effects' variances or values; or each row's
            prediction and residual, whose plot is the diagnostics; or the exclusions' counts.
        of: The predictors whose means, pairs or slopes are shown. By default, every factor.
        by: Show them at each level of these predictors: simple effects.
        at: The values or levels at which a predictor is held. Repeat it for several.
        adjust: The correction for testing several pairs.
        script: Also write an R script that fits the same model, with its rows beside it.
        options: Those for leaving out responses, for the regression, such as its family, and for
            reading the table. `wuglab fit --help` describes them.

    Returns:
        By default `term`, `estimate`, `se`, `df` (Satterthwaite), `t`, `p`, `singular` and
        `converged`. Where `df` is empty, as in a logistic or ordinal model, `t` is Wald's z.
    """
    from wuglab.runs.table_files import TableOutput
    from wuglab.stats.fit import fit_table

    settings = arguments_of(fit, locals())
    undrawn = ("anova", "lr", "variances", "exclusions")
    if plot is not None and (compare or show in undrawn):
        raise WuglabError(
            "That table has no figure. --plot goes with --show terms, means, pairs, slopes, random "
            "or predictions."
        )
    output = TableOutput(out, plot=plot, paper=show != "predictions")
    frame = output.save(fit_table(table, formula, settings, options))
    if plot is not None:
        from wuglab.rendering.fit_charts import fit_chart

        output.draw(fit_chart(frame))
    return frame


@table_command
def power(
    formula: Formula,
    *,
    term: str | None = None,
    vary: Annotated[Assignments, Flag("GROUP=N,N", several="repeated")] = None,
    pilot: Annotated["TableSource | None", Flag("TABLE", title=_TRUTH, hyphen=True)] = None,
    effect: Annotated[Assignments, Flag("TERM=NUMBER", title=_TRUTH, several="repeated")] = None,
    sd: Annotated[Assignments, Flag("NAME=NUMBER", title=_TRUTH, several="repeated")] = None,
    thresholds: Annotated[
        str | Sequence[float] | None, Flag("X,Y", title=_TRUTH, several="commas", hyphen=True)
    ] = None,
    levels: Annotated[Assignments, Flag("FACTOR=A,B", title=_TRUTH, several="repeated")] = None,
    between: Annotated[Assignments, Flag("NAME=GROUP", title=_TRUTH, several="repeated")] = None,
    simulations: int = 200,
    alpha: float = 0.05,
    target: float = 0.8,
    seed: Seed = 0,
    out: PaperFile = None,
    plot: PlotFile = None,
    **options: Unpack[ScreenedFitOptions],
) -> "pd.DataFrame":
    """How many items and readers an experiment needs.

    It simulates the experiment at several sizes, and counts the significant fits.

    Args:
        formula: The model to be fitted, such as 'rt ~ condition + (condition|item) + (1|reader)'.
        term: The term or coefficient to test. By default, the only term, or the only one that
            has an --effect.
        vary: A group and its sizes, such as item=24,48. With no sizes, it grows until there are
            enough.
        pilot: A table to take the design, the effects and the variances from.
        effect: A coefficient, in place of the pilot's, such as a=20, or a:b=20 for an interaction.
            That of the tested term is averaged over the other factors. With no pilot, those not
            given are 0.
        sd: A standard deviation: item for an intercept, item:condition for a slope, or residual.
        thresholds: For ratings, the log odds of a rating at or below each point but the last, as
            fit gives them. They are needed if there is no pilot.
        levels: With no pilot, a factor and its levels. Other predictors are standard normal.
        between: With no pilot, a predictor that is constant within each item or reader.
        simulations: At each size. With 200, a power of 80% is known to within 6 points.
        alpha: The two-sided significance level.
        target: The power that is enough.

    Returns:
        The sizes, `n`, `power`, `low`, `high`, `enough`, `singular` and `failed`. A size is
        `enough` if the whole interval of its power reaches the target. The last two are shares of
        the simulated fits, and the power allows for them.
    """
    from wuglab.runs.table_files import TableOutput
    from wuglab.stats.power import power_table

    settings = arguments_of(power, locals())
    output = TableOutput(out, plot=plot, paper=True)
    frame = output.save(power_table(formula, settings, options))
    if plot is not None:
        from wuglab.rendering.fit_charts import power_chart

        output.draw(power_chart(frame, target))
    return frame


@table_command
def data(name: str | None = None, *, out: OutFile = None) -> "pd.DataFrame":
    """List or fetch the named data sets.

    Args:
        name: Fetch this set and list its files. WUGLAB_DATA names a folder to look in first.
    """
    from wuglab.runs.table_files import TableOutput
    from wuglab.tables.datasets import data_table

    return TableOutput(out).save(data_table(name))
