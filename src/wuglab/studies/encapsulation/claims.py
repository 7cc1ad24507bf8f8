"""What McGee and Blank (2024) found. A masked model is held to their BERT, a causal to GPT-2."""

from collections.abc import Iterator
from typing import Any, Literal

import pandas as pd

from wuglab.models.head_names import head_name
from wuglab.stats.equivalence import equivalence_test
from wuglab.studies.claims import ALPHA, Claim, Evidence, claims_table
from wuglab.studies.encapsulation.heads import PAPER_HEADS, paper_kind
from wuglab.studies.encapsulation.wording import both_ps

# The paper's t and df, and the sign of the effect where it survived their correction.
PUBLISHED: dict[str, dict[str, tuple[float, float, Literal[1, 0, -1]]]] = {
    "masked": {
        "dobj main": (3.64, 49.60, 1),
        "nsubj main": (5.01, 48.92, 1),
        "pobj main": (8.60, 48.42, 1),
        "iobj main": (-1.37, 49.44, 0),
        "dobj lure": (-0.74, 48.31, 0),
        "nsubj lure": (-9.09, 97, -1),
        "pobj lure": (-5.60, 49.00, -1),
        "iobj lure": (-1.23, 49.22, 0),
    },
    "causal": {
        "dobj main": (6.35, 49.86, 1),
        "nsubj main": (3.73, 48.75, 1),
        "pobj main": (2.88, 49.10, 1),
        "dobj lure": (-4.05, 50.06, -1),
        "nsubj lure": (-11.58, 48.91, -1),
        "pobj lure": (-1.85, 49.00, 0),
    },
}
_OVERTAKING = Claim(
    "dobj overtaking: in implausible sentences the lure gets more attention than the object",
    "found in both models",
    1,
)
_SAYS = {
    ("main", 1): "the dependent gets more attention in plausible sentences",
    ("main", 0): "plausibility has no reliable effect on the dependent",
    ("lure", -1): "the lure gets more attention in implausible sentences",
    ("lure", 0): "plausibility has no reliable effect on the lure",
}
_PAPER_NAMES = {"masked": "BERT", "causal": "GPT-2"}


def judge(
    tests: pd.DataFrame, heads: pd.DataFrame, shared: tuple[str, ...], bound: float
) -> pd.DataFrame:
    """`tests` holds the focal terms of the paper's analyses; `shared` deviations apply to all."""
    found = {(test.model, test.analysis): test for test in tests.itertuples()}
    evidence = []
    for model, own in heads.groupby("model", sort=False):
        for analysis, claim in _claims(own["kind"].iloc[0]):
            deviations = (*_deviations(str(model), own, analysis.split()[0]), *shared)
            if (test := found.get((model, analysis))) is None:
                evidence.append(Evidence(model, claim, "not tested", deviations=deviations))
                continue
            observed = _observed(test, claim, bound)
            evidence.append(
                Evidence(model, claim, observed, test.estimate, test.p_adjusted, deviations)
            )
    return claims_table(evidence)


def _claims(kind: str) -> Iterator[tuple[str, Claim]]:
    for analysis, (t, df, sign) in PUBLISHED[kind].items():
        published = f"t({df:g}) = {t:.2f}" + ("" if sign else ", n.s.")
        yield analysis, Claim(f"{analysis}: {_SAYS[analysis.split()[1], sign]}", published, sign)
    yield "dobj overtaking", _OVERTAKING


def _observed(test: Any, claim: Claim, bound: float) -> str:
    """Agreeing with a null result shows little, so say whether the effect is shown to be small."""
    if claim.direction != 0 or test.p_adjusted < ALPHA:
        return both_ps(test)
    small = equivalence_test(test.estimate, test.se, test.df, bound) < ALPHA
    return f"{both_ps(test)}; {'shown' if small else 'not shown'} to lie within ±{bound:g} logits"


def _deviations(model: str, heads: pd.DataFrame, relation: str) -> Iterator[str]:
    kind, start = heads["kind"].iloc[0], heads["start_token"].iloc[0]
    if paper_kind(model) is None:
        yield f"another model, held to the paper's {_PAPER_NAMES[kind]}"
        return
    for head in heads[heads["relation"] == relation].itertuples():
        if ((head.layer, head.head), head.direction) != PAPER_HEADS[kind][relation]:
            yield f"another head ({head_name(head.layer, head.head)}, {head.direction})"
    if (start == "add") != (kind == "masked"):
        yield "with a start token" if start == "add" else "without a start token"
