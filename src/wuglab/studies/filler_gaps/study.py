"""Are filler gaps and their constraints represented? (Bhattacharya & van Schijndel 2020)

The model adapts to each construction, intact and shuffled, and is tested on all of them.
"""

from collections.abc import Iterator
from itertools import product

import altair as alt
import pandas as pd

import wuglab

from .claims import ADJUSTED, BOUND, CLAIMS, FROZEN, PLANTED, RIVALS
from .contrasts import CONSTRAINTS, SAME, Conditions, Mean, adjusted_advantage, papers_means
from .materials import (
    ACCEPTABLE,
    CONSTRUCTIONS,
    D_LINKED,
    UNACCEPTABLE,
    bundled_lists,
    published_list,
)

_ADVANTAGES = {f"{name}: adjusted advantage": name for name in CONSTRAINTS}
_RIVALS = {f"{name}: {SAME} - {rival}": name for name, rival in RIVALS.items()}
_DIRECTIONS = {
    "acceptable primes": "acceptable questions prime island violations",
    "unacceptable primes": "island violations prime acceptable questions",
}
study = wuglab.Study(
    "filler-gaps",
    question="Does the model represent filler-gap dependencies, and the constraints on them?",
    background="The model learns from a few sentences of one structure (the primes), and is then "
    "tested on other sentences. The primes help, or prime, a test sentence if they make "
    "it less surprising. An island violation is a question that breaks a constraint on "
    "where its gap may be. If the model represents a constraint, questions that agree "
    "on it should prime each other more. The constraints are L-marking, Subjacency, the Empty "
    "Category Principle (ECP) and D-linking (questions with “which”). Two questions agree, or have "
    "the same sign, if both obey a constraint or both violate it. The frozen model is the model "
    "before any priming.",
    models=["openai-community/gpt2"],
    needs=["adapt"],
    materials=wuglab.Materials(bundled_lists, published=published_list),
    published_models="its own word-level LSTMs",
    references=["bhattacharya2020", "prasad2019"],
)
Comparisons = Iterator[tuple[str, str, Conditions]]

GAIN = "Fall in surprisal (bits per token)"
QUICK = {"lists": 3, "primes": 5, "tests": 3, "without": ["non_bridge"]}
AUTHORS_COLUMNS = {"structure": "construction", "phase": "split"}


@study.settings
class Settings:
    lr: float | None = wuglab.setting(published=20, least=0)
    """The learning rate. By default, that of the model's family."""
    repeats: int | None = wuglab.setting(least=1)
    """Runs of each list, as for wuglab prime. By default, enough for three runs if
    quick and five if paper."""


def design(items: pd.DataFrame, settings: Settings, size: str) -> wuglab.PrimingDesign:
    typed = {name.strip().lower(): name for name in items}
    for ours, theirs in AUTHORS_COLUMNS.items():
        if theirs in typed and ours not in typed:
            items[ours] = items[typed[theirs]]
    return wuglab.PrimingDesign(
        items,
        structures=CONSTRUCTIONS,
        sample=QUICK if size == "quick" else {},
        lr=settings.lr,
        repeats=settings.repeats,
        runs=3 if size == "quick" else 5,
        shuffled=dict.fromkeys(UNACCEPTABLE, ACCEPTABLE) | dict.fromkeys(ACCEPTABLE, UNACCEPTABLE),
    )


priming = wuglab.Priming(study, design)


@priming.figure(title=GAIN)
def existence(mean: Mean) -> dict[str, Conditions]:
    """Priming across acceptability, by intact primes and by their words shuffled."""
    directions = {
        "acceptable primes": list(product(ACCEPTABLE, UNACCEPTABLE)),
        "unacceptable primes": list(product(UNACCEPTABLE, ACCEPTABLE)),
    }
    return {
        name: {"intact": mean(cells, "gain"), "shuffled": mean(cells, "shuffled")}
        for name, cells in directions.items()
    }


@priming.figure(title=GAIN)
def constraints(mean: Mean, primed: list[str], tested: list[str]) -> dict[str, Conditions]:
    """Priming by other constructions, according to their sign for each constraint. A learned
    constraint would put the same sign furthest to the right, but so would strong primes."""
    return {name: papers_means(mean, name, primed, tested) for name in CONSTRAINTS}


@priming.test(claim=CLAIMS)
def comparisons(mean: Mean, primed: list[str], tested: list[str]) -> Comparisons:
    for name, conditions in existence(mean).items():
        yield name, "existence", conditions
    for name, conditions in constraints(mean, primed, tested).items():
        for rival in list(conditions)[1:]:
            pair = {SAME: conditions[SAME], rival: conditions[rival]}
            yield f"{name}: {SAME} - {rival}", "constraints", pair
    for name in CONSTRAINTS:
        if found := adjusted_advantage(mean, name, primed, tested):
            yield f"{name}: adjusted advantage in bits", "adjusted bits", {"bits": found[0]}
    linked, bare = (mean(product(primed, [name]), "frozen") for name in ("wh_d_linked", "wh"))
    yield FROZEN, "frozen", {"D-linked": linked, "bare": bare}


@priming.test(claim=ADJUSTED, bound=BOUND, unit="percent", figure="advantages")
def adjusted(mean: Mean, primed: list[str], tested: list[str]) -> Comparisons:
    for analysis, name in _ADVANTAGES.items():
        if found := adjusted_advantage(mean, name, primed, tested):
            percent = 100 * priming.ratio(*found)
            yield analysis, "adjusted", {"percent": percent}


@priming.test(claim=PLANTED, unit="percent")
def planted(mean: Mean, primed: list[str], tested: list[str]) -> Comparisons:
    """Both contrasts again, once the same sign's gains are moved to an advantage of the bound."""
    for name, rival in RIVALS.items():
        if not (found := adjusted_advantage(mean, name, primed, tested)):
            continue
        advantage, gain = found
        # Each contrast is linear, so it moves by just what is added to the same sign's cells.
        shift = BOUND / 100 * gain.mean() - advantage.mean()
        contrasts = {"adjusted": advantage}
        if {SAME, rival} <= (means := papers_means(mean, name, primed, tested)).keys():
            contrasts["paper's"] = means[SAME] - means[rival]
        for kind, values in contrasts.items():
            percent = 100 * priming.ratio(values + shift, gain)
            yield f"{name}: planted, {kind} contrast", f"planted, {kind}", {"percent": percent}


@study.figure
def advantages(results: wuglab.Results) -> alt.TopLevelMixin | None:
    """How much more a question gains from primes that agree with it on a constraint, once the
    strength of each prime and each test is allowed for. Bars are 95% intervals."""
    rows = results.where(family="adjusted").table("model", "analysis", "estimate", "low", "high")
    if rows["estimate"].isna().all():
        return None
    rows["analysis"] = rows["analysis"].map(_ADVANTAGES)
    return wuglab.charts.intervals(rows, title="Advantage (percent of the mean gain)")


@study.text
def answer(results: wuglab.Results) -> Iterator[str]:
    for model, tested in results.tested.by("model").items():
        if across := tested.where(family="existence"):
            parts = (
                f"{_DIRECTIONS[each.analysis]} {each.choose('more', 'less', 'not reliably more')} "
                "than their shuffled words do, by "
                f"{each.describe_size() if each.significant else each.describe_value()}"
                for each in across.where(analysis=list(_DIRECTIONS))
            )
            yield f"In {model}, {', and '.join(parts)}."
        for opening, contrasts in {
            "by the paper's comparison": tested.where(analysis=list(_RIVALS)),
            "when each prime's general strength is allowed for": tested.where(family="adjusted"),
        }.items():
            sizes = ("more than", "less than", "not clearly more or less than", "about as much as")
            if by_size := contrasts.clauses(_constraint, *(f"{how} others for" for how in sizes)):
                agreeing = "questions that agree on a constraint prime each other"
                yield f"In {model}, {opening}, {agreeing} {', and '.join(by_size)}."


def _constraint(result: wuglab.Result) -> str:
    return (_RIVALS | _ADVANTAGES)[result.analysis]


@study.text
def notes(matrix: pd.DataFrame) -> Iterator[str]:
    if D_LINKED.keys().isdisjoint(matrix["tested"]):
        yield "These materials have no D-linked sets. The bundled ones have three."
    yield (
        "Shuffled primes lack English word order as well as the dependency, so any shared phrasing "
        "can give intact primes their advantage."
    )


@study.text
def methods(results: wuglab.Results) -> Iterator[str]:
    yield (
        "Following Bhattacharya and van Schijndel (2020), the structures were questions that obey "
        "or violate constraints on filler-gap dependencies. The paper's contrast compares the gain "
        "from other constructions with the same sign for a constraint with that from those with "
        "the opposite sign or none."
    )
    if not results.where(family="adjusted"):
        return
    yield (
        "As some constructions are stronger primes of everything, we "
        "also took the coefficient of same_sign in gain ~ primed + tested + same_sign, over pairs "
        "of different constructions, as a percentage of their mean gain. Its bound was "
        f"{BOUND}%, the advantage that the paper found for D-linking. As a positive control, a "
        f"constant was added to the same sign's gains to make that advantage {BOUND}%, and both "
        "contrasts were tested again."
    )
