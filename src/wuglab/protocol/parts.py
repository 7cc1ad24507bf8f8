"""The declared measures and tests, as the engine holds them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any, Literal

from wuglab.protocol.claims import Claim
from wuglab.protocol.steps import Place, Step
from wuglab.stats.families import Family

Correction = Literal["holm", "bonferroni"]
Side = Literal["both", "positive"]

# What a function can ask for, besides the study's own steps.
GIVEN = ("settings", "size", "seed", "stimuli", "start_token")
IN_A_UNIT = ("model", "unit_seed", "scratch")
AFTER_MEASURING = ("models", "tests", "claims")
TEXTS = ("answer", "findings", "methods", "notes", "deviations")
Passes = float | Mapping[str, float]


@dataclass(frozen=True)
class Measure:
    step: Step
    gives: tuple[str, ...]
    over: Step
    by: tuple[str, ...]
    passes: Passes | Callable[[Any], Passes] | None
    untrained: bool
    save: bool


@dataclass(frozen=True)
class Test:
    __test__ = False  # not pytest's kind

    place: Place
    formula: str | Step
    on: str
    terms: tuple[str, ...]
    name: str
    where: Mapping[str, Any]
    keep: tuple[str, ...]
    family: str
    unit: str
    bound: float | Step | None
    side: Side
    claims: Sequence[Claim] | Step
    figure: str | None
    into: str
    distribution: Family
    reml: bool
    contrasts: Literal["treatment", "sum"]
    reference: Mapping[str, Any]

    @property
    def by(self) -> list[str]:
        """The columns that tell its analyses apart."""
        return placeholders(self.name)


def placeholders(template: str) -> list[str]:
    return list(dict.fromkeys(name for _, name, _, _ in Formatter().parse(template) if name))
