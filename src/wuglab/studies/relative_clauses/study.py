"""Which relative clauses prime each other? (Prasad et al. 2019)

The model adapts to each of seven structures in turn, and is tested on all seven.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise, permutations, product
from typing import Literal

import pandas as pd

import wuglab

from .claims import CLAIMS, NAMES, RATIO_CLAIMS
from .materials import FEATURES, bundled_lists, published_lists

study = wuglab.Study(
    "relative-clauses",
    question="Which relative clauses prime each other?",
    background="The model learns from a few sentences of one structure (the primes), and is then "
    "tested on other sentences. The primes help, or prime, a test sentence if they make "
    "it less surprising. Structures that prime each other are represented alike. The relative "
    "clauses differ in voice (active or passive) and in reduction (with or without “that”). A "
    "prime and a test match in voice, or in reduction, if they are alike in it. The "
    "coordinations have similar words but no relative clause.",
    models=["openai-community/gpt2"],
    needs=["adapt"],
    materials=wuglab.Materials(
        bundled_lists, published=published_lists, columns=["sentence", "structure", "phase"]
    ),
    published_models="its own word-level LSTMs",
    references=["prasad2019"],
)
Mean = Callable[..., pd.Series]
Conditions = dict[str, pd.Series]
Comparisons = Iterator[tuple[str, str, Conditions]]

RELATIVES, COORDINATIONS = ("orc", "orrc", "prc", "prrc", "src"), ("ocont", "scont")
SAMPLES: dict[str, dict[str, int]] = {"quick": {"lists": 5, "primes": 8, "tests": 5}, "paper": {}}
CONTROLS = {"quick": "none", "paper": "paper"}
# Below the paper's smallest differences, which are 0.06 bits per token and 0.07 in D.
BOUND = 0.05
# Whether voice matches, and whether reduction does.
MATCHES = {
    "both match": (True, True),
    "voice only": (True, False),
    "reduction only": (False, True),
    "neither": (False, False),
}


@study.settings
class Settings:
    lr: float | None = wuglab.setting(published=20, least=0)
    """The learning rate. By default 0.02, or an LSTM's own."""
    repeats: int | None = wuglab.setting(least=1)
    """Runs of each list, as for wuglab prime. By default, enough for five runs."""
    untrained: Literal["none", "quick", "paper"] | None = None
    """The size of the control with random weights. By default, none if quick and paper if paper."""


def design(items: pd.DataFrame, settings: Settings, size: str) -> wuglab.PrimingDesign:
    return wuglab.PrimingDesign(
        items,
        structures=list(FEATURES),
        sample=SAMPLES[size],
        lr=settings.lr,
        repeats=settings.repeats,
        untrained=SAMPLES.get(settings.untrained or CONTROLS[size], False),
    )


priming = wuglab.Priming(study, design)


@priming.figure
def same_and_different(mean: Mean, primed: list[str], tested: list[str]) -> dict[str, Conditions]:
    """The effect of each structure's primes on tests of the same and of other structures."""
    return {
        f"primed {name}": {
            "same": mean([(name, name)]),
            "different": mean((name, other) for other in tested if other != name),
        }
        for name in primed
        if name in tested
    }


@priming.figure
def features(mean: Mean) -> dict[str, Conditions]:
    """The effect within and between relatives and coordination, and, for the object and passive
    relatives, by the features that prime and test share."""
    cells = list(product(RELATIVES[:4], repeat=2))
    return {
        "primed with a relative": {
            "other relatives": mean(permutations(RELATIVES, 2)),
            "coordination": mean(product(RELATIVES, COORDINATIONS)),
        },
        "primed with a coordination": {
            "other coordination": mean(permutations(COORDINATIONS, 2)),
            "relatives": mean(product(COORDINATIONS, RELATIVES)),
        },
        "voice and reduction": {
            name: mean(cell for cell in cells if shared(*cell) == match)
            for name, match in MATCHES.items()
        },
    }


@priming.figure(title="D", baseline=1)
def classes(mean: Mean) -> dict[str, Conditions]:
    """D is the effect of a class's primes on its members, divided by their effect on other
    structures. Above 1, they favour its members. As a ratio, it can be compared between models."""
    cells, others = list(product(RELATIVES, repeat=2)), list(permutations(RELATIVES, 2))
    alike, unlike = ([c for c in cells if shared(*c)[1] == same] for same in (True, False))
    ratios = {
        "same relative": mean([(name, name) for name in RELATIVES], over=others),
        "same reduction": mean(alike, over=unlike),
        "any relative": mean(others, over=product(RELATIVES, COORDINATIONS)),
    }
    return {"class": ratios}


@priming.test(claim=CLAIMS, bound=BOUND)
def effects(mean: Mean, primed: list[str], tested: list[str]) -> Comparisons:
    for name, conditions in same_and_different(mean, primed, tested).items():
        yield name, "by prime", conditions
    groups = features(mean)
    matches = groups.pop("voice and reduction")
    for name, conditions in groups.items():
        yield name, "relatives", conditions
    yield from each_against_next(matches, "", "voice and reduction")


@priming.test(claim=RATIO_CLAIMS, unit="", figure="classes", bound=BOUND)
def ratios(mean: Mean) -> Comparisons:
    d = classes(mean)["class"]
    yield from each_against_next(d, "D ", "D")
    yield "D any relative - 1", "D", {"D": d["any relative"], "1": d["any relative"] * 0 + 1}


def shared(primed: str, tested: str) -> tuple[bool, bool]:
    (_, voice, reduction), (_, other_voice, other_reduction) = FEATURES[primed], FEATURES[tested]
    return voice == other_voice, reduction == other_reduction


def each_against_next(conditions: Conditions, prefix: str, family: str) -> Comparisons:
    for pair in pairwise(conditions):
        yield prefix + " - ".join(pair), family, {name: conditions[name] for name in pair}


@study.text
def example(items: pd.DataFrame) -> Iterator[str]:
    """One of each structure, as a key to the figures' abbreviations."""
    for row in items[items["structure"].isin(NAMES)].drop_duplicates("structure").itertuples():
        yield f"{NAMES[row.structure]} ({row.structure}): {row.sentence}"


@study.text
def notes(
    settings: Settings, size: str, trials: pd.DataFrame, results: wuglab.Results
) -> Iterator[str]:
    for model, rows in trials.groupby("model", sort=False):
        if (
            rows["primed"].nunique() == len(FEATURES)
            and len(results.where(model=model, family="D")) < 3
        ):
            yield (
                f"In {model}, a value of D is missing, because the effect by which it divides is "
                "not shown to be above zero."
            )
    if (settings.untrained or CONTROLS[size]) == "none":
        yield (
            "Some priming occurs even in an untrained model, and this run lacks that control. Add "
            "it with --untrained quick."
        )


@study.text
def methods(matrix: pd.DataFrame) -> str:
    structures = ", ".join(f"{NAMES[code]} ({code})" for code in matrix["primed"].unique())
    return f"Following Prasad et al. (2019), the structures were {structures}."
