"""The findings, tables, figures and methods of the pro-drop study."""

from collections.abc import Iterator

import pandas as pd

from wuglab.experiments.tune.outcome import describe_recipe, loss_summary
from wuglab.runs.plan import Outcome, Tables
from wuglab.stats.r_script import refit_script
from wuglab.stats.wording import describe_test
from wuglab.studies.claims import ALPHA, claims_table, tally
from wuglab.studies.implicit_causality.analysis import (
    cell_means,
    pair_means,
    run_tests,
    tested_row,
    verb_means,
)
from wuglab.studies.implicit_causality.claims import describe_probability
from wuglab.studies.implicit_causality.outcome import (
    REFERENCE,
    ROWS_NOTE,
    describe_bias,
    describe_materials,
)
from wuglab.studies.implicit_causality.scoring import split_notes, trial_table
from wuglab.studies.pro_drop import analysis
from wuglab.studies.pro_drop.charts import figures
from wuglab.studies.pro_drop.claims import evidence
from wuglab.studies.pro_drop.design import Design
from wuglab.studies.pro_drop.units import STAGES

_SAMPLES = 10
_CAPTIONS = {
    "claims": "The paper's claims beside this run. Printed p-values are uncorrected.",
    "stages": "For each stage and seed: the probability of either pronoun, the share of sentences "
    "in which the predicted one wins, and the bias in log odds and in probability.",
    "cells": "The mean probability of each pronoun after each class of verb.",
    "edits": "The pronouns that were added or dropped, by person and number.",
    "samples": "A random sample of the edited sentences. The run folder has both corpora in full.",
    "tunings": "Validation loss in bits per token, each tuning on its own form of the text.",
    "tests": "In an interaction, a positive subject_biased term means that the bias grew.",
}
_ONE_SEED = (
    "Each corpus was tuned on with one seed, which cannot show how much the result varies from "
    "seed to seed. The tests generalise over verbs and noun pairs only; add --repeats for more."
)


def outcome(design: Design, units: Tables) -> Outcome:
    trials = trial_table(design.stimuli, units["scores"])
    means, changes = analysis.seed_means(trials), analysis.change_table(trials)
    pairs = pair_means(means, ["model", "stage"])
    analyses = [*analysis.change_analyses(changes), *analysis.stage_analyses(pairs)]
    fitted = {"seed_means": means, "pairs": pairs, "changes": changes}
    tests = run_tests(analyses, fitted)
    cells, verbs = cell_means(means, ["model", "stage"]), verb_means(means, ["model", "stage"])
    claims, corpus = claims_table(evidence(design, cells, tests)), design.corpora.table()
    tables = {
        "claims": claims,
        "stages": analysis.stage_table(trials),
        "cells": cells,
        "edits": design.corpora.edit_counts(),
        "samples": corpus[["baseline", "edited"]].sample(
            min(_SAMPLES, len(corpus)), random_state=0
        ),
        "tunings": loss_summary(units["losses"], ["model", "stage", "repeat"]),
        "tests": tests,
        "verbs": verbs,
        "trials": trials,
        **fitted,
        "losses": units["losses"],
        "corpora": corpus,
    }
    corpora = {f"{stage}.txt": "\n".join(corpus[stage]) + "\n" for stage in STAGES[1:]}
    return Outcome(
        findings=[
            *_findings(tables["stages"], tests),
            _edits(design, tables["edits"]),
            *tally(claims),
        ],
        tables=tables,
        figures=figures(verbs, changes, units["losses"]),
        methods=_methods(design, set(units["scores"]["kind"])),
        captions=_CAPTIONS,
        notes=[
            *design.left_out,
            *([_ONE_SEED] if design.repeats == 1 else []),
            *split_notes(units["scores"]),
            *([ROWS_NOTE] if design.language != "en" else []),
        ],
        files={"refit.R": refit_script(each.refit for each in analyses), **corpora},
        references=[REFERENCE],
    )


def _findings(stages: pd.DataFrame, tests: pd.DataFrame) -> Iterator[str]:
    for name, rows in stages.groupby("model", sort=False):
        model = str(name)
        log_odds, raw, overall = (
            tested_row(tests, model, f"{analysis.MAIN} {measure}")
            for measure in (
                "log odds interaction",
                "probability interaction",
                "pronoun probability",
            )
        )
        yield (
            f"Compared with tuning on the unedited text, tuning {model} on the edited text "
            f"{_change(log_odds, 'strengthened', 'weakened')} its implicit-causality bias in log "
            f"odds ({_figures(log_odds)}). In raw probability, which also follows how likely "
            f"pronouns are overall, it {_change(raw, 'strengthened', 'weakened')} the bias "
            f"({_figures(raw)})."
        )
        either = rows.groupby("stage")["p_pronoun"].mean().map(describe_probability)
        yield (
            f"The edits {_change(overall, 'raised', 'lowered')} the overall probability of a "
            f"pronoun ({describe_test(overall)}): {either['original']} in the original model, "
            f"{either['baseline']} after baseline tuning and {either['edited']} after edited "
            "tuning."
        )
        yield " ".join(
            f"The {label} model "
            f"{describe_bias(tested_row(tests, model, f'{stage} log odds mixed'))}."
            for stage, label in zip(
                STAGES, ("original", "baseline-tuned", "edited-tuned"), strict=True
            )
        )


def _change(test: pd.Series, up: str, down: str) -> str:
    if not test["p_adjusted"] < ALPHA:
        return "did not reliably change"
    return up if test["estimate"] > 0 else down


def _figures(test: pd.Series) -> str:
    return f"{test['estimate']:+.3f}, {describe_test(test)}"


def _edits(design: Design, edits: pd.DataFrame) -> str:
    tested = {p.lower() for p in design.stimuli.texts("subject_pronoun")}
    return (
        f"The edited corpus {'drops' if design.language == 'en' else 'adds'} "
        f"{edits['edits'].sum():,} subject pronouns in {len(design.corpora.sentences):,} "
        f"sentences; {edits.loc[edits['pronoun'].isin(tested), 'edits'].sum():,} of them are "
        "the tested "
        f"ones ({', '.join(sorted(tested))})."
    )


def _methods(design: Design, kinds: set[str]) -> str:
    corpora = design.corpora
    edit = (
        "deleted the subject pronouns"
        if design.language == "en"
        else "gave finite verbs without a subject the pronoun for their person and number"
    )
    seeds = "one seed" if design.repeats == 1 else f"each of {design.repeats} seeds"
    tuning = (
        f"From {', '.join(corpora.treebanks)} we took {len(corpora.sentences):,} sentences without "
        f"a test verb, and {edit}. The baseline corpus was the same sentences unedited. We held "
        f"{sum(corpora.held_out):,} out for validation and tuned one copy of the model on each "
        f"corpus, with {seeds}. {describe_recipe(design.recipe, kinds)}"
    )
    by_seed = (
        ", for their combinations and for seeds, and a random slope of verb class for seeds"
        if design.repeats > 1
        else ""
    )
    statistics = (
        "The interaction of tuning with verb class was tested as the effect of verb class on the "
        "change in score, averaged over the two orders of the nouns, "
        "in a linear mixed model (REML, Satterthwaite degrees of "
        f"freedom) with random intercepts for verbs and noun pairs{by_seed}. It was tested on the "
        "log odds and on the difference between the two probabilities, with a Bonferroni "
        "correction for the two. The overall change in pronoun probability is the intercept of the "
        "same model for the sum of the two probabilities. Tests within one stage used each "
        "sentence's mean over seeds."
    )
    materials = describe_materials(design.stimuli, design.language, design.materials)
    return f"{tuning}\n\n{materials}\n\n{statistics}"
