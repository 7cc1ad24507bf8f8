from dataclasses import dataclass

from wuglab.materials.tables import Table
from wuglab.models.training.recipe import Recipe
from wuglab.studies.pro_drop.corpora import Corpora


@dataclass(frozen=True)
class Design:
    """All that was decided before any model ran."""

    language: str
    materials: str
    stimuli: Table
    corpora: Corpora
    recipe: Recipe
    repeats: int
    left_out: list[str]  # by a quick run
