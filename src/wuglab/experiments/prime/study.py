"""`prime` as a study: its comparisons, figures and findings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, cast

import altair as alt
import pandas as pd

from wuglab.experiments.prime import comparisons as compare
from wuglab.experiments.prime.charts import distances
from wuglab.experiments.prime.declaration import Priming
from wuglab.experiments.prime.design import PrimingDesign, Setup
from wuglab.experiments.prime.lists import COLUMNS
from wuglab.experiments.prime.options import PrimingOptions
from wuglab.experiments.prime.wording import by_condition, extent, why_untested
from wuglab.models.spec import ModelSource, model_specs
from wuglab.options import ModelOptions
from wuglab.protocol.command import Command
from wuglab.protocol.materials import Materials
from wuglab.rendering.estimates import intervals
from wuglab.runs.plan import Plan
from wuglab.stats.results import Results
from wuglab.stats.wording import joined, rounded
from wuglab.tables.reading import read_table

_GAIN = "Fall in surprisal (bits per token)"
_ADVANTAGES = {
    compare.BY_TEST: "a structure's own primes over other primes",
    compare.SHUFFLED: "intact primes over their shuffled words",
    compare.CLASSES: "a class's other members over non-members",
}

command = Command(
    "prime", question="Structural priming", takes=["design"], materials=Materials(columns=COLUMNS)
)
priming = Priming(command, lambda items, design: replace(design, table=items))
priming.test(compare.comparisons)
priming.figure(compare.same_and_different, title=_GAIN)
priming.figure(compare.shuffled, title=_GAIN)
priming.figure(compare.classes, title="D", baseline=1, analysis="D: {group} = {condition}")
command.table(compare.class_table, name="classes")


def plan(
    design: PrimingDesign,
    model: ModelSource | Sequence[ModelSource],
    options: Mapping[str, Any] = {},
    **given: Any,
) -> Plan:
    """`given` are the run's `seed` and `start_token`."""
    needs = ["adapt"] if design.via == "weights" else []
    models = model_specs(model, cast(ModelOptions, options), "priming through weights", *needs)
    table = read_table(design.table, options, required=COLUMNS)
    return command.plan(models, options, {}, design=design, stimuli=table, **given)


@command.record
def recorded(priming: Setup, start_token: str) -> dict[str, Any]:
    design, lr = priming.design, priming.design.lr
    if design.via == "context":
        lr = None
    names = [name for name in PrimingOptions.__annotations__ if name != "held_out"]
    settled = {"lr": lr, "repeats": priming.repeats, "start_token": start_token}
    return {"settings": {name: getattr(design, name) for name in names} | settled}


def _subject(model: Any, learn: Any = "") -> str:
    return f"{model} with --learn {learn}" if learn else model


@command.figure
def advantage(results: Results) -> alt.TopLevelMixin | None:
    """How much more test sentences are helped by primes of their own structure than by those
    of another. A dot is the mean of these paired differences, with its 95% interval. The interval
    for all tests can be shorter than the others. Primes that happen to help every sentence raise
    one structure's advantage and lower another's, which cancels in the mean of all tests."""
    if not (found := results.where(family=["overall", compare.BY_TEST])):
        return None
    rows = found.table("estimate", "low", "high")
    rows["analysis"] = [
        "all tests" if each.family == "overall" else each["quantity"] for each in found
    ]
    rows["model"] = [_subject(each.model, each["learn"]) for each in found]
    return intervals(rows, title="Advantage of the same structure (bits per token)")


command.open_with("advantage")


@command.text
def notes(priming: Setup, results: Results) -> Iterator[str]:
    if results.tested:
        yield f"The run has {extent(priming.lists)}."
    if results.where(family="overall") and not priming.shuffled:
        yield (
            "An advantage may come from any word that one structure's sentences share, such as "
            "“by” in passives, and not only from syntax. To test that, add --shuffled."
        )


@command.text
def question(results: Results) -> str:
    if results.where(family="overall"):
        return "Is a sentence helped more by primes of its own structure than by those of another?"
    return "How much do the primes change the surprisal of the test sentences?"


@command.text
def background(design: PrimingDesign) -> str:
    reads = "is trained on" if design.via == "weights" else "reads"
    where = f" Surprisal is measured only at the region “{design.role}”." if design.role else ""
    return (
        f"The model {reads} a few sentences of one structure (the primes), and is then tested on "
        f"other sentences. The primes help a test sentence if they make it less surprising.{where}"
    )


@command.text
def answer(
    results: Results, matrix: pd.DataFrame, trials: pd.DataFrame, design: PrimingDesign
) -> Iterator[str]:
    overall = results.where(family="overall")
    if not overall:
        if design.via == "context":  # the effects are relative to each other, so their mean is 0
            read = "whole list" if trials["primes"].eq("whole list").any() else "intact"
            matrix = trials[trials["primes"] == read].assign(effect=lambda rows: rows["gain"])
        means = by_condition(matrix).groupby("model", sort=False)["effect"].mean().items()
        effects = joined(f"{rounded(mean)} bits per token in {model}" for model, mean in means)
        yield f"The mean effect of the primes, a fall in surprisal, is {effects}."
        return
    for each in overall:
        subject = _subject(each.model, each["learn"])
        helps = "help" if each.significant else "are not shown to help"
        yield (
            f"In {subject}, primes {helps} sentences of their own structure "
            f"{'less' if each.sign < 0 else 'more'} than primes of another structure do. The "
            f"difference is {each.describe_value()}."
        )
    for each in results.where(family=compare.BEYOND_WORDS):
        intact, shuffled = each.rounded_means()
        than = each.choose("larger than", "smaller than", "not shown to differ from")
        yield (
            f"In {_subject(each.model, each['learn'])}, that advantage of {intact} is {than} the "
            f"{shuffled} that is left when the primes' words are shuffled. The difference, "
            f"which is due to word order, is {each.describe_value()}."
        )
    if reason := why_untested(trials):
        yield reason


@command.text
def findings(priming: Setup, results: Results, matrix: pd.DataFrame) -> Iterator[str]:
    for key, cells in matrix.groupby(priming.keys, sort=False):
        found, model = results.where(**dict(zip(priming.keys, key, strict=True))), _subject(*key)
        for each in found.where(family="overall"):
            yield (
                f"In {model}, the fall in surprisal after primes of the same structure and of a "
                f"different one is {each.describe_means()}: {each.describe_test()}."
            )
        for each in found.where(family=compare.LEARN):
            yield (
                f"In {model}, the advantage of the same structure is {rounded(each.first_mean)}, "
                f"against {rounded(each.second_mean)} with --learn {each.second_label}. The "
                f"difference is {each}."
            )
        for family, advantage in _ADVANTAGES.items():
            if tested := found.tested.where(family=family):
                signs = tested.describe_signs("“{analysis}”", "positive", "negative", "undecided")
                yield f"In {model}, the advantage of {advantage} is {signs}."
        if len(structures := priming.lists.on_both_sides) > 2:
            apart = distances(cells, structures)
            nearest = min(combinations(structures, 2), key=lambda pair: apart.loc[pair])
            yield f"In {model}, the most alike structures are {joined(nearest)}."
