"""A run command, such as `heads`, as a study whose inputs come from its caller."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from wuglab.models.spec import ModelSpec
from wuglab.protocol.declaration import Study
from wuglab.protocol.engine import Engine
from wuglab.protocol.materials import Materials
from wuglab.protocol.parts import Names
from wuglab.protocol.steps import Function, Lookup, Place, Step
from wuglab.runs.execution import execute
from wuglab.runs.plan import Plan
from wuglab.runs.run import Run


class Command(Study):
    """A study that makes no claims, and so has no claims.csv.

    `takes` names what the caller has read and hands to `run`, such as a treebank. Its functions
    ask for those by name, and for the models as `specs`. Only a command with `materials` has
    `items`.
    """

    def __init__(
        self,
        name: str,
        *,
        question: str,
        background: str = "",
        takes: Sequence[str] = (),
        materials: Materials | Function | None = None,
        needs: Names = (),
        references: Names = (),
    ) -> None:
        super().__init__(
            name, question=question, materials=Materials(), needs=needs, references=references
        )
        self.parts = replace(
            self.parts,
            place=Place.of_caller(),
            materials=materials,
            takes=(*takes, "specs"),
            background=background,
            is_command=True,
        )
        self._record: Step | None = None

    def record(self, function: Function) -> Function:
        """Decorates a function that gives a dict of those fields of the `Plan` that the engine
        cannot work out, such as `title`, `workload`, or `settings` that depend on the input."""
        self._record = Step(function.__name__, function, Place.of_caller())
        return function

    def results(self, function: Function | None = None, **options: Any) -> Any:
        """Decorates a function that gives `Results`, as a `test` with these options.

        Later steps take them under the function's name, with their intervals and corrections.
        """

        def declare(function: Function) -> Function:
            self.test(function, into=function.__name__, **options)
            self.parts.as_results.append(function.__name__)
            return function

        return declare(function) if function else declare

    def tables_of(self, step: Function, captions: Mapping[str, str]) -> None:
        """Saves the tables that a step gives as a dict. The report shows those with a caption."""
        place, source = Place.of_caller(), self.parts.name_of(step)
        for name, caption in captions.items():
            self.parts.tables.append(Lookup(name, itemgetter(name), place, source, caption))

    def open_with(self, figure: str) -> None:
        """Puts this figure, which is already declared, at the top of the report."""
        self.parts.figures.sort(key=lambda step: step.name != figure)

    def plan(
        self, models: Sequence[ModelSpec], options: Mapping[str, Any], settings: Any, **given: Any
    ) -> Plan:
        given |= {n: getattr(settings, n) for n in ("seed", "start_token") if hasattr(settings, n)}
        engine = Engine(self, settings, options=options, specs=list(models), **given)
        plan = engine.plan_for(list(models), self.name)
        if self._record is None:
            return plan
        return replace(plan, **self._record(engine.values))

    def run(
        self, models: Sequence[ModelSpec], options: Mapping[str, Any], settings: Any, **given: Any
    ) -> Run:
        """`models` may be empty. `settings` is the dataclass of the command's options, and gives
        the run its `seed` and `start_token`. `given` are what it `takes`, and `stimuli`.
        """
        return execute(self.plan(models, options, settings, **given), options)
