from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

import wuglab
from wuglab.cli import common, scoring

_EXTRAS = Group("More columns", sort_key=0)
Extra = Annotated[bool, Parameter(negative=(), show_default=False, group=_EXTRAS)]


def surprisal(
    table: common.TablePath,
    /,
    *,
    model: common.Models,
    scores: scoring.ScoringFlags = scoring.SCORING_FLAGS,
    layers: scoring.Layers = None,
    entropy: Extra = False,
    rank: Extra = False,
    frequency: Extra = False,
    length: Extra = False,
    frequencies: Annotated[str, Parameter(metavar="SOURCE", group=_EXTRAS)] = "wordfreq",
    language: Annotated[str, Parameter(metavar="CODE", group=_EXTRAS)] = "en",
    word_rows: scoring.WordRowFlags = scoring.WORD_ROW_FLAGS,
    ablation: scoring.AblationFlags = scoring.ABLATION_FLAGS,
    start_token: common.Start = "auto",
    loading: common.ModelFlags = common.MODEL_FLAGS,
    reading: common.TableFlags = common.TABLE_FLAGS,
    out: common.OutFile = None,
    plot: Annotated[Path | None, Parameter(metavar="FILE", group=common.OUTPUT)] = None,
) -> None:
    """Surprisal by word, token, role or sentence.

    Parameters
    ----------
    entropy
        The model's uncertainty just before the word.
    rank
        Where the word's first token stands among the model's guesses.
    frequency
        The word's frequency, on the Zipf scale.
    length
        The word's length in characters.
    frequencies
        Where --frequency looks: wordfreq, subtlex-us, or a table of word and count.
    language
        The language that wordfreq looks in, such as es or it.
    plot
        Also draw surprisal along the sentence, by condition, as .svg, .pdf or .png. Checkpoints
        of one model are drawn along their training steps.
    """
    from wuglab.cli.output import run_measure

    extras = {"entropy": entropy, "rank": rank, "frequency": frequency, "length": length}
    settings = common.keywords(scores, word_rows, ablation) | {
        "frequencies": frequencies,
        "language": language,
        "extras": [name for name, wanted in extras.items() if wanted],
        "start_token": start_token,
        "layers": layers,
        "plot": plot,
    }
    run_measure(wuglab.surprisal, table, model, settings, reading=reading, loading=loading, out=out)
