"""Sentences in which a governor, its dependent and perhaps a lure are marked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from wuglab.errors import WuglabError, listing, warn
from wuglab.materials.columns import column_list
from wuglab.materials.markup import Marked, read_marked
from wuglab.materials.relations import relation_name
from wuglab.materials.tables import Table
from wuglab.measures.roles import with_roles

KINDS = ("masked", "causal")
ROLES = ("governor", "dependent", "lure")


@dataclass(frozen=True)
class Stimuli:
    """`design` has a row for each sentence in use, indexed by its place in `source`."""

    source: Table
    design: pd.DataFrame

    def for_kind(self, kind: str) -> "Stimuli":
        return replace(self, design=self.design[self.design["model_kind"].isin([kind, "any"])])

    def only(self, keep: pd.Series) -> "Stimuli":
        return replace(self, design=self.design[keep])

    def table(self, **columns: Sequence[str]) -> Table:
        """What a measure is given: the user's rows, without columns that could clash."""
        frame = pd.DataFrame({"sentence": self.design["sentence"].tolist(), **columns})
        return replace(self.source.subset(self.design.index), frame=frame)

    @property
    def relations(self) -> list[str]:
        return self.design["relation"].unique().tolist()

    @property
    def marked(self) -> list[Marked]:
        return read_marked(self.table())


def read_sentences(table: Table, relations: str | Sequence[str]) -> Stimuli:
    """Check the roles, and keep the relations asked for."""
    wanted = [relation_name(name) for name in column_list(relations)]
    design = pd.DataFrame(
        {
            "row": table.rows,
            "relation": _relations(table, wanted),
            "model_kind": _model_kinds(table),
            "sentence": table.texts("sentence"),
        }
    )
    stimuli = Stimuli(table, design[design["relation"].isin(wanted)] if wanted else design)
    marked = with_roles(stimuli.table(), ["governor", "dependent"])
    words = {
        role: [m.text[slice(*m.roles[role])] if role in m.roles else None for m in marked]
        for role in ROLES
    }
    later = [max(ROLES[:2], key=m.roles.__getitem__) for m in marked]
    text = [m.text for m in marked]
    stimuli = replace(stimuli, design=stimuli.design.assign(text=text, later=later, **words))
    if table.has("context") and any(table.texts("context")):
        warn(f"The study does not use the context column of {table.name}. Put it in the sentence.")
    return stimuli


def warn_of_repeats(stimuli: Stimuli) -> None:
    design = stimuli.design
    repeated = design.index[design.duplicated(["relation", "model_kind", "sentence"])]
    if len(repeated):
        warn(
            f"{stimuli.source.place(repeated[0])} repeats an earlier sentence, as {len(repeated)} "
            "rows do in all. Repeats are not independent, so the p-values are too small. Remove "
            "them, or choose one list with --where."
        )


def _relations(table: Table, wanted: list[str]) -> list[str]:
    if not table.has("relation"):
        if len(wanted) != 1:
            raise WuglabError(
                f"{table.name} has no column 'relation'. Add one, or name the one relation that "
                "its sentences test, as in --relation dobj."
            )
        return wanted * len(table)
    named = [relation_name(name) for name in table.items("relation")]
    for name in wanted:
        if name not in named:
            raise WuglabError(
                f"No row of {table.name} has the relation {name!r}. Its relations are: "
                f"{listing(dict.fromkeys(named))}."
            )
    return named


def _model_kinds(table: Table) -> list[str]:
    if not table.has("model_kind"):
        return ["any"] * len(table)
    kinds = [kind.lower() or "any" for kind in table.texts("model_kind")]
    for index, kind in enumerate(kinds):
        if kind not in (*KINDS, "any"):
            raise table.error(index, f"model_kind is {kind!r}. Write masked, causal or any.")
    return kinds
