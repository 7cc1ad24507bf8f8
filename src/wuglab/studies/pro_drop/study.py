"""Does pro-drop hide implicit causality? (Davis & van Schijndel 2021)

We tune the model on a treebank with and without subject pronouns, then test the verbs' bias.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

import wuglab

from . import figures, materials, tables, texts

PAPER_MODELS = {
    "es": ["dccuchile/bert-base-spanish-wwm-uncased"],
    "it": ["dbmdz/bert-base-italian-uncased"],
    "en": ["google-bert/bert-base-uncased", "FacebookAI/roberta-base"],
}
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
# What the paper found for each pronoun, once the model was tuned on the edited text.
AFTER_DEMOTION = {
    "es": dict.fromkeys(materials.ROLES, "likelier, but the bias is n.s. in the released scores"),
    "it": {"object": ".63 against .56 (BERT)", "subject": ".32 against .26 (BERT)"},
}
# The smallest effects that matter: about a fifth of the bias that the paper found in English BERT.
# The gap between the two pronouns moves twice as far as either.
BOUNDS = {"p_subject": 0.03, "p_object": 0.03, "p_gap": 0.06, "log_odds": 0.223}


def default_model(settings: "Settings") -> str:
    if settings.language != "en":
        wuglab.warn(f"If the paper's model is out of reach, try -m {MULTILINGUAL}")
    return PAPER_MODELS[settings.language][0]


study = wuglab.Study(
    "pro-drop",
    question="Does tuning on text with more or fewer subject pronouns change the model's "
    "implicit-causality bias?",
    background="After some verbs people expect a pronoun for the subject, and after others a "
    "pronoun for the object. This is the implicit-causality bias. Pro-drop is leaving out a "
    "subject pronoun. We train the model further (tune it) on a text whose subject pronouns have "
    "been added, which demotes pro-drop, or deleted, which promotes it. The baseline is tuned on "
    "the same text unedited, and we compare the bias of the two. It is measured in probability, "
    "as in the paper, and in log odds, which do not depend on how likely any pronoun is.",
    models=default_model,
    needs="tune",
    materials=materials.required,
    published_models=lambda settings: PAPER_MODELS[settings.language],
    references=["davis2021"],
)


@study.settings
class Settings:
    language: Literal["es", "it", "en", "zh"] = "es"
    """Spanish and Italian gain their dropped subject pronouns; English and Chinese lose theirs.
    Chinese needs --scored."""
    scored: bool = False
    """Load no model, and analyse the columns stage, p_subject and p_object of --stimuli. With
    --stimuli published, these are the scores that the paper's authors released."""
    corpus: Literal["treebank", "published"] = "treebank"
    """The text to tune on: a treebank that wuglab edits, or the authors' own."""
    treebank: tuple[str, ...] = ()
    """A Universal Dependencies treebank to edit, by name or path; may be repeated. Default: AnCora
    for Spanish, ISDT and VIT for Italian, EWT for English."""
    repeats: int = wuglab.setting(quick=1, paper=3, published=1, least=1)
    """How many seeds to tune with. They are a random effect in the tests."""
    lr: float = wuglab.setting(5e-5, published=5e-5, above=0)
    """The peak learning rate."""
    warmup: int = wuglab.setting(0, published=500, least=0)
    """Steps over which the rate rises. The authors' script has 500, more than their whole run."""
    epochs: int = wuglab.setting(quick=1, paper=3, least=1)
    """How many passes over the corpus."""
    batch_size: int = wuglab.setting(quick=4, paper=16, least=1)
    """Blocks of 128 tokens in each step."""


for step in (materials.sentences, materials.editable, materials.chosen):
    study.step(step)


def copies(corpora: pd.DataFrame, settings: Settings) -> Iterator[dict[str, Any]]:
    yield {"stage": "original", "repeat": 0, "corpus": None}
    for repeat in range(1, settings.repeats + 1):
        for stage in ("baseline", "edited"):
            corpus = corpora[["split"]].assign(sentence=corpora[stage])
            yield {"stage": stage, "repeat": repeat, "corpus": corpus}


def passes(settings: Settings) -> dict[str, float]:
    return {"sentences": 1, "corpus": 2.5 * settings.epochs}


@study.measure(over=copies, gives=["trials", "losses"], passes=passes)
def tune_and_score(
    model: wuglab.Model,
    repeat: int,
    corpus: pd.DataFrame | None,
    sentences: pd.DataFrame,
    settings: Settings,
    seed: int,
    scratch: Path,
) -> dict[str, pd.DataFrame]:
    if corpus is None:
        return {"trials": score(model, sentences)}
    held_out = corpus["split"] == "validation"
    with model.tuned(
        corpus["sentence"][~held_out],
        validation=corpus["sentence"][held_out],
        epochs=settings.epochs,
        lr=settings.lr,
        batch_size=settings.batch_size,
        warmup=settings.warmup,
        # The repeat's seed and not the unit's, so that its two tunings share it.
        seed=int(np.random.SeedSequence([seed % 2**64, repeat]).generate_state(1)[0]),
        scratch=scratch,
    ) as tuned:
        return {"trials": score(tuned, sentences), "losses": tuned.losses}


def score(model: wuglab.Model, sentences: pd.DataFrame) -> pd.DataFrame:
    candidates = sentences["subject_pronoun"] + "," + sentences["object_pronoun"]
    scores = wuglab.cloze(sentences[["sentence"]].assign(candidates=candidates), model)
    both = scores.groupby("row", sort=False).agg(
        p_subject=("probability", "first"),
        p_object=("probability", "last"),
        n_tokens=("n_tokens", "max"),
    )
    both = with_odds(both.reset_index().set_axis(sentences.index), sentences["bias"])
    clashes = {name: f"input_{name}" for name in ("model", "stage", "repeat", *both)}
    return sentences.rename(columns=clashes).join(both)


def given_trials(items: pd.DataFrame) -> pd.DataFrame:
    first_row = items.index.to_series().groupby(items["sentence"]).transform("first")
    return with_odds(items.assign(row=first_row, n_tokens=np.nan), items["bias"])


def with_odds(scores: pd.DataFrame, bias: pd.Series) -> pd.DataFrame:
    log_odds = np.log((scores["p_subject"] / scores["p_object"]).replace([0, np.inf], np.nan))
    subject_biased = np.where(bias == "subject", 0.5, -0.5)
    return scores.assign(
        p_pronoun=scores["p_subject"] + scores["p_object"],
        log_odds=log_odds,
        subject_biased=subject_biased,
        congruent=np.sign(log_odds * subject_biased).clip(lower=0),
    )


study.stand_in(given_trials, when="scored")
for table in (tables.stages, tables.cells, materials.edits, materials.samples, tables.tunings):
    study.table(table)
for unshown in (tables.verbs, tables.seed_means, tables.pairs, tables.seed_pairs, tables.changes):
    study.table(unshown)
study.table(materials.corpora)
for figure in (figures.interaction, figures.bias, figures.pronoun_probability, figures.cells):
    study.figure(figure)
study.figure(figures.loss)
study.text(texts.example)
for text in (texts.answer, texts.findings, texts.deviations, texts.notes, texts.methods):
    study.text(text)
for stage in ("baseline", "edited"):
    study.text(partial(texts.corpus, stage), name=f"{stage}.txt")


def likelier(
    role: str, model: str, settings: Settings, results: wuglab.Results
) -> wuglab.Claim | None:
    if settings.language not in AFTER_DEMOTION:
        return None
    means = (-results.one(model=model, analysis=f"edited {role} pronoun mixed")).describe_means()
    return wuglab.Claim(
        f"The {role}'s pronoun is likelier after {role}-biased verbs, once pro-drop is demoted",
        expect="positive" if role == "subject" else "negative",
        published=AFTER_DEMOTION[settings.language][role],
        analysis=f"edited {role} pronoun mixed",
        observed=f"in the paper's order, {means}" if role == "object" and means else "",
    )


def interacts(scale: str, settings: Settings) -> wuglab.Claim:
    promoted = settings.language not in AFTER_DEMOTION
    action = "Promoting pro-drop weakens" if promoted else "Demoting pro-drop strengthens"
    found = "weaker" if promoted else "stronger"
    return wuglab.Claim(
        f"{action} the bias, beyond baseline tuning, in {scale}",
        expect="negative" if promoted else "positive",
        published=found if scale == "probability" else f"{found}, in probability",
        analysis=f"{tables.MAIN} {scale} interaction",
        main=True,
    )


def mixed(response: str, effect: str = "subject_biased") -> str:
    by_seed = f"(1|verb:pair) + (1|seed) + (0 + {effect}|seed)"  # left out with one seed
    return f"{response} ~ {effect} + (1|verb) + (1 + {effect}|pair) + {by_seed}"


def within_stage(formula: Any, name: str, family: str, on: str = "seed_pairs", **more: Any) -> None:
    study.test(formula, on=on, name=f"{{stage}} {name}", family=f"{{stage}} {family}", **more)


def between_stages(response: str, name: str, family: str, **more: Any) -> None:
    name, family = f"{{contrast}} {name}", f"{{contrast}} {family}"
    study.test(mixed(response), on="changes", name=name, family=family, **more)


def by_norm(rows: pd.DataFrame) -> str | None:
    return mixed("log_odds", "norm") if rows["norm"].nunique() > 1 else None


study.coding("subject_biased", {"subject-biased verbs": 0.5, "object-biased verbs": -0.5})
for role in materials.ROLES:
    within = partial(within_stage, unit="in probability", figure="cells")
    # The paper's test takes rows that share a verb as independent, so nothing rests on it.
    within(f"p_{role} ~ subject_biased", f"{role} pronoun rows", "rows", on="seed_means")
    within = partial(within, bound=BOUNDS[f"p_{role}"], claim=partial(likelier, role))
    within(mixed(f"p_{role}"), f"{role} pronoun mixed", "mixed")
within_stage(
    mixed("log_odds"), "log odds mixed", "log odds", unit="in log odds", bound=BOUNDS["log_odds"]
)
within_stage(by_norm, "norm mixed", "norm", unit="in log odds a point of the norm")
for response, scale, shown in [
    ("p_gap", "probability", "pronoun_probability"),
    ("log_odds", "log odds", "interaction"),
]:
    about = {"unit": f"in {scale}", "claim": partial(interacts, scale), "figure": shown}
    between_stages(response, f"{scale} interaction", "interaction", bound=BOUNDS[response], **about)
between_stages(
    "p_pronoun", "pronoun probability", "overall", term="(Intercept)", unit="in probability"
)
