"""Findings as sentences: a question, then what each model answers."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from wuglab.rendering.theme import short_labels
from wuglab.stats.wording import describe_p, describe_test
from wuglab.studies.claims import ALPHA


def and_list(words: Iterable[Any]) -> str:
    *rest, last = [str(word) for word in words]
    return f"{', '.join(rest)} and {last}" if rest else last


def sign_of(test: Any) -> int:
    """1 or -1 for an effect that is significant after correction, and otherwise 0."""
    return 0 if not test.p_adjusted < ALPHA else 1 if test.estimate > 0 else -1


def corrected(test: Any) -> str:
    return describe_test({"t": test.t, "df": test.df, "p": test.p_adjusted})


def both_ps(test: Any) -> str:
    return f"{describe_test(test)}; corrected {describe_p(test.p_adjusted)}"


def by_sign(
    tests: pd.DataFrame, phrases: Mapping[int, str], detail: Callable[[Any], str] | None = None
) -> str:
    """Such as "more for dobj and pobj; no reliable difference for iobj"."""
    groups: dict[int, list[str]] = {sign: [] for sign in phrases}
    for test in tests.itertuples():
        groups[sign_of(test)].append(
            f"{test.relation} ({detail(test)})" if detail else test.relation
        )
    return "; ".join(f"{phrases[sign]} for {and_list(of)}" for sign, of in groups.items() if of)


def answers(question: str, rows: pd.DataFrame, answer: Callable[[pd.DataFrame], str]) -> list[str]:
    """One finding, or none if there are no rows."""
    if rows.empty:
        return []
    labels = short_labels(rows["model"].unique())
    parts = [f"In {labels[m]}, {answer(own)}." for m, own in rows.groupby("model", sort=False)]
    return [" ".join([question, *parts])]
