"""What the studies that adapt to lists of primes have in common."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from wuglab.errors import listing
from wuglab.experiments.prime.analysis import CAPTIONS, Analysis, counted
from wuglab.experiments.prime.design import Design, read_design
from wuglab.experiments.prime.inference import describe
from wuglab.materials.tables import Table
from wuglab.runs.plan import Figure, Outcome
from wuglab.studies.claims import Claim, Evidence, claims_table, tally
from wuglab.studies.request import Request

GPT2 = "openai-community/gpt2"
MATERIALS = {"bundled": ["model-written materials"], "own": ["other materials"], "published": []}


def known_design(table: Table, structures: Collection[str]) -> Design:
    """The design of a table whose structures are among the study's."""
    for index, name in enumerate(table.items("structure")):
        if name not in structures:
            raise table.error(
                index,
                f"the structure is {name!r}, and this study's are {listing(structures, 20)}. "
                "For structures of your own, use wuglab prime.",
            )
    return read_design(table)


def named(table: Table, request: Request) -> Table:
    """So that a message about a generated table says which it is."""
    own = request.materials == "own"
    return table if own else replace(table, name=f"the {request.materials} materials")


def extent(design: Design) -> str:
    primes, tests = (design.sizes(phase).max() for phase in ("prime", "test"))
    return f"{counted(len(design.lists), 'list')} of {primes} primes and {tests} tests a structure"


def left_out(whole: Design, used: Design) -> list[str]:
    if len(used.entries) == len(whole.entries):
        return []
    return [f"This quick run used {extent(used)}. --size paper uses {extent(whole)}."]


def deviations(request: Request, whole: Design, used: Design, lr: float) -> tuple[str, ...]:
    size = [f"only {extent(used)}"] if left_out(whole, used) else []
    model = f"a transformer at rate {lr:g}, where the paper had word-level LSTMs"
    return (model, *MATERIALS[request.materials], *size)


def weigh(
    model: str, claim: Claim, tests: pd.DataFrame, analysis: str, deviations: tuple[str, ...]
) -> Evidence:
    """The evidence that the test named `analysis`, among one model's tests, gives."""
    rows = tests[tests["analysis"] == analysis]
    if rows.empty:
        return Evidence(model, claim, "not measured", deviations=deviations)
    test = rows.iloc[0]
    return Evidence(model, claim, describe(test), test["estimate"], test["p_adjusted"], deviations)


def study_outcome(
    analysis: Analysis,
    evidence: list[Evidence],
    tests: pd.DataFrame,
    figures: Mapping[str, Figure],
    *,
    findings: list[str],
    notes: list[str],
    methods: str,
    references: list[str],
) -> Outcome:
    claims = claims_table(evidence)
    caption = "Each published claim beside this run's result. Its p-values are corrected."
    return Outcome(
        findings=[*tally(claims), *findings],
        tables={"claims": claims, "tests": tests} | analysis.tables(),
        figures=dict(figures),
        methods=f"{methods} {analysis.methods()}",
        captions={"claims": caption, "tests": CAPTIONS["tests"]},
        notes=notes + analysis.notes(),
        files=analysis.ledger.files(),
        references=references,
    )
