"""Which head stands for each relation: the user's, a paper's, or the winner of a search."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import pandas as pd

from wuglab.corpora.relations import relation_name
from wuglab.corpora.treebanks import Treebank
from wuglab.errors import WuglabError, listing, warn
from wuglab.experiments.heads.ranking import Ranking, is_specialised, winner_results
from wuglab.experiments.heads.scoring import TO_DEPENDENT, TO_GOVERNOR
from wuglab.experiments.heads.search import search_heads
from wuglab.experiments.heads.settings import SearchSettings
from wuglab.models.head_names import head_name, parse_heads
from wuglab.models.start import starting_with
from wuglab.tables.columns import column_list

if TYPE_CHECKING:
    from wuglab.models.model import Model


class Choice(NamedTuple):
    direction: str | None
    layer: int
    head: int


# McGee and Blank (2024)
_BERT = {
    "dobj": Choice(TO_GOVERNOR, 7, 9),
    "nsubj": Choice(TO_GOVERNOR, 7, 1),
    "pobj": Choice(TO_DEPENDENT, 7, 10),
    "iobj": Choice(TO_GOVERNOR, 6, 9),
}
_GPT2 = {
    "dobj": Choice(TO_GOVERNOR, 2, 8),
    "nsubj": Choice(TO_DEPENDENT, 4, 3),
    "pobj": Choice(TO_GOVERNOR, 2, 0),
}
_PUBLISHED = {"google-bert/bert-base-uncased": _BERT, "openai-community/gpt2": _GPT2}
_FROM = {"dependent": TO_GOVERNOR, "governor": TO_DEPENDENT, "": None}
# So that each unit of a study's work does not search again.
_searches: WeakKeyDictionary[Model, dict[tuple[Any, ...], Ranking]] = WeakKeyDictionary()


def published_heads(label: str) -> dict[str, Choice]:
    for name, heads in _PUBLISHED.items():
        if label.removesuffix("@main") in (name, name.partition("/")[2]):
            return heads
    return {}


def given_heads(value: str | Sequence[str], relations: list[str]) -> dict[str, Choice]:
    given: dict[str, Choice] = {}
    for text in column_list(value if isinstance(value, str) else [str(part) for part in value]):
        relation, _, rest = text.rpartition("=")
        name, _, attending = rest.partition(":")
        relation, heads = relation_name(relation.strip()), parse_heads(name)
        if not heads or attending not in _FROM:
            raise WuglabError(
                f"--head cannot be {text!r}. Write 7-9 or dobj=7-9, and after it :governor or "
                ":dependent if you wish to say which word attends."
            )
        if relation and relation not in relations:
            raise WuglabError(
                f"--head {text}: the sentences have no relation {relation!r}. They have: "
                f"{listing(relations)}."
            )
        if relation in given:
            raise WuglabError(
                f"--head {text}: a relation has one head. Name each with its relation, as in "
                "dobj=7-9,nsubj=7-1."
            )
        given[relation] = Choice(_FROM[attending], *heads[0])
    everywhere = given.pop("", None)
    return (dict.fromkeys(relations, everywhere) if everywhere else {}) | given


def default_direction(model: Model, relation: str, later: pd.Series) -> str | None:
    """A causal head can only look back, so it attends from the role that is usually `later`."""
    if model.can("fill"):
        return _BERT[relation].direction if relation in _BERT else TO_GOVERNOR
    return _FROM[later.mode()[0]]


def search_once(model: Model, treebank: Treebank, start_token: str) -> Ranking:
    known = _searches.setdefault(model, {})
    key = (treebank.checksum, start_token, model.weights_digest(), *model.describe()["changes"])
    if key not in known:
        with starting_with(start_token):
            known[key] = search_heads(model, treebank, SearchSettings(), seed=0)
    return known[key]


def winners(search: Ranking, relations: list[str]) -> dict[str, Choice]:
    found = {}
    for best in winner_results(search.best).where(relation=relations).corrected():
        found[best["relation"]] = Choice(best["direction"], best["layer"], best["head"])
        if not is_specialised(best, SearchSettings.margin):
            warn(
                f"No head is specialised for {best['relation']}: the best, "
                f"{head_name(best['layer'], best['head'])}, scores {best['score']:.0%} against a "
                f"baseline of {best['baseline']:.0%}. It is tested all the same, but it says "
                "little about a syntactic module."
            )
    return found
