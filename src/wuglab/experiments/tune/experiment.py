"""Fine-tune a model on a corpus, and keep it with its loss curve."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from wuglab.errors import WuglabError, require_at_least
from wuglab.experiments.tune.corpus import Corpus, split_corpus
from wuglab.experiments.tune.outcome import outcome
from wuglab.models.seed_names import seed_name
from wuglab.models.spec import ModelSource, ModelSpec, model_specs, split_precision
from wuglab.models.training.recipe import Recipe
from wuglab.options import Arguments, ExperimentOptions, by_name
from wuglab.rendering.theme import short_labels
from wuglab.runs.execution import execute
from wuglab.runs.plan import Job, Plan, Tables, Unit
from wuglab.runs.run import Run
from wuglab.tables.reading import TableSource

_MODEL_FILES = ("config.json", "model.safetensors", "tokenizer.json")


def run_tune(
    table: TableSource,
    model: ModelSource | Sequence[ModelSource],
    settings: Arguments,
    options: ExperimentOptions,
) -> Run:
    recipe = by_name(Recipe, options)
    require_at_least("repeats", settings.repeats, 1)
    if options.get("out") is None:
        raise WuglabError("tune writes the tuned model to a run folder. Name one with out=.")
    specs, mixed_precision = split_precision(model_specs(model, options, "tuning", "tune"))
    recipe = replace(recipe, mixed_precision=mixed_precision)
    corpus = split_corpus(table, settings.validation, options, settings.seed)
    return execute(_plan(corpus, specs, recipe, settings), options)


def _plan(corpus: Corpus, specs: list[ModelSpec], recipe: Recipe, settings: Arguments) -> Plan:
    repeats = settings.repeats
    names = folder_names([spec.label for spec in specs])
    tunings = [
        (spec, repeat, seed_name(f"models/{names[spec.label]}", repeat, repeats))
        for spec in specs
        for repeat in range(1, repeats + 1)
    ]
    units = [
        Unit(spec, ("tune", repeat), partial(_tune, corpus, recipe, folder, repeat))
        for spec, repeat, folder in tunings
    ]
    listed = {n: v for n, v in vars(settings).items() if n not in ("seed", "validation")}
    return Plan(
        command="tune",
        title=f"Fine-tuning on {corpus.name}",
        seed=settings.seed,
        settings=asdict(recipe) | listed,
        inputs={},
        units=units,
        combine=partial(outcome, corpus, recipe),
        workload=len(units) * tuning_workload(corpus.training, recipe),
        keeps=[f"{folder}/{file}" for *_, folder in tunings for file in _MODEL_FILES],
    )


def tuning_workload(sentences: Sequence[str], recipe: Recipe) -> int:
    """A step on a whole batch costs about four times what scoring its tokens does."""
    return 4 * recipe.epochs * sum(len(text.encode()) // 4 + 1 for text in sentences)


def folder_names(labels: list[str]) -> dict[str, str]:
    names = {
        label: re.sub(r"[^\w.@]+", "-", short).strip("-.") or "model"
        for label, short in short_labels(labels).items()
    }
    taken = [name.casefold() for name in names.values()]
    return {
        label: name
        if taken.count(name.casefold()) == 1
        else f"{name}-{hashlib.sha256(label.encode()).hexdigest()[:6]}"
        for label, name in names.items()
    }


def _tune(corpus: Corpus, recipe: Recipe, folder: str, repeat: int, job: Job) -> Tables:
    from wuglab.models.tuning import fine_tune

    losses = fine_tune(
        job.model,
        corpus.training,
        corpus.validation,
        recipe=recipe,
        seed=job.seed,
        scratch=job.scratch,
        destination=job.folder / folder,
    )
    return {"losses": losses.assign(repeat=repeat, folder=folder, kind=job.model.kind)}
