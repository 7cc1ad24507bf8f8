"""Train word-level models on a corpus, and keep them with their learning curves."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from wuglab.corpora.training_text import Corpus, read_corpus
from wuglab.errors import WuglabError, require_at_least
from wuglab.experiments.train.kinds import Unbuilt, train_lstm, train_ngram
from wuglab.experiments.train.outcome import outcome
from wuglab.models.lstm import WEIGHTS_FILE
from wuglab.models.lstm.recipe import LstmRecipe
from wuglab.models.seed_names import seed_name
from wuglab.models.words.vocabulary import WordVocabulary
from wuglab.options import Arguments, by_name
from wuglab.runs.execution import execute
from wuglab.runs.plan import Plan, Unit
from wuglab.runs.run import Run
from wuglab.tables.reading import TableSource

_OWN_OPTION = {"lstm": "repeats", "ngram": "order"}


def run_train(
    corpus: TableSource | Sequence[TableSource], settings: Arguments, options: Mapping[str, Any]
) -> Run:
    settings = settings.updated(recipe=by_name(LstmRecipe, options))
    for name in ("order", "repeats", "min_count", "tokens"):
        if (value := getattr(settings, name)) is not None:
            require_at_least(name, value, 1)
    if options.get("out") is None:
        raise WuglabError("train writes its model to a run folder. Name one with out=.")
    text = _read(corpus, settings, options)
    units = _units(text, settings)
    if options.get("workers") is None and options.get("scheduler") is None:
        [*units.values()][-1].model.load()  # refuses a wrong device before any training
    plan = Plan(
        command="train",
        title=f"Training on {text.name}",
        seed=settings.seed,
        settings=_in_effect(settings),
        inputs=text.checksums,
        units=list(units.values()),
        combine=partial(outcome, text, settings),
        keeps=list(units),
    )
    return execute(plan, options)


def _read(
    corpus: TableSource | Sequence[TableSource], settings: Arguments, options: Mapping[str, Any]
) -> Corpus:
    sources = list(corpus) if isinstance(corpus, list | tuple) else [corpus]
    if not sources:
        raise WuglabError("No corpus was given. Name a text file, or a data set such as brown.")
    words = None if settings.vocabulary is None else WordVocabulary.read(settings.vocabulary).words
    return read_corpus(
        sources,
        settings.validation,
        options,
        min_count=settings.min_count,
        lower=settings.case == "lower",
        max_tokens=settings.tokens,
        vocabulary=words,
    )


def _in_effect(settings: Arguments) -> dict[str, Any]:
    """The settings that the report lists: those of the kinds that are trained."""
    unlisted = {"seed", "validation", "vocabulary", "device", "recipe"}  # recorded elsewhere
    unlisted |= {own for kind, own in _OWN_OPTION.items() if kind not in settings.kind}
    listed = {name: value for name, value in vars(settings).items() if name not in unlisted}
    listed["kind"] = sorted(settings.kind)
    if settings.vocabulary is not None:
        listed["min_count"] = None
    return listed | (asdict(settings.recipe) if "lstm" in settings.kind else {})


def _units(corpus: Corpus, settings: Arguments) -> dict[str, Unit]:
    """Each unit, under the name of the file that it will keep."""
    units, repeats, device = {}, settings.repeats, settings.device
    if "ngram" in settings.kind:
        name = f"{settings.order}-gram"
        path = f"models/{name}.arpa.gz"
        work = partial(train_ngram, corpus, settings.order, path=path)
        units[path] = Unit(Unbuilt(name), ("train",), work)
    if "lstm" in settings.kind:
        for repeat in range(1, repeats + 1):
            name = seed_name("lstm", repeat, repeats)
            path, model = f"models/{name}", Unbuilt(name, device=device)
            work = partial(train_lstm, corpus, settings.recipe, device, path=path)
            units[f"{path}/{WEIGHTS_FILE}"] = Unit(model, ("train", repeat), work)
    return units
