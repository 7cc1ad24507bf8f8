from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    language: Literal["es", "it", "en"] = "es"
    """Spanish and Italian gain their dropped subject pronouns; English loses its own."""
    treebank: tuple[str, ...] = ()
    """A Universal Dependencies treebank to edit, by name or path; may be repeated. Default: AnCora
    for Spanish, ISDT and VIT for Italian, EWT for English."""
    repeats: int = 1
    """How many seeds to tune with."""
    lr: float = 5e-5
    """The peak learning rate."""
    warmup: int = 0
    """Steps over which the rate rises. The authors' script has 500, more than their whole run."""
