"""All that the study asks of one model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.experiments.heads.search import Search
from wuglab.materials.markup import render_markup
from wuglab.measures.check import role_tokens
from wuglab.measures.similarity import similarity
from wuglab.measures.surprisal import surprisal
from wuglab.options import StartToken
from wuglab.runs.plan import Job, Tables
from wuglab.studies.encapsulation.attending import (
    in_chosen_heads,
    in_every_head,
    of_heads,
    one_start_token,
    usable,
)
from wuglab.studies.encapsulation.heads import HeadSource, choose_heads
from wuglab.studies.encapsulation.intervening import intervene
from wuglab.studies.encapsulation.materials import CONTROL_PAIR, PAIR
from wuglab.studies.encapsulation.sentences import ROLES, Stimuli

if TYPE_CHECKING:
    from wuglab.models.model import Model


@dataclass(frozen=True)
class Procedure:
    stimuli: Stimuli
    heads: HeadSource
    start_token: StartToken
    intervention_items: int  # pairs a relation; 0 leaves the interventions out


def measure(procedure: Procedure, job: Job) -> Tables:
    model = job.model
    start = one_start_token(model, procedure.start_token)
    stimuli = usable(model, procedure.stimuli, start)
    heads, search = choose_heads(model, stimuli, procedure.heads, start, job.seed)
    stimuli = stimuli.only(stimuli.design["relation"].isin(heads["relation"]))
    paired = stimuli.design["condition"].isin(PAIR)
    pairs = stimuli.only(paired)

    tables = {"heads": heads.assign(start_token=start)}
    found = {"attention": in_chosen_heads(model, stimuli.only(~paired), heads, start_token=start)}
    if paired.any():
        every = in_every_head(model, pairs, heads, start)
        dependents, lures = (every[every["word"] == word] for word in ("dependent", "lure"))
        scores = _specialisation(dependents, pairs, heads, search)
        runners_up = _runners_up(scores, heads)
        found["attention"] = of_heads(dependents, pairs, heads).combine_first(found["attention"])
        found["lure_attention"] = of_heads(lures, pairs, heads)
        found["attention_runner_up"] = of_heads(dependents, pairs, runners_up)
        found |= _other_readings(model, pairs, heads, start)
        tables |= {
            "every_head": dependents.drop(columns="word"),
            "scores": scores,
            "runners_up": runners_up,
        }
        if procedure.intervention_items:
            tables["interventions"] = intervene(
                model, pairs, heads, procedure.intervention_items, start
            )
    found |= _covariates(model, stimuli, start)
    rows = pd.Index(stimuli.design["row"], name="row")
    tables["measures"] = pd.DataFrame({k: v.reindex(rows) for k, v in found.items()}).reset_index()
    return tables


def _specialisation(
    every: pd.DataFrame, pairs: Stimuli, heads: pd.DataFrame, search: Search | None
) -> pd.DataFrame:
    """A head's treebank score, or else its mean attention along the relation.

    That mean is over both conditions, so a head's effect of plausibility does not enter it.
    """
    keys = ["relation", "layer", "head"]
    means = every.merge(pairs.design[["row", "relation"]]).groupby(keys, sort=False)["attention"]
    scores = means.mean().rename("specialisation").reset_index().assign(scored_on="stimuli")
    if search is None:
        return scores
    searched = search.scores.merge(heads[["relation", "direction"]])[[*keys, "score"]]
    scores = scores.merge(searched, how="left", on=keys)
    known = scores["score"].notna()
    scores.loc[known, "specialisation"] = scores["score"]
    scores.loc[known, "scored_on"] = "treebank"
    return scores.drop(columns="score")


def _runners_up(scores: pd.DataFrame, heads: pd.DataFrame) -> pd.DataFrame:
    """For each relation, the most specialised head other than the one that is tested."""
    keys = ["relation", "layer", "head"]
    others = scores.merge(heads[keys], how="left_anti", on=keys)
    ranked = others.sort_values("specialisation", ascending=False, kind="stable")
    return ranked.drop_duplicates("relation")[keys]


def _other_readings(
    model: Model, pairs: Stimuli, heads: pd.DataFrame, start: StartToken
) -> dict[str, pd.Series]:
    choices = {"attention_value_norm": {"start_token": start, "weighting": "value-norm"}}
    if model.can("predict"):  # a masked model has never seen a text without its start token
        choices["attention_other_start"] = {"start_token": "none" if start == "add" else "add"}
    return {name: _optional(name, model, pairs, heads, how) for name, how in choices.items()}


def _optional(
    name: str, model: Model, pairs: Stimuli, heads: pd.DataFrame, how: dict[str, Any]
) -> pd.Series:
    """A check that the model cannot do must not cost the user the study."""
    try:
        return in_chosen_heads(model, pairs, heads, **how)
    except WuglabError as error:
        warn(f"The robustness table lacks {name}. {error}")
        return pd.Series(dtype=float)


def _covariates(model: Model, stimuli: Stimuli, start: StartToken) -> dict[str, pd.Series]:
    tokens = role_tokens(stimuli.table(), model)
    split = tokens["n_tokens"] > tokens["text"].str.split().str.len()
    related = tokens[tokens["role"].isin(["governor", "dependent"])]
    cosines = similarity(stimuli.table(), model, first="governor", second="dependent")
    scored = stimuli.only(~stimuli.design["condition"].isin(CONTROL_PAIR))
    later_words = [
        render_markup(sentence.text, {later: sentence.roles[later]})
        for sentence, later in zip(scored.marked, scored.design["later"], strict=True)
    ]
    surprisals = surprisal(scored.table(sentence=later_words), model, by="role", start_token=start)
    return {
        "surprisal": surprisals.set_index("row")["surprisal"],
        "similarity": cosines.set_index("row")["similarity"],
        "n_tokens": related.groupby("row")["n_tokens"].sum(),
        "split_words": (split & tokens["role"].isin(ROLES)).groupby(tokens["row"]).sum(),
    }
