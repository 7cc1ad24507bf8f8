"""The options of `heads`, whose defaults a study's search for heads has too."""

from dataclasses import dataclass

from wuglab import heads
from wuglab.errors import WuglabError, require_at_least
from wuglab.options import fields_of


@dataclass(frozen=True)
class SearchSettings(fields_of(heads)):  # type: ignore[misc]
    def __post_init__(self) -> None:
        require_at_least("min_instances", self.min_instances, 1)
        if not 0 <= self.margin <= 1:
            raise WuglabError(
                f"margin must be a proportion from 0 to 1, not {self.margin}. "
                "For ten points, give 0.1."
            )
