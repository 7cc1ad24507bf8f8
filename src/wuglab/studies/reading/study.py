"""Does adapting improve the fit to reading times? (van Schijndel & Linzen 2018)

The model reads the stories frozen and adapting, and both surprisals predict human reading times.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import wuglab

from . import figures, likelihood, materials, regression
from .materials import DOCUMENTARIES, FAIRY_TALES, PLACE, natural_stories
from .perplexity import ALL, KEPT_SHARE, RESET, gains, passes, perplexity, words

MAZE = "natural-stories-maze"
study = wuglab.Study(
    "reading",
    question="Does a model that adapts as it reads predict the text, and reading times, better?",
    background="To adapt, the model takes a small learning step on each sentence that it reads. A "
    "frozen model does not. Lower perplexity means better prediction of the text.",
    models=["openai-community/gpt2"],
    needs=["predict", "adapt"],
    materials=wuglab.Materials(
        natural_stories,
        published=natural_stories,
        named={MAZE: materials.maze},
        columns=["word", "story"],
        optional={"story": "1", "genre": "", "sentence": "", "zone": np.nan, "reader": ""},
        numbers=["rt", "zone"],
    ),
    published_models="its own word-level LSTM, trained on 90 million words",
    references=["vanschijndel2018"],
)
GAINS = {
    f"gain, {ALL}": ("Adapting lowers perplexity on the stories", "141.49 to 86.99"),
    f"gain, {FAIRY_TALES}": ("Adapting lowers perplexity on the fairy tales", "160.05 to 86.47"),
    f"gain, {DOCUMENTARIES}": ("Adapting lowers perplexity on the documentaries", "99.33 to 73.20"),
    RESET: ("Resetting for each story keeps most of the gain", "little change"),
}
ALONE, ADAPTED, FROZEN = (f"published likelihood, {kind}" for kind in likelihood.ADDED)
CONTROLLED = "controlled likelihood, adapted"
FITS = {
    ALONE: ("Frozen surprisal alone predicts reading times", "6.64 ms"),
    ADAPTED: ("Adapted surprisal predicts reading times beyond frozen", "8.45 ms, t = 13.42"),
    FROZEN: ("With adapted surprisal, frozen surprisal adds nothing", "-0.89 ms, n.s."),
    CONTROLLED: ("Adapted surprisal adds with frequency, spillover and place controlled", None),
}
SLOPES = {  # the fit and the term of the slope that stands beside each
    ALONE: ("published regression, frozen", "scale(surprisal)"),
    ADAPTED: ("published regression, both", "scale(adapted_surprisal)"),
    FROZEN: ("published regression, both", "scale(surprisal)"),
    CONTROLLED: ("controlled regression, both", "scale(adapted_surprisal)"),
}

# A tenth of the paper's gain; and what explaining 0.14% of the times' remaining variance adds.
BOUNDS = {"bits a word": 0.07, likelihood.UNIT: 1.0}


@study.settings
class Settings:
    lr: float | None = wuglab.setting(published=20, above=0)
    """The learning rate. By default, that of the model's family."""
    frequency: str = "wordfreq"
    """Word frequencies for the controlled regression: wordfreq, subtlex-us or a table."""
    language: str = "en"
    """The language of the stories, for wordfreq."""


for step in (materials.readings, materials.texts, gains, regression.slopes, likelihood.held_out):
    study.step(step)
for table in (perplexity, regression.comparisons, words, regression.times):
    study.table(table)
study.figure(figures.likelihood)
study.figure(figures.slopes)
study.figure(figures.perplexity)


@study.step
def controls(texts: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    return regression.word_controls(texts, settings.frequency, settings.language)


@study.measure(over=passes, by="reading", save=False)
def scores(model: wuglab.Model, items: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    read = wuglab.adapt(
        items, model, lr=settings.lr, words="word", group=["story", "sentence"], order="row"
    )
    return read[[*PLACE, "surprisal", "adapted_surprisal"]]


@study.table
def estimates(gains: pd.DataFrame, slopes: pd.DataFrame, held_out: pd.DataFrame) -> pd.DataFrame:
    # A story is one adaptation, so gives one estimate of each kind.
    parts = {"bits a word": gains, "ms": slopes, likelihood.UNIT: held_out}
    rows = pd.concat(part.assign(unit=unit) for unit, part in parts.items())
    rows["family"] = np.where(rows["analysis"].isin([*GAINS, *FITS]), "claims", "others")
    rows = rows.dropna(subset="estimate")
    rows["estimate"] = rows["estimate"].astype(float)  # an empty part has no type
    return rows[["model", "analysis", "story", "reader", "estimate", "unit", "family"]]


def gain_claims(model: str, perplexity: pd.DataFrame) -> Iterator[wuglab.Claim]:
    rows = perplexity[perplexity["model"] == model].set_index("texts")
    observed = {
        f"gain, {row.Index}": f"{row.frozen:.1f} to {row.not_reset:.1f} ({row.reset:.1f} with "
        "resetting)"
        for row in rows.itertuples()
    }
    frozen, not_reset, reset = np.log(rows.loc[ALL, ["frozen", "not_reset", "reset"]].astype(float))
    observed[RESET] = "there is one story, or no gain without resetting"
    if rows.loc[ALL, "n_stories"] > 1 and not_reset < frozen:
        observed[RESET] = f"{(frozen - reset) / (frozen - not_reset):.0%} of the gain is kept"
    for analysis, (text, published) in GAINS.items():
        said = observed.get(analysis, "no story has this genre")
        claim = partial(wuglab.Claim, expect="positive", main=analysis == f"gain, {ALL}")
        yield claim(text, published=published, analysis=analysis, observed=said)


def fit_claims(model: str, results: wuglab.Results) -> Iterator[wuglab.Claim]:
    found = results.where(model=model)
    for analysis, (text, published) in FITS.items():
        fit, term = SLOPES[analysis]
        slope = found.one(analysis=fit, term=term)
        observed = [] if np.isnan(slope.estimate) else [f"slope {slope.describe_estimate()}"]
        if not found.where(analysis=analysis).tested:
            observed.append("a test needs two stories with enough reading times")
        yield wuglab.Claim(
            text,
            expect="none" if analysis == FROZEN else "positive",
            published=published,
            analysis=analysis,
            observed="; ".join(observed),
            main=analysis == ADAPTED,
        )


def bound(rows: pd.DataFrame) -> float | None:
    first = rows.iloc[0]
    is_effect = first["family"] == "claims" and first["analysis"] != RESET
    return BOUNDS[first["unit"]] if is_effect else None


def over_stories(unit: str, **how: Any) -> None:
    how |= {"name": "{analysis}", "keep": "family", "family": "{family}", "bound": bound}
    how["sampled"] = ["story", "reader"]
    study.test("estimate ~ 1", on=estimates, where={"unit": unit}, unit=unit, **how)


over_stories("bits a word", claim=gain_claims, figure=figures.perplexity)
# A useless predictor lowers the held-out likelihood of nearly every story, which reverses nothing.
over_stories(likelihood.UNIT, claim=fit_claims, figure=figures.likelihood, side="positive")
over_stories("ms")
for kind, variant in product(regression.CONTROLS, regression.VARIANTS):
    name = f"{kind} regression, {variant}"
    terms = [f"scale({column})" for column in regression.surprisals(kind, variant)]
    fit = partial(study.test, on="times", term=terms, where={f"in_{kind}": True}, unit="ms")
    pooled = partial(regression.pooled, kind, variant)  # the paper's, so it gets no more slopes
    fit(pooled, name=name, family="pooled", reml=False, as_written=True)
    if variant != "adapted":
        formula = partial(regression.by_story, kind, variant)
        family = regression.family(kind, variant)
        fit(formula, name=f"{name}, story {{story}}", family=family, into="story_fits")
study.test(
    regression.likelihood_ratios,
    name="{regression} regression, {added} added to {to}",
    keep="chi2",
    into="tested_ratios",
)


@study.text
def example(texts: pd.DataFrame) -> str:
    first = texts.merge(texts[["story", "sentence"]].head(1))
    return f"a story begins: {' '.join(first['word'])}"


@study.text
def deviations(readings: pd.DataFrame, texts: pd.DataFrame) -> Iterator[str]:
    yield "tested over stories, and reading times by held-out likelihood"
    if readings["reader"].eq("").all():
        yield "mean times, not each reader's"
    if len(texts) < (whole := readings.groupby(PLACE).ngroups):
        yield f"{len(texts):,} of {whole:,} words (--size paper reads them all)"


@study.text
def notes(words: pd.DataFrame, times: pd.DataFrame, story_fits: pd.DataFrame) -> Iterator[str]:
    for model, rows in words.groupby("model", sort=False):
        r = rows["surprisal"].corr(rows["adapted_surprisal"])
        yield (
            f"Frozen and adapted surprisal correlate at r = {r:.3f} in {model}. The nearer this is "
            "to 1, the harder it is to tell their effects apart."
        )
    for (model, rows), kind in product(times.groupby("model", sort=False), regression.CONTROLS):
        if left_out := (~rows[f"in_{kind}"]).sum():
            marks = ", or are of a word with punctuation" if kind == "controlled" else ""
            yield (
                f"For {model}, the {kind} regression leaves out {left_out:,} of {len(rows):,} "
                f"times that lack a predictor{marks}. See in_{kind} in times.csv."
            )
    for row in story_fits[story_fits["estimate"].isna()].drop_duplicates("analysis").itertuples():
        yield f"The {row.analysis} cannot be fitted for {row.model}, so gives no slopes."


@study.text
def methods(texts: pd.DataFrame, settings: Settings, stimuli: str) -> Iterator[str]:
    stories = wuglab.counted(texts["story"].nunique(), "story", "stories")
    yield (
        f"The texts were {texts.groupby(['story', 'sentence']).ngroups:,} sentences "
        f"({len(texts):,} words) from {stories}."
    )
    if stimuli == MAZE:
        yield "They came from Natural Stories, with each reader's Maze times (Boyce & Levy, 2023)."
    elif stimuli != "own":
        yield (
            "They came from Natural Stories (Futrell et al., 2021). Its file of mean times lists "
            "each one word early; we realigned them, which leaves a story's first word untimed."
        )
    yield (
        "Each sentence was scored before its step, with the word-boundary correction if the model "
        "had subword tokens. The model adapted afresh to each story, and separately through all "
        f"the stories{' and through each genre' if texts['genre'].ne('').any() else ''}. Untrimmed "
        "reading times were regressed on standardised word length, position in the sentence, "
        "frozen surprisal and adapted surprisal (reset for each story), with random intercepts for "
        "words and any readers. A controlled regression left out words with punctuation, and added "
        f"Zipf frequency ({Path(settings.frequency).name}), the log of the place in the story, and "
        "the previous word's length, frequency, punctuation and surprisals. Both were also fitted "
        f"to each story of at least {regression.MIN_WORDS} timed words."
    )
    if texts["story"].nunique() > 1:
        yield (
            "As the two surprisals are nearly collinear, we held out each story in turn, fitted "
            "the others by least squares with times and predictors centred within story and "
            "reader, and took what each surprisal added to the held-out log likelihood. Those "
            "gains, and the falls in surprisal, were tested over stories, and over readers who "
            f"read several. Resetting kept most of the gain if it left over {KEPT_SHARE:.0%} of it."
        )
