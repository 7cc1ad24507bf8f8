"""Structural priming with the user's own structures."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import inf
from typing import Any, Literal, Unpack

from wuglab.disk import guarding_inputs
from wuglab.errors import WuglabError, require_choice, warn
from wuglab.experiments.prime.design import COLUMNS, read_design
from wuglab.experiments.prime.outcome import combine
from wuglab.experiments.prime.units import Procedure, priming_units, settle_repeats, workload
from wuglab.experiments.prime.words import cautions
from wuglab.materials.tables import Table, TableSource, read_table
from wuglab.models.families import DEFAULT_RATE
from wuglab.models.spec import ModelSource, model_specs
from wuglab.models.start import require_start_token
from wuglab.options import ExperimentOptions, StartToken, refuse_unknown
from wuglab.runs.execution import execute
from wuglab.runs.plan import Plan, checksums
from wuglab.runs.run import Run


@guarding_inputs()
def prime(
    table: TableSource,
    model: ModelSource | Sequence[ModelSource],
    *,
    via: Literal["weights", "context"] = "weights",
    lr: float | Literal["auto"] | None = None,
    held_out: TableSource | None = None,
    repeats: int | None = None,
    role: str | None = None,
    shuffled: bool = False,
    untrained: bool = False,
    seed: int = 0,
    start_token: StartToken = "auto",
    **options: Unpack[ExperimentOptions],
) -> Run:
    """Measure how much the primes of each structure help the test sentences of each.

    The table has `sentence`, `structure`, `phase` (prime or test) and optionally `list`. Further
    columns that group the structures name classes. `repeats` is the number of prime orders for each
    list, by default enough for five runs. `role` measures at a marked region. `shuffled` and
    `untrained` add the two controls. `lr="auto"` picks a rate by perplexity on `held_out`; the
    default is that of each model's family: 0.02, or 20 for an LSTM.
    """
    refuse_unknown(options, ExperimentOptions)
    require_choice("via", via, ("weights", "context"))
    require_start_token(start_token)
    if via == "context" and (lr not in (None, DEFAULT_RATE) or held_out is not None):
        raise WuglabError("--via context changes no weights. Leave out --lr and --held-out.")
    text = rate_text(lr, held_out)
    needs = ["adapt"] if via == "weights" else []
    models = model_specs(model, options, "priming through weights", *needs)
    models += [spec.untrained(seed) for spec in models if untrained]
    if lr is None and len(rates := {spec.default_rate() for spec in models}) == 1:
        lr = rates.pop()

    design = read_design(read_table(table, options, required=COLUMNS), role)
    if via == "context" and len(design.primed) < 2:
        raise WuglabError(
            "--via context compares a structure's primes with the other structures', and "
            f"{design.table.name} has primes of {design.primed[0]} only. Add another structure."
        )
    for caution in cautions(design):
        warn(caution)
    repeats = settle_repeats(design, repeats)
    controlled = tuple(design.primed) if shuffled else ()
    procedure = Procedure(via, lr, text, repeats, role, controlled, seed, start_token)

    settings = {
        "via": via,
        "lr": lr if via == "weights" else None,
        "repeats": repeats,
        "role": role,
    }
    settings |= {"shuffled": shuffled, "untrained": untrained, "start_token": start_token}
    plan = Plan(
        command="prime",
        title="Structural priming",
        seed=seed,
        settings=settings,
        inputs=checksums(design.table, text),
        units=[unit for spec in models for unit in priming_units(design, procedure, spec)],
        combine=partial(combine, design, procedure),
        workload=len(models) * workload(design, procedure),
    )
    return execute(plan, options)


def rate_text(lr: Any, held_out: TableSource | None) -> Table | None:
    """Check the rate, and read the text that chooses it, if any."""
    if lr not in ("auto", None) and not (isinstance(lr, int | float) and 0 <= lr < inf):
        raise WuglabError(f"lr must be auto or a number from 0 up, such as 0.02, not {lr!r}.")
    if (lr == "auto") != (held_out is not None):
        raise WuglabError("--lr auto and --held-out TABLE go together. Give both, or neither.")
    return None if held_out is None else read_table(held_out)
