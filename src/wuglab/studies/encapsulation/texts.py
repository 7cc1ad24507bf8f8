"""The report's sentences. "Reliable" is significant after correction."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

import wuglab

from .materials import QUICK_INTERVENED
from .tables import CHOICES, KEYS, head_names, of
from .trials import CLIP, SOURCES
from .verdicts import ALPHA, PERMUTATIONS, VERDICTS

# A family of tests, what it compares, and the words for a positive and a negative result.
FURTHER = [
    ("main", "Attention to the dependent in plausible sentences", "higher", "lower"),
    ("lure", "Attention to the lure in plausible sentences", "higher", "lower"),
    ("overtaking", "The lure against the dependent, in implausible sentences", "ahead", "behind"),
    ("control, order:critical", "The effect against that in control pairs", "above", "below"),
    ("rare, rare_vs_implausible", "Rare dependents against implausible ones", "ahead", "behind"),
    ("covariates", "The effect with all covariates held constant", "positive", "negative"),
    ("rating", "The slope of attention on the ratings", "positive", "negative"),
    *(
        (name, f"The cost of {name} sentences, against the layer's other heads", "higher", "lower")
        for how in ("ablation in", "patch into")
        for name in (f"{how} plausible", f"{how} implausible")
    ),
]


def answer(tests: pd.DataFrame, equivalence: pd.DataFrame, settings: Any) -> Iterator[str]:
    main = _signed(of(tests, "main"))
    if main.empty:
        if len(rated := _signed(of(tests, "rating"))):
            yield _finding(rated, "The slope of attention on the ratings", "positive", "negative")
        return
    moved = main[main["sign"] != 0]
    where = "; ".join(f"{name}: {_and(own['relation'])}" for name, own in _models(moved))
    yield (
        f"Attention differs reliably between plausible and implausible sentences in {len(moved)} "
        f"of {len(main)} tests of a relation's head{f' ({where})' if where else ''}."
    )
    parts = []
    control = _signed(of(tests, "control, order:critical"))
    if len(controlled := moved.merge(control, on=KEYS)):
        parts.append(
            f"in {controlled['sign_x'].eq(controlled['sign_y']).sum()} of those the difference "
            "reliably exceeds that between two plausible control sentences"
        )
    if rest := len(main) - len(moved):
        parts.append(
            f"in {equivalence['verdict'].eq('encapsulated').sum()} of the {rest} with no reliable "
            f"difference, any effect is shown to lie within ±{settings.bound:g} logits"
        )
    if parts:
        yield f"{'; '.join(parts).capitalize()}."


def findings(
    tests: pd.DataFrame, attention: pd.DataFrame, every_head: pd.DataFrame
) -> Iterator[str]:
    for family, *words in FURTHER:
        if len(rows := _signed(of(tests, family))):
            yield _finding(rows, *words)
        if family == "overtaking":
            yield from _always_ahead(rows[rows["sign"] > 0], attention)
    if every_head.empty:
        return
    counts = [
        f"in {name}, " + _and(f"{own['verdict'].eq(v).sum()} {v}" for v in VERDICTS)
        for name, own in _models(every_head[~every_head["chosen"]])
    ]
    yield f"Tests of another head on a relation: {'; '.join(counts)}."
    main = _signed(of(tests, "main"))[[*KEYS, "sign"]]
    others = _signed(of(tests, *CHOICES)).merge(main, on=KEYS, suffixes=("", "_main"))
    outcomes = {1: "positive", -1: "negative", 0: "not reliable"}
    changes = [
        f"in {name} the {row.relation} effect is {outcomes[row.sign]} ({row.family})"
        for name, own in _models(others[others["sign"] != others["sign_main"]])
        for row in own.itertuples()
    ]
    yield f"Under other choices of method, {'; '.join(changes) or 'no conclusion changes'}."


def methods(
    attention: pd.DataFrame,
    chosen: pd.DataFrame,
    tests: pd.DataFrame,
    relations: wuglab.Relations,
    settings: Any,
    stimuli: str,
) -> Iterator[str]:
    items = attention[attention["condition"] == "plausible"].groupby("relation", sort=False)["item"]
    yield (
        "Following McGee and Blank (2024), we asked whether plausibility changes the attention of "
        "heads specialised for a syntactic relation."
    )
    if pairs := _and(f"{n} for {relation}" for relation, n in items.nunique().items()):
        yield f"Minimal pairs ({pairs}) differed in whether the dependent was plausible."
    if stimuli == "bundled":
        yield (
            "The sentences are wuglab's: model-written, fixed before any attention was measured, "
            "and not normed on people."
        )
    yield relations.methods(chosen)
    yield (
        f"Weights were clipped to [{CLIP:g}, 1 − {CLIP:g}] and logit-transformed. Word "
        f"frequencies, on the Zipf scale, came from {settings.frequency}."
    )
    families = tests["family"].unique()
    for family, text in METHODS.items():
        if any(name.startswith(family) for name in families):
            choices = _and(name for name in CHOICES if name in families)
            yield text.format(bound=settings.bound, choices=choices)


def deviations(model: str, chosen: pd.DataFrame) -> Iterator[str]:
    heads = chosen[chosen["model"] == model]
    masked, started = heads["kind"].iloc[0] == "masked", heads["start_token"].iloc[0] != "none"
    if len(other := heads[~heads["published"]]):
        named = _and(other["relation"] + " " + head_names(other))
        yield f"other heads ({named}), held to those of the paper's {'BERT' if masked else 'GPT-2'}"
    if started != masked:
        yield "with a start token" if started else "without a start token"


def notes(
    scores: pd.DataFrame, frequencies: pd.DataFrame, settings: Any, size: str
) -> Iterator[str]:
    if size == "quick" and settings.interventions:
        yield (
            f"This quick run ablated and patched at most {QUICK_INTERVENED} pairs a relation, "
            "evenly spaced through the table. --size paper uses them all."
        )
    elif size == "quick":
        yield "This quick run left out ablation and patching. Add --interventions, or --size paper."
    used = settings.frequency == "subtlex-us" or SOURCES["subtlex-us"] in frequencies
    if settings.language == "en" and not used:
        yield (
            "The robustness table lacks the paper's frequencies, SUBTLEX-US. It gains them once "
            "`wuglab data subtlex-us` has fetched them."
        )
    if len(scores) and scores["scored_on"].eq("stimuli").any():
        yield (
            "Where no treebank was searched, a head's specialisation is its mean attention along "
            "the relation in the stimuli, over both conditions; it also picks the runner-up. "
            "Sentences of one shape cannot tell a syntactic head from one that attends a fixed "
            "distance away. For scores from parsed text, add --treebank ud-english-ewt."
        )


def _finding(tests: pd.DataFrame, subject: str, positive: str, negative: str) -> str:
    words, parts = {1: positive, -1: negative, 0: "no reliable difference"}, []
    for name, own in _models(tests):
        found = own.groupby("sign")["relation"].agg(_and)
        said = "; ".join(f"{words[sign]} for {found[sign]}" for sign in words if sign in found)
        parts.append(f"In {name}: {said}.")
    return f"{subject}. {' '.join(parts)}"


def _always_ahead(ahead: pd.DataFrame, attention: pd.DataFrame) -> Iterator[str]:
    """A lure that leads in plausible sentences too may lead by its position, not its meaning."""
    rows = attention[attention["condition"] == "plausible"].merge(ahead[KEYS])
    means = rows.dropna(subset="lure_attention").groupby(KEYS, sort=False, as_index=False)
    always = means[["lure_attention", "attention"]].mean().query("lure_attention > attention")
    for name, own in _models(always):
        yield f"In {name} the lure leads in plausible sentences too, for {_and(own['relation'])}."


def _signed(tests: pd.DataFrame) -> pd.DataFrame:
    reliable = tests["p_adjusted"] < ALPHA
    return tests.assign(sign=(np.sign(tests["estimate"]) * reliable).astype(int))


def _models(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each model's rows, under its name without the owner's if that tells them apart."""
    short = rows["model"].map(lambda name: name.rpartition("/")[2])
    names = short if short.nunique() == rows["model"].nunique() else rows["model"]
    return ((str(name), own) for name, own in rows.groupby(names, sort=False))


def _and(words: Iterable[str]) -> str:
    words = list(words)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


METHODS = {
    "main": "The main analysis regressed the logit on plausibility (1 or 0) and the dependent's "
    "frequency, with an intercept for each item, by REML, or by least squares where that was "
    "singular. Each analysis was corrected over a model's relations. We repeated it with one "
    "choice changed at a time: {choices}. The runner-up is the most specialised other head in the "
    "same direction. Value-norm weighting multiplies each weight by the norm of the vector that "
    "the head passes on (Kobayashi et al. 2020) and scales the row to sum to one. In every head we "
    "also took each item's difference in logit attention, and controlled the family-wise error "
    f"over a relation's heads by the largest t of {PERMUTATIONS:,} random sign flips of whole "
    "items; their tests of equivalence, against ±{bound:g} logits, were Holm-corrected.",
    "lure": "The lure analysis put the lure, and its frequency, in the dependent's place; a paired "
    "t test compared lure with dependent in implausible sentences.",
    "control": "In control pairs the same change of words leaves the sentence plausible; we tested "
    "its interaction with the kind of pair.",
    "rare": "A third condition had a plausible but rare dependent. Successive-difference contrasts "
    "compared it with the other two, with and without surprisal as a covariate; frequency, being "
    "the manipulation, was left out.",
    "covariates": "We refitted the main analysis with the surprisal of the relation's later word, "
    "the cosine of the two words' input embeddings and their number of tokens, leaving out a "
    "covariate that did not vary.",
    "rating": "Ratings took the place of the two-level condition, with frequency alone and with "
    "the surprisal of the later word, the words' similarity and their token count.",
    "ablation": "We set each head of the tested head's layer to zero in turn, and separately "
    "replaced its attention pattern with that from the other sentence of the pair, where their "
    "tokens lined up. The measure was the surprisal of the governor plus that of the dependent for "
    "a masked model, and of the words from the attending one onward for a causal model. A paired t "
    "test over items compared the tested head's change with the mean of the others', in each "
    "condition.",
}
