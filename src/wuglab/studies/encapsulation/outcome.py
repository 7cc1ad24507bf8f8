"""From the measurements to the report."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from wuglab.materials.frequencies import Frequencies
from wuglab.runs.plan import Outcome, Tables
from wuglab.stats.r_script import refit_script
from wuglab.studies.claims import tally
from wuglab.studies.encapsulation import methods
from wuglab.studies.encapsulation.analyses import confounds, paper
from wuglab.studies.encapsulation.analyses.every_head import encapsulation
from wuglab.studies.encapsulation.analyses.interventions import interventions
from wuglab.studies.encapsulation.analyses.robustness import robustness
from wuglab.studies.encapsulation.analyses.section import Results
from wuglab.studies.encapsulation.claims import judge
from wuglab.studies.encapsulation.fitting import Fits
from wuglab.studies.encapsulation.sentences import Stimuli
from wuglab.studies.encapsulation.trials import trial_table, with_own_columns


@dataclass(frozen=True)
class Analysis:
    stimuli: Stimuli
    bundled: bool
    frequencies: Mapping[str, Frequencies]  # by the column that each fills
    treebank: str | None
    bound: float
    seed: int
    notes: list[str]


def analyse(analysis: Analysis, measured: Tables) -> Outcome:
    trials, fits = trial_table(measured, analysis.stimuli, analysis.frequencies), Fits()
    results = Results(measured, trials, fits, paper.main_test(trials, fits))
    replication, paper_tests = paper.replicate(results)
    sections = [
        replication,
        confounds.other_conditions(results),
        confounds.covariates(results),
        confounds.ratings(results),
        encapsulation(results, analysis.bound, analysis.seed),
        interventions(results),
        robustness(results, analysis.frequencies),
    ]
    heads = measured["heads"]
    claims = judge(paper_tests, heads, _deviations(analysis), analysis.bound)
    shown = {"claims": (claims, _CLAIMS), "heads": (heads, methods.HEADS_CAPTION)}
    shown |= {name: table for section in sections for name, table in section.shown.items()}
    saved = {"tests": fits.tests, "attention": with_own_columns(trials, analysis.stimuli)}
    saved |= {name: table for section in sections for name, table in section.saved.items()}
    source = analysis.frequencies["log_frequency"].name
    paragraphs = [
        methods.materials(trials, analysis.bundled, source),
        methods.heads(heads, analysis.treebank),
        *(section.methods for section in sections),
    ]
    return Outcome(
        findings=[*_tally(claims), *(text for section in sections for text in section.findings)],
        tables={name: table for name, (table, _) in shown.items()} | saved,
        figures={name: figure for section in sections for name, figure in section.figures.items()},
        methods="\n\n".join(filter(None, paragraphs)),
        captions={name: caption for name, (_, caption) in shown.items()},
        notes=[*analysis.notes, *(note for section in sections for note in section.notes)],
        files={"refit.R": refit_script(fits.refits)},
        references=methods.references([source.name for source in analysis.frequencies.values()]),
    )


def _deviations(analysis: Analysis) -> tuple[str, ...]:
    source = analysis.frequencies["log_frequency"].name
    materials = "wuglab's own sentences" if analysis.bundled else "your own sentences"
    return (materials,) if source == "subtlex-us" else (materials, f"{source}, not SUBTLEX-US")


def _tally(claims: pd.DataFrame) -> list[str]:
    return [" ".join(tally(claims))]


_CLAIMS = (
    "The paper's results beside ours. Verdicts rest on corrected p-values, as the paper's did. "
    "Also null means that neither study found an effect, which does not show that there is none."
)
