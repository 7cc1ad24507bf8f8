"""What a test is expected to show."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from wuglab.stats.result import Expectation


@dataclass(frozen=True)
class Claim:
    """What a test is expected to show.

    `expect` is the sign of the estimate, or "none" (also written "negligible") for an effect
    within the test's `bound`. A claim with a `published` figure is the paper's, and any other
    is the study's own. Where a test has several analyses or terms, `analysis` and `term` choose
    one; without them the claim is made of each, and its text may name their columns in braces.
    `observed` opens the result's description, as in "0.85 against 0.43", or says why there is
    none. `figure` replaces the test's. `untrained` judges the claim on the untrained control.
    `main` marks the claims that answer the study's question, with which the report opens.
    """

    text: str
    _: KW_ONLY
    expect: Expectation
    published: str | float | None = None
    analysis: str | None = None
    term: str | None = None
    observed: str = ""
    figure: Any = None
    untrained: bool = False
    main: bool = False
