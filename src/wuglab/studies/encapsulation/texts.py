"""The report's sentences. "Reliable" is significant after correction."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

import wuglab

from .accounts import CALIPER, tells_apart
from .materials import QUICK_INTERVENED
from .tables import CHOICES, KEYS, TOO_COLLINEAR, head_names, of, opposed
from .trials import CLIP, SOURCES
from .verdicts import PERMUTATIONS

# A family of tests, what it compares, and the words for a positive and a negative result.
FURTHER = [
    ("main", "Attention to the dependent in plausible sentences", "higher", "lower"),
    ("lure", "Attention to the lure in plausible sentences", "higher", "lower"),
    ("overtaking", "The lure against the dependent, in implausible sentences", "ahead", "behind"),
    ("control, order:critical", "The effect against that in control pairs", "above", "below"),
    ("matched", "Rare against implausible dependents, at equal surprisal", "ahead", "behind"),
    ("predictability", "Usual dependents against rare ones, both plausible", "ahead", "behind"),
    ("covariates", "The effect with all covariates held constant", "positive", "negative"),
    ("rating", "The slope of attention on the ratings", "positive", "negative"),
    *(
        (name, f"The cost of {name} sentences, against the layer's other heads", "higher", "lower")
        for how in ("ablation in", "patch into")
        for name in (f"{how} plausible", f"{how} implausible")
    ),
]


def answer(judged: pd.DataFrame, accounts: pd.DataFrame, chosen: pd.DataFrame) -> Iterator[str]:
    if (main := of(judged, "main")).empty:
        if len(rated := of(judged, "rating")):
            yield _finding(rated, "The slope of attention on the ratings", "positive", "negative")
        return
    moved = main[main["sign"] != 0]
    yield (
        f"Of {len(main)} tests of a relation's head, {sum(main['sign'] > 0)} find reliably more "
        f"attention in plausible sentences than in implausible ones, and {sum(main['sign'] < 0)} "
        f"less{_in_every_set(moved, main['sets'].max())}."
    )
    if where := _where(main[opposed(main)]):
        yield f"The direction of the effect depends on the set in {opposed(main).sum()} ({where})."
    if not tells_apart(accounts, chosen):
        yield (
            "Whether the heads follow plausibility or only predictability is left open, for want "
            "of plausible words as surprising as the implausible ones."
        )
        return
    sense = accounts[accounts["responds_to"].isin(["plausibility", "both"])]
    sense = sense.rename(columns=lambda name: name.removeprefix("plausibility_"))
    usual = accounts["responds_to"].isin(["predictability", "both"]).sum()
    yield (
        f"Of the {len(accounts)} in which rare words could be matched with implausible ones in "
        f"surprisal, {usual} are shown to respond to predictability, and {len(sense)} to "
        f"plausibility beyond it{_in_every_set(sense, accounts['plausibility_sets'].max())}."
    )


def findings(
    judged: pd.DataFrame,
    attention: pd.DataFrame,
    covariates: pd.DataFrame,
    equivalence: pd.DataFrame,
    head_verdicts: pd.DataFrame,
) -> Iterator[str]:
    for family, *words in FURTHER:
        rows = of(judged, family)
        if family == "covariates" and len(rows):
            separable = covariates["separable"].to_numpy()
            yield from _inseparable(rows[~separable])
            rows = rows[separable]
        if len(rows):
            yield _finding(rows, *words)
        if family == "overtaking":
            yield from _always_ahead(rows[rows["sign"] > 0], attention)
    if head_verdicts.empty:
        return
    yield from _small_effects(equivalence)
    for name, own in _models(head_verdicts):
        yield _head_counts(name, own.select_dtypes("number").sum())
    main = of(judged, "main")[[*KEYS, "sign"]]
    others = of(judged, *CHOICES).merge(main, on=KEYS, suffixes=("", "_main"))
    outcomes = {1: "positive", -1: "negative", 0: "not reliable"}
    changes = [
        f"in {name} the {row.relation} effect is {outcomes[row.sign]} ({row.family})"
        for name, own in _models(others[others["sign"] != others["sign_main"]])
        for row in own.itertuples()
    ]
    said = "; ".join(changes) or "no conclusion changes"
    yield f"Under other choices of method, on all the items together, {said}."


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
    if stimuli == "dtfit":
        yield (
            "The sentences and their mean typicality ratings are DTFit's (Vassallo et al. 2018), "
            "as cleaned by Kauf et al. (2023)."
        )
    if (sets := attention["stimulus_set"].nunique()) > 1:
        yield f"Tests were made of all {sets} sets of items together, and again of each."
    yield relations.methods(chosen)
    yield (
        f"Weights were clipped to [{CLIP:g}, 1 − {CLIP:g}] and logit-transformed. Word "
        f"frequencies, on the Zipf scale, came from {settings.frequency}."
    )
    families = tests["family"].unique()
    for family, text in METHODS.items():
        if any(name.startswith(family) for name in families):
            choices = _and(name for name in CHOICES if name in families)
            yield text.format(bound=settings.bound, choices=choices, caliper=CALIPER)


def deviations(model: str, chosen: pd.DataFrame) -> Iterator[str]:
    heads = chosen[chosen["model"] == model]
    masked, started = heads["kind"].iloc[0] == "masked", heads["start_token"].iloc[0] != "none"
    if len(other := heads[~heads["published"]]):
        named = _and(other["relation"] + " " + head_names(other))
        yield f"other heads ({named}), held to those of the paper's {'BERT' if masked else 'GPT-2'}"
    if started != masked:
        yield "with a start token" if started else "without a start token"


def notes(
    scores: pd.DataFrame,
    frequencies: pd.DataFrame,
    design: pd.DataFrame,
    settings: Any,
    size: str,
    stimuli: str,
    intervened: pd.DataFrame,
) -> Iterator[str]:
    if stimuli == "bundled" and design["stimulus_set"].nunique() == 1:
        yield (
            "This run has one of the three sets of items. Sets 2 and 3 are built to tell "
            "plausibility from predictability. Add --sets 1,2,3, or --size paper."
        )
    elif stimuli == "bundled" and len(intervened):
        yield "Ablation and patching took the first set only."
    if size == "quick" and settings.interventions:
        yield (
            f"This quick run ablated and patched at most {QUICK_INTERVENED} pairs a relation, "
            "evenly spaced through the table. --size paper uses them all."
        )
    elif size == "quick":
        yield "This quick run left out ablation and patching. Add --interventions, or --size paper."
    elif intervened.empty:
        yield "This run left out ablation and patching."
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
    words, parts = (
        {
            1: positive,
            -1: negative,
            2: "opposite results in different sets",
            0: "no reliable difference",
        },
        [],
    )
    for name, own in _models(tests):
        counts = own["holds_in"].astype(str) + " of " + own["sets"].astype(str)
        counted = (own["sign"] != 0) & own["sets"].notna() & (tests["sets"].fillna(1).max() > 1)
        named = own["relation"].mask(counted, own["relation"] + " (" + counts + " sets)")
        found = (
            named.mask(opposed(own), own["relation"])
            .groupby(own["sign"].mask(opposed(own), 2))
            .agg(_and)
        )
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


def _in_every_set(results: pd.DataFrame, most_sets: int) -> str:
    if pd.isna(most_sets) or most_sets < 2:
        return ", on one set of items" if pd.notna(most_sets) else ""
    every = (results["holds_in"] == results["sets"]) & (results["sets"] > 1)
    return f" ({every.sum()} of these in every set of items)" if len(results) else ""


def _where(rows: pd.DataFrame) -> str:
    return "; ".join(f"{name}: {_and(own['relation'])}" for name, own in _models(rows))


def _inseparable(rows: pd.DataFrame) -> Iterator[str]:
    if where := _where(rows):
        yield (
            f"Plausibility and its covariates overlap too far to be told apart ({where}): within "
            f"items its variance inflation is {TOO_COLLINEAR} or more."
        )


def _small_effects(equivalence: pd.DataFrame) -> Iterator[str]:
    for name, own in _models(equivalence[equivalence["verdict"] != "penetrable"]):
        for head in own.itertuples():
            yield (
                f"In {name} the {head.relation} head is {head.verdict}: its effect is shown to be "
                f"small in {head.sets_within_bound} of {head.sets} set(s), and encapsulation needs "
                "that, with power, in each of two or more."
            )


def _head_counts(name: str, n: pd.Series) -> str:
    def counted(side: str) -> str:
        among = {"in_every_set": "in every set", "beyond_controls": "beyond the controls"}
        parts = [
            f"{n[key]:.0f} {said}" for end, said in among.items() if (key := f"{side}_{end}") in n
        ]
        return f"{n[side]:.0f}" + (f" ({', '.join(parts)})" if parts and n[side] else "")

    total = n["penetrable"] + n["encapsulated"] + n["undecided"]
    return (
        f"Of {total:.0f} tests of any head on a relation in {name}, {n['penetrable']:.0f} find "
        f"it penetrable. Over all items, plausible sentences get more attention in "
        f"{counted('more')} and less in {counted('less')}. "
        f"{n['powered']:.0f} had the power to show encapsulation, and "
        f"{n['encapsulated']:.0f} did."
    )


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
    "items; their tests of equivalence, against ±{bound:g} logits, were Holm-corrected. A head "
    "counted as encapsulated only if it passed in each of two or more sets, each with 80% power "
    "for an effect at the bound.",
    "lure": "The lure analysis put the lure, and its frequency, in the dependent's place; a paired "
    "t test compared lure with dependent in implausible sentences.",
    "control": "In control pairs the same change of words leaves the sentence plausible; we tested "
    "its interaction with the kind of pair.",
    "rare": "A third condition had a plausible but rare dependent. Successive-difference contrasts "
    "compared it with the other two, with and without surprisal as a covariate; frequency, being "
    "the manipulation, was left out.",
    "matched": "To tell plausibility from predictability, we took each item's differences between "
    "sentences that differ in the dependent alone. Rare minus implausible, where their surprisals "
    "lay within {caliper} bits, was regressed on the difference in surprisal, and the intercept "
    "tested; plausible minus rare had a paired t test. Surprisal was the tested model's, of the "
    "dependent: masked, or for a causal model summed through the governor if that came later.",
    "covariates": "We refitted the main analysis with the surprisal of the dependent, "
    "the cosine of the two words' input embeddings and their number of tokens, leaving out a "
    "covariate that did not vary.",
    "rating": "Ratings took the place of the two-level condition, with frequency alone and with "
    "the dependent's surprisal, the words' similarity and their token count.",
    "ablation": "We set each head of the tested head's layer to zero in turn, and separately "
    "replaced its attention pattern with that from the other sentence of the pair, where their "
    "tokens lined up. The measure was the surprisal of the governor plus that of the dependent for "
    "a masked model, and of the words from the attending one onward for a causal model. A paired t "
    "test over items compared the tested head's change with the mean of the others', in each "
    "condition.",
}
