"""The choices that a head search leaves open."""

from dataclasses import dataclass
from typing import Literal, get_args

from wuglab.errors import WuglabError, require_at_least, require_choice
from wuglab.models.start import require_start_token
from wuglab.options import StartToken

Pooling = Literal["mean", "first"]
Spacing = Literal["written", "words"]


@dataclass(frozen=True)
class SearchSettings:
    start_token: StartToken = "auto"
    pooling: Pooling = "mean"  # over the tokens of a split word that attends
    transpose: bool = False  # score governor>dependent down the dependent's column
    margin: float = 0.1  # by which a specialised head beats the baseline
    min_instances: int = 50  # that a direction needs before it can win
    spacing: Spacing = "words"  # a space between all of them, as in the published searches

    def __post_init__(self) -> None:
        require_start_token(self.start_token)
        require_choice("pooling", self.pooling, get_args(Pooling))
        require_choice("spacing", self.spacing, get_args(Spacing))
        require_at_least("min_instances", self.min_instances, 1)
        if not 0 <= self.margin <= 1:
            raise WuglabError(
                f"margin must be a proportion from 0 to 1, not {self.margin}. "
                "For ten points, give 0.1."
            )
