"""Effects and interactions of crossed factors, region by region."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Unpack

import altair as alt
import pandas as pd

from wuglab.disk import guarding_inputs
from wuglab.errors import WuglabError, listing, warn
from wuglab.experiments.factorial.charts import condition_means, region_chart
from wuglab.experiments.factorial.contrasts import CROSSED, Factors, condition_name, item_effects
from wuglab.materials.columns import column_list
from wuglab.materials.frames import unmark
from wuglab.materials.markup import read_marked
from wuglab.materials.tables import Table, TableSource, read_table
from wuglab.measures.surprisal import surprisal
from wuglab.models.spec import ModelSource
from wuglab.options import ExperimentOptions, StartToken, refuse_unknown
from wuglab.protocol.claims import ALPHA
from wuglab.protocol.declaration import Study
from wuglab.protocol.engine import Engine
from wuglab.protocol.materials import Materials
from wuglab.protocol.settings import setting
from wuglab.rendering.checkpoints import training_steps
from wuglab.rendering.estimates import intervals
from wuglab.rendering.theme import short_labels
from wuglab.runs.execution import execute
from wuglab.runs.plan import Outcome, Tables
from wuglab.runs.run import Run
from wuglab.stats.wording import describe_estimate, describe_p

_FEWEST_ITEMS = 3
_NAMED_EFFECTS = 3  # in the answer


@dataclass(frozen=True)
class _Settings:
    factor: tuple[str, ...] = ()
    role: tuple[str, ...] = ()
    item: str = "item"
    spillover: int = setting(0, least=0)
    correction: bool = True


@guarding_inputs()
def factorial(
    table: TableSource,
    model: ModelSource | Sequence[ModelSource],
    *,
    factor: str | Sequence[str] | Mapping[str, Sequence[str]] = "condition",
    role: str | Sequence[str] = (),
    item: str = "item",
    spillover: int = 0,
    correction: bool = True,
    start_token: StartToken = "auto",
    **options: Unpack[ExperimentOptions],
) -> Run:
    """The effects of crossed factors, and their interactions, on each marked region's surprisal.

    Each item has every combination of the factors' levels once. A `factor` is a column, whose
    first value is the baseline, or "COLUMN=BASELINE,OTHER". `role` names the regions to test; by
    default, all that are marked.
    """
    refuse_unknown(options, ExperimentOptions)
    given = _given_factors(factor)
    source = read_table(table, options, required=[*column_list(item), *given, "sentence"])
    factors = {name: _levels(source, name, levels) for name, levels in given.items()}
    roles = _roles(source, column_list(role))
    if (n := len(set(source.items(item)))) < _FEWEST_ITEMS:
        raise WuglabError(f"{source.name} has {n} items. A test over items needs 3 or more.")
    settings = {
        "factor": tuple(f"{name}={','.join(levels)}" for name, levels in factors.items()),
        "role": tuple(roles),
        "item": item,
        "spillover": spillover,
        "correction": correction,
    }
    study = _declared(factors, roles, column_list(item))
    engine = Engine(study, settings, stimuli=source, start_token=start_token, options=options)
    plan = engine.plan(model, "factorial")

    def without_claims(measured: Tables) -> Outcome:
        outcome = plan.combine(measured)
        return replace(outcome, tables={n: t for n, t in outcome.tables.items() if n != "claims"})

    return execute(replace(plan, combine=without_claims), options)


def _given_factors(factor: Any) -> dict[str, list[str]]:
    if isinstance(factor, Mapping):
        return {name: [str(level) for level in levels] for name, levels in factor.items()}
    given: dict[str, list[str]] = {}
    for text in [factor] if isinstance(factor, str) else factor:
        name, equals, levels = text.partition("=")
        given |= (
            {name.strip(): column_list(levels)} if equals else {n: [] for n in column_list(name)}
        )
    if not given:
        raise WuglabError("No factor was named. Name its column with --factor.")
    return given


def _levels(table: Table, column: str, first: list[str]) -> list[str]:
    """Those named come first, then the others as the table has them."""
    present: dict[str, str] = {}
    for level in table.items(column):
        present.setdefault(level.casefold(), level)
    if absent := [level for level in first if level.casefold() not in present]:
        raise WuglabError(
            f"No row of {table.name} has {column} = {absent[0]!r}. Its values are: "
            f"{listing(present.values())}."
        )
    if len(present) < 2:
        raise WuglabError(f"{column} has one value in {table.name}. A factor needs two or more.")
    return [present[key] for key in dict.fromkeys([*map(str.casefold, first), *present])]


def _roles(table: Table, wanted: list[str]) -> list[str]:
    """Every marked role, unless some are named."""
    marked = list(dict.fromkeys(role for each in read_marked(table) for role in each.roles))
    if not marked:
        raise WuglabError(
            f"No sentence of {table.name} has a marked region. Write {{verb:words}} around it, or "
            "use wuglab mark."
        )
    if absent := [role for role in wanted if role not in marked]:
        raise WuglabError(f"{table.name} has no role {absent[0]}. It has: {listing(marked)}.")
    return wanted or marked


def _declared(factors: Factors, roles: list[str], item: list[str]) -> Study:
    names = [condition_name(levels) for levels in product(*factors.values())]
    verb = "Does {} change" if len(factors) == 1 else "Do {} change"
    study = Study(
        "factorial",
        question=f"{verb.format(' and '.join(factors))} a region's surprisal?",
        materials=Materials(conditions=factors, item=item),
    )
    study.settings(_Settings)

    @study.measure
    def regions(model: Any, items: pd.DataFrame, settings: _Settings) -> pd.DataFrame:
        how: dict[str, Any] = {"spillover": settings.spillover, "correction": settings.correction}
        return surprisal(items, model, by="role", **how)

    @study.step
    def cells(regions: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
        labels = pd.DataFrame({"item": items[item].agg("/".join, axis=1)})
        labels["condition"] = items[list(factors)].agg(condition_name, axis=1)
        rows = regions[["model", "row", "role", "surprisal"]].join(labels, on="row")
        starts = unmark(items).mean(numeric_only=True)
        order = rows["role"].map(lambda role: starts[f"{role}_start"]).sort_values(kind="stable")
        return rows.loc[order.index].dropna(subset="surprisal")

    @study.table(name="item_effects")
    def by_item(cells: pd.DataFrame) -> pd.DataFrame:
        found = item_effects(cells[cells["role"].isin(roles)], factors)
        if untested := [role for role in roles if role not in set(found["role"])]:
            warn(f"No item has a score for {listing(untested)} in every condition: not tested.")
        return found

    study.test(
        "difference ~ 1",
        on=by_item,
        name="{role}: {effect}",
        keep="kind",
        family="{kind}",
        unit="bits",
    )

    @study.table
    def effects(tests: pd.DataFrame) -> pd.DataFrame:
        """Each effect in bits, with its 95% interval. An interaction is a difference of
        differences. detectable is the smallest effect that the run had 80% power to find."""
        numbers = ["estimate", "low", "high", "df", "t", "p", "p_adjusted", "detectable", "n"]
        return tests[["model", "role", "effect", "kind", *numbers]]

    @study.table
    def means(cells: pd.DataFrame) -> pd.DataFrame:
        return condition_means(cells)

    @study.figure(name="regions")
    def by_region(means: pd.DataFrame) -> alt.TopLevelMixin | None:
        """Mean surprisal at each region, with 95% within-item intervals."""
        along = training_steps(means["model"])
        return None if along or means.empty else region_chart(means, factors, names)

    @study.figure(name="effects")
    def by_effect(effects: pd.DataFrame) -> alt.TopLevelMixin | None:
        """Each effect and interaction at each region, with its 95% interval."""
        shown = effects[effects["kind"] == CROSSED]
        return intervals(shown, y="effect", group="role", title="Bits") if len(shown) else None

    study.text(_answer, name="answer")
    study.text(_findings, name="findings")
    study.text(_methods, name="methods")
    return study


def _answer(effects: pd.DataFrame) -> Iterator[str]:
    crossed = effects[(effects["kind"] == CROSSED) & effects["p"].notna()]
    if crossed.empty:
        yield "No effect could be tested."
        return
    reliable = crossed["p_adjusted"] < ALPHA
    counts = reliable.groupby(crossed["model"].map(short_labels(crossed["model"])), sort=False)
    parts = [f"{own.sum()} of {len(own)} in {model}" for model, own in counts]
    yield f"Effects and interactions that are reliable after correction: {listing(parts)}."
    # Interactions first, since they qualify the main effects.
    ranked = crossed.assign(order=crossed["effect"].str.count(" × "), size=crossed["t"].abs())
    found = ranked[reliable].sort_values(["order", "size"], ascending=False)
    if len(found):
        yield f"The clearest: {'; '.join(_described(found.head(_NAMED_EFFECTS), effects))}."
    if not reliable.all():
        least = crossed.loc[~reliable, "detectable"]
        yield (
            "The others are not shown to be absent: their tests could detect effects from about "
            f"{least.median():.2g} bits."
        )


def _findings(effects: pd.DataFrame) -> Iterator[str]:
    reliable = effects[effects["p_adjusted"] < ALPHA]
    yield from (f"{text[0].upper()}{text[1:]}." for text in _described(reliable, effects))


def _described(rows: pd.DataFrame, effects: pd.DataFrame) -> Iterator[str]:
    models = short_labels(effects["model"])
    for row in rows.assign(unit="bits").to_dict("records"):
        where = f" in {models[row['model']]}" if len(models) > 1 else ""
        yield (
            f"at “{row['role']}”{where}, {row['effect']} is {describe_estimate(row)}, "
            f"{describe_p(row['p_adjusted'])}"
        )


def _methods(cells: pd.DataFrame, settings: _Settings) -> str:
    after = f" and the {settings.spillover} after it" if settings.spillover else ""
    corrected = "with" if settings.correction else "without"
    return (
        f"There were {cells['item'].nunique()} items, each in {cells['condition'].nunique()} "
        f"conditions. The measure was the summed surprisal of each region's words{after}, in bits, "
        f"{corrected} the word-boundary correction. Each main effect (averaged over the other "
        "factors) and interaction was computed within each item, and tested over items, which "
        "lets it vary from item to item. Simple effects were a family of tests of their own."
    )
