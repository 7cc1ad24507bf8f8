"""`Relations`: each syntactic relation's head, read on marked sentences."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from wuglab import attention
from wuglab.corpora.relations import gloss
from wuglab.corpora.treebanks import Treebank, read_treebank
from wuglab.errors import WuglabError, listing, warn
from wuglab.experiments.heads import choosing
from wuglab.experiments.heads.marked import ROLES, read_sentences, require_readable
from wuglab.experiments.heads.scoring import ENDS, TO_GOVERNOR
from wuglab.experiments.heads.settings import SearchSettings
from wuglab.experiments.trace.effects import item_effects
from wuglab.measures.alignment import tokens_of_parts
from wuglab.measures.roles import role_range, with_roles
from wuglab.measures.trace import Watched, trace_table
from wuglab.models.encoding import encode
from wuglab.models.head_names import head_name
from wuglab.models.scoring import Scoring
from wuglab.models.start import chosen_start
from wuglab.models.unknown_words import report_unknown
from wuglab.tables.reading import TableSource, read_table

if TYPE_CHECKING:
    from wuglab.models.model import Model

_DEFAULT_TREEBANK = "ud-english-ewt"
_TAIL = r"(\}[^\s}]*)\s[^}]*$"
_HEAD = ["relation", "direction", "layer", "head"]
_READING = ["row", "relation", "role", "layer", "head", "attention"]
_ORIGINS = {
    "paper": "those that McGee and Blank (2024) identified",
    "given": "chosen beforehand",
    "search": "those that most often gave the related word more attention than any other in "
    "{treebank} (Clark et al., 2019; one counted as specialised if it beat the best fixed distance "
    f"by {SearchSettings.margin * 100:g} points)",
}


class Relations:
    """Sentences with a marked `governor` and `dependent`, and the head for each relation.

    `relation` names the table's one relation, or those to keep of its `relation` column. A
    `model_kind` column keeps a sentence for masked or causal models. `head` is "7-9" or
    "dobj=7-9", with ":governor" or ":dependent" for the word that attends. A relation without one
    gets the winner of a search of `treebank`; with none given, BERT and GPT-2 get McGee and
    Blank's heads, and other models search ud-english-ewt.

    `sentences` has the rows in use: `row`, `relation`, `model_kind`, `sentence`, its plain `text`,
    the words `governor`, `dependent` and `lure` (an optional role), and which of the first two
    comes `later`. A method's `sentences` are some of those rows; by default, all that suit.
    """

    def __init__(
        self,
        table: TableSource,
        *,
        relation: str | Sequence[str] = (),
        head: str | Sequence[str] = (),
        treebank: str | Path | None = None,
    ) -> None:
        self.sentences = read_sentences(read_table(table), relation)
        self._given = choosing.given_heads(head, list(self.sentences["relation"].unique()))
        self._treebank = None if treebank is None else read_treebank(treebank)
        if self._treebank is not None:
            _ = self._treebank.size  # meets a malformed line before any model loads

    def heads(self, model: Model, *, every: bool = False) -> pd.DataFrame:
        """A row a relation: `direction`, `layer`, `head`, its `origin`, whether it is the
        `published` one, the model's `kind` and the `start_token` that it reads with.

        After a search there are also `score` and `baseline`. `every` gives those for every head in
        each relation's direction instead, and no rows if there was no search.
        """
        start, rows = _start_token(model), self._suited(model)
        if rows.empty:
            raise WuglabError(
                f"The table has no sentence to test on {model.label}, which is {model.kind}. See "
                "the model_kind column, or choose another model with -m."
            )
        require_readable(model, read_table(rows[["sentence"]]), start)
        relations, published = (
            list(rows["relation"].unique()),
            choosing.published_heads(model.label),
        )
        named = ({} if self._treebank else published) | self._given
        model.parse_heads([named[name][1:] for name in relations if name in named])
        search, missing = None, [name for name in relations if name not in named]
        if missing or self._treebank:
            search = choosing.search_once(model, self._searched(), start)
            named |= choosing.winners(search, missing)
            self._report_missing(relations, [name for name in missing if name not in named])
        chosen = []
        for name in (name for name in relations if name in named):
            direction, *place = named[name]
            later = rows.loc[rows["relation"] == name, "later"]
            choice = (direction or choosing.default_direction(model, name, later), *place)
            origin = "given" if name in self._given else "search" if name in missing else "paper"
            chosen.append((name, *choice, origin, choice == published.get(name)))
        heads = pd.DataFrame(chosen, columns=[*_HEAD, "origin", "published"])
        columns = [*_HEAD, "score", "baseline"]
        if search is not None:
            scores = search.scores[columns]
            heads = heads[_HEAD[:2]].merge(scores) if every else heads.merge(scores, how="left")
        elif every:
            heads = heads[:0].reindex(columns=columns)
        return heads.assign(kind=model.kind, start_token=start)

    def attention(
        self,
        model: Model,
        heads: pd.DataFrame,
        sentences: pd.DataFrame | None = None,
        *,
        every: bool = False,
        start_token: str = "auto",
        weighting: Literal["none", "value-norm"] = "none",
    ) -> pd.DataFrame:
        """Attention between the governor and each other `role`, in the direction of the
        relation's head: `row`, `relation`, `role`, `layer`, `head` and `attention`.

        It is read in that head, or with `every` in all of them.
        """
        rows = self._suited(model) if sentences is None else sentences
        if model.can("predict"):  # the words after the last role cannot change its attention
            rows = rows.assign(sentence=rows["sentence"].str.replace(_TAIL, r"\1", regex=True))
        directions = rows["relation"].map(heads.set_index("relation")["direction"])
        parts = []
        for (direction, lured), part in rows.groupby(
            [directions, rows["lure"].notna()], sort=False
        ):
            roles = ["dependent", "lure"] if lured else ["dependent"]
            up = direction == TO_GOVERNOR
            chosen = heads.loc[heads["direction"] == direction, ["relation", "layer", "head"]]
            found = attention(
                part[["sentence", "relation"]],
                model,
                head="all" if every else chosen[["layer", "head"]].to_numpy().tolist(),
                source=roles if up else ["governor"],
                target=["governor"] if up else roles,
                start_token=start_token,
                weighting=weighting,
            ).rename(columns={"source" if up else "target": "role"})[_READING]
            parts.append(found if every else found.merge(chosen))
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=_READING)

    def trace(self, model: Model, heads: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
        """`wuglab.trace` through the inputs of each relation's head and the layers before it.

        `pairs` are rows of `sentences` with an `item` column, two rows an item. The result has a
        row for each `relation`, `item` and site: the item's `difference` in logits, its first row
        minus its second, and the `effect`, which is the part of that which the site carries.
        """
        parts, through = {}, ("inputs", "layers")
        for relation, direction, layer, head in heads[_HEAD].itertuples(index=False):
            rows = pairs.loc[pairs["relation"] == relation, ["item", "sentence"]]
            if len(rows):
                table, watched = (
                    read_table(rows),
                    Watched(ENDS[direction], (layer, head)),
                )
                found = trace_table(table, model, watched, through, "item", Scoring())
                is_first = found["row"].isin(table.rows[~rows["item"].duplicated()])
                parts[relation] = item_effects(found, is_first, in_logits=True)
        return pd.concat(parts, names=["relation"]).reset_index("relation").reset_index(drop=True)

    def words(self, model: Model, sentences: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row a sentence: the cosine `similarity` of the governor's and the dependent's input
        embeddings, their `n_tokens`, and how many of the roles are `split_words`."""
        model.require("embed", purpose="similarity")
        table = read_table((self._suited(model) if sentences is None else sentences)[["sentence"]])
        marked, rows = with_roles(table, ROLES[:2]), []
        texts = [sentence.text for sentence in marked]
        encodings = encode(model, texts)
        report_unknown(model, texts, encodings)
        for index, (sentence, encoding) in enumerate(zip(marked, encodings, strict=True)):
            spans = [role_range(model, table, index, sentence, encoding, r) for r in ROLES[:2]]
            a, b = (model.input_embeddings([encoding.ids[t] for t in s]).mean(0) for s in spans)
            assigned = tokens_of_parts(list(sentence.roles.values()), encoding)
            sizes = dict(zip(sentence.roles, map(len, assigned), strict=True))
            n_split = sum(
                sizes[role] > len(sentence.text[slice(*span)].split())
                for role, span in sentence.roles.items()
                if role in ROLES
            )
            cosine = a @ b / (np.linalg.norm(a) * np.linalg.norm(b))
            rows.append(
                (table.rows[index], cosine, sizes["governor"] + sizes["dependent"], n_split)
            )
        return pd.DataFrame(rows, columns=["row", "similarity", "n_tokens", "split_words"])

    @staticmethod
    def name_of(relation: str) -> str:
        """For a sentence: "direct object" for dobj. A less common relation keeps its label."""
        return gloss(relation)

    def methods(self, heads: pd.DataFrame) -> str:
        """How the heads were chosen and read, for a Methods section. `heads` has a `model`."""
        treebank, sentences = self._treebank.name if self._treebank else _DEFAULT_TREEBANK, []
        for (model, origin), rows in heads.groupby(["model", "origin"], sort=False):
            named = ", ".join(
                f"{head_name(layer, head)} ({self.name_of(relation)}, from the "
                f"{ENDS[direction][0]})"
                for relation, direction, layer, head in rows[_HEAD].to_numpy()
            )
            start = "without" if rows["start_token"].iloc[0] == "none" else "with"
            sentences.append(
                f"For {model}, run {start} a start token, the heads were "
                f"{_ORIGINS[str(origin)].format(treebank=treebank)}: {named}."
            )
        return (
            f"{' '.join(sentences)} Heads are written as layer-head, both numbered from zero. We "
            "read the attention between governor and dependent in the head's direction, summing "
            "over the tokens of a word attended to and averaging over those of a word that attends."
        )

    def _suited(self, model: Model) -> pd.DataFrame:
        return self.sentences[self.sentences["model_kind"].isin([model.kind, "any"])]

    def _searched(self) -> Treebank:
        return self._treebank or read_treebank(_DEFAULT_TREEBANK)

    def _report_missing(self, wanted: list[str], missing: list[str]) -> None:
        if not missing:
            return
        message = (
            f"{self._searched().name} has too few instances of {listing(missing)} to choose a "
            f"head. Give a larger --treebank, or name a head, as in --head {missing[0]}=7-9."
        )
        if missing == wanted:
            raise WuglabError(message)
        warn(f"{message} Those sentences are left out.")


def _start_token(model: Model) -> str:
    """What `auto` means for attention, so that scoring and adapting can do the same."""
    start = chosen_start("auto")
    return start if start != "auto" else "add" if model.adds_start_token else "none"
