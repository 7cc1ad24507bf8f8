"""Observations in which a run, not a test sentence, is the unit.

A run is one list in one prime order. Every quantity is worked out for each run and matched set
of test sentences, and is estimated as the intercept of a mixed model over those values.
"""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from wuglab.errors import WuglabError

Conditions = Mapping[str, pd.Series]
Quantity = tuple[dict[str, str], pd.Series]  # its labels, and its value in each observation
COLUMNS = ["model", "analysis", "list", "run", "matched_set", "value"]
COLUMNS += ["runs", "part", "family", "means", "group", "condition"]


def differences(comparisons: Iterable[tuple[str, str, Conditions]]) -> Iterator[Quantity]:
    """The first condition less the second, or the only one against zero."""
    for analysis, family, conditions in comparisons:
        if len(conditions) not in (1, 2):
            raise WuglabError(f"{analysis} has {len(conditions)} conditions. Give it one or two.")
        first, *second = conditions.values()
        difference = first - second[0] if second else first
        digits = 2 if abs(difference.mean()) >= 0.05 else 3  # enough to show the difference
        means = " against ".join(f"{each.mean():.{digits}f}" for each in conditions.values())
        labels = {"analysis": analysis, "family": family, "means": means if second else ""}
        yield labels, difference


def levels(analysis: str, groups: Mapping[str, Conditions]) -> Iterator[Quantity]:
    """Each condition by itself. `analysis` names it, from {group} and {condition}."""
    for group, conditions in groups.items():
        for condition, values in conditions.items():
            labels = {"group": group, "condition": condition}
            yield labels | {"analysis": analysis.format(**labels)}, values


def rows_of_values(values: pd.Series) -> pd.DataFrame:
    """The sentences of a single run share their primes, so they make one row, and no test."""
    rows = values.dropna().rename("value").reset_index()
    runs = rows["run"].nunique()
    if runs == 1:
        rows = rows[:1].assign(matched_set=None, value=rows["value"].mean())
    return rows.assign(runs=runs)


def formula(rows: pd.DataFrame) -> str:
    """A random intercept for each grouping that the design can tell from the others."""
    lists, runs, sets = (rows[name].nunique() for name in ("list", "run", "matched_set"))
    groupings = {
        "list": 1 < lists < runs,
        "run": runs < len(rows),
        "matched_set": 1 < sets < len(rows)
        and rows.groupby("list")["matched_set"].nunique().max() > 1,
    }
    return "value ~ 1" + "".join(f" + (1|{name})" for name, used in groupings.items() if used)
