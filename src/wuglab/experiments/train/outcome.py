"""What a training reports."""

from collections.abc import Iterator

import altair as alt
import numpy as np
import pandas as pd

from wuglab.corpora.training_text import END_ID, UNKNOWN_ID, Corpus
from wuglab.models.lstm import recipe as lstm
from wuglab.options import Arguments
from wuglab.rendering.checkpoints import learning_curves
from wuglab.runs.plan import Figure, Outcome, Tables
from wuglab.stats.wording import counted

_MANY_UNKNOWN = 0.1


def outcome(corpus: Corpus, settings: Arguments, tables: Tables) -> Outcome:
    columns = ["model", "path", "split", "step", "epoch", "tokens", "lr", "loss"]
    losses = tables["losses"].reindex(columns=columns).astype({"step": "Int64", "tokens": "Int64"})
    losses["perplexity"] = 2 ** losses["loss"]
    held_out = losses[losses["split"] == "held out"]
    best = held_out.loc[held_out.groupby("model", sort=False)["loss"].idxmin()]
    trained = best[["model", "path", "epoch", "step", "loss", "perplexity"]].reset_index(drop=True)
    text = pd.DataFrame([_about("training", corpus.training), _about("held out", corpus.held_out)])
    unknown = text["unknown_share"].iloc[1]
    findings = [
        f"{row.model} has a perplexity of {row.perplexity:,.1f} on held-out text"
        + ("" if pd.isna(row.epoch) else f", at its best, after epoch {row.epoch:g}")
        + f". It is {row.path} in the run folder."
        for row in trained.itertuples()
    ]
    findings.append(
        f"The training text has {text['tokens'].iloc[0]:,} tokens, and the vocabulary "
        f"{len(corpus.words):,} words. Of the held-out tokens, {unknown:.1%} are unknown."
    )
    return Outcome(
        question=f"How well does a model trained on {corpus.name} predict text it has not seen?",
        background="Perplexity measures how well a model predicts text that was held out of its "
        "training. Lower is better.",
        results=" ".join(
            f"The held-out perplexity of {row.model} was {row.perplexity:,.1f}."
            for row in trained.itertuples()
        ),
        answer=findings,
        findings=findings,
        tables={"trained": trained, "text": text, "losses": losses.drop(columns="path")},
        figures={"perplexity": _figure(losses)} if losses["epoch"].notna().any() else {},
        methods="\n\n".join(_methods(corpus, settings, text)),
        captions={
            "trained": "Each model's loss (bits a token) and perplexity on the held-out text.",
            "text": "The text. Tokens include punctuation and each sentence's end.",
        },
        notes=list(_notes(held_out, settings, unknown)),
    )


def _figure(losses: pd.DataFrame) -> Figure:
    frame = losses[["model", "split", "epoch", "perplexity"]]
    is_ngram, scale = frame["epoch"].isna(), alt.Scale(type="log", nice=False, padding=12)
    y = alt.Y("perplexity:Q", title="Perplexity", scale=scale)
    chart = learning_curves(frame[~is_ngram], y, "model")
    caption = (
        "Dots give the perplexity on held-out text after each epoch. Thin lines estimate it on the "
        "training text, with dropout on."
    )
    if is_ngram.any():
        level = alt.Chart(frame[is_ngram]).mark_rule(strokeDash=[5, 4], strokeWidth=2)
        chart += level.encode(y=y, color="model:N")
        caption += " The dashed line is the n-gram model's on held-out text."
    return Figure(chart, caption)


def _about(split: str, ids: np.ndarray) -> dict[str, object]:
    return {
        "split": split,
        "sentences": np.count_nonzero(ids == END_ID) - 1,
        "tokens": len(ids) - 1,
        "unknown_share": np.count_nonzero(ids == UNKNOWN_ID) / (len(ids) - 1),
    }


def _methods(corpus: Corpus, settings: Arguments, text: pd.DataFrame) -> Iterator[str]:
    training, held_out = text["tokens"]
    rare = (
        "outside a given list"
        if settings.vocabulary is not None
        else f"seen fewer than {counted(settings.min_count, 'time')}"
    )
    source = "sentences held out at random" if settings.validation is None else "separate text"
    yield (
        f"We trained on {training:,} tokens of {corpus.name}, split at punctuation and clitics"
        f"{' and lower-cased' if settings.case == 'lower' else ''}. Words {rare} became one "
        f"unknown word, which left a vocabulary of {len(corpus.words):,}. "
        f"Perplexity is over {held_out:,} tokens of "
        f"{source}"
        ", each sentence read on its own, with unknown words and sentence ends counted."
    )
    if "lstm" in settings.kind:
        recipe = settings.recipe
        sampled = (
            f" The softmax was estimated from {recipe.samples:,} sampled words in each step, with "
            "the log-Q correction; perplexities use the whole softmax."
        )
        yield (
            f"The LSTM had {counted(recipe.layers, 'layer')} of {recipe.hidden} "
            f"units, tied embeddings and dropout of {recipe.dropout:g}. It read {recipe.batch_size}"
            f" rows of running text, {recipe.block_size} tokens at a time, and a row's state was "
            f"reset before {lstm.FORGETTING:.0%} of the steps. We used SGD, with the gradient's "
            f"norm clipped to {lstm.MAX_GRADIENT_NORM:g}, for at most "
            f"{counted(recipe.epochs, 'epoch')}. The rate was {recipe.lr:g}, and fell "
            f"linearly to 0 over the last {lstm.FALLING_SHARE:.0%} of the planned steps. An epoch "
            f"that did not lower held-out perplexity divided it by {lstm.SLOWING}; training "
            f"stopped after {recipe.patience} such, and the best epoch's weights were kept."
            f"{sampled if recipe.samples < len(corpus.words) else ''}"
        )
    if "ngram" in settings.kind:
        yield f"The {settings.order}-gram model used interpolated modified Kneser-Ney smoothing."


def _notes(held_out: pd.DataFrame, settings: Arguments, unknown: float) -> Iterator[str]:
    yield "Compare perplexities only between models with the same vocabulary and held-out text."
    if unknown > _MANY_UNKNOWN:
        remedy = "a lower --min-count" if settings.vocabulary is None else "a larger --vocabulary"
        yield (
            f"{unknown:.0%} of the held-out tokens are unknown. The unknown word is then easy to "
            f"predict, which makes perplexity too low. Give more text, or {remedy}."
        )
    for model, last in held_out.groupby("model", sort=False)["epoch"].max().items():
        if "lstm" in settings.kind and last < settings.recipe.epochs:
            yield f"{model} stopped after epoch {last:g}, as it had ceased to improve."
