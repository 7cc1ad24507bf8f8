"""What a study has declared, as the engine reads it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, make_dataclass
from string import Formatter
from typing import Annotated, Any, Literal

from typing_extensions import TypedDict

from wuglab.flags import Flag
from wuglab.options import Family, fields_of
from wuglab.protocol.claims import Claim
from wuglab.protocol.materials import Materials
from wuglab.protocol.steps import Function, Place, Step
from wuglab.stats.corrections import Correction
from wuglab.stats.result import Side

Names = str | Sequence[str]

# What a function can ask for, besides the study's own steps.
GIVEN = ("settings", "size", "seed", "stimuli", "start_token")
IN_A_UNIT = ("model", "unit_seed", "scratch", "unit_folder")
AFTER_MEASURING = ("models", "tests", "claims")
TEXTS: tuple[str, ...] = ("question", "background", "example", "answer", "findings", "notes")
TEXTS += ("methods", "results_paragraph", "deviations", "references")
TEXT_FILES = (".txt", ".R")
Coding = Mapping[str, float]  # two labels, and the numbers that stand for them in a column
Passes = float | Mapping[str, float | Literal["adapt"]]
_NO_SETTINGS = make_dataclass("Settings", [], frozen=True)


@dataclass(frozen=True)
class Measure:
    step: Step
    gives: tuple[str, ...]
    over: Step
    by: tuple[str, ...]
    passes: Passes | Callable[[Any], Passes] | None
    untrained: bool
    save: bool


class TestOptions(TypedDict, total=False):
    """The rarer options of `Study.test`, which describes them."""

    where: Mapping[str, Any] | None
    distribution: Annotated[Family, Flag(default="gaussian")]
    reml: Annotated[bool, Flag(default=True)]
    contrasts: Annotated[Literal["treatment", "sum"], Flag(default="treatment")]
    reference: Mapping[str, Any] | None
    as_written: bool
    sampled: Annotated[Names, Flag(default=())]
    family: Annotated[str, Flag(default="")]
    side: Annotated[Side, Flag(default="both")]
    keep: Annotated[Names, Flag(default=())]
    means: Annotated[str, Flag(default="")]
    into: Annotated[str, Flag(default="tests")]


@dataclass(frozen=True)
class Test(fields_of(TestOptions)):  # type: ignore[misc]
    """One call of `Study.test`. Here `keep` and `sampled` are tuples, and no option is None."""

    __test__ = False  # not pytest's kind

    place: Place
    formula: str | Step
    on: str  # empty where `formula` is a function that gives the results
    terms: tuple[str, ...]
    name: str
    unit: str
    claims: Sequence[Claim] | Step
    figure: str | None
    bound: float | Step | None

    @property
    def by(self) -> list[str]:
        """The columns that tell its analyses apart."""
        return placeholders(self.name)


@dataclass(kw_only=True)
class Parts:
    place: Place
    materials: Materials | Function | None
    models: Names | Function
    published_models: Names | Function
    needs: tuple[str, ...]
    references: tuple[str, ...]
    correction: Correction
    background: str = ""
    is_command: bool = False
    takes: tuple[str, ...] = ()  # what a command's caller hands over
    settings: type = _NO_SETTINGS
    settings_place: Place
    measures: list[Measure] = field(default_factory=list)
    stand_in: tuple[str, Step] | None = None  # a setting, and what then replaces the measures
    tests: list[Test] = field(default_factory=list)
    as_results: list[str] = field(default_factory=list)  # `into` steps that are not made tables
    steps: list[Step] = field(default_factory=list)
    tables: list[Step] = field(default_factory=list)
    figures: list[Step] = field(default_factory=list)
    texts: list[Step] = field(default_factory=list)
    codings: dict[str, Coding] = field(default_factory=dict)

    def name_of(self, given: Any) -> str:
        """The name under which a function was declared. A name stands for itself."""
        for step in (*self.steps, *self.tables, *self.figures):
            if step.function is given:
                return step.name
        return str(getattr(given, "__name__", given))


def placeholders(template: str) -> list[str]:
    return list(dict.fromkeys(name for _, name, _, _ in Formatter().parse(template) if name))
