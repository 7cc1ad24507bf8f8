"""The options that `predict` and `Responses` share.

An option that a named data set may choose is None by default, so that any value which the user
gives wins. If neither chooses it, `FALLBACKS` does.
"""

from collections.abc import Sequence
from typing import Annotated

from typing_extensions import TypedDict

from wuglab.flags import Flag
from wuglab.measures.options import AttentionHeads, Layers
from wuglab.options import (
    Correction,
    ExclusionOptions,
    FrequencyOptions,
    Seed,
    StartToken,
    TableOptions,
    WordRowOptions,
)

FOLDS = 10
FALLBACKS = {
    "response": (),
    "baseline": ".",
    "language": "en",
    "correction": True,
    "start_token": "auto",
}
_Repeated = Annotated[str | Sequence[str] | None, Flag("A,B", several="repeated")]


class _Regression(TypedDict, total=False):
    """The regression.

    Attributes:
        response: The columns to predict, or functions of them such as 'log(rt)'.
        predictor: Columns to set beside the models, such as cloze surprisal.
        baseline: By default, length, frequency and punctuation, with lags. '. + trial' adds to
            those.
        lag: How many earlier words each predictor has too. By default 2 for words, or else 0.
    """

    response: _Repeated
    predictor: Annotated[_Repeated, Flag(default=())]
    baseline: Annotated[str | None, Flag("TERMS")]
    lag: Annotated[int | None, Flag("N")]


class _Reading(TypedDict, total=False):
    """What people read.

    Attributes:
        keep_gaps: Let the model read a text in which a word is empty or a position is skipped.
        role: In a table of sentences with several marked roles, the one that was responded to.
        reader: The columns that tell readers apart, if each has rows of their own.
        item: The columns whose rows stay together in folds and tests. By default, a text or an
            item.
    """

    keep_gaps: bool | None
    role: Annotated[str | None, Flag("NAME")]
    reader: _Repeated
    item: _Repeated


class _Exclusions(ExclusionOptions, total=False):
    """Leaving out responses.

    Attributes:
        keep_zeros: Count a time of 0 as a time. By default it is a skipped word.
        keep_punctuated: Keep the responses to words with punctuation, and add punctuation to the
            default baseline.
    """

    keep_zeros: bool | None
    keep_punctuated: bool | None


class ResponseOptions(
    _Regression, _Reading, WordRowOptions, FrequencyOptions, _Exclusions, total=False
):
    correction: Correction | None
    start_token: StartToken | None


class PredictorOptions(TypedDict, total=False):
    """More predictors from each model.

    Attributes:
        adapt: Also use the surprisal of each model as it learns from each sentence in turn. It
            starts afresh on each text of several sentences. Compare it with the row "(by
            sentence)", for which the frozen model reads in the same way.
        lr: The learning rate of --adapt. By default 0.02, or the rate that is chosen for an LSTM.
        attention: Also test what the entropy and the shift of each model's attention add to its
            surprisal.
    """

    layers: Layers | None
    adapt: bool
    lr: float | None
    attention: bool
    head: AttentionHeads


class FoldOptions(TypedDict, total=False):
    """The regression.

    Attributes:
        folds: How many folds to cross-validate over. 0 gives the gains in sample.
    """

    folds: Annotated[int, Flag("K", default=FOLDS)]
    seed: Annotated[Seed, Flag(default=0)]


class ResponseTableOptions(ResponseOptions, TableOptions):
    pass
