"""Read the stories with and without adapting, and ask which fits human reading times better."""

from functools import partial

import pandas as pd

from wuglab.materials.frequencies import load_frequencies
from wuglab.materials.tables import Table, read_table
from wuglab.measures.adapt import adapt
from wuglab.options import StartToken
from wuglab.runs.plan import Job, Plan, Tables, Unit
from wuglab.studies.adaptation import DEFAULT_MODEL, require_causal, require_rate, workload
from wuglab.studies.reading.outcome import combine
from wuglab.studies.reading.perplexity import passes
from wuglab.studies.reading.settings import Settings
from wuglab.studies.reading.stimuli import PLACE, natural_stories, read_corpus
from wuglab.studies.request import Request

_QUICK_STORIES, _QUICK_SENTENCES = 10, 10


def bundled(settings: Settings) -> pd.DataFrame:
    return natural_stories()


def plan(request: Request, settings: Settings) -> Plan:
    require_rate(settings.lr)
    models = request.models(DEFAULT_MODEL)
    frequencies = load_frequencies(settings.frequency, settings.language)
    source = request.stimuli if request.materials == "own" else natural_stories()
    table = read_table(source, request.options, required=("word", "rt"))
    whole = read_corpus(table)
    quick = request.size == "quick"
    corpus = whole.openings(_QUICK_STORIES, _QUICK_SENTENCES) if quick else whole

    texts = {key: corpus.of_stories(stories) for key, stories in passes(corpus).items()}
    units = [
        Unit(model, key, partial(_read, words, key, settings.lr, request.start_token))
        for model in models
        for key, words in texts.items()
    ]
    read = [word for words in texts.values() for word in words.frame["word"]]
    name = table.name if request.materials == "own" else "natural-stories"
    return Plan(
        command="study reading",
        title="Adaptation, perplexity and reading times",
        seed=request.seed,
        settings=request.record(settings),
        inputs={name: table.checksum, frequencies.name: frequencies.checksum},
        units=units,
        combine=partial(combine, request, settings, corpus, len(whole.words), frequencies),
        workload=len(models) * workload(learnt=read, scored=read),
    )


def _read(
    words: Table, key: tuple[str, str], lr: float, start_token: StartToken, job: Job
) -> Tables:
    """One adaptation, from the original weights through these words."""
    require_causal(job.model)
    scored = adapt(
        words,
        job.model,
        lr=lr,
        words="word",
        group=["story", "sentence"],
        order="zone",
        start_token=start_token,
    )
    scores = scored[[*PLACE, "surprisal", "adapted_surprisal"]]
    return {"scores": scores.assign(scope=key[0], name=key[1])}
