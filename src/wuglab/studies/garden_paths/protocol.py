"""Adapt afresh to each list, and follow the cost of the garden path from trial to trial."""

from functools import partial
from itertools import product
from random import Random

import pandas as pd

from wuglab.errors import require_at_least
from wuglab.materials.tables import Table, read_table
from wuglab.measures.adapt import adapt
from wuglab.options import StartToken
from wuglab.runs.plan import Job, Plan, Tables, Unit
from wuglab.studies.adaptation import DEFAULT_MODEL, require_causal, require_rate, workload
from wuglab.studies.garden_paths.outcome import PAPER_FILLERS, PAPER_ITEMS, PAPER_LISTS, combine
from wuglab.studies.garden_paths.settings import Settings
from wuglab.studies.garden_paths.stimuli import (
    Stimuli,
    bundled_items,
    published_items,
    read_stimuli,
)
from wuglab.studies.request import Request

ListKey = tuple[int, str, str]  # the random order, its direction, and which half is ambiguous

_VARIANTS = list(product(("forward", "reversed"), ("a", "b")))


def bundled(settings: Settings) -> pd.DataFrame:
    return bundled_items()


def plan(request: Request, settings: Settings) -> Plan:
    quick = request.size == "quick"
    default_orders = 1 if quick else PAPER_LISTS // len(_VARIANTS)
    orders = default_orders if settings.repeats is None else settings.repeats
    require_rate(settings.lr)
    require_at_least("repeats", orders, 1)
    require_at_least("spillover", settings.spillover, 0)
    models = request.models(DEFAULT_MODEL)
    named = {"bundled": bundled_items, "published": published_items}.get(request.materials)
    source = named() if named else request.stimuli
    table = read_table(source, request.options, required=("item", "condition", "sentence"))
    whole = read_stimuli(table, settings.spillover)
    stimuli = whole.first(PAPER_ITEMS, PAPER_FILLERS) if quick else whole

    lists = counterbalanced_lists(stimuli, orders, request.seed)
    units = [
        Unit(model, key, partial(_read_list, trials, key, settings.lr, request.start_token))
        for model in models
        for key, trials in lists.items()
    ]
    read = [sentence for trials in lists.values() for sentence in trials.frame["sentence"]]
    return Plan(
        command="study garden-paths",
        title="Garden paths over trials",
        seed=request.seed,
        settings=request.record(settings),
        inputs={"stimuli" if named else table.name: table.checksum},
        units=units,
        combine=partial(combine, request, settings, stimuli, whole),
        workload=len(models) * workload(learnt=read, scored=read),
    )


def counterbalanced_lists(stimuli: Stimuli, orders: int, seed: int) -> dict[ListKey, Table]:
    """Each random order forward and reversed, with either half of the items ambiguous."""
    lists = {}
    for order in range(1, orders + 1):
        random = Random(f"{seed} {order}")
        pairs = random.sample(stimuli.pairs, len(stimuli.pairs))
        trials = [pair if place % 2 else pair[::-1] for place, pair in enumerate(pairs)]
        trials += [(filler, filler) for filler in stimuli.fillers]
        random.shuffle(trials)
        for direction, half in _VARIANTS:
            rows = [versions[half == "b"] for versions in trials]
            step = 1 if direction == "forward" else -1
            lists[order, direction, half] = stimuli.table.subset(rows[::step])
    return lists


def _read_list(trials: Table, key: ListKey, lr: float, start_token: StartToken, job: Job) -> Tables:
    """The mean surprisal of the words in each critical trial's region."""
    require_causal(job.model)
    numbered = trials.with_columns(trial=range(1, len(trials) + 1))
    words = adapt(numbered, job.model, lr=lr, start_token=start_token)
    region = words[words["position"].between(words["first_word"], words["last_word"])]
    means = region.groupby(["trial", "item", "condition", "sentence"], as_index=False).agg(
        region=("word", " ".join),
        surprisal=("surprisal", "mean"),
        adapted_surprisal=("adapted_surprisal", "mean"),
    )
    order, direction, half = key
    means.insert(0, "list", f"{order} {direction} {half}")
    means.insert(1, "sequence", f"{order} {direction}")
    means.insert(3, "item_order", range(1, len(means) + 1))
    return {"trials": means}
