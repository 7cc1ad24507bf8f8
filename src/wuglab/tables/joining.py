"""`--join`: people's responses, with the columns of the items that they responded to."""

import logging
import re

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing
from wuglab.tables.labels import tidy_label
from wuglab.tables.markup import parse_markup, word_spans
from wuglab.tables.table import Table

TRIAL_ID, MARKED = "trial_id", "marked_sentence"
_WORD_AND_PLACE = (("word", "position"), ("Word", "Word number"), ("Value", "Parameter"))
_PLACES = ("list", "group", "trial", TRIAL_ID)
_KEYS = (
    [TRIAL_ID],
    ["list", "trial"],
    ["item", "condition"],
    ["list", "item"],
    ["sentence"],
    ["item"],
)


def with_item_columns(results: Table, items: Table) -> Table:
    """Rows that name no item, such as those of instructions, are left out and counted."""
    keys = _shared_keys(results, items)
    names, wanted = " and ".join(keys), _keys_of(results, keys)
    offered = _keys_of(items, keys)
    places = {key: place for place, key in reversed(list(enumerate(offered))) if all(key)}
    added = items.frame[[name for name in items.frame if not results.has(name)]]
    if len(places) < len(offered):  # as a filler is in every list, at another place
        added = added.drop(columns=list(_PLACES), errors="ignore")
    for place, key in enumerate(offered):
        first = places.get(key, place)
        if first != place and not added.iloc[place].equals(added.iloc[first]):
            raise items.error(
                place,
                f"row {items.rows[first]} has the same {names}, so a response could belong to "
                f"either. Give both tables a column {TRIAL_ID} that tells the rows apart.",
            )
    is_trial = np.array([all(key) for key in wanted])
    for index in np.flatnonzero(is_trial).tolist():
        if wanted[index] not in places:
            value = " and ".join(results.texts(name)[index] for name in keys)
            raise results.error(
                index,
                f"{items.name} has no row whose {names} is {value}. Join the table that the "
                "experiment was run with, or leave out such rows with --where.",
            )
    if not is_trial.any():
        raise WuglabError(f"No row of {results.name} has a {names}. Record it on every trial.")
    if not is_trial.all():
        logging.getLogger("wuglab").info(
            f"{(~is_trial).sum():,} of the {len(results):,} rows of {results.name} have no "
            f"{names} and are left out, starting with row {results.rows[is_trial.argmin()]}."
        )
    rows = added.iloc[[places[key] for key in wanted if all(key)]].reset_index(drop=True)
    return _with_roles(results.subset(is_trial).with_columns(**dict(rows.items())))


def _with_roles(table: Table) -> Table:
    """In a table with a word a row, each word's role in the sentence that was marked."""
    columns = next((pair for pair in _WORD_AND_PLACE if all(map(table.has, pair))), None)
    if columns is None or table.has("role") or not table.has(MARKED):
        return table
    (words, places), sentences = map(table.texts, columns), table.texts(MARKED)
    parsed = {sentence: _words_and_roles(sentence) for sentence in set(sentences)}
    places = [re.sub(r"[.,]0+$", "", place) for place in places]  # as a spreadsheet writes 3.0
    rows = [i for i, place in enumerate(places) if place.isdecimal() and parsed[sentences[i]]]
    if not rows:
        return table
    for first in (1, 0):  # programs differ in where they start to count
        found = {i: parsed[sentences[i]].get(int(places[i]) - first, ("", "")) for i in rows}
        if all(tidy_label(word) == tidy_label(words[i]) for i, (word, _) in found.items()):
            return table.with_columns(role=[found.get(i, ("", ""))[1] for i in range(len(table))])
    logging.getLogger("wuglab").info(
        f"{table.name} gets no column role, because its columns {' and '.join(columns)} do not "
        "give the joined sentences one word at a time."
    )
    return table


def _words_and_roles(sentence: str) -> dict[int, tuple[str, str]]:
    """By place, from 0. Of nested roles, a word has the innermost. Empty if nothing is marked."""
    marked, found = parse_markup(sentence), {}
    for place, (start, end) in enumerate(word_spans(marked.text) if marked.roles else ()):
        roles = [name for name, (a, b) in marked.roles.items() if a < end and start < b]
        found[place] = marked.text[start:end], roles[-1] if roles else ""
    return found


def _shared_keys(results: Table, items: Table) -> list[str]:
    for keys in _KEYS:
        if all(results.has(name) and items.has(name) for name in keys):
            return keys
    raise WuglabError(
        f"{results.name} and {items.name} have no column in common that names an item. Both need "
        f"one of these: {listing(' with '.join(keys) for keys in _KEYS)}. --rename gives a column "
        f"of {results.name} another name."
    )


def _keys_of(table: Table, keys: list[str]) -> list[tuple[str, ...]]:
    columns = [pd.Series(table.labels(name)) for name in keys]
    tidy = [cells.map({c: tidy_label(c).casefold() for c in cells.unique()}) for cells in columns]
    return list(zip(*tidy, strict=True))
