"""The options of the relative-clauses study."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Settings:
    lr: float = 0.02
    """The learning rate."""
    repeats: int | None = None
    """Prime orders for each list; the first is the table's. By default, enough for five runs."""
    untrained: Literal["none", "quick", "paper"] | None = None
    """The size of the control with random weights. By default, none if quick and paper if paper."""
