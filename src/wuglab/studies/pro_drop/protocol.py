"""Tune a model on a treebank with and without subject pronouns, then test implicit causality."""

from dataclasses import asdict, replace
from functools import partial
from os import PathLike

import numpy as np
import pandas as pd

from wuglab.errors import require_at_least, require_choice
from wuglab.experiments.tune.experiment import split_precision, tuning_workload
from wuglab.models.training.recipe import Recipe
from wuglab.runs.plan import Plan, Unit
from wuglab.studies.implicit_causality.bundled import bundled_stimuli
from wuglab.studies.implicit_causality.languages import LANGUAGES
from wuglab.studies.implicit_causality.models import chosen_models
from wuglab.studies.implicit_causality.scoring import scoring_workload
from wuglab.studies.implicit_causality.stimuli import first_pairs, read_stimuli
from wuglab.studies.pro_drop.corpora import TREEBANKS, make_corpora
from wuglab.studies.pro_drop.design import Design
from wuglab.studies.pro_drop.outcome import outcome
from wuglab.studies.pro_drop.settings import Settings
from wuglab.studies.pro_drop.units import STAGES, score_original, tune_and_score
from wuglab.studies.request import Request

QUICK_SENTENCES = 400
QUICK_WORDS = 6000


def bundled(settings: Settings) -> pd.DataFrame:
    require_choice("language", settings.language, TREEBANKS)
    return bundled_stimuli(settings.language)


def plan(request: Request, settings: Settings) -> Plan:
    require_choice("language", settings.language, TREEBANKS)
    require_at_least("repeats", settings.repeats, 1)
    language = LANGUAGES[settings.language]
    specs, mixed_precision = split_precision(chosen_models(request, language.models[:1]))
    design = _design(request, settings, mixed_precision)
    stimuli, corpora = design.stimuli, design.corpora

    units = []
    for spec in specs:
        units.append(
            Unit(spec, ("original",), partial(score_original, stimuli, request.start_token))
        )
        for repeat in range(1, settings.repeats + 1):
            for stage in STAGES[1:]:
                work = partial(
                    tune_and_score,
                    stage=stage,
                    repeat=repeat,
                    seed=_repeat_seed(request.seed, repeat),
                    training=corpora.texts(stage, held_out=False),
                    validation=corpora.texts(stage, held_out=True),
                    recipe=design.recipe,
                    stimuli=stimuli,
                    start_token=request.start_token,
                )
                units.append(Unit(spec, (stage, repeat), work))

    tuning = tuning_workload(corpora.texts("edited", held_out=False), design.recipe)
    scoring = scoring_workload(stimuli)
    return Plan(
        command="study pro-drop",
        title=f"Pro-drop and implicit causality in {language.name}",
        seed=request.seed,
        settings=request.record(settings, treebank=corpora.treebanks, **asdict(design.recipe)),
        inputs={stimuli.name: stimuli.checksum, "corpora": corpora.checksum},
        units=units,
        combine=partial(outcome, design),
        workload=len(specs) * (scoring + 2 * settings.repeats * (tuning + scoring)),
    )


def _design(request: Request, settings: Settings, mixed_precision: bool) -> Design:
    quick = request.size == "quick"
    recipe = Recipe(lr=settings.lr, warmup=settings.warmup, mixed_precision=mixed_precision)
    stimuli = read_stimuli(request, settings.language)
    given = settings.treebank
    corpora = make_corpora(
        [str(given)] if isinstance(given, str | PathLike) else given,
        settings.language,
        stimuli,
        most_words=QUICK_WORDS if quick else None,
        seed=request.seed,
    )
    left_out: list[str] = []
    if quick:
        recipe = replace(recipe, epochs=1, batch_size=4)
        stimuli, left_out = first_pairs(stimuli, QUICK_SENTENCES)
        left_out.append(
            f"This quick run tunes for one epoch, in batches of {recipe.batch_size}, on "
            f"{len(corpora.sentences):,} of the {corpora.available:,} edited sentences. "
            "--size paper runs the whole protocol."
        )
    return Design(
        settings.language, request.materials, stimuli, corpora, recipe, settings.repeats, left_out
    )


def _repeat_seed(seed: int, repeat: int) -> int:
    return int(np.random.SeedSequence([seed % 2**64, repeat]).generate_state(1)[0])
