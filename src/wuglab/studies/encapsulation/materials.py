"""The study's items: their conditions, and how they pair."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import wuglab

PAIR = ["plausible", "implausible"]
PARTNERS = {
    "plausible": "implausible",
    "implausible": "plausible",
    "rare": "plausible",
    "control": "control-swapped",
    "control-swapped": "control",
}
RATED = "rated"  # in no condition: such a sentence enters only the analysis of ratings
FEWEST_ITEMS, QUICK_INTERVENED = 3, 10
SETS = ("dobj", "nsubj", "pobj_cleft", "pobj_in_place", "iobj")


def warn(message: str) -> None:
    warnings.warn(message, wuglab.WuglabWarning, stacklevel=2)


def listed(value: str | Sequence[str]) -> list[str]:
    text = value if isinstance(value, str) else ",".join(value)
    return [name.strip() for name in text.split(",") if name.strip()]


def bundled(settings: Any) -> pd.DataFrame:
    folder = Path(__file__).parent / "stimuli"
    sets = pd.concat([pd.read_csv(folder / f"{n}.csv", dtype=str) for n in SETS], ignore_index=True)
    if not settings.relation:
        return sets
    kept = wuglab.Relations(sets, relation=settings.relation).sentences["row"]
    return sets.iloc[kept - 1].reset_index(drop=True)


def required(settings: Any) -> wuglab.Materials:
    conditions = ["condition"] if settings.condition or not settings.rating else []
    return wuglab.Materials(
        bundled,
        columns=["sentence", *listed(settings.item), *conditions],
        numbers=[settings.rating] if settings.rating else [],
    )


def design(items: pd.DataFrame, relations: wuglab.Relations, settings: Any) -> pd.DataFrame:
    """The sentences in use, each with its item, its condition and perhaps its rating."""
    rows = relations.sentences
    items = items.loc[rows.index]
    rows = rows.assign(item=items[listed(settings.item) or ["item"]].agg("/".join, axis=1))
    typed = items.get("condition", pd.Series("", items.index)).astype(str).str.strip()
    if settings.rating:
        rows["rating"] = _ratings(items[settings.rating])
    rated = settings.rating and not (settings.condition or typed.str.lower().isin(PARTNERS).any())
    rows["condition"] = _by_rating(rows) if rated else _conditions(typed, settings.condition)
    for kind in ("masked", "causal"):
        _require_pairs(rows[rows["model_kind"].isin([kind, "any"]) & rows["condition"].ne(RATED)])
    return rows


def intervened(design: pd.DataFrame, settings: Any, size: str) -> pd.DataFrame:
    """The pairs to ablate and patch: all, a few evenly spaced through each set, or none."""
    pairs = design[design["condition"].isin(PAIR)]
    if size == "paper" or not settings.interventions:
        return pairs if size == "paper" else pairs[:0]

    def spaced(items: pd.Series) -> pd.Series:
        names = items.unique()
        n = min(QUICK_INTERVENED, len(names))
        return items.isin(names[np.arange(n) * len(names) // n])

    return pairs[pairs.groupby(["relation", "model_kind"])["item"].transform(spaced).astype(bool)]


def _ratings(ratings: pd.Series) -> pd.Series:
    if ratings.nunique() < 2:
        raise wuglab.WuglabError(f"The ratings in {ratings.name} do not vary. Check the column.")
    if len(missing := ratings.index[ratings.isna()]):
        warn(
            f"Row {missing[0]} has no {ratings.name}, like {len(missing)} rows in all. They are "
            "left out of the analysis of ratings."
        )
    return ratings


def _by_rating(rows: pd.DataFrame) -> pd.Series:
    """The paired analyses take each item's best-rated and worst-rated sentences."""
    conditions = pd.Series(RATED, index=rows.index)
    for _, members in rows.groupby(["relation", "model_kind"]):
        items = [ratings.dropna() for _, ratings in members.groupby("item")["rating"]]
        pairs = [[r.idxmax(), r.idxmin()] for r in items if r.nunique() > 1]
        for pair in pairs if len(pairs) >= FEWEST_ITEMS else []:
            conditions[pair] = PAIR
    if (conditions != RATED).any():
        warn(
            "Ratings stand in for the conditions: each item's best-rated sentence counts as "
            "plausible, and its worst-rated as implausible."
        )
    return conditions


def _conditions(typed: pd.Series, given: Sequence[str] | Mapping[str, str]) -> pd.Series:
    if not isinstance(given, Mapping):
        parts = (text.partition("=") for text in listed(given))
        given = {own.strip(): ours.strip() for own, _, ours in parts}
    for own, ours in given.items():
        if ours not in PARTNERS or not typed.eq(str(own)).any():
            raise wuglab.WuglabError(
                f"--condition {own}={ours}: your name comes first "
                f"({', '.join(typed.unique()[:8])}), then one of {', '.join(PARTNERS)}."
            )
    names = {str(own): ours for own, ours in given.items()}
    conditions = typed.map(lambda name: names.get(name, name.lower()))
    for row, name in typed[~conditions.isin(PARTNERS)].items():
        raise wuglab.WuglabError(
            f"the condition {name!r} is not one of {', '.join(PARTNERS)}. Say which it is, as in "
            f"--condition {name}=plausible; leave its rows out with --where; or name a column of "
            "ratings with --rating.",
            row=row,
        )
    return conditions


def _require_pairs(rows: pd.DataFrame) -> None:
    seen: dict[tuple[str, str, str], int] = {}
    for row, relation, item, condition in rows[["relation", "item", "condition"]].itertuples():
        if seen.setdefault((relation, item, condition), row) != row:
            raise wuglab.WuglabError(
                f"item {item} has a second {condition} sentence. Name the columns that tell them "
                "apart with --item A,B, or choose rows with --where.",
                row=row,
            )
    for (relation, item, condition), row in seen.items():
        if (relation, item, PARTNERS[condition]) not in seen:
            raise wuglab.WuglabError(
                f"item {item} is unpaired: it has no {PARTNERS[condition]} sentence beside this "
                f"{condition} one. Add it, or remove the row.",
                row=row,
            )
    for relation, n in rows["condition"].eq("plausible").groupby(rows["relation"]).sum().items():
        if n < FEWEST_ITEMS:
            raise wuglab.WuglabError(
                f"There are {n} plausible-implausible pairs for {relation}. The statistics need at "
                f"least {FEWEST_ITEMS}; `wuglab attention` measures fewer."
            )
