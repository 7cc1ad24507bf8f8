"""The study that `wuglab suite` runs: each suite is scored with each model, and then counted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import altair as alt
import pandas as pd

from wuglab.experiments.suite import charts, texts
from wuglab.experiments.suite.comparison import comparison, comparison_script, differences
from wuglab.experiments.suite.scoring import score_suite
from wuglab.measures.surprisal import Ablation
from wuglab.models.head_names import head_name, parse_heads
from wuglab.models.spec import ModelSource, ModelSpec, model_specs
from wuglab.options import Arguments, ExperimentOptions
from wuglab.protocol.command import Command
from wuglab.runs.run import Run
from wuglab.runs.timing import scoring_workload
from wuglab.sentences.predictions import TOLERANCE
from wuglab.sentences.suites import Suite, read_suites
from wuglab.stats.results import Results
from wuglab.tables.reading import TableSource, read_table

_MOST_IN_DETAIL = 8  # suites: beyond that, one summary says more than a figure for each
_ERRORS_SHOWN = 3
_COUNTS = ["n", "correct", "ties", "unscored"]

study = Command(
    "suite",
    question="How often does the model favour the acceptable sentence?",
    takes=["suites", "reference"],
)


def run_suite(
    sources: TableSource | Sequence[TableSource],
    model: ModelSource | Sequence[ModelSource],
    settings: Arguments,
    options: ExperimentOptions,
) -> Run:
    ablation = Ablation.of(options, settings.start_token)
    heads = [] if ablation.heads is None else parse_heads(ablation.heads)
    settings = settings.updated(ablate=",".join(head_name(*head) for head in heads) or None)
    reference = None if ablation.reference is None else read_table(ablation.reference)
    settings = settings.updated(ablate_reference=None if reference is None else reference.name)
    specs = model_specs(model, options, "ablation", *ablation.needs)
    suites = read_suites(sources, settings.item, options, settings.alternating)
    if settings.first_prediction:
        suites = [replace(suite, predictions=suite.predictions[:1]) for suite in suites]
    return study.run(specs, options, settings, suites=suites, reference=reference)


@study.record
def record(suites: list[Suite], specs: list[ModelSpec]) -> dict[str, Any]:
    texts = (text for suite in suites for text in suite.table.texts("sentence"))
    return {
        "title": "Accuracy on test suites",
        "workload": scoring_workload(specs, texts, shared=0.3),
    }


def each_suite(suites: list[Suite]) -> list[dict[str, Any]]:
    return [{"suite": suite.name, "materials": suite} for suite in suites]


study.measure(score_suite, over=each_suite, gives=["items", "sentences", "predictions", "regions"])


@study.step
def originals(suites: list[Suite]) -> dict[str, pd.Series]:
    """For each item, a label that it shares with its copies, and with other pairs of its item."""
    labels = {}
    for suite in suites:
        rows = suite.table.frame.filter(["context", "sentence"]).astype(str).agg("\n".join, axis=1)
        sentences = rows.groupby(pd.Index(suite.items), sort=False).agg(frozenset)
        given = pd.Series(suite.given_items or suite.items).groupby(suite.items, sort=False).first()
        labels[suite.name] = given.groupby(pd.factorize(sentences)[0]).transform("first")
    return labels


@study.table
def category_accuracy(accuracy: pd.DataFrame) -> pd.DataFrame | None:
    """The mean accuracy of each category's suites, and their range."""
    if "category" not in accuracy:
        return None
    # There is no interval: the suites differ, so their items are not one sample.
    groups = accuracy.groupby(["model", "category"])["accuracy"]
    return groups.agg(accuracy="mean", suites="count", lowest="min", highest="max")


study.results(differences)
study.table(comparison)


@study.results
def suite_results(items: pd.DataFrame, originals: dict[str, pd.Series]) -> Results:
    return _shares(items, ["model", "suite"], originals)


@study.results
def prediction_results(
    predictions: pd.DataFrame, suites: list[Suite], originals: dict[str, pd.Series]
) -> Results:
    if not (several := [suite.name for suite in suites if len(suite.predictions) > 1]):
        return Results()
    # A result's own `formula` is that of a regression.
    rows = predictions[predictions["suite"].isin(several)].rename(columns={"formula": "text"})
    return _shares(rows, ["model", "suite", "prediction", "text"], originals)


@study.table
def accuracy(suite_results: Results, suites: list[Suite]) -> pd.DataFrame:
    """The share of items that are correct, with its 95% interval. Ties count as wrong."""
    table = _accuracy(suite_results)
    if 1 < len({suite.category for suite in suites}) < len(suites):
        categories = {suite.name: suite.category or "other" for suite in suites}
        table["category"] = table["suite"].map(categories)
    return table


@study.table
def prediction_accuracy(prediction_results: Results) -> pd.DataFrame | None:
    """Each prediction of the suites that have several."""
    table = _accuracy(prediction_results, "prediction", "text")
    return table.rename(columns={"text": "formula"}) if prediction_results else None


@study.table
def errors(items: pd.DataFrame) -> pd.DataFrame | None:
    """The pairs that each model gets most wrong. The margin is in bits."""
    if "margin" not in items or (wrong := items[items["margin"] < -TOLERANCE]).empty:
        return None
    rank = wrong.groupby(["model", "suite"])["margin"].rank(method="first")
    return wrong[rank <= _ERRORS_SHOWN].drop(columns="result")


@study.figure
def figures(
    accuracy: pd.DataFrame, items: pd.DataFrame, regions: pd.DataFrame, suites: list[Suite]
) -> Iterator[tuple[str, alt.TopLevelMixin, str]]:
    pairs = all(
        suite.acceptable and len(suite.items) == 2 * len(set(suite.items)) for suite in suites
    )
    chance, line = (0.5, " The dashed line marks chance.") if pairs else (None, "")
    if "category" in accuracy:
        means = accuracy.groupby(["model", "category"], sort=False)["accuracy"].mean().reset_index()
        chart = charts.accuracy_chart(means, "category", chance)
        yield "categories", chart, f"Mean accuracy over the suites of each category.{line}"
    chart = charts.accuracy_chart(accuracy, "suite", chance)
    yield "accuracy", chart, f"Accuracy on each suite, with its 95% confidence interval.{line}"
    if 0 < sum(bool(suite.acceptable) for suite in suites) <= _MOST_IN_DETAIL:
        yield (
            "margins",
            charts.margin_chart(items.dropna(subset="margin")),
            "An item's margin is how much more surprising its unacceptable sentence is than its "
            "acceptable one. Items to the left of the dashed line are errors.",
        )
    gyms = [suite for suite in suites if suite.predictions]
    for number, suite in enumerate(gyms if len(gyms) <= _MOST_IN_DETAIL else [], 1):
        yield (
            f"regions_{number}",
            charts.region_chart(regions[regions["suite"] == suite.name], suite.name),
            f"{suite.name}: mean surprisal of each region, with 95% intervals over items. "
            f"Predicted: {'; '.join(prediction.text for prediction in suite.predictions)}.",
        )


for text in (texts.background, texts.example, texts.answer, texts.notes):
    study.text(text)
study.text(texts.methods)
study.text(texts.results_paragraph)
study.text(texts.references)
study.text(comparison_script, name="refit.R")


def _shares(outcomes: pd.DataFrame, keys: list[str], originals: dict[str, pd.Series]) -> Results:
    rows = []
    for key, part in outcomes.groupby(keys, sort=False):
        scored = part[part["result"] != "unscored"]
        n, counts = len(scored), Counter(part["result"])
        share = counts["correct"] / n if n else float("nan")
        # Copies of an item count in the accuracy, as published, but do not narrow its interval.
        copies = scored["item"].map(originals[part["suite"].iloc[0]]).value_counts()
        effective = n**2 / (copies**2).sum() if n else 0  # by Kish's formula
        rows.append(
            (*key, share, effective, n, counts["correct"], counts["tie"], counts["unscored"])
        )
    return Results(pd.DataFrame(rows, columns=[*keys, "estimate", "effective_n", *_COUNTS]))


def _accuracy(results: Results, *labels: str) -> pd.DataFrame:
    table = results.table("model", "suite", *labels, "estimate", "low", "high", *_COUNTS)
    return table.rename(columns={"estimate": "accuracy"})
