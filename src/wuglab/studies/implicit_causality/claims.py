"""What the paper found for each language, and the evidence of a run."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd

from wuglab.stats.wording import describe_test
from wuglab.studies.claims import Claim, Evidence
from wuglab.studies.implicit_causality.analysis import PRONOUNS, tested_row
from wuglab.studies.implicit_causality.languages import LANGUAGES

# For the object's pronoun, then the subject's: its mean after its own verbs and after the others.
_PUBLISHED: dict[str, list[tuple[str, Literal[0, 1]]]] = {
    "en": [(".719 against .522 (BERT)", 1), (".260 against .132 (BERT)", 1)],
    "es": [(".529 against .464", 1), (".054 against .047, n.s.", 0)],
    "it": [(".202 against .187, n.s.", 0), (".113 against .094", 1)],
    "zh": [("likelier", 1), ("likelier", 1)],
}


def evidence(
    language: str, cells: pd.DataFrame, tests: pd.DataFrame, deviations: dict[str, tuple[str, ...]]
) -> Iterator[Evidence]:
    for model, own in cells.groupby("model", sort=False):
        for pronoun, (published, direction) in zip(PRONOUNS, _PUBLISHED[language], strict=True):
            claim = Claim(claim_text(pronoun, direction), published, direction)
            yield pronoun_evidence(claim, pronoun, own, tests, deviations[str(model)])


def claim_text(pronoun: str, direction: int) -> str:
    likelier = "likelier" if direction else "no likelier"
    return f"The {pronoun}'s pronoun is {likelier} after {pronoun}-biased verbs"


def pronoun_evidence(
    claim: Claim,
    pronoun: str,
    cells: pd.DataFrame,
    tests: pd.DataFrame,
    deviations: tuple[str, ...],
    prefix: str = "",
) -> Evidence:
    """The verdict follows the paper's test. The stricter mixed model stands beside it."""
    model = cells["model"].iloc[0]
    rows, mixed = (
        tested_row(tests, model, f"{prefix}{pronoun} pronoun {kind}") for kind in ("rows", "mixed")
    )
    observed = (
        f"{describe_cells(cells, pronoun)}; over rows, {describe_test(rows)}; "
        f"over verbs and noun pairs, {describe_test(mixed)}"
    )
    estimate = rows["estimate"] if pronoun == "subject" else -rows["estimate"]
    return Evidence(model, claim, observed, estimate, rows["p_adjusted"], deviations)


def describe_cells(cells: pd.DataFrame, pronoun: str) -> str:
    means = cells[cells["pronoun"] == pronoun].set_index("verb_bias")["probability"]
    own, other = means[pronoun], means.drop(pronoun).iloc[0]
    return f"{describe_probability(own)} against {describe_probability(other)}"


def describe_probability(value: float) -> str:
    return (f"{value:.3f}" if value >= 0.01 else f"{value:.2g}").removeprefix("0")


def shared_deviations(model: str, language: str, materials: str, cut: bool) -> tuple[str, ...]:
    found = {
        "not the paper's model": model not in LANGUAGES[language].models,
        "model-written sentences and model-labelled verb classes": materials == "bundled",
        "the user's stimuli": materials == "own",
        "quick size": cut,
    }
    return tuple(text for text, holds in found.items() if holds)
