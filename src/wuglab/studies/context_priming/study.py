"""Does a sentence prime the next one? (Sinclair et al. 2022)

Each target is scored after a prime of its own structure, and after one of the alternative.
"""

from collections.abc import Iterator
from functools import partial

import altair as alt
import numpy as np
import pandas as pd

import wuglab

from .materials import ALTERNATIONS, OVERLAPS, bundled_pairs, main_verb, published_pairs

NAMES = {
    "po": "prepositional dative",
    "do": "double object",
    "active": "active",
    "passive": "passive",
}
OVERLAP_NAMES = {"none": "no shared word", "verb": "shared verb"}
OVERLAP_METHODS = {"none": "no shared content word", "verb": "a shared verb"}
ALTERNATION_OF = {name: kind for kind, names in ALTERNATIONS.items() for name in names}
ROWS_A_UNIT = 400
BOUND = 0.32  # bits: the smallest effect that matters makes a target 1.25 times as likely

study = wuglab.Study(
    "context-priming",
    question="Is a sentence more expected after another sentence with the same structure?",
    background="The model reads one sentence (the prime) and then another (the target). There is "
    "structural priming if the target is less surprising after a prime of its own "
    "structure than after the same prime in the other structure. Surprisal, in bits, measures how "
    "surprising it is for the model.",
    models=["openai-community/gpt2"],
    materials=wuglab.Materials(
        bundled_pairs,
        published=published_pairs,
        columns=["item", "structure", "prime", "sentence"],
        optional={"overlap": "none", "verb": ""},
        levels={"structure": list(NAMES), "overlap": OVERLAPS},
    ),
    references=["sinclair2022"],
)


@study.settings
class Settings:
    targets: int | None = wuglab.setting(quick=100, paper=None, least=1)
    """The most targets for each alternation and overlap."""


@study.step
def paired(items: pd.DataFrame) -> pd.DataFrame:
    """Each row with its partner's prime, and the number of its target."""
    rows = items[["item", "overlap", "structure", "verb"]].assign(
        alternation=items["structure"].map(ALTERNATION_OF),
        prime=wuglab.unmark(items, column="prime")["text"],
        sentence=wuglab.unmark(items)["text"],
    )
    partners = rows.groupby(["alternation", "overlap", "item"], sort=False)
    size, kinds = (partners["structure"].transform(count) for count in ("size", "nunique"))
    for label, row in rows[(size != 2) | (kinds != 2)].iterrows():
        first, second = ALTERNATIONS[row["alternation"]]
        message = f"item {row['item']} needs one {first} row and one {second} row for its overlap."
        raise wuglab.WuglabError(message, row=label)
    first, last = (partners["prime"].transform(end) for end in ("first", "last"))
    rows = rows.assign(
        pair=partners.ngroup(), other_prime=last.mask(partners.cumcount() > 0, first)
    )
    # Targets that share a verb are not independent, so each needs its verb.
    for _, pair in rows[rows["verb"].eq("").groupby(rows["pair"]).transform("any")].groupby("pair"):
        if not (verb := main_verb(dict(zip(pair["structure"], pair["sentence"], strict=True)))):
            message = "the target's verb could not be found. Name it in a column verb."
            raise wuglab.WuglabError(message, row=pair.index[0])
        rows.loc[pair.index, "verb"] = verb
    # Prime-LM gives a target ten primes, so it is targets that are the independent observations.
    by_structure = rows.sort_values("structure", kind="stable").groupby("pair")
    rows["target"] = pd.factorize(by_structure["sentence"].transform("first").sort_index())[0] + 1
    return rows.sort_values("pair", kind="stable")


@study.step
def pairs(paired: pd.DataFrame, settings: Settings, size: str) -> pd.DataFrame:
    """The first few targets. A quick run takes only the first prime of each."""
    condition = ["alternation", "overlap"]
    if size == "quick":
        paired = paired.drop_duplicates([*condition, "target", "structure"])
    place = paired.groupby(condition)["target"].rank(method="dense")
    return paired[place <= (settings.targets or np.inf)]


def twice(pairs: pd.DataFrame) -> pd.DataFrame:
    rows = pairs[["sentence"]].assign(block=np.arange(len(pairs)) // ROWS_A_UNIT + 1)
    same = rows.assign(context=pairs["prime"], after="primed_surprisal")
    return pd.concat([same, rows.assign(context=pairs["other_prime"], after="other_surprisal")])


@study.measure(over=twice, by="block", save=False)
def scores(model: wuglab.Model, items: pd.DataFrame) -> pd.DataFrame:
    found = wuglab.surprisal(items, model, by="sentence")
    return found.filter(["row", "after", "surprisal", "n_tokens", "unknown"])


@study.table
def trials(scores: pd.DataFrame, pairs: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    same, other = (
        scores[scores["after"] == name].rename(columns={"surprisal": name})
        for name in ("primed_surprisal", "other_surprisal")
    )
    rows = same.drop(columns=["after", "block"]).join(pairs.drop(columns="pair"), on="row")
    rows = rows.merge(other[["model", "row", "other_surprisal"]])
    rows["effect"] = rows["other_surprisal"] - rows["primed_surprisal"]
    rest = items.drop(columns=["item", "overlap", "structure", "verb", "prime", "sentence"])
    return rows.join(rest.rename(columns={name: f"input_{name}" for name in rows}), on="row")


@study.table
def targets(trials: pd.DataFrame) -> pd.DataFrame:
    keys = ["model", "alternation", "structure", "overlap", "verb", "target", "sentence"]
    return trials.groupby(keys, sort=False)[["effect"]].mean()


@study.figure
def priming(targets: pd.DataFrame) -> alt.TopLevelMixin:
    """How much likelier a target is after a prime of its own structure than after the
    alternative. Black marks are means with 95% intervals, and any small dot is one target."""
    return wuglab.charts.means(
        targets.replace({"structure": NAMES, "overlap": OVERLAP_NAMES}),
        x="structure",
        y="effect",
        y_title="Priming effect (bits)",
        color="overlap",
        tooltip=["sentence"],
        zero=True,
        width=130 * targets["structure"].nunique(),
    )


def boost(rows: pd.DataFrame) -> str | None:
    if rows["overlap"].nunique() < 2:
        return None
    # A few chance repeats cannot carry a random effect.
    repeated = rows["target"].duplicated().mean() > 0.25
    terms = ["effect ~ overlap", "(1|target)"] if repeated else ["effect ~ overlap"]
    if rows.duplicated(["verb", "overlap"]).any():
        terms.append("(overlap|verb)")
    return " + ".join(terms)


def each_structure(text: str, analysis: str, published: str) -> list[wuglab.Claim]:
    claim = partial(wuglab.Claim, published=published, expect="positive", main=analysis == "none")
    return [claim(text.format(name), analysis=f"{code} {analysis}") for code, name in NAMES.items()]


study.test(
    "effect ~ 1",
    on=targets,
    name="{structure} {overlap}",
    sampled="verb",
    unit="bits",
    bound=BOUND,
    claim=each_structure("The {} is primed with no word shared", "none", "effect > 0"),
    figure=priming,
)
study.test(
    boost,
    on=targets,
    name="{structure} boost",
    term="overlap",
    unit="bits",
    bound=BOUND,
    claim=each_structure("A shared verb boosts priming of the {}", "boost", "boost > 0"),
    figure=priming,
)


@study.text
def example(paired: pd.DataFrame) -> Iterator[str]:
    first = paired.iloc[0]
    yield f"prime, same structure: {first['prime']}"
    yield f"prime, other structure: {first['other_prime']}"
    yield f"target: {first['sentence']}"


@study.text
def notes() -> str:
    return (
        "An effect for only one of two alternative structures may be a general preference, so "
        "priming counts as structural only if it is found for both."
    )


@study.text
def deviations(paired: pd.DataFrame, pairs: pd.DataFrame, stimuli: str) -> Iterator[str]:
    yield {
        "bundled": "model-written materials",
        "own": "other materials",
        "published": "capitalised, with the full stop attached",
    }[stimuli]
    yield "one prime, next to its target"
    if len(pairs) < len(paired):
        yield f"only {len(pairs) // 2} of {len(paired) // 2} prime and target pairs"


@study.text
def methods(pairs: pd.DataFrame) -> str:
    return (
        "Following Sinclair et al. (2022), each target sentence was scored after a prime of the "
        "same structure and after the same prime in the alternative structure; no weights "
        "changed. The priming effect is the difference in the target's log probability (for a "
        "masked model, its pseudo-log-likelihood), summed over its tokens, in bits. We used "
        f"{wuglab.counted(len(pairs) // 2, 'prime and target pair')}, with "
        f"{' or '.join(OVERLAP_METHODS[name] for name in pairs['overlap'].unique())}. We averaged "
        "the effect over each target's primes, and tested it against zero over targets, or over "
        "verbs where targets shared them."
        + (" We tested the verb's boost by regression." if pairs["overlap"].nunique() > 1 else "")
    )
