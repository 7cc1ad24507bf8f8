"""The options that `prime` shares with a `PrimingDesign`."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal

from typing_extensions import TypedDict

from wuglab.flags import Flag
from wuglab.options import LEARN_HELP, Rate
from wuglab.tables.options import OtherTable

Via = Literal["weights", "context"]
_LEARN_HELP = f"{LEARN_HELP} Given several times, each is a condition."


class PrimingOptions(TypedDict, total=False):
    """Priming.

    Attributes:
        via: Take a gradient step on each prime, or put the primes before each test sentence.
        held_out: Sentences that choose the rate, in a sentence column.
        repeats: Runs of each list: by default, enough for five in all. With three lists or more,
            each is another order of the primes. With fewer, each reads its own part of the primes.
        role: Measure at this marked region of the test sentences.
        shuffled: Add a control: the same primes with their words shuffled.
        untrained: Add a control: each model with random weights.
    """

    via: Annotated[Via, Flag(default="weights")]
    lr: Rate
    held_out: OtherTable
    learn: Annotated[str | Sequence[str] | None, Flag("PART,...", _LEARN_HELP, several="repeated")]
    repeats: int | None
    role: str | None
    shuffled: Annotated[bool | Collection[str], Flag(default=False)]
    untrained: Annotated[bool | Mapping[str, Any], Flag(default=False)]
