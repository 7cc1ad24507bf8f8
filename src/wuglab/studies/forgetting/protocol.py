"""Adapt to one genre and then to another, scoring held-out text of the first at each stage."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from wuglab.errors import require_at_least
from wuglab.materials.tables import Table, read_table
from wuglab.options import StartToken
from wuglab.runs.plan import Job, Plan, Tables, Unit
from wuglab.studies.adaptation import (
    DEFAULT_MODEL,
    require_causal,
    require_rate,
    sentence_scores,
    workload,
)
from wuglab.studies.forgetting.outcome import PAPER_SENTENCES, Design, combine
from wuglab.studies.forgetting.settings import Settings
from wuglab.studies.forgetting.stimuli import TREEBANK, Genre, read_genres, treebank_genres
from wuglab.studies.request import Request

_QUICK_GENRES, _QUICK_SENTENCES = 6, 30
_FIRST_ADAPTATIONS = 5


@dataclass(frozen=True)
class Course:
    """One adaptation to a first genre, and the second genres that each continue from it."""

    repeat: int
    name: str
    first: Genre
    seconds: dict[str, Table]

    @property
    def workload(self) -> int:
        lessons = [self.first.primes, *self.seconds.values()]
        learnt = [sentence for table in lessons for sentence in table.frame["sentence"]]
        scored = self.first.tests.frame["sentence"].tolist() * (len(lessons) + 1)
        return workload(learnt=learnt, scored=scored)


def bundled(settings: Settings) -> pd.DataFrame:
    return treebank_genres()


def plan(request: Request, settings: Settings) -> Plan:
    require_rate(settings.lr)
    models = request.models(DEFAULT_MODEL)
    own, quick = request.materials == "own", request.size == "quick"
    source = request.stimuli if own else treebank_genres()
    table = read_table(source, request.options, required=("genre", "sentence"))
    every_genre, n_repeated = read_genres(table)
    genres = dict(list(every_genre.items())[: _QUICK_GENRES if quick else None])
    enough = math.ceil(_FIRST_ADAPTATIONS / len(genres))
    repeats = enough if settings.repeats is None else settings.repeats
    require_at_least("repeats", repeats, 1)

    courses = [
        course
        for repeat in range(1, repeats + 1)
        for course in _courses(genres, repeat, request.seed, quick=quick)
    ]
    units = [
        Unit(model, (c.repeat, c.name), partial(_follow, c, settings.lr, request.start_token))
        for model in models
        for c in courses
    ]
    design = Design(
        source=table.name if own else TREEBANK,
        n_genres=len(every_genre),
        n_repeated=n_repeated,
        n_primes=[len(course.first.primes) for course in courses],
        n_tests=[len(course.first.tests) for course in courses],
    )
    return Plan(
        command="study forgetting",
        title="Forgetting across genres",
        seed=request.seed,
        settings=request.record(settings),
        inputs={design.source: table.checksum},
        units=units,
        combine=partial(combine, request, settings, design),
        workload=len(models) * sum(course.workload for course in courses),
    )


def _courses(genres: dict[str, Genre], repeat: int, seed: int, *, quick: bool) -> list[Course]:
    """Every other genre follows each first one; in a quick run, one other, in rotation."""
    random = np.random.default_rng([abs(seed), repeat])
    n, names = _QUICK_SENTENCES if quick else PAPER_SENTENCES, list(genres)
    courses = []
    for place, name in enumerate(names):
        others = names[place + 1 :] + names[:place]
        if quick:
            others = [others[(repeat - 1) % len(others)]]
        seconds = {other: genres[other].sample(n, random).primes for other in others}
        courses.append(Course(repeat, name, genres[name].sample(n, random), seconds))
    return courses


def _follow(course: Course, lr: float, start_token: StartToken, job: Job) -> Tables:
    require_causal(job.model)
    score = partial(sentence_scores, course.first.tests, job.model, start_token)
    adapted = partial(job.model.adapted, lr=lr, start_token=start_token)
    trials = score().rename(columns={"surprisal": "before"})
    trials["sentence"] = course.first.tests.frame["sentence"]
    parts = []
    with adapted(course.first.primes):
        trials["after_first"] = score()["surprisal"]
        for second, primes in course.seconds.items():
            with adapted(primes):
                parts.append(trials.assign(second=second, after_both=score()["surprisal"]))
    joined = pd.concat(parts, ignore_index=True).assign(repeat=course.repeat, first=course.name)
    labels = ["repeat", "first", "second", "sentence", "n_tokens"]
    return {"trials": joined[[*labels, "before", "after_first", "after_both"]]}
