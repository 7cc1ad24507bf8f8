"""Adapt to one form of the dative, then test on the same words and on the same syntax."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from wuglab.errors import Diverged, listing, warn
from wuglab.experiments.prime.words import FUNCTION_WORDS, vocabulary
from wuglab.materials.markup import read_marked
from wuglab.materials.tables import read_table
from wuglab.options import StartToken
from wuglab.runs.plan import Job, Plan, Tables, Unit
from wuglab.studies.adaptation import DEFAULT_MODEL, require_causal, sentence_scores, workload
from wuglab.studies.datives.design import Sample, Size, choose_size, draw_sample
from wuglab.studies.datives.outcome import combine
from wuglab.studies.datives.settings import Settings
from wuglab.studies.datives.stimuli import (
    PHASES,
    STRUCTURES,
    bundled_items,
    published_items,
    read_stimuli,
)
from wuglab.studies.request import Request


def bundled(settings: Settings) -> pd.DataFrame:
    return bundled_items()


def plan(request: Request, settings: Settings) -> Plan:
    models = request.models(DEFAULT_MODEL)
    named = {"bundled": bundled_items, "published": published_items}.get(request.materials)
    source = named() if named else request.stimuli
    table = read_table(source, request.options, required=("item", "phase", "structure", "sentence"))
    stimuli = read_stimuli(table)
    size = choose_size(request.size, settings, stimuli)
    samples = {n: draw_sample(stimuli, size, request.seed, n) for n in range(1, size.repeats + 1)}
    cautions = _cautions(list(samples.values()))
    for caution in cautions:
        warn(caution)
    work = list(_work(samples, size, request.start_token))
    return Plan(
        command="study datives",
        title="Datives: shared words against shared syntax",
        seed=request.seed,
        settings=request.record(settings),
        inputs={"stimuli" if named else table.name: table.checksum},
        units=[Unit(model, key, task) for model in models for key, task in work],
        combine=partial(combine, request, settings, size, cautions),
        workload=len(models) * sum(_workload(sample, size) for sample in samples.values()),
    )


def _work(
    samples: dict[int, Sample], size: Size, start_token: StartToken
) -> Iterator[tuple[tuple[str | int, ...], Callable[[Job], Tables]]]:
    for repeat, sample in samples.items():
        yield (repeat, "frozen"), partial(_score_frozen, sample, repeat, start_token)
        for primed, lr in product(STRUCTURES, size.rates):
            task = partial(_adapt_and_score, sample, repeat, primed, lr, start_token)
            yield (repeat, primed, repr(lr)), task


def _score_frozen(sample: Sample, repeat: int, start_token: StartToken, job: Job) -> Tables:
    require_causal(job.model)
    scores = sentence_scores(sample.datives, job.model, start_token)
    return {"frozen": sample.datives.frame.join(scores).assign(repeat=repeat)}


def _adapt_and_score(
    sample: Sample, repeat: int, primed: str, lr: float, start_token: StartToken, job: Job
) -> Tables:
    require_causal(job.model)
    tests = sample.tests_after(primed)
    try:
        with job.model.adapted(sample.lessons[primed], lr=lr, start_token=start_token):
            scores, diverged = sentence_scores(tests, job.model, start_token)["surprisal"], False
    except Diverged:
        scores, diverged = np.nan, True
    rows = tests.frame[["item", "phase", "structure"]]
    labels = {"repeat": repeat, "primed": primed, "lr": lr, "diverged": diverged}
    return {"adapted": rows.assign(**labels, adapted_surprisal=scores)}


def _cautions(samples: list[Sample]) -> list[str]:
    shared: set[str] = set()
    for sample in samples:
        texts = pd.Series([sentence.text.lower() for sentence in read_marked(sample.datives)])
        primes, tests = (vocabulary(texts[sample.datives.frame["phase"] == p]) for p in PHASES)
        shared |= (primes & tests) - FUNCTION_WORDS
    if not shared:
        return []
    return [
        f"Primes and tests share content words ({listing(sorted(shared))}), so part of the gain "
        "from shared syntax may be lexical."
    ]


def _workload(sample: Sample, size: Size) -> int:
    adaptations = sum(
        workload(
            learnt=lessons.frame["sentence"], scored=sample.tests_after(primed).frame["sentence"]
        )
        for primed, lessons in sample.lessons.items()
    )
    return len(size.rates) * adaptations + workload(scored=sample.datives.frame["sentence"])
