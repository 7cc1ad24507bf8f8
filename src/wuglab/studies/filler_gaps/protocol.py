"""Adapt to each filler-gap construction, intact and shuffled, and test on all of them."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from wuglab.experiments.prime.analysis import GAIN, PRASAD, Analysis
from wuglab.experiments.prime.design import Design
from wuglab.experiments.prime.experiment import rate_text
from wuglab.experiments.prime.inference import describe
from wuglab.experiments.prime.units import Procedure, priming_units, settle_repeats, workload
from wuglab.materials.datasets import dataset_file
from wuglab.materials.tables import Table, TableSource, read_table
from wuglab.runs.plan import Figure, Outcome, Plan, Tables, checksums
from wuglab.studies import cumulative_priming as shared
from wuglab.studies.claims import ALPHA
from wuglab.studies.filler_gaps import claims
from wuglab.studies.filler_gaps.materials import CONSTRUCTIONS, D_LINKED, SIGNS, bundled_lists
from wuglab.studies.filler_gaps.settings import Settings
from wuglab.studies.request import Request

_QUICK = {"lists": 3, "primes": 5, "tests": 3}
_RUNS = {"quick": 3, "paper": 5}
_AUTHORS_COLUMNS = {"structure": "construction", "phase": "split"}
_PAPER = (
    "Bhattacharya, D., & van Schijndel, M. (2020). Filler-gaps that neural networks fail to "
    "generalize. CoNLL."
)
_WORD_ORDER = (
    "Shuffled primes lack English word order as well as the dependency, so any shared phrasing "
    "can give intact primes their advantage."
)


def bundled(settings: Settings) -> pd.DataFrame:
    return bundled_lists()


def plan(request: Request, settings: Settings) -> Plan:
    rate_text(settings.lr, None)
    models = request.models(shared.GPT2)
    whole = shared.known_design(_table(request), CONSTRUCTIONS)
    design, notes = whole, []
    if request.size == "quick":
        design = whole.without("non_bridge").first(**_QUICK)
        notes = shared.left_out(whole, design)
        notes += ["It left out the non-bridge verbs."] if "non_bridge" in whole.primed else []
    if D_LINKED.keys().isdisjoint(design.tested):
        notes.append("These materials have no D-linked sets. The bundled ones have three.")
    procedure = Procedure(
        lr=settings.lr,
        repeats=settle_repeats(design, settings.repeats, _RUNS[request.size]),
        shuffled=tuple(name for name in design.primed if name not in D_LINKED),
        seed=request.seed,
        start_token=request.start_token,
    )
    deviations = shared.deviations(request, whole, design, settings.lr)
    return Plan(
        command=f"study {request.name}",
        title="Are filler-gap dependencies and their constraints represented?",
        seed=request.seed,
        settings=request.record(settings),
        inputs=checksums(whole.table),
        units=[unit for model in models for unit in priming_units(design, procedure, model)],
        combine=partial(_combine, design, procedure, deviations, notes),
        workload=len(models) * workload(design, procedure),
    )


def _table(request: Request) -> Table:
    source: TableSource = request.stimuli
    if request.materials == "bundled":
        source = bundled_lists()
    elif request.materials == "published":
        source = dataset_file("filler-gaps", "stimuli.tsv")
    table = shared.named(read_table(source, request.options), request)
    for ours, theirs in _AUTHORS_COLUMNS.items():
        if table.has(theirs) and not table.has(ours):
            table = table.with_columns(**{ours: table.texts(theirs)})
    return table


def _combine(
    design: Design,
    procedure: Procedure,
    deviations: tuple[str, ...],
    notes: list[str],
    tables: Tables,
) -> Outcome:
    analysis = Analysis(design, procedure, tables)
    tests = analysis.tests(claims.comparisons)
    evidence, findings = [], []
    for model, own in tests.groupby("model", sort=False):
        evidence += [
            shared.weigh(str(model), claim, own, name, deviations)
            for name, claim in claims.CLAIMS.items()
        ]
        findings += [f"{model}: {finding}" for finding in _findings(own.dropna(subset="estimate"))]
    return shared.study_outcome(
        analysis,
        evidence,
        tests,
        _figures(analysis),
        findings=findings,
        notes=[*notes, _WORD_ORDER],
        methods="Following Bhattacharya and van Schijndel (2020), the structures were questions "
        "that obey or violate constraints on filler-gap dependencies. A constraint counted as "
        "learned if test sentences gained more from other constructions with the same sign for it "
        "than from those with the opposite sign and from unrelated ones.",
        references=[_PAPER, PRASAD],
    )


def _findings(tests: pd.DataFrame) -> Iterator[str]:
    for _, test in tests[tests["family"] == "existence"].iterrows():
        yield (
            f"across acceptability, the fall in bits per token after {test['analysis']}, intact "
            f"and shuffled, is {describe(test)}."
        )
    learned: dict[bool, list[str]] = {True: [], False: []}
    for constraint in (*SIGNS, "D-linking"):
        own = tests[tests["analysis"].str.startswith(f"{constraint}:") & tests["p"].notna()]
        if len(own):
            wins = (own["estimate"] > 0) & (own["p_adjusted"] < ALPHA)
            learned[bool(wins.all())].append(constraint)
    if any(learned.values()):
        yes, no = (", ".join(learned[wins]) or "none" for wins in (True, False))
        yield (
            "constructions with the same sign prime significantly more than every rival, as a "
            f"learned constraint predicts, for: {yes}. They do not for: {no}."
        )


def _figures(analysis: Analysis) -> dict[str, Figure]:
    return analysis.figures(
        existence=analysis.means_figure(
            claims.existence,
            "Priming across acceptability, by intact primes and by their words shuffled.",
            GAIN,
        ),
        constraints=analysis.means_figure(
            claims.constraints,
            "Priming by other constructions, according to their sign for each constraint. A "
            "learned constraint would put the same sign furthest to the right.",
            GAIN,
        ),
    )
