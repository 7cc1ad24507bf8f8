"""The comparisons that any priming design allows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

import pandas as pd

from wuglab.experiments.prime.design import Design
from wuglab.experiments.prime.effects import Cell, Means
from wuglab.experiments.prime.observations import Conditions
from wuglab.experiments.prime.units import Setup

OVERALL = "same against different"
BY_PRIME, BY_TEST, CLASSES, SHUFFLED = "by prime", "by test", "classes", "shuffled"


def comparisons(mean: Means, priming: Setup) -> Iterator[tuple[str, str, Conditions]]:
    design = priming.design
    families = {
        "overall": _overall(mean, design),
        BY_TEST: same_and_different(mean, priming),
        BY_PRIME: _by_prime(mean, design) if priming.procedure.via == "weights" else {},
        CLASSES: _by_class(mean, design),
        SHUFFLED: shuffled(mean, priming),
    }
    for family, analyses in families.items():
        yield from ((name, family, conditions) for name, conditions in analyses.items())


def same_and_different(mean: Means, priming: Setup) -> dict[str, Conditions]:
    """Each structure's tests after primes of the same structure and of a different one."""
    design = priming.design
    names = design.on_both_sides if len(design.primed) > 1 else []
    return {f"tested {name}": _after_own_or_others(mean, design, [name]) for name in names}


def shuffled(mean: Means, priming: Setup) -> dict[str, Conditions]:
    """Each structure's tests after its primes, intact and with their words shuffled."""
    found: dict[str, Conditions] = {}
    tested = priming.design.tested
    for name in priming.procedure.shuffled:
        cells = list(product([name], [name] if name in tested else tested))
        found[f"shuffled {name}"] = {
            "intact": mean(cells, "gain"),
            "shuffled": mean(cells, "shuffled"),
        }
    return found


def classes(mean: Means, priming: Setup) -> Mapping[str, Conditions]:
    """D for each class. Above 1, its primes favour its members."""
    found: dict[str, dict[str, pd.Series]] = {}
    for column, name, members, others in _classes(priming.design):
        d = mean(product(members, members), over=product(members, others))
        found.setdefault(column, {})[name] = d
    return found


def class_table(
    priming: Setup, priming_means: Mapping[str, Means], intervals: pd.DataFrame
) -> pd.DataFrame:
    """D is the effect of a class's primes on its members over their effect on non-members. d_kin
    leaves out each structure's priming of itself."""
    rows, groups = [], list(_classes(priming.design))
    for (model, mean), (column, name, members, others) in product(priming_means.items(), groups):
        outside = list(product(members, others))
        kin = mean(_across(members, members), over=outside)
        means = (mean(product(members, members)), mean(outside), kin)
        rows.append((model, column, name, *(values.mean() for values in means)))
    keys = ["model", "column", "class"]
    table = pd.DataFrame(rows, columns=[*keys, "members", "others", "d_kin"])
    names = {"group": "column", "condition": "class", "estimate": "d"}
    table = table.merge(intervals.query("part == 'classes'").rename(columns=names), "left", keys)
    return table[[*keys, "members", "others", "d", "low", "high", "d_kin"]]


def _overall(mean: Means, design: Design) -> dict[str, Conditions]:
    compared = design.on_both_sides and len(design.primed) > 1
    return {OVERALL: _after_own_or_others(mean, design, design.on_both_sides)} if compared else {}


def _after_own_or_others(mean: Means, design: Design, tested: Sequence[str]) -> Conditions:
    """The sentences are the same on both sides, so the gain needs no correction."""
    return {
        "same": mean([(name, name) for name in tested], "gain"),
        "different": mean(_across(design.primed, tested), "gain"),
    }


def _by_prime(mean: Means, design: Design) -> dict[str, Conditions]:
    """The same adapted model, on its own structure's tests and on the others'."""
    return {
        f"primed {name}": {
            "same": mean([(name, name)]),
            "different": mean(_across([name], design.tested)),
        }
        for name in (design.on_both_sides if len(design.tested) > 1 else ())
    }


def _by_class(mean: Means, design: Design) -> dict[str, Conditions]:
    """Without a structure's priming of itself, which would favour any class whatever."""
    return {
        f"class {column} = {name}": {
            "other members": mean(_across(members, members)),
            "non-members": mean(product(members, others)),
        }
        for column, name, members, others in _classes(design)
    }


def _across(primed: Iterable[str], tested: Iterable[str]) -> list[Cell]:
    return [(p, t) for p, t in product(primed, tested) if p != t]


def _classes(design: Design) -> Iterator[tuple[str, str, list[str], list[str]]]:
    """Column, class, members and non-members. A blank stands aside if there are several classes."""
    for column, values in design.classes().items():
        names = [name for name in dict.fromkeys(values.values()) if name]
        counted = [s for s in values if values[s] or len(names) == 1]
        for name in names:
            members = [s for s in counted if values[s] == name]
            if len(members) > 1:
                yield column, name, members, [s for s in counted if s not in members]
