"""Checking what `trace` was asked, and pairing its table."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from wuglab.corpora.parsed_table import (
    as_treebank,
    has_conditions,
    in_sight,
    read_pairs,
    read_table_or_treebank,
)
from wuglab.errors import WuglabError, listing, require_choice
from wuglab.experiments.trace.study import study
from wuglab.measures.patch import partners
from wuglab.measures.roles import with_roles
from wuglab.measures.trace import THROUGH, Watched
from wuglab.models.head_names import head_name, parse_heads
from wuglab.models.spec import ModelSource, ModelSpec, model_specs
from wuglab.options import Arguments, ExperimentOptions
from wuglab.runs.run import Run
from wuglab.tables.columns import column_list
from wuglab.tables.reading import Table, TableSource, read_table


def run_trace(
    table: TableSource,
    model: ModelSource | Sequence[ModelSource],
    settings: Arguments,
    options: ExperimentOptions,
) -> Run:
    watched = _watched(settings)
    head = head_name(*watched.head) if watched.head else None
    settings = settings.updated(head=head, through=_through(settings.through, watched))
    specs = model_specs(model, options, "wuglab trace", "intervene")
    source, settings = _read(table, specs, watched, settings, options)
    sentences = with_roles(source, watched.roles)
    partner = partners(source, settings.item)
    pairs = pd.DataFrame({"row": source.rows, "item": source.items(settings.item)})
    column, pairs["condition"] = _conditions(source, partner, settings.condition)
    pairs["text"] = [each.text for each in sentences]
    pairs["watched"] = [each.text[slice(*each.roles[watched.roles[0]])] for each in sentences]
    return study.run(
        specs, options, settings, watched=watched, pairs=pairs, column=column, stimuli=source
    )


def _read(
    table: TableSource,
    specs: list[ModelSpec],
    watched: Watched,
    settings: Arguments,
    options: ExperimentOptions,
) -> tuple[Table, Arguments]:
    """The pairs, and the settings with the role that was replaced to make them, if any."""
    treebank = as_treebank(table)
    if treebank is None or has_conditions(treebank):
        if settings.replace is not None:
            raise WuglabError(
                "--replace makes pairs from a treebank that has no conditions. These sentences "
                "come in pairs already, so leave it out."
            )
        if treebank is not None:
            return read_table_or_treebank(table, options, watched.roles), settings
        required = [*column_list(settings.item), "sentence"]
        return read_table(table, options, required=required), settings
    first = watched.roles[0]
    if watched.head:
        replaced = settings.replace or (watched.roles[1] if first == "governor" else first)
    else:
        replaced = settings.replace or ("dependent" if first == "governor" else "governor")
        if replaced == first:
            raise WuglabError(f"The surprisal of {first} is watched, so --replace another role.")
    seen = [(first, watched.roles[1] if watched.head else replaced)]
    causal = [spec.label for spec in specs if "predict" in spec.abilities()]

    def narrowed(rows: Table) -> Table:
        return in_sight(rows, seen, causal[0]) if causal else rows

    roles = [*watched.roles, replaced]
    pairs = read_pairs(treebank, options, roles, replaced, settings.seed, narrowed)
    return pairs, settings.updated(replace=replaced)


def _watched(settings: Arguments) -> Watched:
    heads = [] if settings.head is None else parse_heads(settings.head)
    if len(heads) > 1:
        raise WuglabError("wuglab trace watches one head. Name one, as in --head 7-9.")
    if heads and settings.source and settings.target and not settings.role:
        return Watched((settings.source, settings.target), heads[0])
    if settings.role and not (heads or settings.source or settings.target):
        return Watched((settings.role,))
    raise WuglabError(
        "Say what to watch. For a role's surprisal, give --role alone. For a head's attention, "
        "give --head, --source and --target."
    )


def _through(given: str | Sequence[str], watched: Watched) -> tuple[str, ...]:
    names = column_list(given)
    for name in names:
        require_choice("through", name, THROUGH)
    if "inputs" in names and not watched.head:
        raise WuglabError(
            "The inputs are a head's query and keys, so --through inputs needs --head. For a "
            "role's surprisal, choose layers or components."
        )
    possible = THROUGH if watched.head else THROUGH[1:]
    return tuple(name for name in possible if name in names or not names)


def _conditions(table: Table, partner: dict[int, int], named: str | None) -> tuple[str, list[str]]:
    """The column that tells a pair's rows apart, and its labels. Without one, the order does."""

    def differs(labels: list[str]) -> bool:
        return all(labels[index] != labels[other] for index, other in partner.items())

    def spelt(column: str) -> list[str]:
        spellings = table.spellings(column)
        return [spellings[text] for text in table.texts(column)]

    if named is None and table.has("condition") and len(set(spelt("condition"))) > 1:
        named = "condition"
    if named is not None:
        labels = table.items(named)
        if len(set(labels)) != 2 or not differs(labels):
            raise WuglabError(
                f"Each item needs one row for each of two values of {named}, and {table.name} has "
                f"{listing(dict.fromkeys(labels))}. Choose two with --where, or name another "
                "column with --condition."
            )
        return named, labels
    columns = {name: spelt(name) for name in table.frame if name != table.column("sentence")}
    columns = {name: c for name, c in columns.items() if len(set(c)) == 2 and differs(c)}
    if len({tuple(label == c[0] for label in c) for c in columns.values()}) > 1:
        raise WuglabError(
            f"The columns {listing(columns)} of {table.name} could each be the condition. Name the "
            "right one with --condition."
        )
    by_order = ["first" if index < partner[index] else "second" for index in range(len(table))]
    return next(iter(columns.items()), ("", by_order))
