"""Score each target after a prime of its own structure, and after one of the alternative."""

from dataclasses import replace
from functools import partial

import pandas as pd

from wuglab.errors import listing, require_at_least
from wuglab.experiments.prime.units import score
from wuglab.materials.markup import read_marked
from wuglab.materials.tables import Table, read_table
from wuglab.options import StartToken
from wuglab.runs.plan import Job, Plan, Tables, Unit, checksums
from wuglab.studies.context_priming.analysis import combine
from wuglab.studies.context_priming.materials import (
    ALTERNATIONS,
    COLUMNS,
    OVERLAPS,
    bundled_pairs,
    published_pairs,
)
from wuglab.studies.context_priming.settings import Settings
from wuglab.studies.cumulative_priming import GPT2, MATERIALS, named
from wuglab.studies.request import Request

_QUICK_TARGETS = 100
_ROWS_A_UNIT = 400
_ALTERNATION_OF = {name: kind for kind, names in ALTERNATIONS.items() for name in names}
_PAIR = ["overlap", "item"]


def bundled(settings: Settings) -> pd.DataFrame:
    return bundled_pairs()


def plan(request: Request, settings: Settings) -> Plan:
    models = request.models(GPT2)
    makers = {"bundled": bundled_pairs, "published": published_pairs}
    source = request.stimuli if request.materials == "own" else makers[request.materials]()
    required = [column for column in COLUMNS if column != "overlap"]
    table = named(read_table(source, request.options, required=required), request)
    whole = _pairs(table)
    pairs = _sample(whole, request.size, settings.targets)

    notes, deviations = [], [*MATERIALS[request.materials], "one prime, next to its target"]
    if len(pairs) < len(whole):
        deviations.append(f"only {len(pairs) // 2} of {len(whole) // 2} prime and target pairs")
        notes.append(f"This run used {deviations[-1]}. --size paper uses them all.")
    if request.materials == "published":
        deviations.append("capitalised, with the full stop attached")
    blocks = [pairs.iloc[i : i + _ROWS_A_UNIT] for i in range(0, len(pairs), _ROWS_A_UNIT)]
    works = [partial(_scores, _trials(table, block), request.start_token) for block in blocks]
    words = sum(pairs[column].str.split().str.len().sum() for column in ("prime", "sentence"))
    return Plan(
        command=f"study {request.name}",
        title="Does a sentence prime the next one?",
        seed=request.seed,
        settings=request.record(settings),
        inputs=checksums(table),
        units=[Unit(m, ("block", i), work) for m in models for i, work in enumerate(works, 1)],
        combine=partial(combine, table, pairs, tuple(deviations), notes),
        workload=int(len(models) * 1.8 * words),  # a prime is read once, and a target twice
    )


def _pairs(table: Table) -> pd.DataFrame:
    """The table's rows, checked, each with its partner's prime. The index is the table's."""
    pairs = pd.DataFrame({name: table.items(name) for name in ("item", "structure")})
    pairs["overlap"] = table.items("overlap") if table.has("overlap") else OVERLAPS[0]
    for name in ("prime", "sentence"):
        pairs[name] = [sentence.text for sentence in read_marked(table, name)]
    for name, known in (("structure", list(_ALTERNATION_OF)), ("overlap", OVERLAPS)):
        for index in pairs.index[~pairs[name].isin(known)][:1]:
            raise table.error(index, f"{name} is {pairs[name][index]!r}. Use: {listing(known)}.")
    pairs["alternation"] = pairs["structure"].map(_ALTERNATION_OF)
    items = pairs.groupby(["alternation", *_PAIR], sort=False)
    unpaired = (items["structure"].transform("size") != 2) | (
        items["structure"].transform("nunique") != 2
    )
    for index, row in pairs[unpaired][:1].iterrows():
        first, second = ALTERNATIONS[row["alternation"]]
        message = f"item {row['item']} needs one {first} row and one {second} row for its overlap."
        raise table.error(index, message)
    pairs["pair"] = items.ngroup()
    first, last = (items["prime"].transform(end) for end in ("first", "last"))
    pairs["other_prime"] = last.where(items.cumcount() == 0, first)
    # Prime-LM gives a target ten primes, so it is targets that are the independent observations.
    by_structure = pairs.sort_values("structure", kind="stable").groupby("pair")
    pairs["target"] = pd.factorize(by_structure["sentence"].transform("first").sort_index())[0] + 1
    return pairs.sort_values("pair", kind="stable")


def _sample(pairs: pd.DataFrame, size: str, targets: int | None) -> pd.DataFrame:
    """The first few targets; a quick run takes only the first prime of each."""
    condition = ["alternation", "overlap"]
    if size == "quick":
        pairs = pairs.drop_duplicates([*condition, "target", "structure"])
        targets = _QUICK_TARGETS if targets is None else targets
    if targets is None:
        return pairs
    require_at_least("targets", targets, 1)
    return pairs[pairs.groupby(condition)["target"].rank(method="dense") <= targets]


def _trials(table: Table, block: pd.DataFrame) -> Table:
    """Each row twice: after its own prime, then after its partner's."""
    twice = table.subset([*block.index, *block.index])
    contexts = [*block["prime"], *block["other_prime"]]
    return replace(twice, frame=twice.frame[["sentence"]].assign(context=contexts))


def _scores(trials: Table, start_token: StartToken, job: Job) -> Tables:
    scores = score(trials, job.model, start_token)
    congruent = scores.index < len(trials) // 2
    return {"scores": scores.assign(congruent=congruent)}
