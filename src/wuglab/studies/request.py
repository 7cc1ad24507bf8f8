"""What every study is told, whatever settings of its own it has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from wuglab.materials.tables import TableSource
from wuglab.models.spec import ModelSource, ModelSpec, model_specs
from wuglab.options import ExperimentOptions, StartToken


@dataclass(frozen=True)
class Request:
    name: str
    model: ModelSource | Sequence[ModelSource] | None
    stimuli: TableSource  # "bundled", "published", or the user's table
    size: Literal["quick", "paper"]
    seed: int
    start_token: StartToken
    options: ExperimentOptions

    @property
    def materials(self) -> str:
        """One of bundled, published and own."""
        named = isinstance(self.stimuli, str) and self.stimuli in ("bundled", "published")
        return str(self.stimuli) if named else "own"

    def models(self, *defaults: str) -> list[ModelSpec]:
        return model_specs(self.model or defaults, self.options)

    def record(self, settings: Any, **more: Any) -> Mapping[str, Any]:
        """The plan's settings: the shared ones, the study's own, and whatever else it adds."""
        shared = {"stimuli": self.materials, "size": self.size, "start_token": self.start_token}
        return shared | asdict(settings) | more
