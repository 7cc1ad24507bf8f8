"""Do verbs bias the choice of pronoun? (Davis & van Schijndel 2021)

We score the subject's pronoun and the object's after subject-biased and object-biased verbs.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

import wuglab
from wuglab import counted

from . import figures
from .languages import LANGUAGES
from .materials import ROLES, required

QUICK_SENTENCES = 7000  # all the bundled and published sets fit
MEASURES = ["norm", "p_subject", "p_object", "p_pronoun", "log_odds"]
# The smallest effects that matter: about a fifth of the bias that the paper found in English BERT.
PROBABILITY_BOUND, LOG_ODDS_BOUND = 0.03, 0.223


def default_models(settings: "Settings") -> tuple[str, ...]:
    names = LANGUAGES[settings.language].models
    if settings.language != "en":
        wuglab.warn(
            f"If the paper's model, {names[0]}, is out of reach, use one that knows all four "
            "languages: -m google-bert/bert-base-multilingual-cased"
        )
    return names


study = wuglab.Study(
    "implicit-causality",
    question="Does a verb's implicit causality change which pronoun the model expects?",
    background="After some verbs (such as frighten), people expect “because” to be followed by a "
    "pronoun for the subject. After others (such as admire), they expect a pronoun for "
    "the object. We compare the probabilities that the model gives the two pronouns.",
    models=default_models,
    materials=required,
    published_models=lambda settings: LANGUAGES[settings.language].models,
    references=["davis2021"],
)


@study.settings
class Settings:
    language: Literal["en", "es", "it", "zh"] = "en"
    """English, Spanish, Italian or Chinese. Chinese has published materials only."""
    scored: bool = False
    """Load no model, and analyse the columns p_subject and p_object of --stimuli. With --stimuli
    published, these are the scores that the paper's authors released."""


@study.step
def sentences(items: pd.DataFrame, size: str) -> pd.DataFrame:
    """A quick run takes every verb with as many noun pairs as fit, two at least."""
    rows = items.groupby("pair", sort=False).size().cumsum()
    few = rows.index[: max(2, (rows <= QUICK_SENTENCES).sum())]
    return items[items["pair"].isin(few)] if size == "quick" else items


@study.measure(over="sentences")
def trials(model: wuglab.Model, sentences: pd.DataFrame) -> pd.DataFrame:
    candidates = sentences["subject_pronoun"] + "," + sentences["object_pronoun"]
    scores = wuglab.cloze(sentences[["sentence"]].assign(candidates=candidates), model)
    subject, object_ = (scores["probability"][i::2].set_axis(sentences.index) for i in (0, 1))
    n_tokens = scores["n_tokens"].to_numpy().reshape(-1, 2).max(axis=1)
    measured = measures(sentences, subject, object_) | {"n_tokens": n_tokens}
    clashes = {name: f"input_{name}" for name in ("model", *measured)}
    return sentences.rename(columns=clashes).assign(**measured)


def given_trials(items: pd.DataFrame) -> pd.DataFrame:
    rows = items[items["stage"] == "original"]
    if rows.empty:
        raise wuglab.WuglabError("No row has the stage original. Analyse tunings with pro-drop.")
    return rows.assign(**measures(rows, rows["p_subject"], rows["p_object"]), n_tokens=np.nan)


def measures(sentences: pd.DataFrame, subject: pd.Series, object_: pd.Series) -> dict[str, Any]:
    log_odds = np.log((subject / object_).replace([0, np.inf], np.nan))
    subject_biased = sentences["bias"].map({"subject": 0.5, "object": -0.5})
    return {
        "row": sentences.index,
        "p_subject": subject,
        "p_object": object_,
        "p_pronoun": subject + object_,
        "log_odds": log_odds,
        "congruent": (log_odds * subject_biased > 0).astype(float).where(log_odds.notna()),
        "subject_biased": subject_biased,
    }


study.stand_in(given_trials, when="scored")


@study.table
def cells(trials: pd.DataFrame) -> pd.DataFrame:
    """The mean probability of each pronoun after each class of verb."""
    long = pd.concat(
        trials.assign(pronoun=role, verb_bias=trials["bias"], p=trials[f"p_{role}"])
        for role in ROLES
    )
    return long.groupby(["model", "pronoun", "verb_bias"])["p"].agg(probability="mean", n="size")


@study.table
def verbs(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.groupby(["model", "verb", "bias"], sort=False)[[*MEASURES, "congruent"]].mean()


@study.table
def pairs(trials: pd.DataFrame) -> pd.DataFrame:
    # A model's liking for one gender cancels between the two orders of the nouns. Left in, it
    # would count as noise and hide the variance between verbs. So a pair needs both scores.
    keys = ["model", "verb", "bias", "subject_biased", "pair"]
    return trials.groupby(keys, sort=False)[MEASURES].mean(skipna=False)


study.figure(figures.cells)
study.figure(figures.verbs)


def likelier(role: str, model: str, settings: Settings, results: wuglab.Results) -> wuglab.Claim:
    paper = LANGUAGES[settings.language]
    result, null = results.one(model=model, analysis=f"{role} pronoun mixed"), role == paper.null
    means = (-result).describe_means()
    return wuglab.Claim(
        f"The {role}'s pronoun is {'no ' if null else ''}likelier after {role}-biased verbs",
        expect="none" if null else "positive" if role == "subject" else "negative",
        published=paper.found[role],
        observed=f"in the paper's order, {means}" if role == "object" and means else "",
    )


def follows_norms(model: str, verbs: pd.DataFrame) -> wuglab.Claim | None:
    known = verbs.loc[verbs["model"] == model, ["norm", "log_odds"]].dropna()
    if not known.nunique().min() > 1:
        return None
    r = f"r = {known['norm'].corr(known['log_odds']):.2f} over verbs"
    return wuglab.Claim(
        "The odds between the pronouns follow the human norms", expect="positive", observed=r
    )


def norm_bound(items: pd.DataFrame) -> float | None:
    """The slope at which the two classes of verb would differ by the bound in log odds."""
    means = items.groupby("bias")["norm"].mean()
    gap = abs(means["subject"] - means["object"])
    return LOG_ODDS_BOUND / gap if gap > 0 else None


def mixed(response: str, effect: str = "subject_biased") -> str:
    """Every pair of nouns meets every verb, so each pair can have a bias of its own."""
    return f"{response} ~ {effect} + (1|verb) + (1 + {effect}|pair)"


study.coding("subject_biased", {"subject-biased verbs": 0.5, "object-biased verbs": -0.5})
for role in ROLES:
    formula, unit = f"p_{role} ~ subject_biased", "in probability"
    # The paper's test takes rows that share a verb as independent, so nothing rests on it.
    study.test(formula, on=trials, name=f"{role} pronoun rows", family="rows", unit=unit)
    study.test(
        mixed(f"p_{role}"),
        on=pairs,
        name=f"{role} pronoun mixed",
        family="mixed",
        unit=unit,
        bound=PROBABILITY_BOUND,
        claim=partial(likelier, role),
        figure="cells",
    )
study.test(
    mixed("log_odds"),
    on=pairs,
    name="log odds mixed",
    family="log odds",
    unit="in log odds",
    bound=LOG_ODDS_BOUND,
    claim=wuglab.Claim("The verb's bias shifts the odds between the pronouns", expect="positive"),
    figure="verbs",
)
study.test(
    lambda rows: mixed("log_odds", "norm") if rows["norm"].nunique() > 1 else None,
    on=pairs,
    name="norm mixed",
    family="norm",
    unit="in log odds a point of the norm",
    bound=norm_bound,
    claim=follows_norms,
    figure="verbs",
)


@study.text
def example(sentences: pd.DataFrame) -> Iterator[str]:
    for row in sentences.drop_duplicates("bias").itertuples():
        yield f"{row.bias}-biased verb: {row.sentence}"


@study.text
def findings(trials: pd.DataFrame) -> Iterator[str]:
    for model, share in trials.groupby("model", sort=False)["congruent"].mean().items():
        yield (
            f"In {model}, the pronoun that the verb's bias predicts is the likelier of the two in "
            f"{share:.1%} of sentences."
        )
    yield (
        "The analyses called rows repeat the paper's t tests, for comparison only. They take "
        "sentences that share a verb as independent, so their p-values are far too small."
    )


@study.text
def deviations(items: pd.DataFrame, sentences: pd.DataFrame) -> Iterator[str]:
    if len(sentences) < len(items):
        yield f"a quick run of {sentences['pair'].nunique()} of {items['pair'].nunique()} pairs"
    yield "judged over verbs and noun pairs, where the paper tested over rows"


@study.text
def notes(trials: pd.DataFrame) -> Iterator[str]:
    for model, n in trials.loc[trials["n_tokens"] > 1, "model"].value_counts().items():
        yield f"{model} splits a pronoun into several tokens in {counted(n, 'sentence')}."


@study.text
def methods(sentences: pd.DataFrame, settings: Settings, stimuli: str) -> Iterator[str]:
    n, paper = sentences.groupby("bias")["verb"].nunique(), LANGUAGES[settings.language]
    if stimuli == "published":
        yield f"They were the authors', with verbs classed by the norms of {paper.norms}."
    did = "analysed given scores of" if settings.scored else "scored"
    language = "" if stimuli == "own" else f"{paper.name} "  # --language may be just the default
    yield (
        f"Following Davis and van Schijndel (2021), we {did} {sentences['sentence'].nunique():,} "
        f"{language}sentences: {n.get('subject', 0)} subject-biased and {n.get('object', 0)} "
        f"object-biased verbs, with {counted(sentences['pair'].nunique(), 'pair')} of nouns. In "
        "each we took the probability, over the whole vocabulary, of the pronoun that refers to "
        "the subject and of the one that refers to the object. A model's bias is the natural log "
        "odds of the subject's pronoun over the object's after subject-biased verbs, minus the "
        "same after object-biased verbs. The mixed models took means over the orders of each "
        "pair of nouns. Tests in log odds left out a mean if one of its scores was 0 or missing."
    )
