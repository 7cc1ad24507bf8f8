"""Mistakes in a declaration, found before any model loads."""

from collections.abc import Collection, Iterator
from dataclasses import MISSING, fields
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, get_args

import regex

from wuglab.errors import WuglabError, listing
from wuglab.models.abilities import ABILITIES
from wuglab.options import ExperimentOptions, Family
from wuglab.protocol import parts
from wuglab.protocol.claims import Claim
from wuglab.protocol.declaration import Study
from wuglab.protocol.parts import Test, placeholders
from wuglab.protocol.settings import rules
from wuglab.protocol.steps import Place, Step
from wuglab.stats.corrections import Correction
from wuglab.stats.formula import parse_formula
from wuglab.stats.result import Expectation, Side

_BUILT_IN = (*parts.GIVEN, *parts.IN_A_UNIT, *parts.AFTER_MEASURING, "items", "rows")
_FLAGS = (
    *ExperimentOptions.__annotations__,
    *parts.GIVEN,
    "model",
    "name",
    "export_stimuli",
    "keep_measurements",
    "piece",
    "reuse",
)
_FILE_NAME = regex.compile(r"\w[\w-]*")


def check(study: Study) -> None:
    if not isinstance(study.name, str) or not _FILE_NAME.fullmatch(study.name):
        raise study.parts.place.error(f"{study.name!r} cannot name a folder. Use letters, - and _.")
    for need in study.parts.needs:
        require_known(study.parts.place, "ability", need, ABILITIES)
    require_known(study.parts.place, "correction", study.parts.correction, get_args(Correction))
    if not study.parts.measures:
        raise study.parts.place.error("nothing is measured. Put @study.measure above a function.")
    _check_settings(study)
    _check_names(study)
    graph = needs(study)
    known = [*graph, *parts.GIVEN, *study.parts.takes, "items", "models"]
    for step, more in _steps(study):
        for argument in step.arguments:
            require_known(step.place, f"step for {step.name} to take:", argument, [*known, *more])
    for test in study.parts.tests:
        _check_test(study, test)
    _check_order(study, graph)


def needs(study: Study) -> dict[str, list[str]]:
    """What each name is made from. Whatever is measured counts as made from `models`."""
    graph: dict[str, list[str]] = {"tests": ["models"], "results": ["tests"], "claims": ["tests"]}
    graph |= {name: ["models"] for measure in study.parts.measures for name in measure.gives}
    graph |= {step.name: step.arguments for step in (*study.parts.steps, *study.parts.tables)}
    graph |= {test.into: [] for test in study.parts.tests if test.into != "tests"}
    for test in study.parts.tests:
        graph[test.into] += [test.on or "models", *_arguments(test.formula, test.bound)]
        graph["claims"] += _arguments(test.claims)
    return graph


def after_measuring(study: Study) -> set[str]:
    graph, late = needs(study), {"models"}
    for name in TopologicalSorter(graph).static_order():
        if late.intersection(graph.get(name, ())):
            late.add(name)
    return late


def has_sizes(study: Study) -> bool:
    steps = [*(step for step, _ in _steps(study)), *(each.step for each in study.parts.measures)]
    by_size = any(rule.sizes for rule in rules(study.parts.settings).values())
    return by_size or "size" in _arguments(*steps)


def require_known(place: Place, kind: str, name: Any, known: Collection[str]) -> None:
    if name not in known:
        close = get_close_matches(str(name), list(known), 1)
        remedy = f"Did you mean {close[0]}?" if close else f"There are: {listing(known, 30)}."
        raise place.error(f"there is no {kind} {name!r}. {remedy}")


def check_claim(study: Study, test: Test, claim: Any) -> None:
    if not isinstance(claim, Claim):
        raise test.place.error(f"{claim!r} is no claim. Write wuglab.Claim(text, expect=...).")
    require_known(test.place, "expectation", claim.expect, get_args(Expectation))
    if claim.expect == "negligible" and test.bound is None:
        raise test.place.error("a negligible effect needs a limit. Give the test a bound=.")
    if claim.figure is not None:
        figures = [step.name for step in study.parts.figures]
        require_known(test.place, "figure", study.parts.name_of(claim.figure), figures)
    if claim.analysis is not None and not test.by:
        require_known(test.place, "analysis", claim.analysis, [test.name])


def _arguments(*given: Any) -> list[str]:
    return [name for step in given if isinstance(step, Step) for name in step.arguments]


def _steps(study: Study) -> Iterator[tuple[Step, tuple[str, ...]]]:
    """Each function, and what only it may take. A measure's depend on its units, so come later."""
    for step in (*study.parts.steps, *study.parts.tables, *study.parts.figures):
        yield step, ()
    yield from (
        (step, ("model",) if step.name == "deviations" else ()) for step in study.parts.texts
    )
    yield from ((measure.over, ()) for measure in study.parts.measures)
    if study.parts.stand_in:
        yield study.parts.stand_in[1], ()
    for test in study.parts.tests:
        takers = ((test.formula, ("rows",)), (test.bound, ("rows",)), (test.claims, ("model",)))
        yield from ((step, more) for step, more in takers if isinstance(step, Step))


def _check_settings(study: Study) -> None:
    place, names = study.parts.settings_place, [each.name for each in fields(study.parts.settings)]
    for name, value in vars(study.parts.settings).items():
        if name not in names and isinstance(value, str | int | float) and not name.startswith("_"):
            raise place.error(f"{name} needs a type: {name}: {type(value).__name__} = {value!r}.")
    if study.parts.stand_in:
        when, step = study.parts.stand_in
        require_known(step.place, "setting", when, names)
    for each in fields(study.parts.settings):
        if each.name in _FLAGS:
            raise place.error(f"every study has the option {each.name}. Give yours another name.")
        if each.default is MISSING:
            raise place.error(f"the setting {each.name} has no default. Give it one, or None.")


def _check_names(study: Study) -> None:
    named = [(name, m.step.place) for m in study.parts.measures for name in m.gives]
    named += [(step.name, step.place) for step in (*study.parts.steps, *study.parts.tables)]
    named += {t.into: (t.into, t.place) for t in study.parts.tests if t.into != "tests"}.values()
    figures = [(step.name, step.place) for step in study.parts.figures]
    built_in = set(_BUILT_IN) - ({"items"} if study.parts.materials is None else set())
    for group, taken in ((named, built_in), (figures, set())):
        for name, place in group:
            if name.casefold() in taken:
                raise place.error(f"the name {name} is taken. Choose another.")
            if not _FILE_NAME.fullmatch(name):
                raise place.error(f"{name!r} cannot name a file. Use def, or give it a name=.")
            taken.add(name.casefold())
    for step in study.parts.texts:
        file = Path(step.name)
        if not (
            file.suffix in parts.TEXT_FILES and _FILE_NAME.fullmatch(str(file.with_suffix("")))
        ):
            require_known(step.place, "part of the report called", step.name, parts.TEXTS)


def _check_test(study: Study, test: Test) -> None:
    saved = [name for measure in study.parts.measures if measure.save for name in measure.gives]
    saved += [step.name for step in study.parts.tables]
    if test.on in needs(study) and test.on not in saved:
        raise test.place.error(f"refit.R needs {test.on} as a file. Make it a @study.table.")
    if test.on:
        require_known(test.place, "table", test.on, saved)
    elif not isinstance(test.formula, Step) or "rows" in test.formula.arguments:
        raise test.place.error("a formula needs a table to be fitted to. Name it with on=.")
    require_known(test.place, "kind of contrasts", test.contrasts, ("treatment", "sum"))
    require_known(test.place, "distribution", test.distribution, list(get_args(Family)))
    require_known(test.place, "side", test.side, get_args(Side))
    if test.figure is not None:
        require_known(
            test.place, "figure", test.figure, [step.name for step in study.parts.figures]
        )
    for name in placeholders(test.family):
        require_known(test.place, "column for the family:", name, [*test.by, *test.keep, "term"])
    if len(test.sampled) > 2:
        raise test.place.error("sampled= takes one column or two.")
    if isinstance(test.bound, int | float) and not test.bound > 0:
        raise test.place.error(f"the bound is {test.bound}. Give one above 0.")
    if test.claims and test.into != "tests":
        raise test.place.error("a claim is judged on tests.csv. Leave out into=.")
    for claim in () if isinstance(test.claims, Step) else test.claims:
        check_claim(study, test, claim)
    if not isinstance(test.formula, Step):
        _check_formula(test, test.formula)


def _check_formula(test: Test, text: str) -> None:
    try:
        labels = parse_formula(text).fixed.labels - {"1"}
    except WuglabError as error:
        raise test.place.error(str(error)) from None
    variables = [part for label in labels for part in label.split(":")]
    for term in test.terms:
        if not all(part.startswith((*variables, "(Intercept)")) for part in term.split(":")):
            require_known(test.place, f"term in {text}:", term, [*sorted(labels), "(Intercept)"])


def _check_order(study: Study, graph: dict[str, list[str]]) -> None:
    places = {step.name: step.place for step in (*study.parts.steps, *study.parts.tables)}
    try:
        late = after_measuring(study)
    except CycleError as error:
        circle = error.args[1][::-1]
        place = next((places[name] for name in circle if name in places), study.parts.place)
        raise place.error(f"{' needs '.join(circle)}. Break that circle.") from None
    for measure in study.parts.measures:
        if "model" not in measure.step.arguments:
            raise measure.step.place.error(f"{measure.step.name} takes no model. Add it.")
        for name in late.intersection([*measure.over.arguments, *measure.step.arguments]):
            if name in graph:
                raise measure.step.place.error(
                    f"the measure {measure.step.name} takes {name}, which exists only after "
                    "measuring. Measure both in one function, or make this a @study.table."
                )


def require_file(place: Place, path: Path) -> Path:
    if not path.is_file():
        raise place.error(f"there is no file {path}. A path starts from the study's folder.")
    return path
