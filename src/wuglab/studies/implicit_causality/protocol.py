"""Score both pronouns after subject-biased and object-biased verbs."""

from functools import partial

import pandas as pd

from wuglab.errors import require_choice
from wuglab.materials.tables import Table
from wuglab.options import StartToken
from wuglab.runs.plan import Job, Plan, Tables, Unit
from wuglab.studies.implicit_causality.bundled import bundled_stimuli
from wuglab.studies.implicit_causality.languages import LANGUAGES
from wuglab.studies.implicit_causality.models import chosen_models
from wuglab.studies.implicit_causality.outcome import outcome
from wuglab.studies.implicit_causality.scoring import score_pronouns, scoring_workload
from wuglab.studies.implicit_causality.settings import Settings
from wuglab.studies.implicit_causality.stimuli import first_pairs, read_stimuli
from wuglab.studies.request import Request

QUICK_SENTENCES = 7000  # all the bundled and published sets fit


def bundled(settings: Settings) -> pd.DataFrame:
    require_choice("language", settings.language, LANGUAGES)
    return bundled_stimuli(settings.language)


def plan(request: Request, settings: Settings) -> Plan:
    require_choice("language", settings.language, LANGUAGES)
    language = LANGUAGES[settings.language]
    specs = chosen_models(request, language.models)
    stimuli = read_stimuli(request, settings.language)
    left_out: list[str] = []
    if request.size == "quick":
        stimuli, left_out = first_pairs(stimuli, QUICK_SENTENCES)
    work = partial(_score, stimuli, request.start_token)
    return Plan(
        command="study implicit-causality",
        title=f"Implicit causality in {language.name}",
        seed=request.seed,
        settings=request.record(settings),
        inputs={stimuli.name: stimuli.checksum},
        units=[Unit(spec, ("scores",), work) for spec in specs],
        combine=partial(outcome, stimuli, settings.language, request.materials, left_out),
        workload=len(specs) * scoring_workload(stimuli),
    )


def _score(stimuli: Table, start_token: StartToken, job: Job) -> Tables:
    return {"scores": score_pronouns(stimuli, job.model, start_token)}
