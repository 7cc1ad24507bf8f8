from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import wuglab
from wuglab.cli import common, scoring


def adapt(
    table: common.TablePath,
    /,
    *,
    model: common.Models,
    lr: Annotated[
        float | Literal["auto"] | None, Parameter(metavar="RATE|auto", show_choices=False)
    ] = None,
    held_out: Annotated[Path | None, Parameter(metavar="TABLE")] = None,
    reset_by: Annotated[str | None, Parameter(metavar="COLUMN")] = None,
    seed: common.Seed = 0,
    scores: scoring.ScoringFlags = scoring.SCORING_FLAGS,
    word_rows: scoring.WordRowFlags = scoring.WORD_ROW_FLAGS,
    start_token: common.Start = "auto",
    loading: common.ModelFlags = common.MODEL_FLAGS,
    reading: common.TableFlags = common.TABLE_FLAGS,
    out: common.OutFile = None,
) -> None:
    """Score each sentence, take one learning step on it, and go on to the next.

    Parameters
    ----------
    lr
        The learning rate, or auto to choose it by perplexity on --held-out. By default 0.02, or
        20 for an LSTM.
    held_out
        A table of other sentences, on which --lr auto tries its rates.
    reset_by
        Start again from the original model for each value of this column.
    """
    from wuglab.cli.output import run_measure

    settings = common.keywords(scores, word_rows) | {
        "lr": lr,
        "held_out": held_out,
        "reset_by": reset_by,
        "seed": seed,
        "start_token": start_token,
    }
    run_measure(wuglab.adapt, table, model, settings, reading=reading, loading=loading, out=out)
