"""The settings of a fine-tuning, and of teaching, which their commands share with `Model`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Annotated, Required

from typing_extensions import TypedDict

from wuglab.context import set_to
from wuglab.errors import WuglabError, require_at_least
from wuglab.flags import Flag
from wuglab.models.parts import parse_parts
from wuglab.options import Learn, fields_of

MASKED_SHARE = 0.15
MAX_GRADIENT_NORM = 1.0
HALVES = ("mixed", "bfloat16", "float16")  # to a run that tunes, these mean mixed precision
# Whether the run in progress was given one. Its models have loaded in float32 all the same.
_of_run: ContextVar[bool] = ContextVar("mixed_precision", default=False)


class TuningOptions(TypedDict, total=False):
    """Tuning.

    Attributes:
        epochs: Passes over the corpus.
        lr: The peak learning rate, which falls linearly to 0.
        batch_size: Blocks in a step.
        block_size: Tokens in a block.
        weight_decay: AdamW's weight decay.
        warmup: Steps over which the rate rises from 0.
    """

    epochs: Annotated[int, Flag(default=3)]
    lr: Annotated[float, Flag(default=5e-5)]
    batch_size: Annotated[int, Flag(default=16)]
    block_size: Annotated[int, Flag(default=128)]
    weight_decay: Annotated[float, Flag(default=0.01)]
    warmup: Annotated[int, Flag(default=0)]
    learn: Learn


@dataclass(frozen=True, kw_only=True)
class Recipe(fields_of(TuningOptions)):  # type: ignore[misc]
    # The products are in bfloat16. The weights and the optimiser stay in float32.
    mixed_precision: bool = False

    def __post_init__(self) -> None:
        require_at_least("epochs", self.epochs, 1)
        require_at_least("batch_size", self.batch_size, 1)
        require_at_least("block_size", self.block_size, 8)
        require_at_least("weight_decay", self.weight_decay, 0)
        require_at_least("warmup", self.warmup, 0)
        if self.learn is not None:
            parse_parts(self.learn)
        if not 0 < self.lr < float("inf"):
            raise WuglabError(f"lr must be a number above 0, such as 5e-5, not {self.lr}.")

    def rate(self, step: int, steps: int) -> float:
        """The rate of a step, counted from 0: a linear rise over the warm-up, then a fall to 0."""
        if step < self.warmup:
            return self.lr * step / self.warmup
        return self.lr * (steps - step) / (steps - self.warmup)


class TeachingOptions(TypedDict, total=False):
    """Teaching.

    Attributes:
        new: The new words. The model must not have any of them as a token.
        steps: The steps of Adam, each on all the prime rows of a list.
        lr: The learning rate.
    """

    new: Required[Annotated[str | Sequence[str], Flag("WORD,...", several="commas")]]
    steps: Annotated[int, Flag(default=70)]
    lr: Annotated[float, Flag("RATE", default=0.001)]


@dataclass(frozen=True, kw_only=True)
class Teaching(fields_of(TeachingOptions)):  # type: ignore[misc]
    def __post_init__(self) -> None:
        require_at_least("steps", self.steps, 0)
        if not 0 < self.lr < float("inf"):
            raise WuglabError(f"lr must be a number above 0, not {self.lr}.")


def tuning_with(mixed_precision: bool) -> AbstractContextManager[None]:
    return set_to(_of_run, mixed_precision)


def is_mixed(dtype: str) -> bool:
    return _of_run.get() or dtype in HALVES
