"""The three stages: the original model, and its copies tuned on unedited and on edited text."""

from wuglab.materials.tables import Table
from wuglab.models.spec import ModelSpec
from wuglab.models.training.recipe import Recipe
from wuglab.options import StartToken
from wuglab.runs.plan import Job, Tables
from wuglab.studies.implicit_causality.scoring import score_pronouns

STAGES = ("original", "baseline", "edited")


def score_original(stimuli: Table, start_token: StartToken, job: Job) -> Tables:
    scores = score_pronouns(stimuli, job.model, start_token)
    return {"scores": scores.assign(stage="original", repeat=0)}


def tune_and_score(
    job: Job,
    *,
    stage: str,
    repeat: int,
    seed: int,
    training: list[str],
    validation: list[str],
    recipe: Recipe,
    stimuli: Table,
    start_token: StartToken,
) -> Tables:
    """`seed` is the repeat's, not the unit's, so that its two tunings share it."""
    from wuglab.models.tuning import fine_tune

    folder = job.scratch / "model"
    losses = fine_tune(
        job.model,
        training,
        validation,
        recipe=recipe,
        seed=seed,
        scratch=job.scratch,
        destination=folder,
    )
    spec = job.model._spec
    tuned = ModelSpec(str(folder), None, spec.device, spec.dtype, spec.trust_remote_code).load()
    tuned.label = job.model.label  # for warnings: the folder is gone once the unit is done
    tables = {"scores": score_pronouns(stimuli, tuned, start_token), "losses": losses}
    return {name: table.assign(stage=stage, repeat=repeat) for name, table in tables.items()}
