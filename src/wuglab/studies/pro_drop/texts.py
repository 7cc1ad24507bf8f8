"""The report's sentences."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from .authors_text import other_changes
from .materials import TREEBANKS
from .tables import MAIN

PAPER_SENTENCES = {"es": " (paper: 4,000)", "it": " (paper: 3,798)", "en": ""}


def answer(tests: pd.DataFrame) -> Iterator[str]:
    parts = [
        f"{_did(test, 'strengthened', 'weakened')} the bias of {test.model} ({test.result})"
        for test in _tested(tests, f"{MAIN} log odds interaction")
    ]
    if parts:
        yield f"Compared with tuning on the unedited text, the edits {'; they '.join(parts)}."
    # The paper's scale can disagree, and its claims are counted next to this answer.
    for test in _tested(tests, f"{MAIN} probability interaction"):
        if test.p_adjusted < 0.05:
            yield (
                "In probability, which also follows how likely any pronoun is, they "
                f"{_did(test, 'strengthened', 'weakened')} that of {test.model} ({test.result})."
            )


def findings(
    tests: pd.DataFrame, stages: pd.DataFrame, edits: pd.DataFrame, sentences: pd.DataFrame
) -> Iterator[str]:
    either = stages.groupby(["model", "stage"])["p_pronoun"].mean()
    for test in _tested(tests, f"{MAIN} pronoun probability"):
        own = either[test.model]
        yield (
            f"The edits {_did(test, 'raised', 'lowered')} the probability that {test.model} gives "
            f"either pronoun: {own['original']:.3g} in the original model, {own['baseline']:.3g} "
            f"after baseline tuning and {own['edited']:.3g} after edited tuning."
        )
    for stage in stages["stage"].unique():
        for test in _tested(tests, f"{stage} log odds mixed"):
            yield f"At the {stage} stage, the bias of {test.model} is {test.result}."
    ours = sorted(set(sentences["subject_pronoun"].str.lower()))
    yield (
        f"The corpora differ by {edits['edits'].sum():,} subject pronouns, of which "
        f"{edits.loc[edits['pronoun'].isin(ours), 'edits'].sum():,} are the tested ones "
        f"({', '.join(ours)})."
    )


def deviations(
    items: pd.DataFrame, sentences: pd.DataFrame, corpora: pd.DataFrame, settings: Any
) -> Iterator[str]:
    n = corpora["split"].eq("training").sum()
    yield f"{n:,} tuning sentences{PAPER_SENTENCES[settings.language]}"
    if len(sentences) < len(items):
        yield f"{len(sentences):,} of the {len(items):,} test sentences"
    if settings.language != "en" and settings.corpus == "treebank":
        yield "wuglab's edits, which change the pronouns alone"
    yield "judged over verbs and noun pairs" + ", and over seeds" * (settings.repeats > 1)


def notes(
    settings: Any, stimuli: str, editable: pd.DataFrame, corpora: pd.DataFrame, trials: pd.DataFrame
) -> Iterator[str]:
    if settings.corpus == "published":
        yield (
            f"The authors' edits change other words too, in {other_changes(corpora):,} of these "
            f"{len(corpora):,} sentences, so a change in the model may not be due to the pronouns."
        )
        if stimuli != "published":
            yield "The authors kept only their own test verbs out of this text, and not these."
    if len(corpora) < len(editable):
        yield f"The tunings took {len(corpora):,} of the {len(editable):,} edited sentences."
    if settings.repeats == 1:
        yield (
            "Each corpus was tuned on with one seed, which cannot show how much the result varies "
            "from seed to seed. The tests generalise over verbs and noun pairs only; add --repeats "
            "for more."
        )
    for model, n in trials[trials["n_tokens"] > 1].groupby("model")["row"].nunique().items():
        yield f"{model} splits a pronoun into several tokens in {n:,} sentences."
    yield (
        "An effect of subject_biased is subject-biased minus object-biased verbs. So a bias makes "
        "that of the object's pronoun negative, and a positive interaction means that it grew."
    )


def _tuning_text(settings: Any, n: int) -> str:
    if settings.corpus == "published":
        return f"We took {n:,} sentences of the authors' tuning text, with their added pronouns."
    treebanks = [Path(each).name for each in settings.treebank or TREEBANKS[settings.language]]
    edit = (
        "deleted the subject pronouns"
        if settings.language == "en"
        else "gave finite verbs without a subject the pronoun for their person and number"
    )
    return f"From {', '.join(treebanks)} we took {n:,} sentences without a test verb, and {edit}."


def methods(settings: Any, stimuli: str, sentences: pd.DataFrame, corpora: pd.DataFrame) -> str:
    source = {"bundled": "model-written", "published": "the authors'", "own": "our own"}[stimuli]
    rise = f"rose linearly over {settings.warmup} steps to" if settings.warmup else "started at"
    return (
        f"{_tuning_text(settings, len(corpora))} The baseline corpus was the same sentences "
        f"unedited. We held {corpora['split'].eq('validation').sum():,} out for validation. On "
        "each corpus we tuned "
        f"the model with {_count(settings.repeats, 'seed')}, on its own objective, for "
        f"{_count(settings.epochs, 'epoch')} in batches of {settings.batch_size} blocks of 128 "
        f"tokens, with AdamW (weight decay 0.01, gradient norm clipped to 1). The learning rate "
        f"{rise} {settings.lr:g} and fell linearly to 0. Following Davis and van Schijndel (2021), "
        f"the original and the tuned models then scored {len(sentences):,} sentences ({source}), "
        f"with {sentences['verb'].nunique()} verbs and {sentences['pair'].nunique()} pairs of "
        "nouns. The bias is the natural log odds of the subject's pronoun over the object's after "
        "subject-biased verbs, minus the same after object-biased verbs. Its interaction with "
        "tuning was tested as the effect of verb class on the change in score, averaged over the "
        "two orders of the nouns: in log odds, and in the difference between the two "
        "probabilities. The overall change in pronoun probability is the intercept of the same "
        "model for their sum. Where there were several seeds, each mixed model gave them an "
        "intercept and a slope; the paper's t tests took each sentence's mean over seeds."
    )


def corpus(stage: str, corpora: pd.DataFrame) -> list[str]:
    return corpora[stage].tolist()


def _tested(tests: pd.DataFrame, analysis: str) -> Iterator[Any]:
    return tests[tests["tested_term"] & (tests["analysis"] == analysis)].itertuples()


def _did(test: Any, up: str, down: str) -> str:
    change = up if test.estimate > 0 else down
    return change if test.p_adjusted < 0.05 else "did not reliably change"


def _count(n: int, noun: str) -> str:
    return f"{n} {noun}{'s' * (n > 1)}"
