"""The commands that make a model, and keep it in their run folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Unpack, get_args

from wuglab.commands.declaring import Models, Table, arguments_of, run_command
from wuglab.errors import require_choice
from wuglab.flags import Flag
from wuglab.models.lstm.recipe import LstmOptions
from wuglab.models.training.recipe import TeachingOptions, TuningOptions
from wuglab.options import ExperimentOptions, RunOptions, Seed, StartToken, TableOptions
from wuglab.tables.options import OtherTable

if TYPE_CHECKING:
    from wuglab.runs.run import Run
    from wuglab.tables.reading import TableSource

_TEXT, _LSTM = "The text", "An LSTM"
Kind = Literal["lstm", "ngram"]


class TeachOptions(TeachingOptions, ExperimentOptions):
    pass


class TuneOptions(TuningOptions, ExperimentOptions):
    pass


class TrainOptions(LstmOptions, TableOptions, RunOptions):
    pass


@run_command
def teach(
    table: Table,
    model: Models,
    *,
    repeats: int = 2,
    save: bool = False,
    seed: Seed = 0,
    start_token: StartToken = "auto",
    **options: Unpack[TeachOptions],
) -> "Run":
    """Teach a model new words, and test what it learnt.

    The table has sentence, phase (prime or test) and optionally list. Only the new words'
    embeddings learn, from the prime rows, and each list starts afresh. A test row has either a gap,
    ___, and the expected new word, or a new word and marked roles.

    Args:
        repeats: How many random starts each list is taught from. They come in pairs that lie on
            opposite sides of the mean embedding, so an even number is best.
        save: Keep the taught model of each list and repeat under models/ in the run folder.
        options: Those for teaching (new, which is required, steps and lr), for the model and for
            the run. `wuglab teach --help` describes them.

    Returns:
        A run with the tables `accuracy` and `choices` for the gaps, `means` and `regions` for the
        roles, and `losses`.
    """
    from wuglab.experiments.teach.study import run_teach

    return run_teach(table, model, arguments_of(teach, locals()), options)


@run_command
def tune(
    table: Table,
    model: Models,
    *,
    validation: OtherTable = None,
    repeats: int = 1,
    seed: Seed = 0,
    **options: Unpack[TuneOptions],
) -> "Run":
    """Fine-tune a model on a corpus.

    The tuned model goes to models/ in the run folder, and the original is left as it was. With
    --dtype bfloat16, only the matrix products are in 16 bits.

    Args:
        validation: Sentences to measure the loss on. By default, a twentieth of the corpus is held
            out.
        repeats: Tune this many copies, each with its own seed.
        options: Those for tuning, such as epochs and lr, for the model and for the run.
            `wuglab tune --help` describes them.

    Returns:
        A run whose table `tuned` lists the models.
    """
    from wuglab.experiments.tune.experiment import run_tune

    return run_tune(table, model, arguments_of(tune, locals()), options)


@run_command
def train(
    corpus: Annotated["TableSource | Sequence[TableSource]", Flag("CORPUS...", several="spaces")],
    *,
    kind: Annotated[Kind | Sequence[Kind], Flag(several="repeated")] = "lstm",
    order: int = 5,
    seed: Seed = 0,
    validation: Annotated[OtherTable, Flag("CORPUS", title=_TEXT)] = None,
    tokens: Annotated[int | None, Flag(title=_TEXT)] = None,
    min_count: Annotated[int, Flag(title=_TEXT)] = 3,
    vocabulary: Annotated[str | Path | None, Flag("FILE", title=_TEXT)] = None,
    case: Annotated[Literal["lower", "keep"], Flag(title=_TEXT)] = "lower",
    repeats: Annotated[int, Flag(title=_LSTM)] = 1,
    device: Annotated[str | None, Flag(title=_LSTM)] = None,
    **options: Unpack[TrainOptions],
) -> "Run":
    """Train a word-level LSTM or an n-gram model.

    The model goes to models/ in the run folder, where -m can name it. The vocabulary and the
    held-out text depend on neither the kind nor the seed.

    Args:
        corpus: Text files with a sentence a line, tables, treebanks, or the data sets brown and
            masc. brown:news,lore takes those genres, and masc:-email leaves one out.
        kind: Repeat it to train both, with one vocabulary and one held-out text.
        order: The n of an n-gram model.
        validation: Held-out text. By default, a twentieth of the corpus, up to 50,000 tokens.
        tokens: Train on only this many tokens, in passages from all over the corpus.
        min_count: A word seen less often than this is unknown.
        vocabulary: Use these words, one on each line, in place of those that --min-count gives.
        case: Whether capitals are made small.
        repeats: Train this many, each with its own seed.
        device: Such as cpu, cuda or mps. By default, the best present.
        options: Those for an LSTM, such as hidden and epochs, for reading the table and for the
            run. `wuglab train --help` describes them.

    Returns:
        A run whose table `trained` gives each model's held-out perplexity.
    """
    from wuglab.experiments.train.experiment import run_train

    kinds: list[str] = list(dict.fromkeys([kind] if isinstance(kind, str) else kind))
    for each in kinds or [""]:
        require_choice("kind", each, get_args(Kind))
    return run_train(corpus, arguments_of(train, locals()).updated(kind=kinds), options)
