"""Does priming reach the syntactic heads?

Adapt a model to a list of primes, and separately to the same words in a control form. Then measure
how each relation's head attends on new sentences, and compare the two adaptations.
"""

from dataclasses import replace
from functools import partial

import pandas as pd

from wuglab.errors import WuglabError
from wuglab.materials.tables import Table, read_table
from wuglab.models.spec import ModelSpec
from wuglab.runs.plan import Plan, Unit, checksums
from wuglab.studies.encapsulation.heads import PAPER_MODELS, head_source
from wuglab.studies.primed_heads.analysis import Analysis, analyse
from wuglab.studies.primed_heads.materials import COLUMNS, Materials, bundled_table, read_materials
from wuglab.studies.primed_heads.measuring import Procedure, measure
from wuglab.studies.primed_heads.settings import Settings
from wuglab.studies.request import Request

_ORDERS = {"quick": 1, "paper": 3}
_ORDERS_OF_ONE_LIST = {"quick": 5, "paper": 10}


def bundled(settings: Settings) -> pd.DataFrame:
    frame = bundled_table()
    tests = read_materials(read_table(frame), settings.relation).tests
    kept = (frame["phase"] == "prime") | frame.index.isin(tests.design["row"] - 1)
    return frame[kept].reset_index(drop=True)


def plan(request: Request, settings: Settings) -> Plan:
    table = _table(request)
    materials = read_materials(table, settings.relation)
    repeats = _repeats(request, settings, materials)
    runs = tuple((name, repeat + 1) for name in materials.primes for repeat in range(repeats))
    models = request.models(PAPER_MODELS["causal"])
    procedures = {
        model.label: Procedure(
            materials,
            head_source(model, materials.tests, settings.head, settings.treebank),
            request.start_token,
            settings.lr,
            request.seed,
            runs,
        )
        for model in models
    }
    treebanks = {t.name: t for p in procedures.values() if (t := p.heads.treebank) is not None}
    analysis = Analysis(
        materials,
        request.materials == "bundled",
        next(iter(treebanks), None),
        settings.lr,
        repeats,
        _notes(request, settings, materials),
    )
    return Plan(
        command="study primed-heads",
        title="Does priming move the syntactic heads' attention?",
        seed=request.seed,
        settings=request.record(settings, repeats=repeats),
        inputs=checksums(table, *treebanks.values()),
        units=[unit for model in models for unit in _units(model, procedures[model.label])],
        combine=partial(analyse, analysis),
        workload=sum(map(_workload, procedures.values())),
    )


def _table(request: Request) -> Table:
    if request.materials == "published":
        raise WuglabError(
            "primed-heads has no published materials. Leave out --stimuli, or give your own table."
        )
    if request.materials == "own":
        return read_table(request.stimuli, request.options, required=COLUMNS)
    return replace(read_table(bundled_table(), request.options), name="the bundled stimuli")


def _repeats(request: Request, settings: Settings, materials: Materials) -> int:
    one_list = len(materials.primes) == 1
    repeats = settings.repeats or (_ORDERS_OF_ONE_LIST if one_list else _ORDERS)[request.size]
    if one_list and repeats < 2:
        raise WuglabError(
            "One list in one order is one observation, which cannot be tested. Add a list column, "
            "or raise --repeats."
        )
    return repeats


def _units(model: ModelSpec, procedure: Procedure) -> list[Unit]:
    """A unit a list and order, unless a search for the heads would then be repeated in each."""
    if procedure.heads.treebank is not None:
        return [Unit(model, ("all",), partial(measure, procedure))]
    return [
        Unit(model, run, partial(measure, replace(procedure, runs=(run,))))
        for run in procedure.runs
    ]


def _notes(request: Request, settings: Settings, materials: Materials) -> list[str]:
    if len(materials.primes) == 1:
        return [
            "There is one list, so the tests are over its orders and hold for these primes only. "
            "To generalise to other primes, divide them among several lists in a list column."
        ]
    if request.size == "quick" and settings.repeats is None:
        return ["This quick run took each list in one order. --size paper averages over three."]
    return []


def _workload(procedure: Procedure) -> int:
    materials, treebank = procedure.materials, procedure.heads.treebank
    tested = materials.tests.design["text"].drop_duplicates().str.split().str.len().sum()
    adaptations = [p for name, _ in procedure.runs for p in materials.primes[name].values()]
    primed = sum(len(text.split()) for primes in adaptations for text in primes.texts("sentence"))
    searched = treebank.size.words if treebank is not None else 0
    return int(10 * primed + len(adaptations) * tested // 2 + searched)
