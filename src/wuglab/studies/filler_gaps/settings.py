"""The options of the filler-gaps study."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    lr: float = 0.02
    """The learning rate."""
    repeats: int | None = None
    """Prime orders for each list; the first is the table's. By default, enough for three runs if
    quick and five if paper."""
