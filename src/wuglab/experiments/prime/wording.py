"""What every priming run says of itself, whether it is `prime` or a study."""

from collections.abc import Iterator

import pandas as pd

from wuglab.errors import listing
from wuglab.experiments.prime.design import Design
from wuglab.experiments.prime.units import Procedure, Setup
from wuglab.experiments.prime.words import cautions


def deviations(priming: Setup) -> Iterator[str]:
    if _extent(priming.design) != _extent(priming.whole):
        yield f"only {_extent(priming.design)}"
    if absent := _left_out(priming):
        yield f"without {absent}"


def notes(priming: Setup) -> Iterator[str]:
    design, control = priming.design, priming.control
    if _extent(design) != _extent(priming.whole):
        yield f"This run used {_extent(design)}. The whole table has {_extent(priming.whole)}."
    if absent := _left_out(priming):
        yield f"This run left out {absent}."
    if control is not None and len(control.entries) != len(design.entries):
        yield f"The untrained control used {_extent(control)}."
    yield from cautions(design)
    if _has_one_run(priming):
        yield (
            "There is one run (one list in one prime order), so there are no intervals or "
            "tests: its test sentences all share the same primes and are not independent "
            "observations. Add lists, or use --repeats."
        )
    elif len(design.lists) == 1:
        yield (
            "There is one list. Intervals and tests generalise over prime orders and test "
            "sentences, but not to other primes. For that, add lists with different primes."
        )


def methods(priming: Setup, trials: pd.DataFrame, step_is_told: bool) -> Iterator[str]:
    """`step_is_told` where the engine describes the step of adaptation."""
    design, procedure = priming.design, priming.procedure
    yield (
        f"We primed with {_counted(len(design.primed), 'structure')} and tested on "
        f"{len(design.tested)}, in {_extent(design)}. Each list was run in "
        f"{_counted(procedure.repeats, 'prime order')}, "
        f"{'beginning with ' if procedure.repeats > 1 else ''}the order of the stimulus table."
    )
    if procedure.via == "context":
        yield (
            "No weights changed: a structure's primes stood before each test sentence as its "
            f"context. {_score(procedure)} The priming effect is the mean score after the other "
            "structures' primes, less the score after these (Sinclair et al., 2022)."
        )
    else:
        step = (
            "took one step of stochastic gradient descent on each prime, on the model's own "
            "objective, with the gradient's norm clipped to 0.25 and a learning rate of "
            f"{_rate(procedure, trials)}"
        )
        yield (
            "For each list, structure and order we restored the original weights and "
            f"{'adapted to the primes' if step_is_told else step}. We then froze the weights and "
            f"scored every test sentence. {_score(procedure)} We regressed the fall in this score "
            "on the centred score before adaptation; the adaptation effect is the intercept plus "
            "the residual (Prasad et al., 2019). Comparisons on the same test sentences use the "
            "fall itself."
        )
    if _has_one_run(priming):
        yield "With a single run we report means only."
    else:
        yield (
            "Each mean and difference was computed for each run (a list in one prime order) and "
            "each matched set of test sentences, and estimated as the intercept of a linear mixed "
            "model (REML) with random intercepts for run, list and set, wherever the design "
            "separates them. Ratios have their intervals by the delta method."
        )


def _score(procedure: Procedure) -> str:
    where = f"the tokens of its region '{procedure.role}'" if procedure.role else "its tokens"
    control = " As a control, primes were also given with their words shuffled."
    return (
        f"A test sentence's score was the mean surprisal of {where}, in bits (for a masked "
        f"model, by pseudo-log-likelihood).{control if procedure.shuffled else ''}"
    )


def _rate(procedure: Procedure, trials: pd.DataFrame) -> str:
    rates = trials.groupby("model", sort=False)["lr"].first()
    each = ", ".join(f"{rate:g} for {model}" for model, rate in rates.items())
    chosen = ", chosen by perplexity on held-out text" if procedure.lr == "auto" else ""
    return (f"{rates.iloc[0]:g}" if rates.nunique() == 1 else each) + chosen


def _left_out(priming: Setup) -> str:
    whole, used = (set(each.entries["structure"]) for each in (priming.whole, priming.design))
    return listing(sorted(whole - used))


def _has_one_run(priming: Setup) -> bool:
    return len(priming.design.lists) * priming.procedure.repeats == 1


def _extent(design: Design) -> str:
    primes, tests = (_span(design.sizes(phase)) for phase in ("prime", "test"))
    return f"{_counted(len(design.lists), 'list')} of {primes} primes and {tests} tests a structure"


def _counted(n: int, noun: str) -> str:
    return f"{n} {noun}{'' if n == 1 else 's'}"


def _span(sizes: pd.Series) -> str:
    low, high = sizes.min(), sizes.max()
    return str(low) if low == high else f"{low} to {high}"
