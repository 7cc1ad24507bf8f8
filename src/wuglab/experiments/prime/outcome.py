"""The findings, tables and figures of `prime`."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import pandas as pd

from wuglab.errors import listing
from wuglab.experiments.prime import comparisons as compare
from wuglab.experiments.prime.analysis import CAPTIONS, GAIN, PRASAD, SINCLAIR, Analysis, groups_of
from wuglab.experiments.prime.charts import distances, means_chart
from wuglab.experiments.prime.design import Design
from wuglab.experiments.prime.effects import Effects
from wuglab.experiments.prime.inference import Comparison, describe
from wuglab.experiments.prime.units import Procedure
from wuglab.rendering.cells import decimals_for, number_text
from wuglab.rendering.theme import short_labels
from wuglab.runs.plan import Figure, Outcome, Tables

_ALPHA = 0.05
_SAME_OR_DIFFERENT = "Do primes help sentences of their own structure more than other primes do?"
_HOW_MUCH = "How much do the primes change the surprisal of the test sentences?"
_CLASSES = (
    "D is the effect of a class's primes on its members over their effect on non-members. d_kin "
    "leaves out each structure's priming of itself."
)


def combine(design: Design, procedure: Procedure, tables: Tables) -> Outcome:
    analysis = Analysis(design, procedure, tables)
    weights = procedure.via == "weights"
    tests = analysis.tests(partial(_comparisons, design, weights))
    # In context an effect is relative to the other primes, so a ratio of two has no meaning.
    classes = pd.DataFrame(columns=compare.CLASS_COLUMNS)
    if weights:
        parts = [compare.class_table(design, each, analysis.ledger) for each in analysis.effects]
        classes = pd.concat(parts, ignore_index=True)
    figures = analysis.figures(
        same_and_different=analysis.means_figure(
            lambda each: groups_of(compare.by_test(design, each)),
            "Each structure's tests after primes of the same structure and of a different one.",
            GAIN,
        ),
        shuffled=analysis.means_figure(
            lambda each: groups_of(compare.against_shuffled(design, each)),
            "Each structure's tests after its primes, intact and with their words shuffled.",
            GAIN,
        ),
        classes=_class_figure(classes),
    )
    findings = [
        f"{each.model}: {finding}"
        for each in analysis.effects
        for finding in _findings(analysis, each.model, tests, classes)
    ]
    results = {name: t for name, t in {"tests": tests, "classes": classes}.items() if len(t)}
    captions = CAPTIONS | {"classes": _CLASSES}
    results = {"matrix": analysis.matrix} | results | analysis.tables()
    overall = tests[(tests["analysis"] == compare.OVERALL) & tests["estimate"].notna()]
    return Outcome(
        question=_SAME_OR_DIFFERENT if len(overall) else _HOW_MUCH,
        answer=_answer(overall),
        lead="same-and-different",
        findings=findings,
        tables=results,
        figures=figures,
        methods=analysis.methods(),
        captions={name: text for name, text in captions.items() if name in results},
        notes=analysis.notes(),
        files=analysis.ledger.files(),
        references=[PRASAD if weights else SINCLAIR],
    )


def _answer(overall: pd.DataFrame) -> list[str]:
    """Nothing if the design compares no structures: the first findings then serve."""
    if overall.empty:
        return []
    labels, decimals = short_labels(overall["model"]), decimals_for(overall["estimate"])
    verdicts: dict[str, list[str]] = {}
    sizes = []
    for _, test in overall.iterrows():
        verdicts.setdefault(_verdict(test), []).append(labels[test["model"]])
        estimate, low, high = (number_text(test[n], decimals) for n in ("estimate", "low", "high"))
        interval = "" if pd.isna(test["p"]) else f" (95% interval {low} to {high})"
        where = f" in {labels[test['model']]}" if len(overall) > 1 else ""
        sizes.append(f"{estimate}{interval}{where}")
    verdict = "; ".join(f"{text} for {listing(models)}" for text, models in verdicts.items())
    return [
        f"{verdict[0].upper()}{verdict[1:]}.",
        "The fall in surprisal after primes of the same structure, less that after others, is "
        f"{listing(sizes, 4)}, in bits per token.",
    ]


def _verdict(test: pd.Series) -> str:
    if pd.isna(test["p_adjusted"]):
        return "it could not be tested"
    if test["p_adjusted"] >= _ALPHA:
        return "the data leave it open"
    return "yes," if test["estimate"] > 0 else "no, they help less,"


def _comparisons(design: Design, weights: bool, effects: Effects) -> Iterator[Comparison]:
    yield from compare.overall(design, effects)
    yield from compare.by_test(design, effects)
    if weights:
        yield from compare.by_prime(design, effects)
    yield from compare.by_class(design, effects)
    yield from compare.against_shuffled(design, effects)


def _class_figure(classes: pd.DataFrame) -> Figure | None:
    names = {"column": "group", "class": "condition", "d": "estimate"}
    means = classes.dropna(subset="d").rename(columns=names)
    if means.empty:
        return None
    chart = means_chart(means[["model", *names.values(), "low", "high"]], "D", baseline=1)
    return Figure(chart, "D for each class. Above 1, its primes favour its members.")


def _findings(
    analysis: Analysis, model: str, tests: pd.DataFrame, classes: pd.DataFrame
) -> Iterator[str]:
    tests, classes, matrix = (t[t["model"] == model] for t in (tests, classes, analysis.matrix))
    overall = tests[tests["analysis"] == compare.OVERALL]
    if overall.empty:
        mean = matrix["effect"].mean()
        yield f"the mean {analysis.measure.lower()} is {mean:.2f} bits per token."
    else:
        test = overall.iloc[0]
        alone = " One run allows no test: add lists or repeats." if test["runs"] == 1 else ""
        yield (
            "the fall in surprisal, in bits per token, after primes of the same structure and of "
            f"a different one is {describe(test)}.{alone}"
        )
    yield from _tally(
        tests, compare.BY_TEST, "a structure's own primes help it more than the others'"
    )
    yield from _tally(tests, compare.SHUFFLED, "intact primes help more than shuffled ones")
    if len(structures := compare.on_both_sides(analysis.design)) > 2:
        apart = distances(matrix, structures)
        first, second = min(combinations(structures, 2), key=lambda pair: apart.loc[pair])
        yield f"the most alike structures are {first} and {second}."
    if len(known := classes.dropna(subset="d")):
        values = (
            f"{row['d']:.2f} for {row['column']} = {row['class']}" for _, row in known.iterrows()
        )
        yield f"D is {listing(values)}."
    yield from _tally(tests, compare.CLASSES, "members prime each other more than non-members")


def _tally(tests: pd.DataFrame, family: str, statement: str) -> Iterator[str]:
    tests = tests[(tests["family"] == family) & tests["p"].notna()]
    if tests.empty:
        return
    names = tests["analysis"].str.split(n=1).str[1]
    significant = tests["p_adjusted"] < _ALPHA
    holds, reverse = (significant & (sign * tests["estimate"] > 0) for sign in (1, -1))
    kind = "classes" if family == compare.CLASSES else "structures"
    text = f"for {holds.sum()} of {len(tests)} {kind}, {statement} (significant after correction)"
    if reverse.any():
        text += f"; the reverse holds for {listing(names[reverse])}"
    if significant.any() and not significant.all():
        text += f"; undecided: {listing(names[~significant])}"
    yield f"{text}."
