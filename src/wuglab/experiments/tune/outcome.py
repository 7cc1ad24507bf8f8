"""What a fine-tuning reports."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from wuglab.errors import listing
from wuglab.experiments.tune.corpus import Corpus
from wuglab.models.parts import describe_parts
from wuglab.models.training.recipe import MASKED_SHARE, MAX_GRADIENT_NORM, Recipe
from wuglab.rendering.checkpoints import learning_curves
from wuglab.rendering.theme import short_labels, with_short_models
from wuglab.runs.plan import Figure, Outcome, Tables
from wuglab.stats.wording import counted

_MOST_POINTS = 2000


def outcome(corpus: Corpus, recipe: Recipe, tables: Tables) -> Outcome:
    losses = tables["losses"]
    validation = losses[losses["split"] == "validation"]
    tuned = validation.groupby(["model", "repeat", "folder"], sort=False, as_index=False).agg(
        steps=("step", "max"),
        loss_before=("loss", "first"),
        loss_after=("loss", "last"),
        lowest_loss=("loss", "min"),
    )
    kinds = set(losses["kind"])
    return Outcome(
        question=f"Does tuning on {corpus.name} lower the loss on the validation sentences?",
        answer=_answer(tuned),
        findings=_answer(tuned),
        background="Tuning trains the model further on your text. The loss is the mean surprisal "
        "of validation sentences, which it is not trained on. A lower loss is better."
        + (" For a masked model, it counts only the hidden tokens." if "masked" in kinds else ""),
        results=" ".join(
            f"After {counted(row.steps, 'step')} of tuning, the validation loss of {row.model} "
            f"went from {row.loss_before:.2f} to {row.loss_after:.2f} bits per token."
            for row in tuned.itertuples()
        ),
        tables={"tuned": tuned, "losses": losses.drop(columns=["folder", "kind"])},
        figures={"loss": _figure(losses)},
        methods=(
            f"We fine-tuned {', '.join(losses['model'].unique())} on "
            f"{counted(len(corpus.training), 'sentence')} of {corpus.name}, and measured the loss "
            f"on {counted(len(corpus.validation), 'validation sentence')}. "
            f"{_describe_recipe(recipe, kinds, tuned['steps'].max())}"
        ),
        captions={"tuned": "Each tuned model, with its validation loss in bits per token."},
        notes=list(_overfitting(tuned)),
    )


def _answer(tuned: pd.DataFrame) -> list[str]:
    before, after = tuned["loss_before"].round(2), tuned["loss_after"].round(2)  # as printed
    fell, several = after < before, len(tuned) > 1
    verdict = "Yes" if fell.all() else "Hardly" if after.equals(before) else "No"
    if fell.any() and not fell.all():
        verdict = "Only in some tunings"
    labels = short_labels(tuned["model"].unique())
    means = tuned.groupby("model", sort=False)[["loss_before", "loss_after"]].mean()
    changes = (f"from {a:.2f} to {b:.2f} for {labels[model]}" for model, a, b in means.itertuples())
    mean = "mean " if len(means) < len(tuned) else ""
    return [
        f"{verdict}. In bits per token, the {mean}validation loss went {listing(changes, 4)}.",
        f"The tuned {'models are' if several else 'model is'} in the run folder: "
        f"{listing(tuned['folder'], 4)}.",
    ]


def _figure(losses: pd.DataFrame) -> Figure:
    """Neighbouring training steps are averaged where there are too many to draw."""
    curves, width = ["model", "repeat", "split"], len(losses) // _MOST_POINTS + 1
    place = losses.groupby(curves, sort=False).cumcount()
    bins = place.where(losses["split"] == "validation", place // width).rename("bin")
    means = losses.groupby([*curves, bins], sort=False)[["epoch", "loss"]].mean()
    frame = with_short_models(means.droplevel("bin").reset_index())
    y = alt.Y("loss:Q", title="Loss (bits per token)", scale=alt.Scale(zero=False))
    models = alt.Facet("model:N", title=None, sort=frame["model"].unique().tolist())
    return Figure(
        learning_curves(frame, y, "split").facet(models, columns=2).resolve_scale(y="independent"),
        "Thin lines give the loss on the training batches, with dropout on. Dots give the loss on "
        "the validation sentences, before tuning and after each epoch.",
    )


def _describe_recipe(recipe: Recipe, kinds: set[str], steps: int) -> str:
    objectives = {
        "masked": f"A masked model predicted a fresh {MASKED_SHARE:.0%} of the tokens in each "
        "epoch, of which 80% were masked, 10% replaced at random and 10% left.",
        "causal": "A causal model predicted each next token.",
    }
    warmup = counted(recipe.warmup, "step")
    rise = f"rose linearly over {warmup} to" if recipe.warmup else "started at"
    sentences = [
        f"The sentences were joined, with a separator token, and cut into blocks of "
        f"{recipe.block_size} tokens.",
        *(objectives[kind] for kind in sorted(kinds)),
        f"Tuning ran for {counted(recipe.epochs, 'epoch')} in batches of "
        f"{recipe.batch_size} blocks, with the model's own dropout, AdamW (weight decay "
        f"{recipe.weight_decay:g}) and the gradient's norm clipped to {MAX_GRADIENT_NORM:g}.",
        f"The learning rate {rise} {recipe.lr:g} and fell linearly to 0."
        if recipe.warmup < steps
        else f"Tuning ended during a linear warm-up of {warmup} towards a rate of {recipe.lr:g}.",
    ]
    if recipe.learn is not None:
        sentences.append(describe_parts([recipe.learn]))
    if recipe.mixed_precision:
        sentences.append("Matrix products were in bfloat16; weights and optimiser in float32.")
    return " ".join(sentences)


def _overfitting(tuned: pd.DataFrame) -> Iterator[str]:
    for row in tuned.itertuples():
        if row.loss_after > 1.02 * row.lowest_loss:
            yield (
                f"The validation loss of {row.folder} ended at {row.loss_after:.2f}, above its "
                f"lowest, {row.lowest_loss:.2f}. Try fewer epochs or a lower rate."
            )
