"""The report's sentences. "Reliable" is significant after correction."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

import wuglab
from wuglab import Result, Results

from .every_head import PERMUTATIONS
from .materials import PAIR
from .published import relation_of
from .routes import INPUT
from .sets import PAPER_SET, estimated, in_paper_design
from .tables import CHOICES, head_names
from .trials import CALIPER, CLIP, KEYS

# The families of tests that neither a claim nor a short table shows.
FURTHER = {
    "control, order:critical": "the effect of plausibility beyond that in control pairs",
    "rating": "the slope of attention on the ratings",
    **{
        f"{how} {condition}": f"the extra surprisal in {condition} sentences when the head is "
        f"{done}, beyond that for the layer's other heads,"
        for how, done in [("ablation in", "silenced"), ("patch into", "patched")]
        for condition in PAIR
    },
}
_CAUSES = {
    "predictability": "how predictable a word is",
    "plausibility": "plausibility, beyond predictability",
}


def tells_apart(accounts: pd.DataFrame, chosen: pd.DataFrame) -> bool:
    """Whether enough heads were tested on matched items for the answer to speak of them."""
    return 2 * len(accounts) >= len(chosen)


def example(design: pd.DataFrame) -> Iterator[str]:
    pairs = design[design["condition"].isin(PAIR)]
    rows = pairs if len(pairs) else design
    rows = rows[["relation", "item"]].head(1).merge(rows).drop_duplicates("condition")
    for row in rows.astype({"condition": object}).fillna({"condition": ""}).itertuples():
        yield f"{row.condition or 'sentence'}: {row.sentence}"


def answer(judged: Results, accounts: pd.DataFrame, chosen: pd.DataFrame) -> Iterator[str]:
    if not (main := estimated(judged, "main")):
        yield from findings(judged)
        return
    as_in_paper = estimated(judged, in_paper_design("main"))
    first = as_in_paper or main
    where = f" on set {PAPER_SET}, which has the paper's design" if as_in_paper else ""
    if first.where(significant=True):
        doubt = ", but this may be because implausible words are less predictable"
        cause = "" if tells_apart(accounts, chosen) else doubt
        yield f"The heads treat plausible and implausible sentences differently{where}{cause}."
    else:
        yield f"This run does not show that they do{where}. Nor does it show that they do not."
    for model, results in first.by("model").items():
        yield f"In {model}, {_directions(results, _with_means, bounded=True)}"
    if len(first) == 1:
        yield f"On the scale that was tested, the difference is {first.one().describe_size()}."
    if as_in_paper:
        for model, results in main.by("model").items():
            found = _directions(results, relation_of)
            yield f"Over all sets of items together, in {model}, {found}"
    if opposed := main.where(opposed=True):
        yield f"The direction depends on the set of items for {_heads(opposed)}."
    elif every := Results(each for each in main if each["holds_in"] == each["sets"] > 1):
        yield f"The effect is found in every set of items for {_heads(every)}."
    for choice, others in _under_other_choices(judged, lambda a, b: a.sign * b.sign < 0):
        yield f"The effect is reversed for {_heads(others)} {choice}."
    if tells_apart(accounts, chosen):
        for cause, words in _CAUSES.items():
            if heads := Results(accounts).where(responds_to=[cause, "both"]):
                yield f"For {_heads(heads)}, the head is shown to respond to {words}."


def _directions(results: Results, name: Callable[[Result], str], bounded: bool = False) -> str:
    """One or more sentences, of which the first lacks its capital.

    With `bounded`, effects within the bound are named as such, as the claims name them.
    """
    first, *others = results.clauses(
        name,
        "the link is stronger in plausible than in implausible sentences for",
        "the link is weaker in plausible than in implausible sentences for",
        "no difference is shown for",
        "the link is about equally strong for" if bounded else "",
    )
    return ". ".join([first, *(other[0].upper() + other[1:] for other in others)]) + "."


def _with_means(result: Result) -> str:
    means = f"{result.first_mean:.1%} against {result.second_mean:.1%}"
    return f"{relation_of(result)} ({means} of attention)"


def _heads(results: Results) -> str:
    return results.describe_in_models(relation_of)


def _under_other_choices(
    judged: Results, differs: Callable[[Result, Result], bool]
) -> Iterator[tuple[str, Results]]:
    """For each choice of method, in words, the results that differ so from the main analysis."""
    main = {(each.model, each["relation"]): each for each in estimated(judged, "main")}
    for choice, words in CHOICES.items():
        if others := Results(
            each
            for each in judged.where(family=choice).tested
            if differs(main.get((each.model, each["relation"]), Result()), each)
        ):
            yield words, others


def findings(judged: Results) -> Iterator[str]:
    for family, subject in FURTHER.items():
        for model, results in estimated(judged, family).tested.by("model").items():
            signs = results.describe_signs(relation_of, "positive", "negative", "not reliable")
            yield f"In {model}, over all items, {subject} is {signs}."


def methods(
    attention: pd.DataFrame,
    chosen: pd.DataFrame,
    accounts: pd.DataFrame,
    judged: Results,
    relations: wuglab.Relations,
    settings: Any,
    stimuli: str,
) -> Iterator[str]:
    items = attention[attention["condition"] == "plausible"].groupby("relation", sort=False)["item"]
    counts = items.nunique().reset_index().to_dict("records")
    if pairs := wuglab.joined(f"{row['item']} for {relation_of(row)}" for row in counts):
        yield (
            f"Following McGee and Blank (2024), minimal pairs ({pairs}) differed in whether the "
            "dependent was plausible."
        )
    if stimuli == "dtfit":
        yield "Sentences and ratings are DTFit's (Kauf et al., 2023; Vassallo et al., 2018)."
    if (sets := attention["stimulus_set"].nunique()) > 1:
        yield f"Tests were made of all {sets} sets of items together, and again of each."
    if judged.where(family=in_paper_design("main")):
        yield f"The paper's claims were judged on set {PAPER_SET}, which has its design."
    yield relations.methods(chosen)
    source = _FREQUENCIES.get(settings.frequency, settings.frequency)
    yield (
        f"Weights were clipped to [{CLIP:g}, 1 − {CLIP:g}] and logit-transformed. Word "
        f"frequencies, on the Zipf scale, came from {source}. Each analysis was "
        "corrected over a model's relations."
    )
    for family, text in METHODS.items():
        if judged.where(family=family):
            yield text
            if family == "main" and sets > 1:
                yield (
                    "To count as encapsulated, a head needed an effect that was shown to lie "
                    f"within ±{settings.bound:g} logits in each of two or more sets, each with 80% "
                    "power."
                )
            if family == "matched" and not tells_apart(accounts, chosen):
                yield "Most heads had too few such items for this test, so we drew no conclusion."


_FREQUENCIES = {
    "wordfreq": "wordfreq (Speer, 2022)",
    "subtlex-us": "SUBTLEX-US (Brysbaert & New, 2009)",
}
# For each family of tests that was run.
METHODS = {
    "main": "We regressed the logit on plausibility and frequency, with an intercept for each "
    "item. All heads were also tested by permutation: we reversed the sign of each item's "
    f"difference at random, {PERMUTATIONS:,} times, and compared each head's t with the largest t "
    "of each permutation. "
    "Value-norm weighting, a check of robustness, follows Kobayashi et al. (2020).",
    "control, order:critical": "In control pairs the same change of words leaves the sentence "
    "plausible; we tested its interaction with the kind of pair.",
    "matched": "To tell plausibility from predictability, we took the difference between a rare "
    f"and an implausible dependent whose surprisals lay within {CALIPER} bits, regressed it on the "
    "difference in surprisal, and tested the intercept.",
    "covariates": "Further covariates were the cosine of the two words' input embeddings, their "
    "number of tokens, and the dependent's surprisal for the tested model (for a causal model, "
    "summed through the governor if that came later).",
    INPUT: "To trace an effect, we ran each sentence with the head's query, its key, the other "
    "keys, or one word's state at one layer taken from the pair's other sentence, and averaged the "
    "change in the logit over both directions. The first set suggested an input, a word and a "
    "layer, and t tests on the other sets tested them. Items that exchange their nouns were "
    "averaged first, so that the nouns' own effects cancel.",
    "ablation in plausible": "We set each head of the tested head's layer to zero, or gave it its "
    "attention pattern from the pair's other sentence. A paired t test compared the tested head "
    "with the mean of the others, on the surprisal of governor and dependent (masked models) or of "
    "the words from the attending one onward (causal models).",
}


def deviations(model: str, chosen: pd.DataFrame) -> Iterator[str]:
    heads = chosen[chosen["model"] == model]
    masked, started = heads["kind"].iloc[0] == "masked", heads["start_token"].iloc[0] != "none"
    if len(other := heads[~heads["published"]]):
        named = wuglab.joined(other["relation"] + " " + head_names(other))
        yield f"other heads ({named}), held to those of the paper's {'BERT' if masked else 'GPT-2'}"
    if started != masked:
        yield "with a start token" if started else "without a start token"


def notes(
    judged: Results,
    attention: pd.DataFrame,
    accounts: pd.DataFrame,
    chosen: pd.DataFrame,
    intervened: pd.DataFrame,
    stimuli: str,
) -> Iterator[str]:
    if not tells_apart(accounts, chosen):
        in_part = stimuli == "bundled" and set(attention["stimulus_set"]) == {PAPER_SET}
        yield (
            "This run cannot tell plausibility from predictability, because too few of its "
            "sentences have a word that is plausible but unexpected."
            + (" The whole study adds sentences that have one." if in_part else "")
        )
    if stimuli == "bundled" and attention["stimulus_set"].nunique() == 1:
        yield (
            "The whole study has three sets of model-written sentences. This run uses one, and the "
            "others can give other results."
        )
    signs = {(each.model, each["relation"]): each.sign for each in estimated(judged, "main")}
    controls = judged.where(family="control, order:critical").tested
    if weak := Results(
        c for c in controls if signs.get((c.model, c["relation"]), 0) not in (0, c.sign)
    ):
        yield (
            f"For {_heads(weak)}, the effect is not shown to be larger than in control pairs, "
            "which are other sentences that stay plausible when their words are changed in the "
            "same way. So it may be due to the words themselves and not to plausibility."
        )
    for differs, says in [
        (lambda main, other: main.sign and not other.sign, "The effect is no longer reliable"),
        (lambda main, other: other.sign and not main.sign, "A reliable effect appears"),
    ]:
        for choice, others in _under_other_choices(judged, differs):
            yield f"{says} for {_heads(others)} {choice}."
    plausible = attention[attention["condition"] == "plausible"].dropna(subset="lure_attention")
    means = plausible.groupby(KEYS)[["lure_attention", "attention"]].mean()
    always = means.index[means["lure_attention"] > means["attention"]]
    ahead = judged.where(family="overtaking", sign=1)
    if named := Results(each for each in ahead if (each.model, each["relation"]) in always):
        yield (
            f"For {_heads(named)}, the lure gets more attention than the dependent in plausible "
            "sentences too, so this may be due to its position and not its meaning."
        )
    if len(intervened) and stimuli == "bundled":
        yield "Ablation and patching used one set of items."
