"""`factorial` as a study: its measure, tests, tables and figures."""

from collections.abc import Iterator, Mapping
from typing import Any

import altair as alt
import pandas as pd

from wuglab import charts, surprisal
from wuglab.errors import listing
from wuglab.experiments.factorial.charts import condition_means, region_chart
from wuglab.experiments.factorial.contrasts import (
    CROSSED,
    SIMPLE,
    Factors,
    effect_levels,
    effect_name,
    effects_in_prose,
)
from wuglab.experiments.factorial.regions import (
    compared_effects,
    marked_regions,
    require_marked,
    scored_cells,
    sentence_labels,
)
from wuglab.options import Arguments
from wuglab.protocol.command import Command
from wuglab.protocol.example import first_item
from wuglab.protocol.materials import Materials
from wuglab.protocol.wording import surprisal_methods
from wuglab.rendering.checkpoints import training_steps
from wuglab.rendering.claims import is_lost_to_correction
from wuglab.stats.paired import varies
from wuglab.stats.result import Result
from wuglab.stats.results import Results
from wuglab.stats.wording import counted, joined, rounded
from wuglab.tables.columns import column_list
from wuglab.tables.markup import parse_markup, render_markup

FEWEST_ITEMS = 3
_NAMED_EFFECTS = 3  # in the answer


def _materials(factors: Factors, settings: Arguments) -> Materials:
    return Materials(conditions=factors, item=column_list(settings.item))


study = Command(
    "factorial",
    question="Do the factors change a region's surprisal?",
    takes=["factors"],
    materials=_materials,
)


@study.text
def question(factors: Factors) -> str:
    verb = "Does the factor" if len(factors) == 1 else "Do the factors"
    return f"{verb} {joined(f'“{name}”' for name in factors)} change the surprisal of a region?"


study.record(lambda factors: {"title": question(factors)})


@study.step
def marked(items: pd.DataFrame, factors: Factors, settings: Arguments) -> pd.DataFrame:
    labels = sentence_labels(items, column_list(settings.item), factors)
    found = marked_regions(items, labels, settings.spillover)
    require_marked(found, labels, settings.role)
    return found


@study.measure
def regions(
    model: Any, items: pd.DataFrame, marked: pd.DataFrame, settings: Arguments
) -> pd.DataFrame:
    parts = []
    for spillover, alike in marked.groupby("spillover"):
        how: dict[str, Any] = {"spillover": spillover, "correction": settings.correction}
        scores = surprisal(items[items.index.isin(alike["row"])], model, by="role", **how)
        parts.append(scores.merge(alike[["row", "role"]]))
    return pd.concat(parts).sort_values("row", kind="stable", ignore_index=True)


study.step(scored_cells, name="cells")


@study.step
def compared(cells: pd.DataFrame, factors: Factors, settings: Arguments) -> pd.DataFrame:
    return compared_effects(cells[cells["role"].isin(settings.role)], factors)


@study.table
def item_effects(compared: pd.DataFrame) -> pd.DataFrame:
    return compared[compared["left_out"] == ""].drop(columns="left_out")


def over_items(rows: pd.DataFrame) -> str | None:
    return "difference ~ 1" if len(rows) >= FEWEST_ITEMS and varies(rows["difference"]) else None


study.test(
    over_items, on=item_effects, name="{role}: {effect}", keep="kind", family="{kind}", unit="bits"
)


@study.table
def effects(item_effects: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """Each effect in bits, with its 95% interval. An interaction is a difference of differences.
    detectable is the smallest effect that the run had 80% power to find. An effect that is the
    same in every item, as before the conditions differ, has no test."""
    keys = ["model", "role", "effect", "kind"]
    numbers = ["low", "high", "df", "t", "p", "p_adjusted", "detectable"]
    means = item_effects.groupby(keys, sort=False)["difference"].agg(estimate="mean", n="size")
    table = means.join(tests.set_index(keys)[numbers]).reset_index()
    return table[[*keys, "estimate", *numbers, "n"]]


study.table(condition_means, name="means")


@study.figure(name="effects")
def by_effect(effects: pd.DataFrame, factors: Factors) -> alt.TopLevelMixin | None:
    """Each effect at each tested region, with its 95% interval. Where it is negative, the level
    that is named first is the less surprising one. An interaction is how much the effect of one
    factor changes with another."""
    shown = effects[effects["kind"] == CROSSED]
    if shown.empty:
        return None
    labels = {name: _label(chosen, factors) for name, chosen in effect_levels(factors).items()}
    shown = shown.assign(effect=shown["effect"].map(labels), role="Region “" + shown["role"] + "”")
    return charts.intervals(shown, y="effect", group="role", title="Difference in surprisal (bits)")


def _label(chosen: Mapping[str, str], factors: Factors) -> str:
    (name, level), *others = chosen.items()
    if not others:
        return f"{name}: “{level}” − “{factors[name][0]}”"
    named = (f"{name} (“{at}”)" if len(factors[name]) > 2 else name for name, at in chosen.items())
    return f"interaction of {joined(named)}"


@study.figure(name="regions")
def by_region(
    means: pd.DataFrame, factors: Factors, settings: Arguments
) -> Iterator[tuple[str, alt.TopLevelMixin, str]]:
    if len(means) and not training_steps(means["model"]):
        caption = f"Mean surprisal of {_measured(settings)}, with 95% within-item intervals."
        if len(factors) > 1:
            caption += f" The lines' patterns differ with {list(factors)[1]}."
        yield "regions", region_chart(means, factors, settings.spillover), caption


@study.text
def background(marked: pd.DataFrame, settings: Arguments) -> Iterator[str]:
    yield (
        "Surprisal, in bits, measures how unexpected the words of a marked region are for the "
        "model. Each item is compared with itself across the conditions."
    )
    for row in (
        marked[marked["role"].isin(settings.role)].drop_duplicates("role").to_dict("records")
    ):
        words = row["text"][row["start"] : row["end"]].rstrip(".")
        yield f"The region “{row['role']}” holds words such as “{words}”."
    if settings.spillover:
        yield f"Every number and figure is for {_measured(settings)}."


def _measured(settings: Arguments) -> str:
    more = f" and up to {counted(settings.spillover, 'word')} after it"
    return f"the region{more}" if settings.spillover else "the region"


@study.text
def example(items: pd.DataFrame, factors: Factors, settings: Arguments) -> Iterator[str]:
    """Only the regions that are tested stay marked."""
    sentences = [
        render_markup(each.text, {r: span for r, span in each.roles.items() if r in settings.role})
        for each in map(parse_markup, items["sentence"])
    ]
    yield from first_item(items.assign(sentence=sentences), _materials(factors, settings))


@study.text
def answer(results: Results, models: pd.DataFrame, factors: Factors) -> Iterator[str]:
    if not (crossed := results.where(kind=CROSSED).tested):
        yield (
            f"No effect could be tested. A test needs {FEWEST_ITEMS} different items whose "
            "region has the same length in the conditions compared, and an effect that varies."
        )
        return
    levels, most = effect_levels(factors), max(1, _NAMED_EFFECTS // len(models))
    for model, found in crossed.by("model").items():
        # Interactions come first, since they qualify the main effects.
        reliable = found.where(significant=True)
        ranked = sorted(reliable, key=lambda each: (-len(levels[each["effect"]]), -abs(each.t)))
        if not ranked:
            yield f"In {model}, this run does not show any effect. That does not rule one out."
        for each in ranked[:most]:
            simple = results.where(model=model, role=each["role"])
            yield f"In {model}, at the region “{each['role']}”, {_effect(each, simple, factors)}."
        if others := ranked[most:]:
            signed = [f"{_named([each])}, {each.describe_value()}" for each in others[:4]]
            more = f"; and {len(others) - 4} more" if len(others) > 4 else ""
            yield (
                f"In {model}, averaged over any other factor, these effects are reliable too: "
                f"{'; '.join(signed)}{more}."
            )
        # An interaction is often the hypothesis, so one that is not reliable is named too.
        unshown = [
            each for each in found.where(significant=False) if len(levels[each["effect"]]) > 1
        ]
        for each in unshown[:most]:
            yield f"In {model}, at the region “{each['role']}”, {_unshown(each, factors)}."
        rest = [each for each in found.where(significant=False) if each not in unshown[:most]]
        if ranked and rest:
            yield f"In {model}, these effects are not shown, but may exist: {_named(rest)}."


def _named(results: list[Result]) -> str:
    return listing([f"{each['effect']} at the region “{each['role']}”" for each in results], 4)


def _unshown(result: Result, factors: Factors) -> str:
    text = (
        f"the {_label(effect_levels(factors)[result['effect']], factors)} is not shown, but may "
        f"exist. Its estimate is {result.describe_value()}"
    )
    if not is_lost_to_correction(result):
        return text
    return (
        f"{text}. This interval excludes zero, but the effect is not significant once we correct "
        f"for the number of tests ({result.describe_p()})"
    )


def _effect(result: Result, of_region: Results, factors: Factors) -> str:
    chosen = effect_levels(factors)[result["effect"]]
    (name, level), *others = chosen.items()
    baseline, size = factors[name][0], result.describe_size()
    if not others:
        mean = "on average over all conditions, " if len(factors) > 1 else ""
        than = f"when {name} is “{level}” than when it is “{baseline}”"
        return f"{mean}surprisal is {result.choose('higher', 'lower', '')} {than}, by {size}"
    if len(chosen) == len(factors) == 3:
        return _three_way(result, of_region, factors)
    if len(factors) > 2:
        return f"{joined(chosen)} interact: {result['effect']} is {result.describe_value()}"
    other, at = others[0]
    simple = {
        each: of_region.one(effect=effect_name(factors, {name: level}, {other: each}))
        for each in (factors[other][0], at)
    }
    most = max(simple, key=lambda each: abs(simple[each].estimate))
    direction = "raises" if simple[most].estimate > 0 else "lowers"
    how = f": {name} “{level}” {direction} surprisal more when {other} is “{most}”"
    first, second = simple.values()
    if first.estimate * second.estimate < 0:  # "more" would suggest one direction in both cases
        how = ", and changes direction" if first.sign * second.sign < 0 else ""
    parts = " ".join(
        f"When {other} is “{each}”, surprisal is {rounded(abs(found.estimate))} bits "
        f"{'higher' if found.estimate > 0 else 'lower'} "
        f"if {name} is “{level}” than if it is “{baseline}”"
        f"{'' if found.significant else ', which is not a reliable difference'}."
        for each, found in simple.items()
    )
    return (
        f"the effect of {name} depends on {other}{how}. "
        f"{parts} The change from the first case to the second is the interaction, "
        f"{result.describe_value()}"
    )


def _three_way(result: Result, of_region: Results, factors: Factors) -> str:
    *pair, (third, level) = effect_levels(factors)[result["effect"]].items()
    (first, a), (second, b) = pair
    parts = " ".join(
        f"When {third} is “{at}”, it is "
        f"{of_region.one(effect=effect_name(factors, dict(pair), {third: at})).describe_value()}."
        for at in (factors[third][0], level)
    )
    return (
        f"the interaction of {first} and {second} depends on {third}. It is how much more {first} "
        f"“{a}” raises surprisal when {second} is “{b}” than when it is “{factors[second][0]}”. "
        f"{parts} The change from the first case to the second is {result.describe_value()}"
    )


@study.text
def results_paragraph(results: Results, factors: Factors) -> Iterator[str]:
    levels, names, place = effect_levels(factors), effects_in_prose(factors), ""
    for each in results.tested:
        kind = "main effect" if each["kind"] == CROSSED else "simple effect"
        earlier, place = place, f"In {each.model}, at the region “{each['role']}”, the"
        yield (
            f"{'The' if place == earlier else place} "
            f"{'interaction' if len(levels[each['effect']]) > 1 else kind} of "
            f"{names[each['effect']]} was "
            f"{'' if each.significant else 'not '}significant, M = {each.describe_apa()}."
        )


@study.text
def notes(
    marked: pd.DataFrame,
    compared: pd.DataFrame,
    results: Results,
    settings: Arguments,
    factors: Factors,
) -> Iterator[str]:
    """Every item that a region's tests leave out, and why."""
    items = marked["item"].unique()
    for role in settings.role:
        rows, where = compared[compared["role"] == role], f"At the region “{role}”,"
        if rows.empty:
            yield f"{where} no item has a score in every condition, so nothing is tested."
            continue
        unscored = [name for name in items if name not in set(rows["item"])]
        reasons = {"the region is not marked or has no score": unscored}
        reasons |= dict(rows[rows["left_out"] != ""].groupby("left_out")["item"].unique())
        for reason, names in reasons.items():
            if len(names):
                yield (
                    f"{where} {len(names)} of the {len(items)} items ({listing(names)}) are left "
                    f"out of some or all tests, because {reason}."
                )
        cut = marked[(marked["role"] == role) & (marked["spillover"] < settings.spillover)]
        if len(cut):
            yield (
                f"{where} {cut['item'].nunique()} of the {len(items)} items have a shorter "
                "spillover in every condition, because one of their sentences ends early."
            )
    if others := results.where(kind=CROSSED).tested.where(significant=False):
        yield (
            "An effect that is not shown may still exist. In each such test, these items had 80% "
            f"power to detect an effect of about {max(others.column('detectable')):.2g} bits."
        )
    if results.tested:
        yield (
            f"The run has {len(items):,} items. The tests generalise to other items of the same "
            "kind, but not to other constructions or other models."
        )


@study.text
def methods(
    marked: pd.DataFrame, results: Results, settings: Arguments, models: pd.DataFrame
) -> Iterator[str]:
    after = f" and up to {settings.spillover} after it" if settings.spillover else ""
    main = "main effect (averaged over the other factors) and interaction"
    items, used = marked["item"].nunique(), results.tested.column("n")
    yield (
        f"There were {items} items, each in {marked['condition'].nunique()} "
        f"conditions. The measure was the summed surprisal of each region's words{after}, in bits."
    )
    yield from surprisal_methods(models, settings.correction)
    yield (
        f"Each {main if len(settings.factor) > 1 else 'effect'} was computed within each item, and "
        "tested over items, which lets it vary from item to item."
    )
    if results.where(kind=SIMPLE):
        yield "Simple effects were a family of tests of their own."
    if (used < items).any():
        span = " to ".join(dict.fromkeys(map(str, (used.min(), used.max()))))
        yield (
            f"The tests used {span} items: an item was left out where it lacked a score, repeated "
            "another item, or had regions of unequal length."
        )
