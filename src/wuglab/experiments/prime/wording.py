"""What every priming run says of itself, whether it is `prime` or a study."""

from collections.abc import Iterator

import pandas as pd

from wuglab.errors import listing
from wuglab.experiments.prime.design import Setup
from wuglab.experiments.prime.lists import Lists
from wuglab.experiments.prime.prime_sets import FEWEST_SETS
from wuglab.models.parts import describe_parts
from wuglab.rendering.theme import with_short_models
from wuglab.stats.wording import counted


def by_condition(frame: pd.DataFrame) -> pd.DataFrame:
    """For a figure or a sentence, in which each condition of --learn is shown as a model."""
    if "learn" not in frame or frame["learn"].nunique() < 2:
        return frame
    return frame.assign(model=with_short_models(frame)["model"] + " (learn " + frame["learn"] + ")")


def deviations(priming: Setup) -> Iterator[str]:
    whole, used = (set(each.entries["structure"]) for each in (priming.whole, priming.lists))
    if extent(priming.lists) != extent(priming.whole):
        yield f"only {extent(priming.lists)}"
    if whole - used:
        yield f"without {listing(sorted(whole - used))}"
    if size := size_of_parts(priming):
        yield f"tests of runs that read {size} of each structure"


def notes(priming: Setup, trials: pd.DataFrame) -> Iterator[str]:
    lists, whole, control = priming.lists, priming.whole, priming.control
    if len(lists.entries) < len(whole.entries):
        yield (
            f"This run used {extent(lists)}, and primed with {listing(lists.primed, 20)}. The "
            f"whole table has {extent(whole)}, and primes of {len(whole.primed)} structures."
        )
    if control is not None:
        yield (
            "The untrained control has random weights, which are the same for all models of one "
            "shape. It predicts so badly that any prime may help it more than a trained model. So "
            "compare the two by how much they favour one structure over another. A preference that "
            "the control shares may come from words, and need not be learnt syntax."
        )
    if control is not None and len(control.entries) != len(lists.entries):
        yield f"The untrained control used {extent(control)}."
    if size := size_of_parts(priming):
        yield (
            f"A test needs several different sets of primes, so each list was split into sets of "
            f"{size}. Only the figures of the matrix and the tree use whole lists. To test whole "
            f"lists, give {FEWEST_SETS} lists or more with different primes."
        )
    if reason := why_untested(trials):
        yield reason


def why_untested(trials: pd.DataFrame) -> str:
    """What the design needs if it allows no test, and otherwise nothing."""
    intact = trials[trials["primes"] == "intact"]
    primes, tests = intact.groupby("model")[["prime_set", "matched_set"]].nunique().max()
    if primes < FEWEST_SETS:
        return (
            f"There are no tests or intervals, because they need {FEWEST_SETS} runs with different "
            f"primes and this design has {primes}. Give {FEWEST_SETS} lists with different primes, "
            f"or give each structure {FEWEST_SETS} primes or more and leave out --repeats."
        )
    if tests < FEWEST_SETS:
        return (
            f"There are no tests or intervals, because they need {FEWEST_SETS} independent test "
            f"sentences of each structure and this design has {tests}. Add test sentences, and "
            "give each matched set sentences of its own."
        )
    return ""


def methods(step_is_told: bool, priming: Setup, trials: pd.DataFrame) -> Iterator[str]:
    """`step_is_told` where the engine describes the step of adaptation."""
    design, lists, repeats = priming.design, priming.lists, priming.repeats
    yield (
        f"We primed with {counted(len(lists.primed), 'structure')} and tested on "
        f"{len(lists.tested)}, in {extent(lists)}."
    )
    if size := size_of_parts(priming):
        yield (
            "The matrix of effects is from each whole list, in the order of the stimulus table. "
            f"For tests and intervals, each list's primes were divided at random into {repeats} "
            f"sets of {size} a structure, and each set was run by itself."
        )
    else:
        more = f", and in {counted(repeats - 1, 'other order')}" if repeats > 1 else ""
        yield f"Each list's primes were read in the order of the stimulus table{more}."
    if priming.shuffled:
        yield "As a control, primes were also given with their words shuffled."
    where = f"the tokens of its region '{design.role}'" if design.role else "its tokens"
    yield (
        f"A test sentence's score was the mean surprisal of {where}, in bits (for a masked model, "
        "by pseudo-log-likelihood)."
    )
    if design.via == "context":
        yield (
            "No weights changed: a structure's primes stood before each test sentence as its "
            "context. The priming effect is the mean score after the other structures' primes, "
            "less the score after these (Sinclair et al., 2022). Comparisons on the same test "
            "sentences use the gain, which is the fall from the score with no context."
        )
    else:
        yield (
            "For each run and structure we restored the original weights and "
            f"{'adapted to the primes' if step_is_told else _step(priming, trials)}. We then froze "
            "the weights and scored every test sentence. We regressed the fall in its score on the "
            "centred score before adaptation; the adaptation effect is the intercept plus the "
            "residual (Prasad et al., 2019). Comparisons on the same test sentences use the fall "
            "itself (the gain)."
        )
    if design.conditions:
        yield describe_parts(design.conditions)
    if why_untested(trials):
        yield "The design allowed no tests, so we report means only."
        return
    yield (
        "Each mean and difference was computed for each independent set of primes, and tested "
        "over those sets by a t test. The intervals of ratios came from a linear approximation "
        "(the delta method)."
    )
    if trials.groupby(["model", "matched_set"])["prime_set"].nunique().max() > 1:
        yield (
            "Since sets of primes shared test sentences, each sentence's deviation from the mean "
            "was added to the value of one set, so that the error includes the variance among "
            "both primes and test sentences."
        )


def size_of_parts(priming: Setup) -> str:
    """How many primes of a structure a run reads, unless it reads its whole list."""
    if not priming.reads_parts(priming.lists):
        return ""
    sizes = priming.runs(priming.lists).groupby(["list", "structure", "repeat"]).size()
    return counted(sizes, "prime")


def _step(priming: Setup, trials: pd.DataFrame) -> str:
    rates = (
        (by_condition(trials) if priming.compared else trials)
        .groupby("model", sort=False)["lr"]
        .first()
    )
    each = ", ".join(f"{rate:g} for {model}" for model, rate in rates.items())
    chosen = ", chosen by perplexity on held-out text" if priming.design.lr == "auto" else ""
    if priming.design.lr is None:
        chosen = " (the default, which for an LSTM is chosen by perplexity on other text)"
    return (
        "took one step of stochastic gradient descent on each prime, on the model's own "
        "objective, with the gradient's norm clipped to 0.25 and a learning rate of "
        f"{f'{rates.iloc[0]:g}' if rates.nunique() == 1 else each}{chosen}"
    )


def extent(lists: Lists) -> str:
    primes, tests = (counted(lists.sizes(phase), phase) for phase in ("prime", "test"))
    return f"{counted(len(lists.names), 'list')}, each with {primes} and {tests} of each structure"
