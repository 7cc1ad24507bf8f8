"""From a declaration to a plan, and from the plan's measurements to the report."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.models.seed_names import seed_groups
from wuglab.models.spec import ModelSource, ModelSpec, model_specs, split_precision
from wuglab.models.start import require_start_token
from wuglab.options import ModelOptions
from wuglab.protocol import checking, units
from wuglab.protocol.declaration import Study
from wuglab.protocol.example import first_item
from wuglab.protocol.finding import bundled
from wuglab.protocol.judging import judge
from wuglab.protocol.materials import Materials, checked, factors, required_columns
from wuglab.protocol.parts import GIVEN, Measure
from wuglab.protocol.reporting import deviations, outcome
from wuglab.protocol.settings import Size, settle
from wuglab.protocol.steps import Step, Values, as_table, explained
from wuglab.protocol.testing import Tester
from wuglab.runs.plan import Outcome, Plan, Tables, Unit
from wuglab.runs.resuming import finished_models
from wuglab.runs.worker import collected_warnings
from wuglab.stats.results import Results
from wuglab.tables.origins import indexed, rows_of
from wuglab.tables.reading import Table, TableSource, read_table


class Engine:
    """One run of a study. Making it checks the declaration and the settings."""

    def __init__(
        self,
        study: Study,
        settings: Any,
        *,
        stimuli: TableSource = "bundled",
        size: Size = "quick",
        seed: int = 0,
        start_token: str = "auto",
        options: Mapping[str, Any] = {},
        **given: Any,
    ) -> None:
        checking.check(study)
        require_start_token(start_token)
        self.study, self.stimuli, self.options = study, stimuli, options
        named = isinstance(stimuli, str) and stimuli in ("bundled", "published")
        when, step = study.parts.stand_in or ("", None)
        self.stand_in: Step | None = None
        if isinstance(settings, Mapping):
            settled = partial(settle, study.parts.settings, settings, study=study.name)
            if when and getattr(settled(size), when):
                self.stand_in, size = step, "paper"  # with no model to run, nothing is left out
            settings = settled(size)
        self.values = Values(
            self._makers(),
            settings=settings,
            size=size,
            seed=seed,
            stimuli=stimuli if named else "own",
            start_token=start_token,
            **given,
        )
        self.has_items = study.parts.materials is not None or not study.parts.is_command
        self.table: Table | None = None
        self.materials = self._of_settings(study.parts.materials) if self.has_items else Materials()
        if not isinstance(self.materials, Materials):
            raise study.parts.place.error('write materials=wuglab.Materials("items.csv").')
        if isinstance(stimuli, str) and stimuli in self.materials.named:
            self.values.known["stimuli"] = stimuli
        baselines = {name: levels[0] for name, levels in factors(self.materials).items()}
        self.tester = Tester(study.parts.correction, baselines, study.parts.codings)
        self.controls: dict[str, str] = {}  # a model -> its untrained copy
        self.mixed_precision = False

    def read(self) -> pd.DataFrame:
        """The stimuli, checked and indexed by their rows in the file, without added columns."""
        source, kind = self._source(), self.values("stimuli")
        typed = read_table(source, self.options, required=required_columns(self.materials))
        if kind != "own" and isinstance(source, pd.DataFrame):
            typed = replace(typed, name=f"the {kind} stimuli")
        self.table = checked(self.materials, typed)
        items = self.values.known["items"] = indexed(self.table)
        if self.materials.check is not None:
            with rows_of(self.table), explained(self.study.parts.place):
                self.materials.check(items.copy())
        return items.drop(columns=[name for name in self.materials.optional if not typed.has(name)])

    def plan(self, model: ModelSource | Sequence[ModelSource] | None, command: str) -> Plan:
        """For these models, or else the study's own."""
        study = self.study
        if self.stand_in and model:
            raise WuglabError("This run analyses given scores, and loads no model. Leave out -m.")
        if self.stand_in:
            return self.plan_for([], command)
        sources = model or self._of_settings(study.parts.models)
        loading = cast(ModelOptions, self.options)
        specs = model_specs(sources, loading)
        # Asking what a model can do takes seconds, and one that did the whole study has answered.
        if not {spec.label for spec in specs} <= finished_models(self.options, command):
            model_specs(sources, loading, f"wuglab {command}", *study.parts.needs)
        return self.plan_for(specs, command)

    def plan_for(self, specs: list[ModelSpec], command: str) -> Plan:
        """Does all that needs no model, so that a mistake in it costs no time."""
        study, seed = self.study, self.values("seed")
        if "tune" in study.parts.needs:
            specs, self.mixed_precision = split_precision(specs)
        try:
            with collected_warnings() as cautions:
                if self.has_items:
                    self.read()
                work = [] if self.stand_in else self._prepared()
        finally:
            for caution in cautions:
                warn(caution)
        controlled = any(measure.untrained for measure, _ in work)
        copies = {spec.label: spec.untrained(seed) for spec in specs if controlled}
        self.controls = {s.label: copies[s.label].label if controlled else "" for s in specs}
        sized = ["size"] if checking.has_sizes(study) else []
        given = ["stimuli", *sized, "start_token"] if self.has_items else []
        settings = {name: self.values(name) for name in given} | asdict(self.values("settings"))
        tokens = [units.workload(study, self.values("settings"), *each) for each in work]
        return Plan(
            command=command,
            title=study.question,
            seed=seed,
            settings=settings | ({"mixed_precision": True} if self.mixed_precision else {}),
            inputs={} if self.table is None else {self.table.name: self.table.checksum},
            units=[
                Unit(copies[spec.label] if measure.untrained else spec, each.key, each, size or 1)
                for spec in specs
                for (measure, each), size in zip(work, tokens, strict=True)
            ],
            combine=partial(self._combine, cautions),
            workload=len(specs) * sum(tokens),
            settled=study.parts.place.folder in [folder.resolve() for folder in bundled().values()],
        )

    def _source(self) -> Any:
        """The stimuli, as a path or a DataFrame."""
        kind, place = self.values("stimuli"), self.study.parts.place
        if kind == "own":
            return self.stimuli
        source = self._of_settings(self.materials.named.get(kind, vars(self.materials).get(kind)))
        if source is None:
            other = "leave out --stimuli, or " if kind == "published" else ""
            raise WuglabError(
                f"The study {self.study.name} has no {kind} materials: {other}give your own table "
                "with --stimuli."
            )
        if isinstance(source, str | Path):
            return checking.require_file(place, place.folder / source)
        return source

    def _prepared(self) -> list[tuple[Measure, units.Work]]:
        study, late = self.study, checking.after_measuring(self.study)
        with units.naming_rows(self.table):
            for name in checking.needs(study):
                if name not in late:
                    self.values(name)
            return [
                (measure, replace(work, mixed_precision=self.mixed_precision))
                for measure in study.parts.measures
                for work in units.works(study, measure, self.values, self.table)
            ]

    def _combine(self, cautions: list[str], measured: Tables) -> Outcome:
        if self.stand_in:
            measured = self._given_scores(self.stand_in)
        empty = pd.DataFrame({"model": pd.Series(dtype=str)})
        for name in (name for measure in self.study.parts.measures for name in measure.gives):
            self.values.known[name] = measured.get(name, empty)
        models = measured.get(units.MODELS, empty.assign(kind="", lr=0.0))
        # An LSTM's rate is missing in the units that ran before it was chosen.
        self.values.known["models"] = models.groupby("model", sort=False, as_index=False).first()
        with units.naming_rows(self.table):
            results = {name: self.values(name) for name in ("claims", "tests")}
            declared = [test for test in self.study.parts.tests if test.into == "tests"]
            if declared and (seeds := seed_groups(self.values("models")["model"])):
                tests = self.tester.with_seeds(declared, results["tests"], seeds)
                claims = self._judged(self.values, tests, seeds)
                results = {"claims": claims, "tests": tests, "claims_by_seed": results["claims"]}
            example = first_item(self.values("items"), self.materials) if self.has_items else []
            return outcome(
                self.study, self.values, results, self.tester, self._layout, example, cautions
            )

    def _given_scores(self, step: Step) -> Tables:
        with units.naming_rows(self.table):
            scores = as_table(step(self.values), step)
        checking.require_known(step.place, f"column in {step.name}:", "model", list(scores))
        self.controls = dict.fromkeys(scores["model"], "")
        models = scores[["model"]].assign(kind="", lr=0.0)
        return {self.study.parts.measures[0].gives[0]: scores, units.MODELS: models}

    def _makers(self) -> dict[str, Callable[[Values], Any]]:
        study = self.study
        makers: dict[str, Callable[[Values], Any]] = {"results": _results}
        makers |= {step.name: step for step in study.parts.steps}
        makers |= {step.name: partial(_table, step) for step in study.parts.tables}
        for name in ("tests", *(test.into for test in study.parts.tests)):
            makers[name] = partial(self._tested, name)
        return makers | {"claims": lambda values: self._judged(values, values("tests"))}

    def _tested(self, name: str, values: Values) -> pd.DataFrame | Results:
        tests = [test for test in self.study.parts.tests if test.into == name]
        if name in self.study.parts.as_results:
            return self.tester.corrected(tests, values)
        return self.tester.results(tests, values)

    def _judged(
        self, values: Values, tests: pd.DataFrame, seeds: Mapping[str, list[str]] = {}
    ) -> pd.DataFrame:
        # Nothing is known of how given scores were made, so no setting can deviate.
        published = () if self.stand_in else self._of_settings(self.study.parts.published_models)
        same = self.materials.bundled is self.materials.published
        stimuli = "published" if same and values("stimuli") == "bundled" else values("stimuli")

        def differences(model: str) -> list[str]:
            found = deviations(self.study, values, published, stimuli, model)
            return found + ["bfloat16 products in tuning"] * self.mixed_precision

        claims = judge(self.study, values, tests, self.tester, self.controls, differences, seeds)
        self._layout = claims[["claim", "figure", "main"]]
        return claims.drop(columns=["figure", "main"])

    def _of_settings(self, given: Any) -> Any:
        if not callable(given):
            return given
        step = Step(getattr(given, "__name__", "function"), given, self.study.parts.place)
        known = [*GIVEN, *self.study.parts.takes]
        for name in step.arguments:
            checking.require_known(step.place, f"step for {step.name} to take:", name, known)
        return step(self.values)


def _results(values: Values) -> Results:
    return Results(values("tests")).where(tested_term=True)


def _table(step: Step, values: Values) -> pd.DataFrame:
    """A table that returns None is empty, and is not saved."""
    result = step(values)
    return pd.DataFrame() if result is None else as_table(result, step)
