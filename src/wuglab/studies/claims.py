"""A paper's claims, and the verdict that the data gives each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

ALPHA = 0.05


@dataclass(frozen=True)
class Claim:
    text: str
    published: str  # the paper's figure, as a reader would quote it
    direction: Literal[1, 0, -1]  # the published sign of the estimate; 0 where it found nothing


@dataclass(frozen=True)
class Evidence:
    """One model's result for one claim. A claim that was not tested has no estimate."""

    model: str
    claim: Claim
    observed: str
    estimate: float = float("nan")
    p_adjusted: float = float("nan")
    deviations: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        if pd.isna(self.estimate):
            return "not_run"
        if pd.isna(self.p_adjusted):
            return "inconclusive"
        significant = self.p_adjusted < ALPHA
        if self.claim.direction == 0:
            return "new_effect" if significant else "also_null"
        if not significant:
            return "inconclusive"
        return "replicated" if self.estimate * self.claim.direction > 0 else "reversed"


def claims_table(evidence: Iterable[Evidence]) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (
                e.model,
                e.claim.text,
                _as_text(e.claim.published),
                _as_text(e.observed),
                e.verdict,
                "; ".join(e.deviations) or "none",
            )
            for e in evidence
        ],
        columns=["model", "claim", "published", "observed", "verdict", "deviations"],
    )


def tally(claims: pd.DataFrame) -> list[str]:
    """A sentence a model that counts its verdicts."""
    sentences = []
    for model, rows in claims.groupby("model", sort=False):
        counts = rows["verdict"].value_counts()
        parts = ", ".join(f"{n} {verdict.replace('_', ' ')}" for verdict, n in counts.items())
        sentences.append(f"Of the {len(rows)} published claims, on {model}: {parts}.")
    return sentences


def _as_text(figure: str) -> str:
    """A spreadsheet takes a cell that opens with + or - for a formula."""
    return re.sub(r"^-", "−", figure.removeprefix("+"))
