"""What McGee and Blank (2024) found. A masked model is held to their BERT, a causal to GPT-2."""

from collections.abc import Callable
from typing import Any, Literal

import pandas as pd

import wuglab

from .sets import PAPER_SET, in_paper_design

_TURNED = "for implausible − plausible"  # as the claim reads, and as its card gives the estimate
# The paper's test, and the sign of the effect where it survived their correction. Where it did
# not, the claim is that the effect lies within --bound.
# A t is of plausible − implausible, unless it says otherwise.
RESULTS: dict[str, list[tuple[str, str, str, Literal["positive", "negative", "negligible"]]]] = {
    "masked": [
        ("dobj", "main", "t(49.6) = 3.64", "positive"),
        ("nsubj", "main", "t(48.92) = 5.01", "positive"),
        ("pobj", "main", "t(48.42) = 8.60", "positive"),
        ("iobj", "main", "t(49.44) = -1.37, n.s.", "negligible"),
        ("dobj", "lure", f"t(48.31) = 0.74 {_TURNED}, n.s.", "negligible"),
        ("nsubj", "lure", f"t(97) = 9.09 {_TURNED}", "negative"),
        ("pobj", "lure", f"t(49) = 5.60 {_TURNED}", "negative"),
        ("iobj", "lure", f"t(49.22) = 1.23 {_TURNED}, n.s.", "negligible"),
        ("dobj", "overtaking", "found in both models", "positive"),
    ],
    "causal": [
        ("dobj", "main", "t(49.86) = 6.35", "positive"),
        ("nsubj", "main", "t(48.75) = 3.73", "positive"),
        ("pobj", "main", "t(49.1) = 2.88", "positive"),
        ("dobj", "lure", f"t(50.06) = 4.05 {_TURNED}", "negative"),
        ("nsubj", "lure", f"t(48.91) = 11.58 {_TURNED}", "negative"),
        ("pobj", "lure", f"t(49) = 1.85 {_TURNED}, n.s.", "negligible"),
        ("dobj", "overtaking", "found in both models", "positive"),
    ],
}
SAYS = {
    ("main", "positive"): "The head for the {} attends more in plausible sentences",
    ("main", "negligible"): "The head for the {} is hardly affected by plausibility",
    ("lure", "negative"): "The head for the {} attends more to the lure in implausible sentences",
    ("lure", "negligible"): "In the head for the {}, plausibility hardly affects the lure",
    ("overtaking", "positive"): "In implausible sentences, the lure gets more attention than "
    "the {}",
}
_EACH_SET = "each set in turn (↑ higher if plausible, ↓ lower, · not significant, × untested):"


def relation_of(row: Any) -> str:
    """A row's or a result's relation, as a sentence names it."""
    return f"the {wuglab.Relations.name_of(row['relation'])}"


def claims_about(test: str, in_paper_set: bool) -> Callable[..., list[wuglab.Claim]]:
    """A claim is made once: of the set with the paper's design, or else of all the items."""
    family = in_paper_design(test) if in_paper_set else test

    def claims(
        model: str, models: pd.DataFrame, judged: wuglab.Results, beside_other_sets: bool
    ) -> list[wuglab.Claim]:
        if in_paper_set != beside_other_sets:
            return []
        kind = models.loc[models["model"] == model, "kind"].iloc[0]
        opening = f"in set {PAPER_SET}; {_EACH_SET}" if in_paper_set else _EACH_SET
        results = judged.where(model=model, family=test)
        marks = {each["relation"]: each["by_set"] for each in results if each["sets"] > 1}
        return [
            wuglab.Claim(
                SAYS[test, expect].format(wuglab.Relations.name_of(relation)),
                expect=expect,
                published=published,
                analysis=f"{relation} {family}",
                observed=f"{opening} {marks[relation]}" if relation in marks else "",
            )
            for relation, name, published, expect in RESULTS[kind]
            if name == test
        ]

    return claims
