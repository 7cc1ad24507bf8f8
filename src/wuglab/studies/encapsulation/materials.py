"""The study's items: their conditions, and how they pair."""

from dataclasses import replace
from importlib.resources import files

import pandas as pd

from wuglab.errors import WuglabError, listing, warn
from wuglab.materials.columns import assignments, column_list
from wuglab.materials.tables import Table
from wuglab.studies.encapsulation.sentences import KINDS, Stimuli, read_sentences, warn_of_repeats
from wuglab.studies.encapsulation.settings import Settings

PAIR = ["plausible", "implausible"]
CONTROL_PAIR = ["control", "control-swapped"]
CONDITIONS = [*PAIR, "rare", *CONTROL_PAIR]
RATED = "rated"  # in no condition: such a sentence enters only the analysis of ratings
FEWEST_ITEMS = 3

_SETS = ("dobj", "nsubj", "pobj_cleft", "pobj_in_place", "iobj")
_NEEDS = {
    "plausible": "implausible",
    "implausible": "plausible",
    "rare": "plausible",
    "control": "control-swapped",
    "control-swapped": "control",
}


def bundled_sets() -> pd.DataFrame:
    folder = files("wuglab.studies.encapsulation") / "stimuli"
    sets = []
    for name in _SETS:
        with (folder / f"{name}.csv").open(encoding="utf-8") as file:
            sets.append(pd.read_csv(file, dtype=str))
    return pd.concat(sets, ignore_index=True)


def read_stimuli(table: Table, settings: Settings) -> Stimuli:
    stimuli = read_sentences(table, settings.relation)
    used = table.subset(stimuli.design.index)
    design = stimuli.design.assign(item=used.items(settings.item))
    if settings.rating is not None:
        design["rating"] = _ratings(used, settings.rating)
    from_ratings = _ratings_stand_in(used, settings)
    design["condition"] = _by_rating(design) if from_ratings else _conditions(used, settings)
    stimuli = replace(stimuli, design=design)
    for kind in KINDS:
        _require_pairs(stimuli.for_kind(kind), enough=not from_ratings)
    warn_of_repeats(stimuli)
    return stimuli


def _ratings(table: Table, column: str) -> list[float]:
    ratings = table.numbers(column)
    if ratings.nunique() < 2:
        raise WuglabError(f"{table.name}: the ratings in {column} do not vary. Check the column.")
    if ratings.isna().any():
        warn(
            f"{table.place(int(ratings.isna().argmax()))} has no {column}, like "
            f"{ratings.isna().sum()} rows in all. They are left out of the analysis of ratings."
        )
    return ratings.tolist()


def _ratings_stand_in(table: Table, settings: Settings) -> bool:
    if settings.rating is None or settings.condition:
        return False
    named = {name.lower() for name in table.texts("condition")} if table.has("condition") else set()
    return not named.intersection(CONDITIONS)


def _by_rating(design: pd.DataFrame) -> pd.Series:
    """The paired analyses take each item's best-rated and worst-rated sentences."""
    conditions = pd.Series(RATED, index=design.index)
    for _, members in design.groupby(["relation", "model_kind"]):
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


def _conditions(table: Table, settings: Settings) -> list[str]:
    typed = table.items("condition")
    given = settings.condition
    pairs = assignments(
        given if isinstance(given, dict) else column_list(given), "--condition", "YOURS=plausible"
    )
    for own, ours in pairs:
        if ours not in CONDITIONS or own not in typed:
            raise WuglabError(
                f"--condition {own}={ours}: your name comes first "
                f"({listing(dict.fromkeys(typed))}), then one of {listing(CONDITIONS)}."
            )
    names = dict(pairs)
    conditions = [names.get(name, name.lower()) for name in typed]
    for index, condition in enumerate(conditions):
        if condition not in CONDITIONS:
            raise table.error(
                index,
                f"the condition {typed[index]!r} is not one of {listing(CONDITIONS)}. Say which it "
                f"is, as in --condition {typed[index]}=plausible; leave its rows out with --where; "
                "or name a column of ratings with --rating.",
            )
    return conditions


def _require_pairs(stimuli: Stimuli, *, enough: bool) -> None:
    design = stimuli.design[stimuli.design["condition"] != RATED]
    seen: dict[tuple[str, str, str], int] = {}
    for index, relation, item, condition in design[["relation", "item", "condition"]].itertuples():
        if seen.setdefault((relation, item, condition), index) != index:
            raise stimuli.source.error(
                index,
                f"item {item} has a second {condition} sentence. Name the columns that tell them "
                "apart with --item A,B, or choose rows with --where.",
            )
    for (relation, item, condition), index in seen.items():
        if (relation, item, _NEEDS[condition]) not in seen:
            raise stimuli.source.error(
                index,
                f"item {item} is unpaired: it has no {_NEEDS[condition]} sentence beside this "
                f"{condition} one. Add it, or remove the row.",
            )
    counts = (design["condition"] == "plausible").groupby(design["relation"]).sum()
    for relation, n in counts.items():
        if enough and n < FEWEST_ITEMS:
            raise WuglabError(
                f"{stimuli.source.name} has {n} plausible-implausible pairs for {relation}. The "
                f"statistics need at least {FEWEST_ITEMS}; `wuglab attention` measures fewer."
            )
