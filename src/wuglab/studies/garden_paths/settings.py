from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    lr: float = 0.02
    """The learning rate."""
    repeats: int | None = None
    """How many random orders, each giving four lists. Default: 1, or 4 at --size paper."""
    spillover: int = 2
    """How many words after the disambiguating verb belong to the region."""
