"""`Priming`: the measures, tables and figures of `prime`, as parts of any study."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import altair as alt
import pandas as pd

from wuglab.errors import WuglabError
from wuglab.experiments.prime import observations, units, wording
from wuglab.experiments.prime.charts import matrix_chart, tree_chart
from wuglab.experiments.prime.design import PrimingDesign, Setup
from wuglab.experiments.prime.effects import trial_table
from wuglab.experiments.prime.lists import Lists
from wuglab.experiments.prime.observations import Conditions, Means
from wuglab.protocol.checking import require_known
from wuglab.protocol.claims import Claim
from wuglab.protocol.declaration import Study
from wuglab.protocol.parts import Passes
from wuglab.protocol.steps import Function, Place, Step, explained
from wuglab.rendering import estimates
from wuglab.stats.result import Result

Quantities = Iterator[tuple[dict[str, Any], pd.Series]]  # labels, and a value an observation
_PASSES: Passes = {"lessons": "adapt", "preamble": 1, "test_rows": 1}
_ARGUMENTS = ("mean", "primed", "tested", "settings", "priming")
_COMPARED = ["comparison", "first_label", "first_mean", "second_label", "second_mean"]
_COLUMNS = ["model", "analysis", "prime_set", "value", "runs", "part", "family", "means"]
_COLUMNS += ["group", "condition", *_COMPARED, "learn", "quantity"]


class Priming:
    """Adds structural priming to a study: `trials`, `observations`, `matrix`, and two figures.

    `design` is a step that gives a `PrimingDesign`, or a dict of its fields.

    The functions that `test` and `figure` decorate are called for each model. They can take
    `settings`, the structures that were `primed` and `tested`, and `mean`. `mean(cells, of)`
    averages over (primed, tested) pairs in each run and matched set of sentences. It is `of` the
    "effect", the "gain", the gain after "shuffled" primes, or the "frozen" surprisal. With
    `over=cells` it is a ratio, which `Priming.ratio` gives of any two means.
    """

    ratio = staticmethod(observations.ratio)
    independent_values = staticmethod(observations.independent_values)

    def __init__(self, study: Study, design: Function) -> None:
        place = Place.of_caller()
        self._study = study
        self._parts: dict[str, tuple[Step, Callable[[Any], Quantities]]] = {}

        def priming(priming_design: PrimingDesign | Mapping[str, Any], seed: int) -> Setup:
            with explained(place):
                if isinstance(priming_design, Mapping):
                    priming_design = PrimingDesign(**priming_design)
                return Setup(priming_design, seed)

        study.add_step(Step("priming_design", design, place))
        study.step(priming)
        measure = partial(study.measure, passes=_PASSES, save=False)
        measure(units.measure, over=units.priming_units, gives=["frozen", "primed"])
        measure(
            units.measure_untrained,
            over=partial(units.priming_units, untrained=True),
            gives=["untrained_frozen", "untrained_primed"],
            untrained=True,
        )
        study.step(_means, name="priming_means")
        study.table(_matrix, name="matrix")
        study.table(_trials, name="trials")
        study.table(self._observations, name="observations")
        self._add_means(Step("matrix", _cells, place), "cell: {group} on {condition}")
        study.figure(matrix_chart, name="matrix")
        study.figure(tree_chart, name="tree")
        study.text(partial(wording.methods, "adapt" in study.parts.needs), name="methods")
        study.text(wording.notes)
        study.text(wording.deviations)

    def test(
        self,
        function: Function | None = None,
        *,
        claim: Claim | Sequence[Claim] = (),
        unit: str = "bits per token",
        figure: str | None = None,
        bound: float | None = None,
    ) -> Any:
        """Decorates a function that yields (analysis, family, conditions).

        `conditions` names one or two means. The first less the second is tested, and corrected
        within its family. Each claim names its `analysis`. `bound` adds an equivalence test.
        """
        place = Place.of_caller()

        def declare(function: Function) -> Function:
            test = self._add(Step(function.__name__, function, place), _differences)
            keep = ["family", "means", "runs", *_COMPARED, "learn", "quantity"]
            test(family="{family}", keep=keep, claim=claim, unit=unit, figure=figure, bound=bound)
            return function

        return declare(function) if function else declare

    def figure(
        self,
        function: Function | None = None,
        *,
        title: str = "Effect (bits per token)",
        baseline: float = 0,
        analysis: str = "mean: {group}: {condition}",
    ) -> Any:
        """Decorates a function that gives {group: conditions}, to draw each mean's interval.

        The figure has the function's name, with hyphens, and its docstring as its caption.
        `analysis` names each mean in `observations`.
        """
        place = Place.of_caller()

        def declare(function: Function) -> Function:
            step = Step(function.__name__, function, place)

            def draw(intervals: pd.DataFrame) -> alt.TopLevelMixin | None:
                if (means := intervals[intervals["part"] == step.name]).empty:
                    return None
                return estimates.intervals(
                    wording.by_condition(means),
                    y="condition",
                    group="group",
                    title=title,
                    baseline=baseline,
                )

            draw.__doc__ = (
                f"{step.caption} A dot is a mean, and a bar is its 95% interval. The tests are of "
                "paired differences, so two means can differ reliably although their bars overlap."
            )
            self._add_means(step, analysis)
            self._study.figure(draw, name=step.name.replace("_", "-"))
            return function

        return declare(function) if function else declare

    def _add_means(self, step: Step, analysis: str) -> None:
        test = self._add(step, partial(_levels, analysis))
        test(keep=["part", "group", "condition", "runs", "learn"], into="intervals")

    def _add(self, step: Step, read: Callable[[Any], Quantities]) -> Callable[..., None]:
        """Put the step's quantities into `observations`. Gives the study's `test` of those rows."""
        for name in step.arguments:
            require_known(step.place, f"argument for {step.name} to take:", name, _ARGUMENTS)
        if self._parts.setdefault(step.name, (step, read)) != (step, read):
            raise step.place.error(f"the name {step.name} is taken. Choose another.")
        test = partial(self._study.test, "value ~ 1", on="observations", name="{analysis}")
        return partial(test, where={"part": step.name}, sampled="prime_set")

    def _observations(
        self, priming: Setup, priming_means: list[tuple[str, Means]], settings: Any
    ) -> pd.DataFrame:
        lists, tables = priming.lists, []
        for model, mean in priming_means:
            values = (mean, lists.primed, lists.tested, settings, priming)
            given = dict(zip(_ARGUMENTS, values, strict=True))
            for part, (step, read) in self._parts.items():
                with explained(step.place):
                    for labels, each in read(step(given.__getitem__)):
                        if runs := len(each.dropna().index.unique("run")):
                            rows = observations.independent_values(each)
                            rows = rows.assign(model=model, part=part, runs=runs, **labels)
                            rows["quantity"] = rows["analysis"]  # the same whatever learns
                            if mean.learn:
                                rows["analysis"] += f" (learn {mean.learn})"
                            tables.append(rows.assign(learn=mean.learn))
        return pd.concat(tables, ignore_index=True).reindex(columns=_COLUMNS)


def _differences(comparisons: Iterable[tuple[str, str, Conditions]]) -> Quantities:
    """The first condition less the second, or the only one against zero."""
    for analysis, family, conditions in comparisons:
        labels = {"analysis": analysis, "family": family, "means": ""}
        match list(conditions.items()):
            case [(_, only)]:
                yield labels, only
            case [(a, first), (b, second)]:
                means: dict[str, Any] = {"first_mean": first.mean(), "second_mean": second.mean()}
                compared = {"comparison": f"{a} − {b}", "first_label": a, "second_label": b} | means
                labels["means"] = Result(**means).describe_means()
                yield labels | compared, first - second
            case more:
                raise WuglabError(f"{analysis} has {len(more)} conditions. Give it one or two.")


def _levels(analysis: str, groups: Mapping[str, Conditions]) -> Quantities:
    """Each condition by itself. `analysis` names it, from {group} and {condition}."""
    for group, conditions in groups.items():
        for condition, values in conditions.items():
            labels = {"group": group, "condition": condition}
            yield labels | {"analysis": analysis.format(**labels)}, values


def _trials(
    priming: Setup,
    frozen: pd.DataFrame,
    primed: pd.DataFrame,
    untrained_frozen: pd.DataFrame,
    untrained_primed: pd.DataFrame,
) -> pd.DataFrame:
    def with_sets(scores: pd.DataFrame, lists: Lists) -> pd.DataFrame:
        sets = priming.runs(lists)[["list", "repeat", "prime_set"]].drop_duplicates()
        scores = scores.astype({"list": str}).merge(sets, "left", ["list", "repeat"])
        return scores.assign(prime_set=scores["prime_set"].fillna(0).astype(int))  # whole lists

    sides = [(frozen, primed, priming.lists), (untrained_frozen, untrained_primed, priming.control)]
    scored = [(a, with_sets(b, lists)) for a, b, lists in sides if lists is not None and len(b)]
    before, after = (pd.concat(tables, ignore_index=True) for tables in zip(*scored, strict=True))
    return trial_table(priming.whole, before, after, priming.design.via)


def _means(priming: Setup, trials: pd.DataFrame) -> Iterator[tuple[str, Means]]:
    for model, rows in trials.groupby("model", sort=False):
        baseline = None
        for learn in priming.compared or [""]:
            mean = Means(rows[rows["learn"] == learn] if learn else rows, learn, baseline)
            baseline = baseline or mean
            yield str(model), mean


def _cells(mean: Means, primed: list[str], tested: list[str]) -> dict[str, Conditions]:
    effects = mean.whole_lists
    return {p: {t: effects[p, t] for t in tested if (p, t) in effects} for p in primed}


def _matrix(priming: Setup, intervals: pd.DataFrame) -> pd.DataFrame:
    """The effect of each structure's primes on each structure's tests, in bits per token. It has a
    95% interval if three lists or more have primes of their own."""
    names = {"group": "primed", "condition": "tested", "estimate": "effect"}
    cells = intervals[intervals["part"] == "matrix"].rename(columns=names)
    return cells[[*priming.keys, *names.values(), "low", "high", "runs"]]
