"""What the paper found after tuning, and the evidence of a run."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd

from wuglab.models.training.recipe import Recipe
from wuglab.stats.wording import describe_test
from wuglab.studies.claims import Claim, Evidence
from wuglab.studies.implicit_causality.analysis import PRONOUNS, tested_row
from wuglab.studies.implicit_causality.claims import claim_text, pronoun_evidence, shared_deviations
from wuglab.studies.pro_drop.analysis import MAIN
from wuglab.studies.pro_drop.design import Design

SCRIPT_WARMUP = 500
_PAPER_SENTENCES = {"es": "4,000", "it": "3,798"}
_AFTER_DEMOTION = {
    "es": ["likelier, but the bias is n.s. in the released scores"] * 2,
    "it": [".63 against .56", ".32 against .26"],
}


def evidence(design: Design, cells: pd.DataFrame, tests: pd.DataFrame) -> Iterator[Evidence]:
    for model, edited in cells[cells["stage"] == "edited"].groupby("model", sort=False):
        differences = deviations(design, str(model))
        for pronoun, published in zip(
            PRONOUNS, _AFTER_DEMOTION.get(design.language, []), strict=False
        ):
            claim = Claim(f"{claim_text(pronoun, 1)}, once pro-drop is demoted", published, 1)
            yield pronoun_evidence(claim, pronoun, edited, tests, differences, "edited ")
        for scale in ("probability", "log odds"):
            test = tested_row(tests, str(model), f"{MAIN} {scale} interaction")
            observed = f"{test['estimate']:+.3f}, {describe_test(test)}"
            claim = _interaction_claim(design.language, scale)
            yield Evidence(
                str(model), claim, observed, test["estimate"], test["p_adjusted"], differences
            )


def _interaction_claim(language: str, scale: str) -> Claim:
    direction: Literal[1, -1] = -1 if language == "en" else 1
    action = "Promoting pro-drop weakens" if direction < 0 else "Demoting pro-drop strengthens"
    published = "weaker" if direction < 0 else "stronger"
    if scale == "log odds":
        published += ", in probability"
    return Claim(f"{action} the bias, beyond baseline tuning, in {scale}", published, direction)


def deviations(design: Design, model: str) -> tuple[str, ...]:
    recipe = design.recipe
    size = f"{len(design.corpora.sentences):,} tuning sentences"
    if design.language in _PAPER_SENTENCES:
        size += f" (paper: {_PAPER_SENTENCES[design.language]})"
    found = {
        size: True,
        "corpora that differ by the pronouns alone": design.language != "en",
        f"rate {recipe.lr:g}": recipe.lr != Recipe.lr,
        f"{recipe.warmup} warm-up steps (authors' script: {SCRIPT_WARMUP})": recipe.warmup
        != SCRIPT_WARMUP,
        "bfloat16 products in tuning": recipe.mixed_precision,
    }
    shared = shared_deviations(model, design.language, design.materials, bool(design.left_out))
    return (*shared, *(text for text, holds in found.items() if holds))
