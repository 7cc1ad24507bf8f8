"""The commands that give a run, with its tables and its report."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Unpack

from wuglab.commands.declaring import (
    AblationOptions,
    Models,
    Table,
    arguments_of,
    command,
    run_command,
)
from wuglab.experiments.predict.options import FoldOptions, PredictorOptions, ResponseOptions
from wuglab.experiments.prime.options import PrimingOptions
from wuglab.flags import OUTPUT, Flag
from wuglab.models.head_names import Head
from wuglab.options import (
    Alternating,
    Column,
    Correction,
    ExperimentOptions,
    Item,
    MachineOptions,
    ModelOptions,
    RunOptions,
    Seed,
    StartToken,
    by_name,
)
from wuglab.protocol.settings import Size

if TYPE_CHECKING:
    from wuglab.corpora.treebanks import TreebankSource
    from wuglab.protocol.declaration import Study
    from wuglab.runs.run import Run
    from wuglab.tables.reading import TableSource


class HeadsOptions(ModelOptions, RunOptions):
    pass


class SuiteOptions(AblationOptions, ExperimentOptions):
    pass


class PredictOptions(PredictorOptions, ResponseOptions, FoldOptions, ExperimentOptions):
    pass


class PrimeOptions(PrimingOptions, ExperimentOptions):
    pass


class RerunOptions(MachineOptions, RunOptions):
    pass


@run_command
def study(
    name: "str | os.PathLike[str] | Study",
    model: Models | None = None,
    *,
    stimuli: Annotated["TableSource", Flag("bundled|published|NAME|PATH")] = "bundled",
    size: Size = "quick",
    seed: Seed = 0,
    start_token: StartToken = "auto",
    piece: Annotated[str | None, Flag("K/N")] = None,
    reuse: Annotated[Sequence[str | Path], Flag("DIR", title=OUTPUT, several="spaces")] = (),
    keep_measurements: Annotated[bool, Flag(title=OUTPUT)] = False,
    **options: Annotated[Any, ExperimentOptions],
) -> "Run":
    """Run a published study or your own, or list the studies.

    Args:
        name: A bundled study's name, the path of your own, or a `Study`.
        stimuli: The study's own materials, the paper's authors', or your table.
        size: quick takes minutes and says what it left out; paper is the whole protocol.
        piece: Cut the run into N pieces of about equal length, and measure only piece K.
        reuse: The folders of pieces to join. Any measurement that they lack is made now.
        keep_measurements: Use the measurements in the run folder although something has changed.
            This is your word that the change affects only the analysis.
        options: The table, model and run options, and the study's own, which
            `wuglab study NAME --help` lists.

    Returns:
        A run with the tables `claims` (a verdict for each claim and model) and `tests`, and the
        study's measurements.
    """
    from wuglab.protocol.running import run_study

    return run_study(name, model, arguments_of(study, locals()), options)


@run_command
def factorial(
    table: Table,
    model: Models,
    *,
    factor: Annotated[
        str | Sequence[str] | Mapping[str, Sequence[str]],
        Flag("COLUMN[=BASELINE]", several="repeated"),
    ] = "condition",
    role: Annotated[str | Sequence[str], Flag("NAME", several="repeated")] = (),
    item: Item = "item",
    spillover: int = 0,
    correction: Correction = True,
    start_token: StartToken = "auto",
    **options: Unpack[ExperimentOptions],
) -> "Run":
    """Effects of crossed factors on marked regions.

    It tests each effect and interaction on each region's surprisal. Each item has every
    combination of the factors' levels once.

    Args:
        factor: A column whose values each item has. Repeat it to cross factors. The baseline is
            its first value in the table (not in sorted order, as in fit), unless you name one.
        role: A region to test. By default, all that are marked.
        spillover: Count this many words after each region with it.

    Returns:
        A run with four tables. `effects` has a row for each effect at each region, with `role`,
        `effect`, `kind`, `estimate`, `low`, `high`, `df`, `t`, `p`, `p_adjusted`, `detectable` and
        `n`. `item_effects` has each item's `difference`, `means` has each condition's `mean`, `low`
        and `high`, and `regions` has the surprisal of each region of each sentence.
    """
    from wuglab.experiments.factorial.experiment import run_factorial

    return run_factorial(table, model, arguments_of(factorial, locals()), options)


@run_command
def predict(
    table: Table,
    model: Models | None = None,
    **options: Unpack[PredictOptions],
) -> "Run":
    """How well surprisal predicts people's responses.

    It measures how much each model's surprisal, or a predictor column, adds to a baseline. The
    table has a word a row, or a sentence a row, whole or with a marked role. It may also be
    ucl-predictability, meco-l1:LANGUAGE, natural-stories, natural-stories-maze, sap-benchmark,
    completion-norms, dtfit or acceptability-ratings, which need only -m. Responses to whole
    sentences are also correlated with each model's measures of acceptability.

    If the response is an effect, a column `control` of marked sentences makes each predictor a
    difference: sentence minus control. ucl-predictability has its paper's baseline and no lags.
    meco-l1 has Wilcox et al.'s baseline, and their words too with --keep-punctuated. sap-benchmark
    is scored as by its authors, with --start-token spaced and --no-correction.

    Args:
        options: Those of `Responses`, of its `score` (layers, adapt, lr, attention and head) and of
            its `compare` (folds and seed), and those for the model and for the run.
            `wuglab predict --help` describes them.

    Returns:
        A run whose main table, `power`, says how much each predictor adds to the baseline.
    """
    from wuglab.experiments.predict.experiment import run_predict

    return run_predict(table, model, options)


@run_command
def heads(
    treebank: "TreebankSource",
    model: Models,
    *,
    pooling: Literal["mean", "first"] = "mean",
    spacing: Literal["words", "written"] = "words",  # the published searches spaced all words
    transpose: bool = False,
    margin: float = 0.1,
    min_instances: int = 50,
    seed: Seed = 0,
    start_token: StartToken = "auto",
    **options: Unpack[HeadsOptions],
) -> "Run":
    """Find the attention heads that track syntactic relations.

    Args:
        treebank: A CoNLL-U or CoNLL-X file, a folder of them, or a name such as ud-english-ewt. A
            folder or a name takes a split, as in ud-english-ewt:train; the default is dev.
        pooling: Attention from a split word is the mean over its tokens, or that of its first.
        spacing: The model reads each sentence with a space between all its words, or as written.
        transpose: Score governor>dependent by which word attends most to the dependent, as Clark
            et al. did.
        margin: By how much a specialised head beats the baseline: 0.1 is ten points.
        min_instances: How many instances a relation needs, in one direction, before a winner is
            named.

    Returns:
        A run with the tables `heads` (a row a relation), `scores` (every head) and `examples`.
    """
    from wuglab.experiments.heads.settings import SearchSettings
    from wuglab.experiments.heads.study import run_heads

    return run_heads(treebank, model, by_name(SearchSettings, locals()), options)


@run_command
def trace(
    table: Table,
    model: Models,
    *,
    role: Annotated[str | None, Flag("ROLE")] = None,
    head: Annotated[str | Head | None, Flag("7-9")] = None,
    source: Annotated[str | None, Flag("ROLE")] = None,
    target: Annotated[str | None, Flag("ROLE")] = None,
    through: Annotated[
        str | Sequence[str], Flag("inputs,layers,components", several="commas")
    ] = (),
    item: Item = "item",
    condition: Column = None,
    replace: Annotated[str | None, Flag("ROLE")] = None,
    correction: Correction = True,
    start_token: StartToken = "auto",
    seed: Seed = 0,
    **options: Unpack[ExperimentOptions],
) -> "Run":
    """Find where the difference between two sentences travels.

    Each item is a pair of sentences. Each sentence is run with one site's activations taken from
    the other, while a role's surprisal or a head's attention is watched.

    Args:
        role: Watch this role's surprisal.
        head: Watch this head's attention (layer-head, both from 0).
        source: With --head, the role that attends.
        target: With --head, the role that it attends to.
        through: The sites: the head's inputs, the stream at each layer and role, and the
            components (heads and MLPs). By default, all that apply.
        condition: The column that says which sentence of its pair a row is. By default, condition,
            or else another column with two values, or else the order of the rows.
        replace: If the table is a treebank, the role whose word is replaced to make each
            sentence's partner. By default, the dependent, unless its surprisal is watched.

    Returns:
        A run with the tables `trace` (a row for each sentence and site), `effects` (a row a site)
        and `difference`.
    """
    from wuglab.experiments.trace.experiment import run_trace

    return run_trace(table, model, arguments_of(trace, locals()), options)


@run_command
def suite(
    suites: Annotated["TableSource | Sequence[TableSource]", Flag("FILE...", several="spaces")],
    model: Models,
    *,
    item: Item = "item",
    alternating: Alternating | None = None,
    first_prediction: bool = False,
    correction: Correction = True,
    start_token: StartToken = "auto",
    **options: Unpack[SuiteOptions],
) -> "Run":
    """Accuracy on minimal pairs, BLiMP and SyntaxGym.

    Args:
        suites: BLiMP .jsonl files, SyntaxGym .json files, folders of them, the names blimp and
            syntaxgym, or tables with item, sentence and acceptable, or with sentence_good and
            sentence_bad.
        alternating: The sentences have no labels, but take turns: say which of a pair comes first.
        first_prediction: Count only the first prediction of each SyntaxGym suite, as Hu et al.
            (2020) did.
        correction: In SyntaxGym's regions, count the space after a word with that word, not with
            the next (causal models).

    Returns:
        A run whose main table is `accuracy`.
    """
    from wuglab.experiments.suite.study import run_suite

    return run_suite(suites, model, arguments_of(suite, locals()), options)


@run_command
def prime(
    table: Table,
    model: Models,
    *,
    seed: Seed = 0,
    start_token: StartToken = "auto",
    **options: Unpack[PrimeOptions],
) -> "Run":
    """Measure which structures prime which.

    The table has sentence, structure, phase (prime or test) and optionally list. Further columns
    that group the structures name classes.

    Args:
        options: Those for priming, such as via, lr and shuffled, for the model and for the run.
            `wuglab prime --help` describes them.

    Returns:
        A run whose main table, `matrix`, says how much each structure primes each other one.
    """
    from wuglab.experiments.prime.design import PrimingDesign
    from wuglab.experiments.prime.study import plan
    from wuglab.runs.execution import execute

    design = by_name(PrimingDesign, options, table=table)
    return execute(plan(design, model, options, **vars(arguments_of(prime, locals()))), options)


@command
def rerun(
    folder: str | Path,
    model: Models | None = None,
    *,
    trust_code: bool = False,
    **options: Unpack[RerunOptions],
) -> "Run":
    """Repeat a run from its folder, on the same models or others.

    It says which tables differ. The device and the memory limit depend on the machine, so they are
    not taken from the folder.

    Args:
        folder: The finished run to repeat.
        trust_code: Execute the Python code of the study in that folder. Read it first, under
            inputs/.

    Returns:
        The new run, whose `record["rerun"]` says which tables differ.
    """
    from wuglab.experiments.rerun.experiment import repeat_run

    return repeat_run(folder, model, arguments_of(rerun, locals()), options)


@command
def report(
    *runs: Annotated[
        "Run | str | Path | Sequence[Run | str | Path]", Flag("DIR...", several="spaces")
    ],
    out: Annotated[str | Path | None, Flag("DIR", short="-o")] = None,
    overwrite: bool = False,
) -> "Run":
    """Draw a run's report again, or compare runs.

    No model is loaded. One run's report is written in its own folder. A comparison is a run of its
    own.

    Args:
        runs: One run folder, or several to compare.
        out: The folder for a copy of one run, or for a comparison; in a shell, that is by default
            runs/comparison.
        overwrite: Replace the run in that folder.
    """
    from wuglab.runs.reporting import report_runs

    return report_runs(runs, arguments_of(report, locals()))


@command
def new(
    path: str | os.PathLike[str], *, from_: Annotated[str | None, Flag("STUDY")] = None
) -> Path:
    """Write a study to start from.

    It runs as it is, and you can change it into your own.

    Args:
        path: A new folder, or a new .py file, whose other files then go in a folder beside it.
        from_: Copy this bundled study. By default, a small commented one.

    Returns:
        The study's file.
    """
    from wuglab.protocol.copying import write_study

    return write_study(path, from_)
