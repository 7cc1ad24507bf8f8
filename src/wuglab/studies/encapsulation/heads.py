"""Which head stands for each relation: the user's, the paper's, or the winner of a search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from wuglab.errors import WuglabError, listing, warn
from wuglab.experiments.heads.search import Search, search_heads
from wuglab.experiments.heads.settings import SearchSettings
from wuglab.materials.columns import column_list
from wuglab.materials.relations import relation_name
from wuglab.materials.treebanks import Treebank, read_treebank
from wuglab.models.head_names import Head, head_name, parse_heads
from wuglab.models.spec import ModelSpec
from wuglab.options import StartToken
from wuglab.studies.encapsulation.sentences import Stimuli

if TYPE_CHECKING:
    from wuglab.models.model import Model

UP, DOWN = "dependent>governor", "governor>dependent"
PAPER_MODELS = {"masked": "google-bert/bert-base-uncased", "causal": "openai-community/gpt2"}
PAPER_HEADS: dict[str, dict[str, tuple[Head, str]]] = {
    "masked": {
        "dobj": ((7, 9), UP),
        "nsubj": ((7, 1), UP),
        "pobj": ((7, 10), DOWN),
        "iobj": ((6, 9), UP),
    },
    "causal": {"dobj": ((2, 8), UP), "nsubj": ((4, 3), DOWN), "pobj": ((2, 0), UP)},
}
DEFAULT_TREEBANK = "ud-english-ewt"
_FROM = {"dependent": UP, "governor": DOWN, "": None}


@dataclass(frozen=True)
class HeadSource:
    """What is settled about a model's heads before it is loaded."""

    named: dict[str, tuple[Head, str | None, str]]  # relation -> head, direction, origin
    treebank: Treebank | None


def paper_kind(label: str) -> str | None:
    """Masked for the paper's BERT, causal for its GPT-2, and None for any other model."""
    for kind, name in PAPER_MODELS.items():
        if label.removesuffix("@main") in (name, name.partition("/")[2]):
            return kind
    return None


def head_source(
    spec: ModelSpec, stimuli: Stimuli, head: str | Sequence[str], treebank: str | None
) -> HeadSource:
    named = _given(head, stimuli.relations)
    kind = paper_kind(spec.label)
    if kind and treebank is None:
        named = {name: (*found, "paper") for name, found in PAPER_HEADS[kind].items()} | named
    needed = (stimuli.for_kind(kind) if kind else stimuli).relations
    if treebank is None and set(needed) <= named.keys():
        return HeadSource(named, None)
    return HeadSource(named, read_treebank(treebank or DEFAULT_TREEBANK))


def choose_heads(
    model: Model, stimuli: Stimuli, source: HeadSource, start_token: StartToken, seed: int
) -> tuple[pd.DataFrame, Search | None]:
    """A row a relation: `direction, layer, head, origin`, and the search if there was one."""
    model._heads([source.named[name][0] for name in stimuli.relations if name in source.named])
    search = None
    if source.treebank is not None:
        search = search_heads(model, source.treebank, SearchSettings(start_token), seed)
    rows = []
    for relation in stimuli.relations:
        if relation in source.named:
            (layer, head), direction, origin = source.named[relation]
            direction = direction or _default_direction(model, stimuli, relation)
            rows.append((relation, direction, layer, head, origin))
        elif search is not None and (winner := _winner(search, relation)) is not None:
            rows.append((relation, winner["direction"], winner["layer"], winner["head"], "search"))
    _report_missing(stimuli.relations, [row[0] for row in rows], source)
    heads = pd.DataFrame(rows, columns=["relation", "direction", "layer", "head", "origin"])
    if search is not None:
        keys = ["relation", "direction", "layer", "head"]
        heads = heads.merge(search.scores[[*keys, "score", "baseline"]], how="left", on=keys)
    return heads.assign(kind=model.kind), search


def head_labels(heads: pd.DataFrame) -> list[str]:
    return [head_name(*head) for head in zip(heads["layer"], heads["head"], strict=True)]


def _given(
    value: str | Sequence[str], relations: list[str]
) -> dict[str, tuple[Head, str | None, str]]:
    given: dict[str, tuple[Head, str | None, str]] = {}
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
                "dobj=7-9,nsubj=7-1. The report covers all the other heads too."
            )
        given[relation] = (heads[0], _FROM[attending], "given")
    everywhere = given.pop("", None)
    return (dict.fromkeys(relations, everywhere) if everywhere else {}) | given


def _default_direction(model: Model, stimuli: Stimuli, relation: str) -> str:
    if model.can("fill"):
        return PAPER_HEADS["masked"][relation][1] if relation in PAPER_HEADS["masked"] else UP
    later = stimuli.design.loc[stimuli.design["relation"] == relation, "later"]
    return UP if later.mode()[0] == "dependent" else DOWN


def _winner(search: Search, relation: str) -> Any:
    rows = search.best[search.best["relation"] == relation]
    if rows.empty:
        return None
    winner = rows.iloc[0]
    if not winner["specialised"]:
        warn(
            f"No head is specialised for {relation}: the best, {head_labels(rows)[0]}, scores "
            f"{winner['score']:.0%} against a baseline of {winner['baseline']:.0%}. It is tested "
            "all the same, but it says little about a syntactic module."
        )
    return winner


def _report_missing(wanted: list[str], found: list[str], source: HeadSource) -> None:
    missing = [relation for relation in wanted if relation not in found]
    if not missing or source.treebank is None:
        return
    message = (
        f"{source.treebank.name} has too few instances of {listing(missing)} to choose a head. "
        f"Give a larger --treebank, or name a head, as in --head {missing[0]}=7-9."
    )
    if not found:
        raise WuglabError(message)
    warn(f"{message} Those sentences are left out.")
