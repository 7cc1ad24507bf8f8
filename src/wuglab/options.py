"""The groups of keyword options that several commands share, and the choices that they offer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias, TypeVar, Union

from typing_extensions import TypedDict, is_typeddict  # which know bases in Python 3.11 too

from wuglab.flags import MODEL, REQUIRED, Flag, group_options, options_of

if TYPE_CHECKING:
    import pandas as pd

_T = TypeVar("_T")

Alternating = Literal["good-first", "bad-first"]
Spacing = Literal["written", "words", "none"]
Family = Literal["gaussian", "binomial", "poisson", "ordinal", "gamma"]
Adjustment = Literal["tukey", "holm", "bonferroni", "none"]
View = Literal[
    "terms",
    "anova",
    "lr",
    "means",
    "pairs",
    "slopes",
    "variances",
    "random",
    "predictions",
    "exclusions",
]

Assignments: TypeAlias = Mapping[str, Any] | Sequence[str] | None  # or texts such as NAME=VALUE
Column = Annotated[str | None, Flag("COLUMN")]
Columns = Annotated[str | Sequence[str], Flag("A,B", several="commas")]
Seed = Annotated[int, Flag(help="The seed of every random choice.")]
Item = Annotated[
    str | Sequence[str],
    Flag("A,B", "The column, or columns, that rows of one item share.", several="commas"),
]
Rate = Annotated[
    float | Literal["auto"] | None,
    Flag(
        "RATE|auto",
        "The learning rate, or auto to choose it by perplexity on --held-out. By default 0.02, or "
        "for an LSTM the rate at which it predicts a new English text best.",
    ),
]
LEARN_HELP = (
    "Let only these parts learn: embeddings, attention, mlp, output, layers such as layers:0-3, or "
    "a head such as 2-8."
)
Learn = Annotated[str | Sequence[str] | None, Flag("PART,...", LEARN_HELP, several="commas")]
StartToken = Annotated[
    str,
    Flag(
        "TOKEN",
        "What goes before the text: auto, add, spaced (add, and then a space), none, or a token's "
        "text. auto adds the model's start token for scoring, and follows the tokenizer for "
        "attention.",
        MODEL,
    ),
]
Correction = Annotated[
    bool,
    Flag(help="Count the space after a word with that word, not with the next (causal models)."),
]
Base = Annotated[
    float | str, Flag(help="2 gives bits, and e gives nats.", choices=("2", "e", "10"))
]


class TableOptions(TypedDict, total=False):
    """Reading the table.

    Attributes:
        rename: Call a column by another name. Repeat it for several.
        join: Add the columns of this table of items, such as the lists.csv of `lists`. Rows are
            matched by trial_id, by list and trial, by item and condition, or by sentence.
        where: Keep only these rows. COLUMN=A,B keeps either value, COLUMN!=A drops one, and
            'rt<2000' compares numbers. Repeat it for several.
        columns: The names of the columns, in order, for a file that has no header.
        missing: A response that means no response, such as -99; COLUMN=CODE for any other column.
            none says that responses which look like such codes are real.
        similar_labels: Whether labels that differ only in case or number format, such as s1 and
            S1, are one.
        marks: Marks that readers never saw, such as * before a sentence, are removed. auto stops
            at one that could be text; text keeps such marks, and characters such as '/' remove
            them. as-typed removes nothing.
        encoding: The file's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
        sheet: A sheet or an R file's table, by name or number. By default, that with the needed
            columns.
    """

    rename: Annotated[Assignments, Flag("OLD=NEW", several="repeated")]
    join: Annotated["pd.DataFrame | str | Path | None", Flag("TABLE")]
    where: Annotated[Assignments, Flag("COLUMN=VALUE", several="repeated")]
    columns: Columns | None
    missing: Annotated[
        str | float | Sequence[str | float] | Mapping[str, Any] | None,
        Flag("CODE", several="repeated"),
    ]
    similar_labels: Literal["merge", "keep"] | None
    marks: Annotated[str, Flag("RULE", default="auto")]
    encoding: str | None
    sheet: str | None


DTYPES = ("float32", "float64", "mixed", "bfloat16", "float16")


class MachineOptions(TypedDict, total=False):
    """Model.

    Attributes:
        device: Such as cpu, cuda or mps; all spreads a model over the GPUs. By default, the best
            present.
        max_memory: The most that a model's weights may take on each device. The rest stay on disk.
    """

    device: str | None
    max_memory: Annotated[str | None, Flag("8GB")]


class ModelOptions(MachineOptions, total=False):
    """Model.

    Attributes:
        dtype: The precision of the weights. The 16-bit types can move a word by most of a bit.
            mixed is float32 with bfloat16 products, which some processors do faster.
        chat: Read through the model's chat template: context is the user's turn, and sentence the
            start of the reply.
        system: With --chat, the system message, in place of the template's own.
        chat_date: With --chat, the date for a template that writes today's date. By default,
            2024-07-26.
        trust_remote_code: Run the Python code that comes with the model.
        vocabulary: The words of an LSTM checkpoint (FILE.pt), one on each line.
    """

    dtype: Annotated[str | None, Flag(choices=DTYPES, default="float32")]
    chat: bool
    system: Annotated[str | None, Flag("TEXT")]
    chat_date: Annotated[str | None, Flag("YYYY-MM-DD")]
    trust_remote_code: bool
    vocabulary: Annotated[str | Path | None, Flag("FILE")]


class RunOptions(TypedDict, total=False):
    """Output.

    Attributes:
        out: The run folder; in a shell, by default runs/NAME. The same command on the same folder
            resumes.
        overwrite: Replace the run in that folder.
        workers: Share the work among this many local processes.
        scheduler: Send the work to a running Dask scheduler.
    """

    out: Annotated[str | Path | None, Flag("DIR", short="-o")]
    overwrite: bool
    workers: int | None
    scheduler: Annotated[str | None, Flag("ADDRESS")]


class MeasureOptions(TableOptions, ModelOptions):
    pass


class ExperimentOptions(MeasureOptions, RunOptions):
    pass


class WordRowOptions(TypedDict, total=False):
    """Tables with a word a row.

    Attributes:
        words: The column of words.
        group: The column, or columns, that the words of one text share.
        order: The column that gives each word's position in its text, such as 3 or R3. row reads
            the rows from the top.
        spacing: Join the words as people write, with a space between all words, or with none.
        space_after: The column that says whether a space follows each word: yes or no. It
            overrides --spacing.
    """

    words: Column
    group: Columns | None
    order: Column
    spacing: Annotated[Spacing, Flag(default="written")]
    space_after: Column


class ScoringOptions(TypedDict, total=False):
    """Scoring.

    Attributes:
        masking: Hide the rest of the word with the scored token, or only the token (masked
            models).
        spillover: By role, extend each role over the N words after it.
        lag: Also give the surprisal of each of the N words before.
    """

    base: Annotated[Base, Flag(default=2)]
    correction: Annotated[Correction, Flag(default=True)]
    masking: Annotated[Literal["word", "token"], Flag(default="word")]
    spillover: Annotated[int, Flag("N", default=0)]
    lag: Annotated[int, Flag("N", default=0)]


class FrequencyOptions(TypedDict, total=False):
    """Word frequencies.

    Attributes:
        frequencies: Where they come from: wordfreq, subtlex-us, or a table of word and count.
        language: The language that wordfreq looks in, such as es or it. By default, en.
    """

    frequencies: Annotated[str | Path, Flag("SOURCE", default="wordfreq")]
    language: Annotated[str | None, Flag("CODE")]


class LatinSquareOptions(TypedDict, total=False):
    """The Latin square.

    Attributes:
        condition: The column of conditions, or several crossed columns.
        orders: Make the Latin square this many times, each in other random orders.
    """

    condition: Annotated[Columns, Flag(default="condition")]
    orders: Annotated[int, Flag("N", default=1)]


class LayoutOptions(ScoringOptions, WordRowOptions):
    pass


class FormulaOptions(TypedDict, total=False):
    """The regression.

    Attributes:
        family: binomial is for 0 and 1, two labels or cbind(successes, failures); poisson is for
            counts; ordinal is for ratings; gamma is for times that are not transformed.
        weights: Each row's weight. For a binomial proportion, its number of trials.
        contrasts: treatment, simple, sum, helmert, successive or polynomial, for all factors or
            one. Or your own, as in condition=easy:-0.5,hard:0.5. Repeat it for several. By
            default, the contrasts that an R file stores, or else treatment.
        reference: The level that comes first in a factor, or several in order. Repeat it for each
            factor, and for ratings that are words. By default, levels are in sorted order.
        as_written: Give R's answer for the formula even if counts are overdispersed, a slope is
            lacking, accuracy is near ceiling, or a linear model's response is 0 or 1.
    """

    family: Annotated[Family, Flag(default="gaussian")]
    weights: Column
    contrasts: Annotated[str | Assignments, Flag("[COLUMN=]KIND", several="repeated")]
    reference: Annotated[Assignments, Flag("COLUMN=LEVEL", several="repeated")]
    as_written: bool


class FitOptions(FormulaOptions, TableOptions):
    pass


class ExclusionOptions(TypedDict, total=False):
    """Leaving out responses.

    Attributes:
        correct: The column that says whether each trial's question was answered correctly, or
            COLUMN=VALUE for the right answers. Trials with a wrong answer are left out.
        keep_wrong: Keep those trials, and use --correct only for --min-accuracy.
        min_accuracy: Leave out the participants whose share of right answers is below this.
        exclude: Leave out these responses, as in type=filler or 'rt>2000'. Unlike --where, it
            counts them, and their rows still count for accuracy and stay in a text.
        within: Keep only the responses in this range, in the units of their column.
        trim: Leave out the responses that are more than this many standard deviations from their
            participant's mean.
        trim_by: The columns whose rows share that mean, such as subject,condition; or none.
    """

    correct: Column
    keep_wrong: bool
    min_accuracy: Annotated[float | None, Flag("SHARE")]
    exclude: Annotated[Assignments, Flag("COLUMN=VALUE", several="repeated", default=())]
    within: Annotated[str | Sequence[float] | None, Flag("LOW,HIGH", several="commas", hyphen=True)]
    trim: Annotated[float | None, Flag("SDS")]
    trim_by: Columns | None


class ScreeningOptions(ExclusionOptions, total=False):
    """Leaving out responses.

    Attributes:
        reader: The columns that tell participants apart, for --trim and --min-accuracy. By
            default, the one named reader, participant, subject or subj.
    """

    reader: Columns | None


class ScreenedFitOptions(ScreeningOptions, FitOptions):
    pass


def chosen(options: Mapping[str, Any], group: type) -> dict[str, Any]:
    """The value of each of the group's options, or else its default."""
    return {each.name: options.get(each.name, each.default) for each in group_options(group)}


def refuse_unknown(options: Mapping[str, Any], known: Iterable[str]) -> None:
    """Do what Python does for a misspelt keyword, which `**options` would swallow."""
    for name in options.keys() - set(known):
        raise TypeError(f"unexpected keyword argument {name!r}")


def fields_of(declaration: Any) -> Any:
    """A base for a dataclass, with a field for each option of a group, or each of a command's own.

    It is for code that needs the defaults without the command, or that checks the values.
    """
    if is_typeddict(declaration):
        options = list(group_options(declaration))
    else:
        own = (each for each in options_of(declaration).values() if each.group is None)
        options = [each for each in own if each.default is not REQUIRED]
    defaults = (MISSING if each.default is REQUIRED else each.default for each in options)
    made = [
        (each.name, Union[each.types], field(default=default))  # noqa: UP007
        for each, default in zip(options, defaults, strict=True)
    ]
    return make_dataclass("Options", made, frozen=True, kw_only=True, eq=False)


def by_name(kind: type[_T], values: Mapping[str, Any], **others: Any) -> _T:
    """A dataclass whose fields take those of the values that have their names."""
    names = [each.name for each in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: values[name] for name in names if name in values} | others)


@dataclass(frozen=True)
class Arguments:
    """A command's own options, as a dataclass. Only the command's signature declares them."""

    def updated(self, **values: Any) -> "Arguments":
        return as_arguments(vars(self) | values)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_arguments, (vars(self),)  # a worker cannot import the class that it made

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def as_arguments(values: Mapping[str, Any]) -> Arguments:
    return make_dataclass("Arguments", list(values), bases=(Arguments,), frozen=True)(**values)
