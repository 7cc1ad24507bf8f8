"""`Study`: what is particular to one study. It only takes notes; the engine does the work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Unpack

from wuglab.protocol.claims import Claim
from wuglab.protocol.materials import Materials
from wuglab.protocol.parts import Coding, Measure, Names, Parts, Passes, Test, TestOptions
from wuglab.protocol.steps import Function, Lookup, Place, Step, explained
from wuglab.stats.corrections import Correction


class BaseStudy:
    """The interface for wuglab's own code. Users are promised only what `Study` documents.

    Other modules read `parts`, and change it only through a study's methods.
    """

    def __init__(self, parts: Parts) -> None:
        self.parts = parts

    def add_step(self, step: Step) -> None:
        """As `Study.step`, for a step whose faults are reported at a place that it names."""
        self.parts.steps.append(step)


class Study(BaseStudy):
    """A study: its question, materials, settings, measures, tables, tests, claims and figures.

    `background` tells a reader of the report what is measured, in a sentence or two. Each of the
    `references` is free text, or a key of wuglab's own bibliography.

    `models` are the default ones, and `needs` the abilities without which a model is refused.
    `published_models` are the paper's, by name or in words; any other is a deviation. `correction`
    is for a paper whose protocol has Bonferroni's. `materials`, `models` and `published_models`
    may each be a function of `settings`.

    A function's arguments name what it needs: another of the study's functions, `items` (whose
    index is the row in the file), `settings`, `size`, `seed`, `start_token`, or `stimuli`, which is
    "bundled", "published", "own" or a table's name. After measuring, it can take `results`, and the
    tables `models`, `tests` and `claims`. In `claim=` and `deviations`, `model` is a model's name.

    Run a study with `wuglab.study`.
    """

    def __init__(
        self,
        name: str,
        *,
        question: str,
        background: str = "",
        materials: Materials | Function,
        models: Names | Function = (),
        needs: Names = (),
        published_models: Names | Function = (),
        references: Names = (),
        correction: Correction = "holm",
    ) -> None:
        self.name, self.question = name, question
        place = Place.of_caller()
        parts = Parts(
            place=place,
            materials=materials,
            models=models,
            published_models=published_models,
            needs=_names(needs),
            references=_names(references),
            correction=correction,
            background=background,
            settings_place=place,
        )
        super().__init__(parts)

    def __repr__(self) -> str:
        return f"<wuglab.Study {self.name}: {self.question}>"

    def settings(self, kind: type) -> type:
        """Decorates a class. Each field is a flag, a keyword and a line of run.json."""
        self.parts.settings_place = Place.of_caller()
        with explained(self.parts.settings_place):
            made = "__dataclass_fields__" in vars(kind)
            self.parts.settings = kind if made else dataclass(frozen=True, kw_only=True)(kind)
        return self.parts.settings

    def measure(
        self,
        function: Function | None = None,
        *,
        over: str | Function = "items",
        by: Names = (),
        gives: Names = (),
        passes: Passes | Callable[[Any], Passes] | None = None,
        untrained: bool = False,
        save: bool = True,
    ) -> Any:
        """Decorates a function that takes a `model` and gives a table.

        It is called once for each model, or once for each unit of work, which is what resumes and
        goes to a worker. `by` makes a unit of each group of rows of `over`, and hands those over
        as `items`. Or `over` yields a dict for each unit, whose entries are arguments. A unit's
        texts and numbers become columns of its table.

        A measure can also take `unit_seed`, which is the same for every model, `scratch`, a folder
        that survives an interruption, and `unit_folder`, whose `models/` joins the run folder.

        `gives` names the tables of a function that returns a dict of them. `passes` is how often
        the model goes over each word, for the estimate of time. It may be a function of the
        settings, or a dict by argument, in which "adapt" marks a table that is learnt. With
        `untrained`, the model is a copy with random weights. `save=False` writes no CSV.
        """
        place = Place.of_caller()
        source = Lookup(over, copy, place, over) if isinstance(over, str) else _step(over, place)

        def declare(function: Function) -> Function:
            step = _step(function, place)
            tables = _names(gives) or (step.name,)
            self.parts.measures.append(
                Measure(step, tables, source, _names(by), passes, untrained, save)
            )
            return function

        return declare(function) if function else declare

    def stand_in(self, function: Function, *, when: str) -> Function:
        """With the setting `when` on, no model runs: `function` gives the first measure's table.

        That is for scores that were computed elsewhere. The table needs a `model` column.
        """
        self.parts.stand_in = (when, _step(function, Place.of_caller()))
        return function

    def step(self, function: Function | None = None, *, name: str | None = None) -> Any:
        """Decorates a function whose result later functions take by its name."""
        return _declared(self.parts.steps, function, name, Place.of_caller())

    def table(self, function: Function | None = None, *, name: str | None = None) -> Any:
        """A step that is saved as NAME.csv. With a docstring, its caption, the report shows it."""
        return _declared(self.parts.tables, function, name, Place.of_caller())

    def figure(self, function: Function | None = None, *, name: str | None = None) -> Any:
        """Decorates a function that gives an Altair chart, or None. The docstring is the caption.

        The first figure stands at the top of the report. For several figures, or a caption that
        depends on the data, the function yields `(name, chart, caption)` for each.
        """
        return _declared(self.parts.figures, function, name, Place.of_caller())

    def text(self, function: Function | None = None, *, name: str | None = None) -> Any:
        """Decorates a function that returns or yields sentences for the report.

        Its name says where they go: question, background, example, answer, findings, notes,
        methods, results_paragraph, deviations or references. A line of the example has the form
        "label: sentence". Notes are the limits that stand beside the answer. Where a model's seeds
        are tested together, findings are left out, and an answer is used only if it takes nothing
        but `results`, or that and a table named `overall`.
        With `name="NAME.txt"` or `"NAME.R"`, they are the lines of that file.
        """
        return _declared(self.parts.texts, function, name, Place.of_caller())

    def coding(self, column: str, levels: Coding) -> None:
        """Say what the two numbers of a predictor stand for: {"plausible": 1, "implausible": 0}.

        Its results then read "plausible − implausible", and carry the two means.
        """
        if len(levels) != 2 or max(levels.values()) - min(levels.values()) != 1:
            raise Place.of_caller().error(
                f"the coding of {column} needs two numbers that are 1 apart, such as 1 and 0 or "
                "0.5 and -0.5, so that its estimate is the difference between the two levels."
            )
        self.parts.codings[column] = levels

    def test(
        self,
        formula: str | Function,
        *,
        on: str | Function = "",
        term: Names = (),
        name: str | None = None,
        unit: str = "",
        claim: Claim | Sequence[Claim] | Function = (),
        bound: float | Function | None = None,
        figure: str | Function | None = None,
        **options: Unpack[TestOptions],
    ) -> None:
        """Fit an lme4 formula to the table `on`, for each model, and test `term`.

        A `name` with columns in braces, such as "{region} main", makes an analysis of each of
        their values. `formula` may be a function of the `rows`, and `claim` one of the `model`'s
        name and any step. `bound`, a number or a function of `settings` and an analysis's `rows`,
        adds an equivalence test, without which no claim of no effect can hold.

        For a test that is not a formula, leave out `on` and give a function that returns `Results`.
        The engine corrects those that have no `p_adjusted`, and all of them if `side` is given.
        With `se` and `df`, they get an interval and can be tested against a `bound`.

        These are the other `options`, with their defaults:

        where=None: A dict from a column to a value or a list of values, which chooses rows.
        distribution="gaussian": What `fit` calls the family, such as "binomial" or "ordinal".
        reml=True: False fits by maximum likelihood.
        contrasts="treatment": A factor's estimate is its other level minus its baseline. Where it
            interacts, that is at the other factors' baselines, or with "sum" averaged over them.
        reference=None: A dict from a factor to its baseline.
        as_written=False: True turns off the checks of a fit, as in `fit`.
        sampled=(): For a mean, `y ~ 1`, one or two columns whose values were sampled and which the
            rows share, such as order and item. The standard error is then clustered by each
            (Cameron, Gelbach & Miller 2011), and each sample keeps its own t distribution
            (Banerjee 1960). A sample of one gives no test.
        family="": A model's tests with this label are corrected together. It may have braces too.
        side="both": "positive" is for a quantity that only noise makes negative.
        keep=(): Columns to carry over to the results.
        means="": The column whose means in the two conditions are given, if not the response.
        into="tests": The name of a step that gets the results in place of tests.csv.
        """
        place = Place.of_caller()
        for unknown in options.keys() - TestOptions.__annotations__.keys():
            raise place.error(f"Study.test has no option {unknown!r}. Python's help() lists them.")
        given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
        given |= {key: _names(given.get(key, ())) for key in ("keep", "sampled")}
        given |= {key: given.get(key, {}) for key in ("where", "reference")}
        self.parts.tests.append(
            Test(
                place=place,
                formula=_step(formula, place) if callable(formula) else formula,
                on=self.parts.name_of(on),
                terms=_names(term) or _terms_of(claim),
                name=name or self.parts.name_of(on or formula),
                unit=unit,
                claims=_step(claim, place) if callable(claim) else _listed(claim),
                figure=None if figure is None else self._figure_name(figure, place),
                bound=_step(bound, place) if callable(bound) else bound,
                **given,
            )
        )

    def _figure_name(self, figure: str | Function, place: Place) -> str:
        """A function that a test names as its figure needs no decorator."""
        if callable(figure) and all(step.function is not figure for step in self.parts.figures):
            self.parts.figures.append(_step(figure, place))
        return self.parts.name_of(figure)


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _terms_of(claims: Any) -> tuple[str, ...]:
    """If each claim names its term, the rest are covariates."""
    terms = [getattr(claim, "term", None) for claim in _listed(claims)]
    return tuple(dict.fromkeys(filter(None, terms))) if all(terms) else ()


def _listed(claim: Any) -> Sequence[Claim]:
    return claim if isinstance(claim, list | tuple) else [claim]


def _step(function: Function, place: Place, name: str | None = None) -> Step:
    if not callable(function):
        raise place.error(f"{function!r} stands where a function should. Name options, as in by=.")
    return Step(name or getattr(function, "__name__", "function"), function, place)


def _declared(
    steps: list[Step], function: Function | None, name: str | None, place: Place
) -> Callable[..., Any]:
    def declare(function: Function) -> Function:
        steps.append(_step(function, place, name))
        return function

    return declare(function) if function else declare
