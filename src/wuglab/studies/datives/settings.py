from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    lr: float = 0.02
    """The learning rate at which the claims are tested. Fix it before looking at the sweep."""
    rates: str | None = None
    """The other rates of the sweep, such as 0.002,0.2 (the default; --size paper adds 2 and 20)."""
    repeats: int | None = None
    """How many samples of sentences to adapt to. Default: 4, or 10 at --size paper."""
