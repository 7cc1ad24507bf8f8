"""The paper's claims about garden paths, and the run's tables, findings and methods."""

import pandas as pd

from wuglab.runs.plan import Outcome, Tables
from wuglab.stats.r_script import refit_script
from wuglab.studies import adaptation
from wuglab.studies.claims import Claim, tally
from wuglab.studies.garden_paths import analysis, charts
from wuglab.studies.garden_paths.settings import Settings
from wuglab.studies.garden_paths.stimuli import Stimuli
from wuglab.studies.request import Request

PAPER_ITEMS, PAPER_FILLERS, PAPER_LISTS = 40, 80, 16

CLAIMS = {
    analysis.PENALTY_SLOPE: Claim(
        "The ambiguity penalty shrinks with item order", "slope -0.0804", -1
    ),
    analysis.UNAMBIGUOUS_SLOPE: Claim("Unambiguous items do not change", "n.s.", 0),
}
_MATERIALS = {
    "bundled": "model-written items",
    "published": "Grusha Prasad's items with model-labelled verbs",
    "own": "own items",
}


def combine(
    request: Request, settings: Settings, stimuli: Stimuli, whole: Stimuli, tables: Tables
) -> Outcome:
    trials = analysis.with_change(tables["trials"])
    models, n_lists = trials["model"].unique().tolist(), trials["list"].nunique()
    penalties = analysis.penalties(trials)
    estimates = analysis.estimates(trials, penalties)
    tests = adaptation.one_sample_tests(estimates, CLAIMS)
    deviations = _deviations(request, settings, stimuli, n_lists)
    claims = adaptation.judge(CLAIMS, tests, models, _observed, deviations)
    return Outcome(
        findings=[*(text for model in models for text in _findings(model, tests)), *tally(claims)],
        tables={
            "claims": claims,
            "tests": tests,
            "estimates": estimates,
            "penalties": penalties,
            "trials": trials,
        },
        figures={
            "penalty": charts.penalty_figure(penalties),
            "change": charts.change_figure(trials),
        },
        methods=_methods(request, settings, stimuli, models, n_lists),
        captions={"claims": adaptation.CLAIMS_CAPTION, "tests": adaptation.TESTS_CAPTION},
        notes=_notes(request, stimuli, whole, n_lists),
        files={"refit.R": refit_script(adaptation.one_sample_refits(tests))},
        references=[adaptation.PAPER],
    )


def _observed(model: str, name: str, test: pd.Series | None) -> str:
    if test is None:
        return "no list gave a slope"
    return f"slope {test['estimate']:.4f} bits an item, over {test['n']} lists"


def _findings(model: str, tests: pd.DataFrame) -> list[str]:
    results = adaptation.results_of(tests, model)
    frozen, penalty = results[analysis.FROZEN_PENALTY], results[analysis.PENALTY_SLOPE]
    ambiguous, plain = results[analysis.AMBIGUOUS_SLOPE], results[analysis.UNAMBIGUOUS_SLOPE]
    return [
        f"Before adapting, the ambiguity penalty of {model} is {frozen['estimate']:.2f} bits a "
        f"word in the disambiguating region ({frozen['n']} items; {adaptation.describe(frozen)}).",
        f"With each item that {model} reads, the penalty changes by {penalty['estimate']:+.4f} "
        f"bits ({penalty['n']} lists; {adaptation.describe(penalty)}). The region changes by "
        f"{ambiguous['estimate']:+.4f} bits in ambiguous sentences and by {plain['estimate']:+.4f} "
        f"in unambiguous ones ({adaptation.describe(plain)}).",
    ]


def _deviations(request: Request, settings: Settings, stimuli: Stimuli, n_lists: int) -> list[str]:
    counts = {
        "items": (len(stimuli.pairs), PAPER_ITEMS),
        "fillers": (len(stimuli.fillers), PAPER_FILLERS),
        "lists": (n_lists, PAPER_LISTS),
        "spillover words": (settings.spillover, Settings.spillover),
    }
    return [
        f"learning rate {settings.lr:g}",
        _MATERIALS[request.materials],
        *(f"{ours} {name}, not {its}" for name, (ours, its) in counts.items() if ours != its),
        "tested over lists",
    ]


def _notes(request: Request, stimuli: Stimuli, whole: Stimuli, n_lists: int) -> list[str]:
    notes = []
    if request.size == "quick" and n_lists < PAPER_LISTS:
        notes.append(
            f"This quick run has {n_lists} lists where the paper has {PAPER_LISTS}, so its tests "
            "have little power. --size paper runs them all."
        )
    if stimuli != whole:
        notes.append(
            f"This quick run took the first {len(stimuli.pairs)} of {len(whole.pairs)} items and "
            f"{len(stimuli.fillers)} of {len(whole.fillers)} fillers. --size paper takes them all."
        )
    if request.materials == "published":
        notes.append(
            "The sentences are from Grusha Prasad's self-paced-reading lists, not the items of "
            "Fine and Jaeger that the paper used. They were put in new lists of the paper's design."
        )
    return notes


def _methods(
    request: Request, settings: Settings, stimuli: Stimuli, models: list[str], n_lists: int
) -> str:
    return (
        f"{adaptation.describe_step(models, settings.lr, request.start_token)} The materials "
        f"({_MATERIALS[request.materials]}) were {len(stimuli.pairs)} items, each in an ambiguous "
        f"and an unambiguous version, and {len(stimuli.fillers)} fillers. A list showed each item "
        "once, half of them ambiguous, in random order among the fillers. Reversing each order and "
        f"swapping the versions gave {n_lists} lists, and the model adapted afresh to each.\n\n"
        "The measure was the mean surprisal, with the word-boundary correction, of the "
        f"disambiguating verb and up to {settings.spillover} further words, taken before the "
        "sentence's own step. In each list and condition, adapted minus frozen surprisal was "
        "regressed on item order; the penalty's slope is the ambiguous slope minus the unambiguous "
        "one. As a list is one adaptation, the lists' slopes were tested against zero by t tests, "
        "with Holm's correction. The frozen penalty was tested over items."
    )
