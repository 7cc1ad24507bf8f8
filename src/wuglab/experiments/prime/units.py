"""The units of work: a list's frozen scores, and its scores after one structure's primes."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, factorial
from random import Random
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

import pandas as pd

from wuglab.errors import WuglabError, require_at_least, warn
from wuglab.experiments.prime.design import Design
from wuglab.experiments.prime.words import shuffle_words, vocabulary
from wuglab.materials.markup import read_marked
from wuglab.materials.tables import Table
from wuglab.measures.adapt import choose_rate
from wuglab.measures.surprisal import surprisal
from wuglab.models.spec import ModelSpec
from wuglab.options import StartToken
from wuglab.runs.plan import Job, Tables, Unit

if TYPE_CHECKING:
    from wuglab.models.model import Model

_ENOUGH_RUNS = 5
_TOKENS_A_WORD = 1.2
_chosen_rates: WeakKeyDictionary[Model, dict[tuple[str, str, int], float]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Procedure:
    via: Literal["weights", "context"] = "weights"
    lr: float | Literal["auto"] | None = None  # None is the rate of the model's family
    held_out: Table | None = None
    repeats: int = 1
    role: str | None = None
    shuffled: Collection[str] = ()  # the structures that also prime with their words shuffled
    seed: int = 0
    start_token: StartToken = "auto"


def settle_repeats(design: Design, repeats: int | None, runs: int = _ENOUGH_RUNS) -> int:
    """By default enough prime orders for `runs` runs; never more than there are orders."""
    fewest = int(design.sizes("prime").min())
    possible = factorial(min(fewest, 12))
    if repeats is None:
        return min(ceil(runs / len(design.lists)), possible)
    require_at_least("repeats", repeats, 1)
    if repeats > possible:
        warn(
            f"A structure has only {fewest} primes in a list, so {repeats} repeats would count the "
            f"same order twice. Running {possible}. For more runs, add lists."
        )
    return min(repeats, possible)


def priming_units(design: Design, procedure: Procedure, model: ModelSpec) -> list[Unit]:
    tests = {name: _scored_columns(design.tests(name)) for name in design.lists}
    units = [
        Unit(model, ("frozen", name), partial(_frozen, name, tests[name], procedure))
        for name in design.lists
    ]
    for labels, primes in _prime_sets(design, procedure):
        work = partial(_primed, labels, primes, tests[str(labels["list"])], procedure)
        units.append(Unit(model, tuple(labels.values()), work))
    return units


def workload(design: Design, procedure: Procedure) -> int:
    """For one model, as Plan.workload counts it."""
    words = design.entries.assign(n=design.entries["text"].str.split().str.len() + 1)
    tests = words.loc[words["phase"] == "test", "n"].sum()
    primes = words[words["phase"] == "prime"].groupby("structure")["n"].sum()
    cost = primes * (10 if procedure.via == "weights" else 1) + tests
    a_repeat = cost.sum() + cost[cost.index.isin(procedure.shuffled)].sum()
    return int(_TOKENS_A_WORD * (tests + procedure.repeats * a_repeat))


def score(
    tests: Table, model: Model, start_token: StartToken, role: str | None = None
) -> pd.DataFrame:
    """Each row's summed surprisal and its number of tokens, in the sentence or at a role."""
    if role is None:
        scores = surprisal(tests, model, by="sentence", start_token=start_token)
    else:
        scores = surprisal(tests, model, by="role", start_token=start_token)
        scores = scores[scores["role"] == role]
    marked = ["unknown"] if model._vocabulary.closed else []
    return scores[["row", "surprisal", "n_tokens", *marked]].reset_index(drop=True)


def _prime_sets(
    design: Design, procedure: Procedure
) -> Iterator[tuple[dict[str, str | int], Table]]:
    words = vocabulary(design.entries["text"])
    for name in design.lists:
        for structure in design.primed:
            primes = design.primes(name, structure)
            # The same orders for every structure, so that matched primes stay matched.
            orders = _orders(len(primes), procedure.repeats, Random(f"{procedure.seed} {name}"))
            for repeat, order in enumerate(orders, 1):
                labels: dict[str, str | int] = {"list": name, "primed": structure, "repeat": repeat}
                intact = primes.subset(order)
                yield labels | {"primes": "intact"}, intact
                if structure in procedure.shuffled:
                    random = Random(f"{procedure.seed} {name} {structure} {repeat}")
                    shuffled = [
                        shuffle_words(text, random, words) for text in intact.texts("sentence")
                    ]
                    yield labels | {"primes": "shuffled"}, intact.with_columns(sentence=shuffled)


def _orders(n: int, repeats: int, random: Random) -> list[tuple[int, ...]]:
    """Different orders, the first of them the file's."""
    orders = {tuple(range(n)): None}
    while len(orders) < min(repeats, factorial(n)):
        orders[tuple(random.sample(range(n), n))] = None
    return list(orders)


def _scored_columns(tests: Table) -> Table:
    return replace(tests, frame=tests.frame.filter(["sentence", "context"]))


def _frozen(list_name: str, tests: Table, procedure: Procedure, job: Job) -> Tables:
    scores = score(tests, job.model, procedure.start_token, procedure.role)
    return {"frozen": scores.assign(list=list_name)}


def _primed(
    labels: dict[str, str | int], primes: Table, tests: Table, procedure: Procedure, job: Job
) -> Tables:
    model, start_token = job.model, procedure.start_token
    if procedure.via == "context":
        scores = score(
            _after(primes.texts("sentence"), tests, model, start_token),
            model,
            start_token,
            procedure.role,
        )
        return {"primed": scores.assign(**labels)}
    rate = _rate(procedure, model)
    with model.adapted(primes, lr=rate, seed=job.seed, start_token=start_token):
        scores = score(tests, model, start_token, procedure.role)
    return {"primed": scores.assign(**labels, lr=rate)}


def _after(primes: list[str], tests: Table, model: Model, start_token: StartToken) -> Table:
    """The tests with the primes before them. Primes that fall out of the window are refused."""
    from wuglab.models.encoding import encode

    own = tests.texts("context") if tests.has("context") else [""] * len(tests)
    contexts = [" ".join([*primes, context]).strip() for context in own]
    texts = [f"{c} {test.text}" for c, test in zip(contexts, read_marked(tests), strict=True)]
    encodings = encode(model, texts, start_token=start_token, scoring=True)
    longest = max(len(encoding.ids) for encoding in encodings)
    if longest > model.max_tokens:
        raise WuglabError(
            f"{len(primes)} primes and a test sentence of {tests.name} make {longest} tokens, and "
            f"{model.label} sees {model.max_tokens} at once. Spread the primes over more lists."
        )
    return tests.with_columns(context=contexts)


def _rate(procedure: Procedure, model: Model) -> float:
    if procedure.lr != "auto":
        return model._default_rate if procedure.lr is None else procedure.lr
    assert procedure.held_out is not None
    known = _chosen_rates.setdefault(model, {})
    key = (procedure.held_out.checksum, procedure.start_token, procedure.seed)
    if key not in known:
        known[key] = choose_rate(
            procedure.held_out, model, seed=procedure.seed, start_token=procedure.start_token
        )
    return known[key]
