from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    lr: float = 0.02
    """The learning rate."""
    frequency: str = "wordfreq"
    """Word frequencies for the controlled regression: wordfreq, subtlex-us or a table."""
    language: str = "en"
    """The language of the stories, for wordfreq."""
