from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    language: Literal["en", "es", "it", "zh"] = "en"
    """English, Spanish, Italian or Chinese. Chinese has published materials only."""
