"""Attention between a governor and its dependent or lure, in a head's own direction."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd
from scipy.special import logit

from wuglab.errors import WuglabError
from wuglab.measures.attention import attention
from wuglab.models.encoding import encode
from wuglab.models.passages import require_fit
from wuglab.options import StartToken
from wuglab.studies.encapsulation.heads import UP
from wuglab.studies.encapsulation.sentences import Stimuli

if TYPE_CHECKING:
    from wuglab.models.model import Model

CLIP = 1e-6  # float32 tells little more than this apart from 1


def clipped_logit(shares: Any) -> Any:
    return logit(shares.clip(CLIP, 1 - CLIP))


def is_clipped(shares: Any) -> Any:
    return (shares < CLIP) | (shares > 1 - CLIP)


def one_start_token(model: Model, start_token: StartToken) -> StartToken:
    """What `auto` means for attention, so that scoring and adapting can do the same."""
    if start_token != "auto":
        return start_token
    return "add" if model._adds_start else "none"


def usable(model: Model, stimuli: Stimuli, start_token: StartToken) -> Stimuli:
    """The sentences meant for this kind of model, checked before any slow work."""
    stimuli = stimuli.for_kind(model.kind)
    if stimuli.design.empty:
        raise WuglabError(
            f"{stimuli.source.name} has no sentence to test on {model.label}, which is "
            f"{model.kind}. See the model_kind column, or choose another model with -m."
        )
    table = stimuli.table()
    encodings = encode(model, stimuli.design["text"].tolist(), start_token=start_token)
    for index, encoding in enumerate(encodings):
        require_fit(model, table, index, encoding)
    _require_backward_order(model, stimuli)
    return stimuli


def in_every_head(
    model: Model, stimuli: Stimuli, heads: pd.DataFrame, start_token: StartToken
) -> pd.DataFrame:
    """`row, word, layer, head, attention`, where `word` is dependent or lure."""
    directions, lured = _directions(stimuli, heads), stimuli.design["lure"].notna()
    parts = []
    for direction, has_lure in dict.fromkeys(zip(directions, lured, strict=True)):
        part = stimuli.only((directions == direction) & (lured == has_lure))
        words = ["dependent", "lure"] if has_lure else ["dependent"]
        parts.append(_read(model, part, "all", direction, words, start_token=start_token))
    return pd.concat(parts, ignore_index=True)


def in_chosen_heads(model: Model, stimuli: Stimuli, heads: pd.DataFrame, **how: Any) -> pd.Series:
    """Attention between dependent and governor, by `row`. Layers after the heads' do not run."""
    directions = _directions(stimuli, heads)
    parts = []
    for direction in directions.unique():
        chosen = heads.loc[heads["direction"] == direction, ["layer", "head"]].to_numpy().tolist()
        part = stimuli.only(directions == direction)
        parts.append(_read(model, part, chosen, direction, ["dependent"], **how))
    return of_heads(pd.concat(parts), stimuli, heads) if parts else pd.Series(dtype=float)


def of_heads(found: pd.DataFrame, stimuli: Stimuli, heads: pd.DataFrame) -> pd.Series:
    """Each sentence's attention in the head of its relation, by `row`."""
    wanted = stimuli.design[["row", "relation"]].merge(heads[["relation", "layer", "head"]])
    return wanted.merge(found, on=["row", "layer", "head"]).set_index("row")["attention"]


def _directions(stimuli: Stimuli, heads: pd.DataFrame) -> pd.Series:
    return stimuli.design["relation"].map(heads.set_index("relation")["direction"])


def _read(
    model: Model, stimuli: Stimuli, head: Any, direction: str, words: list[str], **how: Any
) -> pd.DataFrame:
    source, target = (words, ["governor"]) if direction == UP else (["governor"], words)
    found = attention(stimuli.table(), model, head=head, source=source, target=target, **how)
    word = found["source" if direction == UP else "target"]
    return found.assign(word=word)[["row", "word", "layer", "head", "attention"]]


def _require_backward_order(model: Model, stimuli: Stimuli) -> None:
    """A causal head reads one way, so a lure must stand on the dependent's side of the governor."""
    if not model.can("predict"):
        return
    for index, sentence in zip(stimuli.design.index, stimuli.marked, strict=True):
        governor, dependent = sentence.roles["governor"], sentence.roles["dependent"]
        if (sentence.roles.get("lure", dependent) > governor) != (dependent > governor):
            raise stimuli.source.error(
                index,
                f"the lure and the dependent are on opposite sides of the governor, and "
                f"{model.label} is causal: it cannot attend to a later word. Move the lure, leave "
                "it unmarked, or use a masked model.",
            )
