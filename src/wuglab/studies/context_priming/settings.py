"""The options of the context-priming study."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    targets: int | None = None
    """The most targets for each alternation and overlap. By default, 100 if quick, else all."""
