"""The study's items: their conditions, and how they pair."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import wuglab

from . import norms

PAIR, CONTROLS = ["plausible", "implausible"], ["control", "control-swapped"]
PARTNERS = {
    "plausible": "implausible",
    "implausible": "plausible",
    "rare": "plausible",
    "control": "control-swapped",
    "control-swapped": "control",
}
RATED = "rated"  # in no condition: such a sentence enters only the analysis of ratings
FEWEST_ITEMS, QUICK_INTERVENED = 3, 10
FILES = ("dobj", "nsubj", "pobj_cleft", "pobj_in_place", "iobj", "set_2", "set_3")


def listed(value: str | Sequence[str]) -> list[str]:
    text = value if isinstance(value, str) else ",".join(value)
    return [name.strip() for name in text.split(",") if name.strip()]


def bundled(settings: Any) -> pd.DataFrame:
    files = (Path(__file__).parent / "stimuli" / f"{name}.csv" for name in FILES)
    table = pd.concat([pd.read_csv(file, dtype=str) for file in files], ignore_index=True)
    if not settings.relation:
        return table
    kept = wuglab.Relations(table, relation=settings.relation).sentences["row"]
    return table.iloc[kept - 1].reset_index(drop=True)


def required(settings: Any, stimuli: str) -> wuglab.Materials:
    conditions = ["condition"] if settings.condition or not settings.rating else []
    rating = norms.rating_column(settings, stimuli)
    return wuglab.Materials(
        bundled,
        named={"dtfit": norms.dtfit},
        columns=["sentence", *listed(settings.item), *conditions],
        numbers=[rating] if rating else [],
    )


def in_use(items: pd.DataFrame, settings: Any, size: str, stimuli: str) -> pd.DataFrame:
    """The sets asked for. By default all, or for a quick run of the bundled ones the first."""
    names, wanted = _set_names(items), listed(settings.sets)
    for name in wanted:
        if not names.eq(name).any():
            raise wuglab.WuglabError(
                f"--sets {name}: there is no such set. The set column has: "
                f"{', '.join(names.unique()[:8])}."
            )
    if not wanted and (stimuli, size) == ("bundled", "quick"):
        wanted = [names.iloc[0]]
    return items[names.isin(wanted)] if wanted else items


def design(
    in_use: pd.DataFrame, relations: wuglab.Relations, settings: Any, stimuli: str
) -> pd.DataFrame:
    """Each sentence with its set, its item, its condition and perhaps its rating."""
    rows = relations.sentences
    items = in_use.loc[rows.index]
    rows = rows.assign(item=items[listed(settings.item) or ["item"]].agg("/".join, axis=1))
    rows["stimulus_set"] = _sets(rows, _set_names(items))
    if rows.groupby(["relation", "model_kind", "item"])["stimulus_set"].nunique().max() > 1:
        rows["item"] = rows["stimulus_set"] + "/" + rows["item"]
    if column := norms.rating_column(settings, stimuli):
        rows["rating"] = _ratings(pd.to_numeric(items[column]), column)
    elif settings.rating:
        rows = rows.join(norms.answers(settings.rating, rows["text"]))
        _ratings(rows["rating"], settings.rating)
    typed = items.get("condition", pd.Series("", items.index)).astype(str).str.strip()
    rated = settings.rating and not (settings.condition or typed.str.lower().isin(PARTNERS).any())
    rows["condition"] = _by_rating(rows) if rated else _conditions(typed, settings.condition)
    for kind in ("masked", "causal"):
        _require_pairs(rows[rows["model_kind"].isin([kind, "any"]) & rows["condition"].ne(RATED)])
    return rows


def intervened(design: pd.DataFrame, settings: Any, size: str, stimuli: str) -> pd.DataFrame:
    """The pairs to ablate and patch: all, a few evenly spaced, or none. They cost far more than
    everything else, so of the bundled sets only the first is taken."""
    pairs = design[design["condition"].isin(PAIR)]
    if stimuli == "bundled":
        pairs = pairs[pairs["stimulus_set"] == design["stimulus_set"].iloc[0]]
    if not (size == "paper" if settings.interventions is None else settings.interventions):
        return pairs[:0]
    if size == "paper":
        return pairs

    def spaced(items: pd.Series) -> pd.Series:
        names = items.unique()
        n = min(QUICK_INTERVENED, len(names))
        return items.isin(names[np.arange(n) * len(names) // n])

    return pairs[pairs.groupby(["relation", "model_kind"])["item"].transform(spaced).astype(bool)]


def _set_names(items: pd.DataFrame) -> pd.Series:
    column = next((name for name in items if str(name).strip().lower() == "set"), None)
    return pd.Series("1", items.index) if column is None else items[column].astype(str).str.strip()


def _sets(rows: pd.DataFrame, names: pd.Series) -> pd.Series:
    """Some tables number their items, or their lists, in a column called set."""
    keys = [names, rows["relation"], rows["model_kind"]]
    sentences = rows.groupby([*keys, "item"]).size()
    whole = sentences.min() > 1 or not rows.duplicated(["relation", "model_kind", "item"]).any()
    enough = rows.groupby(keys)["item"].nunique().min() >= FEWEST_ITEMS
    if names.nunique() == 1 or (whole and enough and names.ne("").all()):
        return names.replace("", "1")
    wuglab.warn(
        f"The set column does not divide the items into named sets of {FEWEST_ITEMS} or more "
        "whole items, so they count as one set."
    )
    return pd.Series("1", rows.index)


def _ratings(ratings: pd.Series, name: str) -> pd.Series:
    if ratings.nunique() < 2:
        raise wuglab.WuglabError(f"The ratings in {name} do not vary. Check them.")
    if len(missing := ratings.index[ratings.isna()]):
        wuglab.warn(
            f"Row {missing[0]} has no rating in {name}. The analysis of ratings leaves out "
            f"{wuglab.counted(len(missing), 'such row')}."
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
        wuglab.warn(
            "Ratings stand in for the conditions: each item's best-rated sentence counts as "
            "plausible, and its worst-rated as implausible."
        )
    return conditions


def _conditions(typed: pd.Series, given: Sequence[str] | Mapping[str, str]) -> pd.Series:
    if not isinstance(given, Mapping):
        parts = (text.partition("=") for text in listed(given))
        given = {name.strip(): ours.strip() for name, _, ours in parts}
    for name, ours in given.items():
        if ours not in PARTNERS or not typed.eq(str(name)).any():
            raise wuglab.WuglabError(
                f"--condition {name}={ours}: your name comes first "
                f"({', '.join(typed.unique()[:8])}), then one of {', '.join(PARTNERS)}."
            )
    names = {str(name): ours for name, ours in given.items()}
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
                f"The table has {wuglab.counted(n, 'plausible-implausible pair')} for {relation}. "
                f"The statistics need at least {FEWEST_ITEMS}; `wuglab attention` measures fewer."
            )
