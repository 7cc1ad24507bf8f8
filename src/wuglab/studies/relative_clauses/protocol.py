"""Adapt to each of seven structures in turn, and test on all seven."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import pandas as pd

from wuglab.errors import require_choice
from wuglab.experiments.prime.analysis import PRASAD, Analysis, groups_of
from wuglab.experiments.prime.comparisons import by_prime
from wuglab.experiments.prime.design import COLUMNS, Design
from wuglab.experiments.prime.effects import Effects
from wuglab.experiments.prime.experiment import rate_text
from wuglab.experiments.prime.inference import Conditions, describe
from wuglab.experiments.prime.units import Procedure, priming_units, settle_repeats, workload
from wuglab.materials.tables import read_table
from wuglab.runs.plan import Figure, Outcome, Plan, Tables, checksums
from wuglab.studies import cumulative_priming as shared
from wuglab.studies.relative_clauses import claims
from wuglab.studies.relative_clauses.materials import FEATURES, bundled_lists, published_lists
from wuglab.studies.relative_clauses.settings import Settings
from wuglab.studies.request import Request

_QUICK = {"lists": 5, "primes": 8, "tests": 5}


def bundled(settings: Settings) -> pd.DataFrame:
    return bundled_lists()


def plan(request: Request, settings: Settings) -> Plan:
    rate_text(settings.lr, None)
    control_size = settings.untrained or {"quick": "none", "paper": "paper"}[request.size]
    require_choice("untrained", control_size, ("none", "quick", "paper"))
    models = request.models(shared.GPT2)
    makers = {"bundled": bundled_lists, "published": published_lists}
    source = request.stimuli if request.materials == "own" else makers[request.materials]()
    table = shared.named(read_table(source, request.options, required=COLUMNS), request)
    whole = shared.known_design(table, FEATURES)
    sizes = {"quick": whole.first(**_QUICK), "paper": whole}
    design = sizes[request.size]
    procedure = Procedure(
        lr=settings.lr,
        repeats=settle_repeats(design, settings.repeats),
        seed=request.seed,
        start_token=request.start_token,
    )

    parts = [(design, model) for model in models]
    deviations = {
        model.label: shared.deviations(request, whole, design, settings.lr) for model in models
    }
    controls = {}
    for model in models if control_size != "none" else ():
        control = model.untrained(request.seed)
        parts.append((sizes[control_size], control))
        controls[model.label] = control.label
        deviations[control.label] = shared.deviations(
            request, whole, sizes[control_size], settings.lr
        )
    notes = shared.left_out(whole, design)
    if control_size == "none":
        notes.append("The untrained control was not run. Add it with --untrained quick or paper.")
    elif control_size != request.size:
        notes.append(f"The untrained control used {shared.extent(sizes[control_size])}.")
    # The analysis looks up every sentence that was scored, so it needs the larger design.
    largest = whole if control_size == "paper" else design
    return Plan(
        command=f"study {request.name}",
        title="Which relative clauses prime each other?",
        seed=request.seed,
        settings=request.record(settings),
        inputs=checksums(table),
        units=[unit for part, model in parts for unit in priming_units(part, procedure, model)],
        combine=partial(_combine, largest, procedure, controls, deviations, notes),
        workload=sum(workload(part, procedure) for part, _ in parts),
    )


def _combine(
    design: Design,
    procedure: Procedure,
    controls: dict[str, str],
    deviations: dict[str, tuple[str, ...]],
    notes: list[str],
    tables: Tables,
) -> Outcome:
    analysis = Analysis(design, procedure, tables)
    tests = analysis.tests(lambda each: chain(by_prime(design, each), claims.comparisons(each)))
    evidence, findings = [], []
    for effects in (each for each in analysis.effects if each.model not in controls.values()):
        model, control = effects.model, controls.get(effects.model, "")
        own, untrained = (tests[tests["model"] == label] for label in (model, control))
        evidence += [
            shared.weigh(model, claim, own, name, deviations[model])
            for name, claim in claims.CLAIMS.items()
        ]
        differences = deviations[control or model]
        evidence.append(
            shared.weigh(model, claims.UNTRAINED, untrained, claims.ANY_RELATIVE, differences)
        )
        findings += [f"{model}: {finding}" for finding in _findings(effects, own)]
    structures = ", ".join(f"{claims.NAMES[code]} ({code})" for code in design.primed)
    return shared.study_outcome(
        analysis,
        evidence,
        tests,
        _figures(analysis),
        findings=findings,
        notes=notes,
        methods=f"Following Prasad et al. (2019), the structures were {structures}.",
        references=[PRASAD],
    )


def _findings(effects: Effects, tests: pd.DataFrame) -> Iterator[str]:
    test = tests.set_index("analysis").loc["primed with a relative"]
    if pd.notna(test["estimate"]):
        yield (
            "the adaptation effect of relatives, in bits per token, on other relatives and on "
            f"coordination is {describe(test)}."
        )
    if values := _listed(claims.matches(effects)):
        yield f"by match in voice and reduction between prime and test, the effect is: {values}."
    if values := _listed(claims.class_ratios(effects)):
        yield f"D, the effect within a class over that outside it, is: {values}."


def _listed(conditions: Conditions) -> str:
    means = {name: values.mean() for name, values in conditions.items()}
    return ", ".join(f"{name} {mean:.2f}" for name, mean in means.items() if pd.notna(mean))


def _figures(analysis: Analysis) -> dict[str, Figure]:
    return analysis.figures(
        same_and_different=analysis.means_figure(
            lambda each: groups_of(by_prime(analysis.design, each)),
            "The effect of each structure's primes on tests of the same and of other structures.",
        ),
        features=analysis.means_figure(
            lambda each: claims.families(each) | {"voice and reduction": claims.matches(each)},
            "The effect within and between relatives and coordination, and, for the object and "
            "passive relatives, by the features that prime and test share.",
        ),
        classes=analysis.means_figure(
            lambda each: {"class": claims.class_ratios(each)},
            "D for three classes of relative clause. Above 1, a class's primes favour its members.",
            "D",
            baseline=1,
        ),
    )
