"""The comparisons that any priming design allows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from operator import sub

import pandas as pd

from wuglab.experiments.prime.design import Setup
from wuglab.experiments.prime.lists import Lists
from wuglab.experiments.prime.observations import Cell, Conditions, Means

OVERALL = "same against different"
BY_PRIME, BY_TEST, CLASSES, SHUFFLED = "by prime", "by test", "classes", "shuffled"
LEARN, BEYOND_WORDS = "learn", "beyond shuffled"
_Class = tuple[str, str, list[str], list[str]]  # column, class, members and non-members


def comparisons(mean: Means, priming: Setup) -> Iterator[tuple[str, str, Conditions]]:
    lists, both = priming.lists, priming.lists.on_both_sides
    if by_test := same_and_different(mean, priming):
        yield OVERALL, "overall", _by_test(mean, lists, both)
        if set(priming.shuffled) == set(lists.primed) and not priming.tested_after_shuffled:
            of = {"intact": "gain", "shuffled": "shuffled"}
            advantages = {k: sub(*_by_test(mean, lists, both, of[k]).values()) for k in of}
            yield f"{OVERALL}, beyond shuffled words", BEYOND_WORDS, advantages
        if mean.baseline is not None:
            advantages = {
                each.learn: sub(*_by_test(each, lists, both).values())
                for each in (mean, mean.baseline)
            }
            yield f"{OVERALL}, compared with {mean.baseline.learn}", LEARN, advantages
    for name, conditions in by_test.items():
        yield name, BY_TEST, conditions
    if priming.design.via == "weights" and len(lists.tested) > 1:
        for name in both:  # the same adapted model, on its own structure's tests and on the others'
            same, different = mean([(name, name)]), mean(_across([name], lists.tested))
            yield f"primed {name}", BY_PRIME, {"same": same, "different": different}
    for column, name, members, others in _classes(lists):
        # Without a structure's priming of itself, which would favour any class whatever.
        inside, outside = mean(_across(members, members)), mean(product(members, others))
        yield f"class {column} = {name}", CLASSES, {"other members": inside, "non-members": outside}
    for name, conditions in zip(priming.shuffled, shuffled(mean, priming).values(), strict=True):
        yield f"shuffled {name}", SHUFFLED, conditions


def same_and_different(mean: Means, priming: Setup) -> dict[str, Conditions]:
    """How much each structure's test sentences are helped by primes of the same structure, and by
    primes of a different one."""
    lists = priming.lists
    names = lists.on_both_sides if len(lists.primed) > 1 else []
    return {f"tested {name}": _by_test(mean, lists, [name]) for name in names}


def shuffled(mean: Means, priming: Setup) -> dict[str, Conditions]:
    """How much a structure's primes help when they are intact, and when their words are shuffled.
    Shuffled primes have the same words but no syntax."""
    found: dict[str, Conditions] = {}
    tested = priming.lists.tested
    for name in priming.shuffled:
        cells = list(product([name], [name] if name in tested else tested))
        intact, control = mean(cells, "gain"), mean(cells, "shuffled")
        on = name if name in tested else "all structures"
        found[f"primed with {name}, tested on {on}"] = {"intact": intact, "shuffled": control}
    return found


def classes(mean: Means, priming: Setup) -> Mapping[str, Conditions]:
    """D for each class. Above 1, its primes favour its members."""
    found: dict[str, dict[str, pd.Series]] = {}
    for column, name, members, others in _ratio_classes(priming):
        d = mean(product(members, members), over=product(members, others))
        found.setdefault(column, {})[name] = d
    return found


def class_table(
    priming: Setup, priming_means: list[tuple[str, Means]], intervals: pd.DataFrame
) -> pd.DataFrame | None:
    """D is the effect of a class's primes on its members over their effect on non-members. d_kin
    leaves out each structure's priming of itself."""
    rows, groups = [], _ratio_classes(priming)
    if not groups:
        return None
    for (model, mean), (column, name, members, others) in product(priming_means, groups):
        outside = list(product(members, others))
        kin = mean(_across(members, members), over=outside)
        means = (mean(product(members, members)), mean(outside), kin)
        rows.append((model, mean.learn, column, name, *(values.mean() for values in means)))
    keys = ["model", "learn", "column", "class"]
    table = pd.DataFrame(rows, columns=[*keys, "members", "others", "d_kin"])
    names = {"group": "column", "condition": "class", "estimate": "d"}
    table = table.merge(intervals.query("part == 'classes'").rename(columns=names), "left", keys)
    return table[
        [*priming.keys, "column", "class", "members", "others", "d", "low", "high", "d_kin"]
    ]


def _by_test(mean: Means, lists: Lists, tested: Sequence[str], of: str = "gain") -> Conditions:
    """The sentences are the same on both sides, so the gain needs no correction."""
    return {
        "same": mean([(name, name) for name in tested], of),
        "different": mean(_across(lists.primed, tested), of),
    }


def _across(primed: Iterable[str], tested: Iterable[str]) -> list[Cell]:
    return [(p, t) for p, t in product(primed, tested) if p != t]


def _ratio_classes(priming: Setup) -> list[_Class]:
    """In context an effect is relative to the other primes, so a ratio of two has no meaning."""
    return list(_classes(priming.lists)) if priming.design.via == "weights" else []


def _classes(lists: Lists) -> Iterator[_Class]:
    """A blank stands aside if there are several classes."""
    for column, values in lists.classes().items():
        names = [name for name in dict.fromkeys(values.values()) if name]
        counted = [s for s in values if values[s] or len(names) == 1]
        for name in names:
            members = [s for s in counted if values[s] == name]
            if len(members) > 1:
                yield column, name, members, [s for s in counted if s not in members]
