"""The settings of an LSTM's training. The sizes, rate and clipping are the priming papers'."""

from dataclasses import dataclass
from typing import Annotated

from typing_extensions import TypedDict

from wuglab.errors import WuglabError, require_at_least
from wuglab.flags import Flag
from wuglab.options import fields_of

MAX_GRADIENT_NORM = 0.25
FALLING_SHARE = 0.5  # of the planned steps, at the end
SLOWING = 4  # divides the rate after an epoch that did not help
FORGETTING = 0.1  # the chance that a row starts a step from the zero state, as scoring does


class LstmOptions(TypedDict, total=False):
    """An LSTM.

    Attributes:
        hidden: Units in each layer, and in a word's embedding.
        layers: Recurrent layers.
        epochs: The most passes over the text.
        patience: Stop after this many epochs that did not lower held-out perplexity.
        lr: The rate of SGD. It falls to 0 over the second half of the epochs.
        dropout: The share of units dropped before and after each layer.
        batch_size: Rows of text read side by side.
        block_size: Tokens of each row in a step.
        samples: Words from which a step estimates the softmax. More is slower and closer.
        save_every: Also keep the model at these intervals, as models/lstm-step-N.
    """

    hidden: Annotated[int, Flag(default=200)]
    layers: Annotated[int, Flag(default=2)]
    epochs: Annotated[int, Flag(default=5)]
    patience: Annotated[int, Flag(default=2)]
    lr: Annotated[float, Flag(default=20.0)]
    dropout: Annotated[float, Flag(default=0.2)]
    batch_size: Annotated[int, Flag(default=20)]
    block_size: Annotated[int, Flag(default=35)]
    samples: Annotated[int, Flag(default=1024)]
    save_every: Annotated[int | None, Flag("STEPS")]


@dataclass(frozen=True)
class LstmRecipe(fields_of(LstmOptions)):  # type: ignore[misc]
    def __post_init__(self) -> None:
        for name in ("hidden", "layers", "epochs", "patience", "batch_size", "block_size"):
            require_at_least(name, getattr(self, name), 1)
        require_at_least("samples", self.samples, 2)
        if self.save_every is not None:
            require_at_least("save_every", self.save_every, 1)
        if not 0 < self.lr < float("inf"):
            raise WuglabError(f"lr must be a number above 0, such as 20, not {self.lr}.")
        if not 0 <= self.dropout <= 0.95:
            raise WuglabError(f"dropout must be from 0 to 0.95, not {self.dropout}.")

    def rate(self, step: int, steps: int, setbacks: int) -> float:
        """The rate of a step, counted from 0: level, then a linear fall to 0."""
        return self.lr * min(1, (steps - step) / (FALLING_SHARE * steps)) / SLOWING**setbacks
