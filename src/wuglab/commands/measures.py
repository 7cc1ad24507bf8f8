"""The commands that measure a model: a table in, a table out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal, Unpack

from wuglab.commands.declaring import (
    AblationOptions,
    Models,
    OutFile,
    PlotFile,
    Table,
    arguments_of,
    table_command,
)
from wuglab.errors import WuglabError
from wuglab.flags import MODEL, Flag
from wuglab.measures.options import AttentionHeads, Layers
from wuglab.models.head_names import Heads
from wuglab.options import (
    Base,
    Columns,
    Correction,
    FrequencyOptions,
    Item,
    LayoutOptions,
    Learn,
    MeasureOptions,
    Rate,
    Seed,
    StartToken,
    WordRowOptions,
    by_name,
)
from wuglab.tables.options import OtherTable

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from wuglab.models.spec import ModelSource

HeadNames = Annotated[
    Heads,
    Flag(
        "7-9|all",
        "A head as layer-head, both from 0, several with commas between them, or all.",
        several="commas",
    ),
]
_MORE = "More columns"
_EXTRAS = {
    "entropy": "The model's uncertainty just before the word.",
    "rank": "Where the word's first token stands among the model's guesses.",
    "frequency": "The word's frequency, on the Zipf scale.",
    "length": "The word's length in characters.",
}
By = Annotated[
    Literal["word", "token", "role", "sentence"], Flag(help="What a row of the result is.")
]
Role = Annotated[str | Sequence[str], Flag("ROLE")]


class AblatedOptions(AblationOptions, MeasureOptions):
    pass


class TextOptions(WordRowOptions, MeasureOptions):
    pass


class SurprisalOptions(FrequencyOptions, LayoutOptions, AblatedOptions):
    pass


class AdaptOptions(LayoutOptions, MeasureOptions):
    pass


@table_command
def surprisal(
    table: Table,
    model: Models,
    *,
    by: By = "word",
    layers: Layers | None = None,
    extras: Annotated[Sequence[str], Flag(title=_MORE, switches=_EXTRAS)] = (),
    attention: Annotated[bool, Flag(title=_MORE)] = False,
    head: AttentionHeads = None,
    acceptability: Annotated[bool, Flag(title=_MORE)] = False,
    start_token: StartToken = "auto",
    out: OutFile = None,
    plot: PlotFile = None,
    **options: Unpack[SurprisalOptions],
) -> "pd.DataFrame":
    """Surprisal by word, token, role or sentence.

    A `context` column conditions the model without being scored.

    Args:
        layers: Give the surprisal as if the model ended at each of these layers. 0 is the
            embeddings. Also last, and ranges such as 3-6.
        extras: Further columns: "entropy", "rank", "frequency" and "length".
        attention: Also give attention_entropy and attention_shift: how diffuse a causal model's
            attention is at each word, and how far it moved from the token before.
        acceptability: With --by sentence, add mean_lp, pen_lp, norm_lp and slor, which adjust the
            log probability for length and word frequency. Higher is more acceptable.
        plot: Also draw surprisal along the sentence, by condition, as .svg, .pdf or .png.
            Checkpoints of one model are drawn along their training steps.
        options: Those for word frequencies (frequencies and language), for scoring (base,
            correction, masking, spillover and lag), for tables with a word a row, for ablation, for
            the model and for reading the table. `wuglab surprisal --help` describes them.

    Returns:
        A row for each word, token, role or sentence. It adds the columns `position` and `word` (by
        role, `role` and `text`), `surprisal` and `n_tokens`, and `row` points back to the input. A
        cell of over 1,000 bytes that would be repeated on over 50 rows is cut to its opening and a
        code that tells such texts apart.
    """
    from wuglab.measures.surprisal import surprisal_table
    from wuglab.measures.tabulation import Layout
    from wuglab.runs.table_files import TableOutput

    if plot is not None and layers is not None:
        raise WuglabError("--plot draws ordinary surprisal. Leave out it or --layers.")
    output = TableOutput(out, model, options, plot=plot)
    extras = [extras] if isinstance(extras, str) else extras
    layout = by_name(Layout, options, by=by, extras=extras)
    settings = arguments_of(surprisal, locals())
    with output.in_parts(wanted=layers is not None):
        frame = surprisal_table(table, model, layout, settings, options)
    output.save(frame)
    if plot is not None:
        from wuglab.rendering.surprisal_chart import surprisal_chart

        output.draw(surprisal_chart(frame, vars(layout)))
    return frame


@table_command
def cloze(
    table: Table,
    model: Models,
    *,
    candidates: Annotated[str | Sequence[str] | None, Flag("he,she", several="commas")] = None,
    labels: Annotated[str | Sequence[str] | None, Flag("right,wrong", several="commas")] = None,
    top: Annotated[int | None, Flag("K")] = None,
    base: Base = 2,
    start_token: StartToken = "auto",
    out: OutFile = None,
    **options: Unpack[AblatedOptions],
) -> "pd.DataFrame":
    """The probability of words in a gap.

    A gap is written ___ or [MASK]. If no sentence has a gap or ends in a full stop, the gap is at
    the end. A masked model sees the whole sentence, and a causal model only the words before the
    gap. Probabilities are over the whole vocabulary.

    Args:
        candidates: The words or phrases to try in every gap. By default, those in the column
            candidates, written as he,she or he|she or he;she.
        labels: A name for each row's first candidate, for its second, and so on. The column
            `candidate_label` holds them, so that rows with different candidates can be compared.
        top: Give the K likeliest whole words in place of candidates. Their probability includes
            that the word ends there.

    Returns:
        A row for each gap and candidate, with `candidate`, `probability`, `surprisal` and
        `n_tokens`. --top adds `rank`, `token` (as the model spells it) and `end_probability`.
    """
    from wuglab.measures.cloze import cloze_table
    from wuglab.runs.table_files import TableOutput

    output = TableOutput(out, model, options)
    return output.save(cloze_table(table, model, arguments_of(cloze, locals()), options))


@table_command
def embed(
    table: Table,
    model: Annotated["ModelSource", Flag("NAME", title=MODEL, short="-m")],
    *,
    by: Literal["word", "role", "sentence"] = "word",
    layers: Layers = "last",
    pooling: Literal["mean", "first", "last"] = "mean",
    start_token: StartToken = "auto",
    out: OutFile = None,
    **options: Unpack[TextOptions],
) -> "tuple[pd.DataFrame, np.ndarray]":
    """A model's vectors for words, roles or sentences.

    Args:
        model: A transformer or an LSTM: a Hugging Face name, a folder or a .pt file.
        by: What gets a vector.
        pooling: Take the mean of its tokens' states, or the first or last token's.
        out: The .npy file for the vectors; in a shell, by default a new vectors.npy. The table
            that names its rows goes to NAME.index.csv.

    Returns:
        A table with a row for each word, role or sentence and layer, with `n_tokens` and `layer`,
        and an array of their vectors. With `out`, the array reads the file that was written.
    """
    from wuglab.runs.vector_files import embedded

    return embedded(table, model, arguments_of(embed, locals()), options)


@table_command
def attention(
    table: Table,
    model: Models,
    *,
    head: HeadNames,
    source: Role,
    target: Role,
    pooling: Literal["mean", "first"] = "mean",
    weighting: Literal["none", "value-norm"] = "none",
    start_token: StartToken = "auto",
    out: OutFile = None,
    **options: Unpack[MeasureOptions],
) -> "pd.DataFrame":
    """A head's attention from one role to another.

    The table may be a treebank. Its roles are governor and dependent, or the name of a relation,
    such as amod, for that relation's dependent.

    Args:
        source: The role that attends.
        target: The role that is attended to. Attention to several tokens is their sum.
        pooling: For a source of several tokens: their mean, or the first alone.
        weighting: value-norm weights attention by the length of what the head passes on.

    Returns:
        A row for each sentence and head, with `layer`, `head` and `attention` (from 0 to 1). In
        Python, equally long lists of sources and targets add the columns `source` and `target`.
    """
    from wuglab.measures.attention import attention_table
    from wuglab.runs.table_files import TableOutput

    output = TableOutput(out, model, options)
    return output.save(attention_table(table, model, arguments_of(attention, locals()), options))


@table_command
def adapt(
    table: Table,
    model: Models,
    *,
    lr: Rate = None,
    held_out: OtherTable = None,
    learn: Learn = None,
    reset_by: Columns | None = None,
    seed: Seed = 0,
    by: By = "word",
    start_token: StartToken = "auto",
    out: OutFile = None,
    **options: Unpack[AdaptOptions],
) -> "pd.DataFrame":
    """Surprisal as the model learns from each sentence in turn.

    It scores a sentence, takes one learning step on it, and goes on to the next row. In a table
    with a word a row, each --group is one step.

    Args:
        held_out: A table of other sentences, on which --lr auto tries its rates.
        reset_by: Start again from the original model for each value of these columns.
        options: As for `surprisal`, without word frequencies and ablation.

    Returns:
        The table of `surprisal`, with `adapted_surprisal` beside the frozen model's, and the rate
        that was used in `attrs["lr"]`. The model is restored afterwards.
    """
    from wuglab.measures.adapt import adapt_table
    from wuglab.measures.tabulation import Layout
    from wuglab.runs.table_files import TableOutput

    output = TableOutput(out, model, options)
    layout, settings = by_name(Layout, options, by=by), arguments_of(adapt, locals())
    return output.save(adapt_table(table, model, layout, settings, options))


@table_command
def patch(
    table: Table,
    model: Models,
    *,
    head: HeadNames,
    item: Item = "item",
    by: Literal["word", "role"] = "word",
    base: Base = 2,
    correction: Correction = True,
    start_token: StartToken = "auto",
    out: OutFile = None,
    **options: Unpack[MeasureOptions],
) -> "pd.DataFrame":
    """Surprisal with a head's attention taken from a paired sentence.

    Each item is a pair of sentences. Several heads are each patched alone.

    Args:
        by: What a row of the result is.

    Returns:
        The table of `surprisal`, with `layer`, `head` and `patched_surprisal`. That is missing
        where a pair's tokens do not line up.
    """
    from wuglab.measures.patch import patch_table
    from wuglab.runs.table_files import TableOutput

    output = TableOutput(out, model, options)
    return output.save(patch_table(table, model, arguments_of(patch, locals()), options))


@table_command
def check(
    table: Table,
    model: Models,
    *,
    item: Item | None = None,
    start_token: StartToken = "auto",
    out: OutFile = None,
    **options: Unpack[MeasureOptions],
) -> "pd.DataFrame":
    """Find what would spoil an experiment.

    It lists stray marks, repeated sentences, words and roles that the model splits or does not
    know, and the wrong one of a and an. Within an item, it lists unequal lengths, a missing role, a
    repeated condition, and sentences that differ outside their roles in more places than those of
    most items do.

    Args:
        item: The columns within which rows are compared. By default item, if the table has it.

    Returns:
        A row for each sentence, with `n_words`, `n_tokens`, `tokens`, `roles`, `split_words` and
        `problems`.
    """
    from wuglab.measures.check import check_table
    from wuglab.runs.table_files import TableOutput

    output = TableOutput(out, model, options)
    return output.save(check_table(table, model, arguments_of(check, locals()), options))
