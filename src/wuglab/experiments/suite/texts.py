"""What the report of `suite` says."""

from collections.abc import Iterator

import pandas as pd

from wuglab.errors import listing
from wuglab.experiments.suite.comparison import FEWEST_SUITES, FORMULA
from wuglab.options import Arguments
from wuglab.protocol.wording import masked_methods
from wuglab.rendering.checkpoints import training_steps
from wuglab.sentences.predictions import TOLERANCE
from wuglab.sentences.suites import Suite
from wuglab.stats.results import Results
from wuglab.stats.wording import counted, joined

_REFERENCES = {"BLiMP": "warstadt2020", "SyntaxGym": "hu2020"}
_MOST_REPORTED = 8  # accuracies in a paragraph


def background(suites: list[Suite]) -> Iterator[str]:
    yield "A suite is a set of items that test the same point of grammar."
    if any(suite.acceptable for suite in suites):
        yield (
            "The model gets an item right if it finds the acceptable sentence less surprising than "
            "the unacceptable one."
        )
    if any(suite.predictions for suite in suites):
        yield (
            "A suite in the format of SyntaxGym, a public collection of tests, predicts which "
            "parts of its sentences are more surprising. An item is right if that prediction holds."
        )
    yield "Accuracy is the share of items that the model gets right."


def example(suites: list[Suite]) -> Iterator[str]:
    suite = suites[0]
    labels = ["acceptable" if each else "unacceptable" for each in suite.acceptable]
    rows = zip(suite.items, labels or suite.table.texts("condition"), strict=True)
    for (item, label), sentence in zip(rows, suite.table.texts("sentence"), strict=True):
        if item == suite.items[0]:
            yield f"{label}: {sentence}"


def results_paragraph(accuracy: pd.DataFrame, comparison: pd.DataFrame) -> Iterator[str]:
    for model, results in Results(accuracy, estimate="accuracy").by("model").items():
        if len(results) > 1:
            mean = pd.Series(results.column("estimate")).mean()
            yield f"The mean accuracy of {model} over the {len(results)} suites was {mean:.1%}."
        for each in results if len(accuracy) <= _MOST_REPORTED or len(results) == 1 else ():
            yield f"On {each['suite']}, {model} was correct in {each.describe_percent_of('items')}."
    for each in Results(comparison.assign(unit="in log odds")):
        more = each.choose("more", "less", "not significantly more or less")
        yield (
            f"Across suites, {each.model} was {more} accurate than {each['against']}, "
            f"b = {each.describe_apa()}."
        )


def answer(accuracy: pd.DataFrame, comparison: pd.DataFrame, settings: Arguments) -> Iterator[str]:
    opening = f"With {settings.ablate} ablated, accuracy" if settings.ablate else "Accuracy"
    if (count := accuracy["suite"].nunique()) == 1:
        results = Results(accuracy.sort_values("accuracy", ascending=False), estimate="accuracy")
        scores = (f"{each.describe_percent()} for {each.model}" for each in results)
        yield f"{opening} on {accuracy['suite'].iloc[0]} is {joined(scores)}."
        return
    means = accuracy.groupby("model", sort=False)["accuracy"].mean().sort_values(ascending=False)
    scores = (f"{share:.1%} for {model}" for model, share in means.items())
    yield f"{opening}, averaged over the {count} suites, is {joined(scores)}."
    if compared := Results(comparison):
        signs = compared.describe_signs("{model}", "higher", "lower", "not reliably different")
        yield f"Compared with {comparison['against'].iloc[0]}, it is {signs}."
    column = "category" if "category" in accuracy else "suite"
    parts = accuracy.groupby(column, sort=False)["accuracy"].mean()
    if parts.max() > parts.min():
        yield (
            f"{'It' if len(means) == 1 else 'Averaged over the models, it'} is highest on "
            f"{parts.idxmax()} ({parts.max():.1%}) and lowest on {parts.idxmin()} "
            f"({parts.min():.1%})."
        )


def notes(
    accuracy: pd.DataFrame, suites: list[Suite], originals: dict[str, pd.Series]
) -> Iterator[str]:
    for column, sentence in (
        ("ties", "Ties, which count as wrong"),
        ("unscored", "Items left out because they need the first word, which has no score"),
    ):
        rows = accuracy.loc[accuracy[column] > 0, [column, "suite", "model"]].to_numpy()
        if counts := [f"{count} in {suite} ({model})" for count, suite, model in rows]:
            yield f"{sentence}: {listing(counts)}."
    copies = {name: labels.duplicated().sum() for name, labels in originals.items()}
    if counts := [f"{count} in {name}" for name, count in copies.items() if count]:
        yield (
            "Items that repeat another's sentences or share its label, which count in the accuracy "
            f"but do not narrow its interval: {listing(counts)}."
        )
    models = accuracy["model"].unique()
    if len(models) > 1 and len(suites) < FEWEST_SUITES and not training_steps(models):
        yield (
            f"The differences between the models are not tested, since that needs {FEWEST_SUITES} "
            "suites or more."
        )
    if exact := [s.name for s in suites if any("=" in p.text for p in s.predictions[1:])]:
        yield (
            f"A later prediction of {listing(exact)} asks for equal surprisals, which models "
            "almost never give. To count only each suite's first, give --first-prediction."
        )
    if any(suite.predictions for suite in suites):
        yield (
            "Chance on a SyntaxGym suite depends on its formula, and is below one half where "
            "several comparisons must all hold."
        )
    if len(scored := accuracy[accuracy["n"] > 0]):
        least = Results(
            scored.loc[[(scored["high"] - scored["low"]).idxmax()]], estimate="accuracy"
        ).one()
        yield f"The run has {counted(_n_items(suites), 'item')}. " + (
            "The interval applies to items of the same kind, but not to other constructions."
            if len(accuracy) == 1
            else f"The least certain accuracy is that of {least.model} on the {least.n:,} items of "
            f"{least['suite']}: {least.describe_percent()}."
        )


def _n_items(suites: list[Suite]) -> int:
    return sum(len(set(suite.items)) for suite in suites)


def methods(
    suites: list[Suite], settings: Arguments, comparison: pd.DataFrame, models: pd.DataFrame
) -> Iterator[str]:
    starts = {"none": "no start token", "spaced": "one start token and a space"}
    yield f"We scored {counted(_n_items(suites), 'item')}."
    if models["kind"].ne("masked").any():
        yield f"Causal models were given {starts.get(settings.start_token, 'one start token')}."
    yield from masked_methods(models)
    if any(suite.acceptable for suite in suites):
        yield (
            "A minimal pair was correct if the summed surprisal of the acceptable sentence's "
            "tokens was lower than that of the unacceptable one's."
        )
    if any(len(suite.acceptable) > 2 * len(set(suite.items)) for suite in suites):
        yield "An item with more than two sentences was correct only if all its pairs were."
    if any(suite.predictions for suite in suites):
        correction = "with" if settings.correction else "without"
        held = "its first prediction" if settings.first_prediction else "all its predictions"
        yield (
            "SyntaxGym regions were joined by single spaces, and their surprisal was summed over "
            f"their words, {correction} the word-boundary correction for causal models (Pimentel "
            f"& Meister, 2024; Oh & Schuler, 2024). An item was correct if {held} held."
        )
    if settings.ablate:
        reference = settings.ablate_reference
        yield (
            f"The output of each of the heads {settings.ablate} (layer-head, from zero) was "
            f"replaced by {f'its mean over {reference}' if reference else 'zero'}."
        )
    yield (
        f"Values within {TOLERANCE} bits were taken as equal, and an item that failed only through "
        "such a tie counted as wrong. We report 95% confidence intervals over items, by Wilson's "
        "method for proportions."
    )
    if len(comparison):
        yield (
            f"Each model was compared with the first by a logistic mixed model, {FORMULA}, fitted "
            "by the Laplace approximation. Each pair was fitted by itself. Wald's statistic was "
            "referred to a t distribution with one degree of freedom fewer than there were suites, "
            "and p-values were corrected by Holm's method."
        )


def references(suites: list[Suite]) -> list[str]:
    forms = {suite.form for suite in suites}
    return [text for form, text in _REFERENCES.items() if form in forms]
