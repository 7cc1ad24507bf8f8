"""The report's sentences."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import wuglab
from wuglab import counted

from .authors_text import other_changes
from .materials import TREEBANKS
from .tables import MAIN

PAPER_SENTENCES = {"es": " (paper: 4,000)", "it": " (paper: 3,798)", "en": " (paper: 4,000)"}
EXAMPLE_LENGTH = 45  # characters, in a sentence where only one word changes
UNSHOWN = "not shown to change"


def example(sentences: pd.DataFrame, corpora: pd.DataFrame) -> Iterator[str]:
    if len(corpora):
        before, after = (corpora[stage].str.lower().str.split() for stage in ("baseline", "edited"))
        changed = [len(set(a) ^ set(b)) for a, b in zip(before, after, strict=True)]
        distance = (corpora["baseline"].str.len() - EXAMPLE_LENGTH).abs()
        nearest = distance.where([n == 1 for n in changed], distance + distance.max() + 1).argmin()
        for stage, label in {"baseline": "unedited (baseline)", "edited": "edited"}.items():
            yield f"tuning text, {label}: {corpora[stage].iloc[nearest]}"
    for row in sentences.drop_duplicates("bias").itertuples():
        yield f"test, {row.bias}-biased verb: {row.sentence}"


def answer(results: wuglab.Results) -> Iterator[str]:
    for model, found in results.by("model").items():
        for scale in ("log odds", "probability"):  # the second can rise with pronouns as a whole
            result = found.one(analysis=f"{MAIN} {scale} interaction")
            how = result.choose("strengthened", "weakened", f"is {UNSHOWN}", "hardly changed")
            size = "unknown" if pd.isna(result.estimate) else result.describe_value()
            yield (
                f"In {model}, compared with the unedited text, the edited text {how} the bias in "
                f"{scale}. The change is {size}."
            )


def findings(results: wuglab.Results, stages: pd.DataFrame) -> Iterator[str]:
    either = stages.groupby(["model", "stage"])["p_pronoun"].mean()
    for result in results.where(analysis=f"{MAIN} pronoun probability"):
        p, how = either[result.model], result.choose("raised", "lowered", f"are {UNSHOWN}")
        yield (
            f"The edits {how} the probability that "
            f"{result.model} gives either pronoun: {p['original']:.3g} in the original model, "
            f"{p['baseline']:.3g} after baseline tuning and {p['edited']:.3g} after edited tuning."
        )
    yield (
        "The analyses called rows repeat the paper's t tests, for comparison only. They take "
        "sentences that share a verb as independent, so their p-values are far too small."
    )


def deviations(
    items: pd.DataFrame, sentences: pd.DataFrame, corpora: pd.DataFrame, settings: Any
) -> Iterator[str]:
    if settings.scored:
        yield "judged over verbs and noun pairs, where the paper tested over rows"
        return
    n = corpora["split"].eq("training").sum()
    yield f"{counted(n, 'tuning sentence')}{PAPER_SENTENCES[settings.language]}"
    if len(sentences) < len(items):
        yield f"{len(sentences):,} of the {len(items):,} test sentences"
    if settings.corpus == "treebank":
        yield "wuglab's edits, which change the pronouns alone"
    yield f"judged over verbs and noun pairs{', and over seeds' if settings.repeats > 1 else ''}"


def notes(
    settings: Any,
    stimuli: str,
    corpora: pd.DataFrame,
    trials: pd.DataFrame,
) -> Iterator[str]:
    if settings.corpus == "published" and not settings.scored:
        changed = other_changes(corpora, settings.language)
        yield (
            f"The authors' edits change other words too, in {changed:,} of these "
            f"{len(corpora):,} sentences, so a change in the model may not be due to the pronouns."
        )
        if stimuli != "published":
            yield "The authors kept only their own test verbs out of this text, and not these."
    if trials.loc[trials["stage"] == "edited", "repeat"].nunique() == 1:
        yield (
            "Each corpus was tuned on with one seed, which cannot show how much the result varies "
            "from seed to seed. The tests generalise over verbs and noun pairs only."
        )
    for model, n in trials[trials["n_tokens"] > 1].groupby("model")["row"].nunique().items():
        yield f"{model} splits a pronoun into several tokens in {counted(n, 'sentence')}."


def _tuning_text(settings: Any, n: int) -> str:
    if settings.corpus == "published":
        return f"We took {n:,} sentences of the authors' tuning text, as they edited it."
    treebanks = [Path(each).name for each in settings.treebank or TREEBANKS[settings.language]]
    edit = (
        "deleted the subject pronouns"
        if settings.language == "en"
        else "gave finite verbs without a subject the pronoun for their person and number"
    )
    return f"From {', '.join(treebanks)} we took {n:,} sentences without a test verb, and {edit}."


def _tuning(settings: Any, corpora: pd.DataFrame, losses: pd.DataFrame) -> str:
    if settings.scored:
        return "We analysed given scores, and ran no model."
    warmup = counted(settings.warmup, "step")
    rise = f"rose linearly over {warmup} to" if settings.warmup else "started at"
    rate = f"{rise} {settings.lr:g} and fell linearly to 0"
    if settings.warmup >= losses["step"].max():
        rate = f"was to rise linearly over {warmup} to {settings.lr:g}, but tuning ended first"
    return (
        f"{_tuning_text(settings, len(corpora))} The baseline corpus was the same sentences "
        f"unedited. We held {corpora['split'].eq('validation').sum():,} out for validation. On "
        "each corpus we tuned "
        f"the model with {counted(settings.repeats, 'seed')}, on its own objective, for "
        f"{counted(settings.epochs, 'epoch')} in batches of {settings.batch_size} blocks of 128 "
        f"tokens, with AdamW (weight decay 0.01, gradient norm clipped to 1). The learning rate "
        f"{rate}."
    )


def methods(settings: Any, sentences: pd.DataFrame, corpora: pd.DataFrame, losses: Any) -> str:
    return (
        f"{_tuning(settings, corpora, losses)} Following Davis and van Schijndel (2021), the "
        f"original and the tuned models scored {sentences['sentence'].nunique():,} sentences, with "
        f"{sentences['verb'].nunique()} verbs and {counted(sentences['pair'].nunique(), 'pair')} "
        "of nouns. The bias is the natural log odds of the subject's pronoun over the object's "
        "after subject-biased verbs, minus the same after object-biased verbs. Its interaction "
        "with tuning was tested as the effect of verb class on the change in score, averaged over "
        "the orders of the nouns: in log odds, and in the difference between the two "
        "probabilities. The overall change in pronoun probability is the intercept of the same "
        "model for their sum. Where there were several seeds, each mixed model gave them an "
        "intercept and a slope. Tests in log odds left out a mean if one of its scores was "
        "0 or missing."
    )


def corpus(stage: str, corpora: pd.DataFrame) -> list[str]:
    return list(corpora.get(stage, ()))
