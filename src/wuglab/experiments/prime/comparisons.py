"""The comparisons that any priming design allows."""

from collections.abc import Iterator

import pandas as pd

from wuglab.experiments.prime.design import Design
from wuglab.experiments.prime.effects import Effects, crossing, diagonal, ratio
from wuglab.experiments.prime.inference import Comparison, Ledger

OVERALL = "same against different"
BY_PRIME, BY_TEST, CLASSES, SHUFFLED = "by prime", "by test", "classes", "shuffled"
CLASS_COLUMNS = ["model", "column", "class", "members", "others", "d", "low", "high", "d_kin"]


def on_both_sides(design: Design) -> list[str]:
    return [name for name in design.primed if name in design.tested]


def overall(design: Design, effects: Effects) -> Iterator[Comparison]:
    structures = on_both_sides(design)
    if structures and len(design.primed) > 1:
        same = effects.gain.mean(diagonal(structures))
        different = effects.gain.mean(crossing(design.primed, structures, own=False))
        yield Comparison(OVERALL, {"same": same, "different": different}, "overall")


def by_test(design: Design, effects: Effects) -> Iterator[Comparison]:
    """The same test sentences, after their own structure's primes and after the others'."""
    for name in on_both_sides(design) if len(design.primed) > 1 else ():
        same = effects.gain.mean(diagonal([name]))
        different = effects.gain.mean(crossing(design.primed, [name], own=False))
        yield Comparison(f"tested {name}", {"same": same, "different": different}, BY_TEST)


def by_prime(design: Design, effects: Effects) -> Iterator[Comparison]:
    """The same adapted model, on its own structure's tests and on the others'."""
    for name in on_both_sides(design) if len(design.tested) > 1 else ():
        same = effects.effect.mean(diagonal([name]))
        different = effects.effect.mean(crossing([name], design.tested, own=False))
        yield Comparison(f"primed {name}", {"same": same, "different": different}, BY_PRIME)


def against_shuffled(design: Design, effects: Effects) -> Iterator[Comparison]:
    for name in design.primed:
        cells = crossing([name], [name] if name in design.tested else design.tested)
        shuffled = effects.shuffled_gain.mean(cells)
        if shuffled.notna().any():
            conditions = {"intact": effects.gain.mean(cells), "shuffled": shuffled}
            yield Comparison(f"shuffled {name}", conditions, SHUFFLED)


def by_class(design: Design, effects: Effects) -> Iterator[Comparison]:
    """Without a structure's priming of itself, which would favour any class whatever."""
    for column, name, members, others in _classes(design):
        conditions = {
            "other members": effects.effect.mean(crossing(members, members, own=False)),
            "non-members": effects.effect.mean(crossing(members, others)),
        }
        yield Comparison(f"class {column} = {name}", conditions, CLASSES)


def class_table(design: Design, effects: Effects, ledger: Ledger) -> pd.DataFrame:
    """D: the effect of a class's primes on its members over that on non-members."""
    rows = []
    for column, name, members, others in _classes(design):
        inside = effects.effect.mean(crossing(members, members))
        kin = effects.effect.mean(crossing(members, members, own=False))
        outside = effects.effect.mean(crossing(members, others))
        d = ledger.estimate(effects.model, f"D: {column} = {name}", ratio(inside, outside))
        numbers = (inside.mean(), outside.mean(), d["estimate"], d["low"], d["high"])
        rows.append((effects.model, column, name, *numbers, ratio(kin, outside).mean()))
    return pd.DataFrame(rows, columns=CLASS_COLUMNS)


def _classes(design: Design) -> Iterator[tuple[str, str, list[str], list[str]]]:
    """Column, class, members and non-members. A blank stands aside if there are several classes."""
    for column, values in design.classes().items():
        names = [name for name in dict.fromkeys(values.values()) if name]
        counted = [s for s in values if values[s] or len(names) == 1]
        for name in names:
            members = [s for s in counted if values[s] == name]
            if len(members) > 1:
                yield column, name, members, [s for s in counted if s not in members]
