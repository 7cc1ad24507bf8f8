"""The sentences to test on, which are those of implicit-causality, and the sentences to tune on."""

from typing import Any

import numpy as np
import pandas as pd

import wuglab

from .authors_text import authors_edits

SOURCE = "implicit-causality"
ROLES = ("object", "subject")  # of the noun that a pronoun refers to, or that a verb favours
QUICK_SENTENCES, QUICK_WORDS = 400, 6000
MOST_SENTENCES = 4000  # the paper's cap
HELD_OUT_SHARE = 0.05
TREEBANKS = {
    "es": ["ud-spanish-ancora:dev", "ud-spanish-ancora:test"],
    "it": [f"ud-italian-{name}:{split}" for name in ("isdt", "vit") for split in ("dev", "test")],
    "en": ["ud-english-ewt:train", "ud-english-ewt:dev", "ud-english-ewt:test"],
}
MATERIALS = wuglab.Materials(
    lambda settings: wuglab.stimuli(SOURCE, "bundled", language=settings.language),
    published=lambda settings: wuglab.stimuli(SOURCE, "published", language=settings.language),
    columns=["verb", "bias", "pair", "subject_pronoun", "object_pronoun", "sentence"],
    optional={"norm": np.nan, "lemma": ""},
    levels={"bias": ROLES},
    numbers=["norm"],
    check=lambda items: wuglab.stimuli(SOURCE, items),
)


def sentences(items: pd.DataFrame, size: str) -> pd.DataFrame:
    """A quick run takes every verb with as many noun pairs as fit, two at least."""
    fit = (items.groupby("pair", sort=False).size().cumsum() <= QUICK_SENTENCES).sum()
    return items[items["pair"].factorize()[0] < max(2, fit)] if size == "quick" else items


def editable(items: pd.DataFrame, settings: Any) -> pd.DataFrame:
    """The treebanks' sentences that have an edit and no test verb, or the authors' own."""
    if settings.corpus == "published":
        if settings.treebank:
            raise wuglab.WuglabError("Give --corpus published or --treebank, not both.")
        return authors_edits(settings.language)
    treebanks = settings.treebank or TREEBANKS[settings.language]
    test_verbs = {*items["verb"], *items["lemma"]}
    found = wuglab.edit_pronouns(treebanks, settings.language, without_verbs=test_verbs)
    if (n := found["baseline"].nunique()) < 2:
        raise wuglab.WuglabError(
            f"Only {n} sentences of {', '.join(map(str, treebanks))} can be edited. Check that "
            "--language is the treebank's, and that it has Universal Dependencies features."
        )
    return found


def chosen(editable: pd.DataFrame, size: str, seed: int) -> pd.DataFrame:
    """A random sample under both caps, in the treebank's order, with a twentieth held out."""
    order = np.random.default_rng(seed % 2**64).permutation(len(editable))[:MOST_SENTENCES]
    if size == "quick":
        words = editable["baseline"].iloc[order].str.split().str.len().cumsum()
        order = order[: max(2, (words <= QUICK_WORDS).sum())]
    sample = editable.iloc[np.sort(order)]
    codes, distinct = sample["baseline"].factorize()  # copies of a sentence fall on one side
    n = max(1, round(HELD_OUT_SHARE * len(distinct)))
    held_out = np.random.default_rng([seed % 2**64, 1]).choice(len(distinct), n, replace=False)
    return sample.assign(split=np.where(np.isin(codes, held_out), "validation", "training"))


def corpora(chosen: pd.DataFrame) -> pd.DataFrame:
    counted = chosen.assign(edits=chosen["pronoun"].str.len())
    return counted[["sent_id", "split", "edits", "baseline", "edited"]]


def edits(chosen: pd.DataFrame) -> pd.DataFrame:
    """The pronouns that were added or dropped, by person and number."""
    keys = ["person", "number", "pronoun"]
    each = chosen.explode(keys).dropna(subset=keys).astype({"person": int})
    counts = each.assign(pronoun=each["pronoun"].str.lower()).groupby(keys).size()
    return counts.reset_index(name="edits").sort_values(
        ["number", "person"], ascending=[False, True]
    )


def samples(chosen: pd.DataFrame) -> pd.DataFrame:
    """A random sample of the edited sentences. corpora.csv has both corpora in full."""
    return chosen[["baseline", "edited"]].sample(min(10, len(chosen)), random_state=0)
