"""The commands that prepare materials for an experiment."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Unpack

from wuglab.commands.declaring import Models, OutFile, PlotFile, Table, arguments_of, table_command
from wuglab.errors import WuglabError
from wuglab.flags import MODEL, OUTPUT, Flag
from wuglab.options import (
    Columns,
    FrequencyOptions,
    Item,
    LatinSquareOptions,
    MeasureOptions,
    Seed,
    StartToken,
    TableOptions,
)
from wuglab.tables.options import OtherTable

if TYPE_CHECKING:
    import pandas as pd

    from wuglab.models.spec import ModelSource


class MatchOptions(FrequencyOptions, MeasureOptions):
    pass


class ListsOptions(LatinSquareOptions, TableOptions):
    pass


@table_command
def mark(
    table: Table,
    *,
    role: Annotated[Mapping[str, int | str] | Sequence[str], Flag("NAME=PLACE", several="spaces")],
    item: Item = "item",
    out: OutFile = None,
    **options: Unpack[TableOptions],
) -> "pd.DataFrame":
    """Mark roles in sentences.

    A role is written {name:words}, and a word's punctuation stays outside it. Rows that could not
    be marked are listed in a warning. The table then gains a column `marked`, which is yes only in
    items that are marked throughout.

    Args:
        role: A place is a word's position (3, -1 for the last, 2..4), a /pattern/ (its first
            group, if it has one), the words or position in a column:NAME, or diff, where an item's
            sentences differ (diff:2 is the second such place). Repeat it for several roles.

    Returns:
        The same rows, with the roles marked in `sentence`.
    """
    from wuglab.runs.table_files import TableOutput
    from wuglab.sentences.marking import mark_table

    return TableOutput(out).save(mark_table(table, arguments_of(mark, locals()), options))


@table_command
def match(
    table: Table,
    model: Models | None = None,
    *,
    on: Columns = "length,frequency",
    items: Annotated[int | None, Flag("N")] = None,
    role: Annotated[str | None, Flag("NAME")] = None,
    held_back: Annotated[
        "ModelSource | Sequence[ModelSource] | None", Flag("NAME", title=MODEL, several="repeated")
    ] = None,
    start_token: StartToken = "auto",
    out: OutFile = None,
    plot: PlotFile = None,
    **options: Unpack[MatchOptions],
) -> "pd.DataFrame":
    """Choose among candidates so that the conditions are balanced.

    The table has item, condition and a sentence with a marked role, and may have several rows for
    an item's condition. One row of each is kept. A table without the column item is a pool of
    words or sentences for each condition, from which the items are formed.

    Args:
        on: The variables to balance: length, frequency, surprisal (under each model) and columns
            of the table.
        items: How many items to keep. By default, all.
        role: The marked words to measure, if there are several. With none, the whole sentence.
        held_back: A model whose surprisal is reported and not matched. Repeat it for several.
        out: Write the chosen rows to a .csv, .tsv or .xlsx file. The balance goes to
            NAME.balance.csv, and the figure to NAME.balance.svg.
        plot: Draw the distributions in this .svg, .pdf or .png file instead.
        options: Those for word frequencies (frequencies and language), for the model and for
            reading the table. `wuglab match --help` describes them.

    Returns:
        The chosen rows with their variables. `pandas.DataFrame(result.attrs["balance"])` is the
        balance table, and `attrs["answer"]` says whether the conditions are balanced.
    """
    from wuglab.experiments.match.matching import Pool, match_table
    from wuglab.experiments.match.output import MatchOutput
    from wuglab.models.spec import model_specs

    matched, others = (model_specs(each, options) if each else [] for each in (model, held_back))
    output = MatchOutput(out, plot, [*matched, *others])
    pool = Pool.read(table, role, options)
    return output.save_match(*match_table(pool, matched, others, arguments_of(match, locals())))


@table_command
def lists(
    table: Table,
    *,
    fillers: OtherTable = None,
    item: Item = "item",
    format: Literal["csv", "pcibex", "jspsych"] = "csv",
    seed: Seed = 0,
    out: Annotated[str | Path | None, Flag("DIR", title=OUTPUT, short="-o")] = None,
    overwrite: Annotated[bool, Flag(title=OUTPUT)] = False,
    **options: Unpack[ListsOptions],
) -> "pd.DataFrame":
    """Make counterbalanced lists for an experiment with people.

    A list shows each item in one condition, and all the fillers. No condition follows itself. If
    there are as many fillers as items, every item follows a filler. Groups of items that have no
    condition in common, such as two experiments, each rotate over their own conditions.

    Args:
        fillers: A table of sentences for every list. Rows of the main table whose condition is
            filler are fillers too.
        format: pcibex adds the columns that PCIbex needs, and jspsych adds lists.js and lists.json.
        out: The folder for lists.csv. Keep that file, since --join needs it for the results.
        overwrite: Replace other lists in that folder.
        options: Those for the Latin square (condition and orders), and for reading the table.
            `wuglab lists --help` describes them.

    Returns:
        A row a trial, with `list`, `trial` and `trial_id`.
    """
    from wuglab.runs.list_files import save_lists
    from wuglab.sentences.presentation import lists_table

    if format == "jspsych" and out is None:
        raise WuglabError("--format jspsych writes several files. Name a folder for them with -o.")
    frame = lists_table(table, arguments_of(lists, locals()), options)
    return frame if out is None else save_lists(frame, Path(out).expanduser(), format, overwrite)
