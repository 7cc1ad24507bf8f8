"""McGee and Blank (2024): if a head is an encapsulated syntactic module, meaning cannot move it.

For each relation, take the head most specialised for it. Give it pairs of sentences with the same
structure, one plausible and one not, and test whether its attention along the relation differs.
"""

from dataclasses import replace
from functools import partial

import pandas as pd

from wuglab.errors import WuglabError
from wuglab.materials.datasets import data
from wuglab.materials.frequencies import Frequencies, load_frequencies
from wuglab.materials.tables import Table, read_table
from wuglab.runs.plan import Plan, Unit, checksums
from wuglab.studies.encapsulation.heads import PAPER_MODELS, head_source
from wuglab.studies.encapsulation.materials import PAIR, bundled_sets, read_stimuli
from wuglab.studies.encapsulation.measuring import Procedure, measure
from wuglab.studies.encapsulation.outcome import Analysis, analyse
from wuglab.studies.encapsulation.settings import Settings
from wuglab.studies.request import Request

QUICK_INTERVENTION_ITEMS = 10


def bundled(settings: Settings) -> pd.DataFrame:
    sets = bundled_sets()
    stimuli = read_stimuli(read_table(sets), Settings(relation=settings.relation))
    return sets.loc[stimuli.design.index].reset_index(drop=True)


def plan(request: Request, settings: Settings) -> Plan:
    table = _table(request)
    stimuli = read_stimuli(table, settings)
    frequencies = _frequencies(request, settings)
    n_intervened = _intervention_items(request, settings, len(table))
    models = request.models(*PAPER_MODELS.values())
    procedures = {
        model.label: Procedure(
            stimuli,
            head_source(model, stimuli, settings.head, settings.treebank),
            request.start_token,
            n_intervened,
        )
        for model in models
    }
    treebanks = {t.name: t for p in procedures.values() if (t := p.heads.treebank) is not None}
    analysis = Analysis(
        stimuli,
        request.materials == "bundled",
        frequencies,
        next(iter(treebanks), None),
        settings.bound,
        request.seed,
        _left_out(request, settings, frequencies),
    )
    return Plan(
        command="study encapsulation",
        title="Does plausibility reach syntax-specialised attention heads?",
        seed=request.seed,
        settings=request.record(settings),
        inputs=checksums(table, *frequencies.values(), *treebanks.values()),
        units=[Unit(m, ("measure",), partial(measure, procedures[m.label])) for m in models],
        combine=partial(analyse, analysis),
        workload=sum(map(_workload, procedures.values())),
    )


def _table(request: Request) -> Table:
    if request.materials == "published":
        raise WuglabError(
            "McGee and Blank's full sets of sentences are not available. Leave out --stimuli to "
            "use wuglab's, or give your own table."
        )
    if request.materials == "own":
        return read_table(request.stimuli, request.options)
    return replace(read_table(bundled_sets(), request.options), name="the bundled stimuli")


def _frequencies(request: Request, settings: Settings) -> dict[str, Frequencies]:
    """The main source, and the others that the robustness table can try, by their columns."""
    main = load_frequencies(settings.frequency, settings.language)
    others = []
    if settings.language == "en":
        here = data().set_index("dataset").loc["subtlex-us", "status"] == "here"
        others = ["wordfreq", "subtlex-us"] if here or request.size == "paper" else ["wordfreq"]
    return {"log_frequency": main} | {
        f"log_frequency_{name.removesuffix('-us')}": load_frequencies(name)
        for name in others
        if name != main.name
    }


def _intervention_items(request: Request, settings: Settings, all_items: int) -> int:
    if request.size == "paper":
        return all_items
    return QUICK_INTERVENTION_ITEMS if settings.interventions else 0


def _left_out(request: Request, settings: Settings, used: dict[str, Frequencies]) -> list[str]:
    if request.size == "paper":
        return []
    notes = [
        f"This quick run ablated and patched at most {QUICK_INTERVENTION_ITEMS} pairs a relation, "
        "evenly spaced through the table. --size paper uses them all."
        if settings.interventions
        else "This quick run left out ablation and patching. Add --interventions, or --size paper."
    ]
    if settings.language == "en" and "subtlex-us" not in [source.name for source in used.values()]:
        notes.append(
            "The robustness table lacks the paper's frequencies, SUBTLEX-US. It gains them once "
            "`wuglab data subtlex-us` has fetched them."
        )
    return notes


def _workload(procedure: Procedure) -> int:
    """Rough, since a model's kind and size are not known until it is loaded."""
    design = procedure.stimuli.design.drop_duplicates("text")
    words = design["text"].str.split().str.len()
    paired = design["condition"].isin(PAIR)
    intervened = words[paired].groupby(design["relation"]).head(2 * procedure.intervention_items)
    treebank = procedure.heads.treebank
    searched = treebank.size.words if treebank is not None else 0
    return int(words.sum() + words[paired].sum() + 30 * intervened.sum() + searched)
