from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    lr: float = 0.02
    """The learning rate."""
    repeats: int | None = None
    """How many samples of each genre to adapt to. Default: enough for five first adaptations."""
