"""How a table of responses is read."""

from dataclasses import dataclass

from wuglab.experiments.predict.options import ResponseOptions
from wuglab.options import fields_of
from wuglab.stats.exclusions import Exclusions


@dataclass(frozen=True)
class Settings(Exclusions, fields_of(ResponseOptions)):  # type: ignore[misc]
    """The options of `Responses`, as the caller or a named data set chose them."""
