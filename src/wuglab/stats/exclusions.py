"""The responses that `fit` and `predict` leave out when they are asked to, and how to report it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing
from wuglab.options import ExclusionOptions, fields_of
from wuglab.stats.wording import joined
from wuglab.tables.cells import cell_text, is_missing
from wuglab.tables.columns import column_list
from wuglab.tables.reading import Table
from wuglab.tables.selection import conditions, meeting

READERS = ("reader", "participant", "subject", "subj")
_RIGHT = ("1", "1.0", "true", "t", "yes", "y", "correct", "right")
_WRONG = ("0", "0.0", "false", "f", "no", "n", "incorrect", "wrong")


@dataclass(frozen=True, kw_only=True)
class Exclusions(fields_of(ExclusionOptions)):  # type: ignore[misc]
    def __post_init__(self) -> None:
        if self.min_accuracy is not None and not 0 < self.min_accuracy <= 1:
            raise WuglabError("--min-accuracy lies between 0 and 1. For 80%, write 0.8.")
        if not self.correct and (self.min_accuracy or self.keep_wrong):
            raise WuglabError("Name the column of right and wrong answers with --correct.")
        if self.keep_wrong and not self.min_accuracy:
            raise WuglabError("--keep-wrong goes with --min-accuracy. Add that, or leave this out.")
        if (self.trim is not None or self.trim_by) and not (self.trim or 0) > 0:
            raise WuglabError("Give --trim a number of standard deviations above 0, such as 2.5.")


def excluded_rows(table: Table, rules: Exclusions) -> np.ndarray:
    """The rows that `--exclude` names."""
    found = np.zeros(len(table), bool)
    for condition in conditions(rules.exclude, "--exclude"):
        found |= meeting(table, condition)
    return found


class Screening:
    """`readers` are the columns that tell participants apart, and `trials` those that tell one
    participant's trials apart. Rows that differ in `apart` are never trimmed together."""

    def __init__(
        self,
        table: Table,
        rules: Exclusions,
        readers: Sequence[str],
        trials: Sequence[str] = (),
        apart: Sequence[str] = (),
        keep_wrong: bool = False,
    ) -> None:
        self._keep_wrong = keep_wrong or rules.keep_wrong
        self._table, self._rules, self._readers = table, rules, list(readers)
        self._trials = [name for name in (*trials, "item", "condition") if table.has(name)]
        chosen = readers if rules.trim_by is None else column_list(rules.trim_by)
        self._cells = list(dict.fromkeys([*([] if chosen == ["none"] else chosen), *apart]))
        if rules.min_accuracy is not None and not readers:
            raise WuglabError("--min-accuracy needs each row's participant. Name it with --reader.")

    def settled(self, values: np.ndarray) -> np.ndarray:
        """The rows that are left out whatever the other responses are."""
        low, high = self._limits
        return np.any([*self._of_rows.values(), values < low, values > high], axis=0)

    def faults(
        self, values: np.ndarray, skipped: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """Each reason to leave out one of these responses, in order, and the rows that have it."""
        found = self._of_rows | {"missing": np.isnan(values)}
        if skipped is not None:
            found["skipped"] = skipped
        low, high = self._limits
        found["out_of_range"] = (values < low) | (values > high)
        if self._rules.trim is not None:
            left = pd.Series(values).mask(np.any(list(found.values()), axis=0))
            cells = left.groupby(self._codes(self._cells))
            distances = (left - cells.transform("mean")).abs()
            found["outlier"] = (distances > self._rules.trim * cells.transform("std")).to_numpy()
        return found

    @property
    def reasons(self) -> dict[str, str]:
        """The rules that were asked for, each as it goes on from a number of responses."""
        rules, found = self._rules, {}
        if rules.min_accuracy is not None:
            readers, inaccurate = self._codes(self._readers), self._of_rows["inaccurate"]
            found["inaccurate"] = (
                f"from the {len(set(readers[inaccurate]))} of {len(set(readers))} participants "
                f"whose accuracy was under {100 * rules.min_accuracy:g}%"
            )
        if named := conditions(rules.exclude, "--exclude"):
            texts = (f"{name} {relation} {_listed(value)}" for name, relation, value in named)
            found["excluded"] = f"with {' or '.join(texts)}"
        if "wrong_answer" in self._of_rows:
            found["wrong_answer"] = "on trials with a wrong answer"
        if rules.within is not None:
            found["out_of_range"] = "outside the range from {:,.10g} to {:,.10g}".format(
                *self._limits
            )
        if rules.trim is not None:
            cells = f" for their {joined(self._cells)}" if self._cells else ""
            found["outlier"] = f"more than {rules.trim:g} standard deviations from the mean{cells}"
        return found

    def sentence(self, response: str, counts: Mapping[str, int]) -> str:
        """For a paper's methods. Empty if no rule was asked for."""
        reasons, total, sentences = self.reasons, counts["rows"], []
        whole = f"{total:,} observations of {response}"

        def part(name: str, text: str) -> str:
            return f"{counts[name]:,} ({counts[name] / total:.1%}) {text}"

        # Rows such as fillers were never data, and would make the other losses look smaller.
        if chosen := reasons.pop("excluded", ""):
            sentences.append(f"Of {whole}, we excluded {part('excluded', chosen)}.")
            total -= counts["excluded"]
            whole = f"the other {total:,}"
        if reasons and total:
            parts = ", then ".join(part(name, text) for name, text in reasons.items())
            sentences.append(f"Of {whole}, we excluded {parts}.")
        return " ".join(sentences)

    def inaccurate_readers(self) -> list[str]:
        """Their names, which are for the researcher, and so are not in the paper's sentence."""
        rows = np.flatnonzero(self._of_rows.get("inaccurate", []))
        columns = [np.asarray(self._table.labels(name))[rows] for name in self._readers]
        return list(dict.fromkeys(map(" ".join, zip(*columns, strict=True))))

    @cached_property
    def _of_rows(self) -> dict[str, np.ndarray]:
        """The reasons that do not depend on the response."""
        rules, found = self._rules, {}
        answers = self._answers()
        found["excluded"] = excluded_rows(self._table, rules)
        if rules.min_accuracy is not None:
            found["inaccurate"] = self._accuracies(answers) < rules.min_accuracy - 1e-9
        if rules.correct and not self._keep_wrong:
            found["wrong_answer"] = answers["right"].eq(0).to_numpy()
        return found

    def _answers(self) -> pd.DataFrame:
        """For each row, the `question` that it belongs to, and whether its answer was `right`.

        If no trial has two different answers, each trial is one question, whatever its rows.
        """
        if not self._rules.correct:
            return pd.DataFrame()
        right, questions = pd.Series(self._right(self._rules.correct)), np.arange(len(self._table))
        if self._readers and set(self._trials) - {"condition"}:
            trials = self._codes([*self._readers, *self._trials])
            if right.groupby(trials).nunique().max() == 1:
                right, questions = right.groupby(trials).transform("max"), trials
        return pd.DataFrame({"question": questions, "right": right})

    def _right(self, correct: str) -> np.ndarray:
        """1 or 0, or missing where no question was asked."""
        table = self._table
        plain = table.has(correct) or not set(correct) & set("=<>")
        condition = None if plain else conditions(correct, "--correct")[0]
        name = condition.column if condition else correct
        cells = pd.Series(table.texts(name)).str.casefold()
        asked = {cell for cell in set(table.texts(name)) if not is_missing(cell)}
        if not asked:
            raise WuglabError(f"{name} is empty on every row of {table.name}. Check --correct.")
        if not condition and any(cell.casefold() not in _RIGHT + _WRONG for cell in asked):
            raise WuglabError(
                f"{name} has the values {listing(sorted(asked))}. Say which of them is a right "
                f"answer, as in --correct '{name}=VALUE'."
            )
        right = meeting(table, condition) if condition else cells.isin(_RIGHT)
        return np.where(cells.isin([cell.casefold() for cell in asked]), right, np.nan)

    def _accuracies(self, answers: pd.DataFrame) -> np.ndarray:
        """That of each row's participant."""
        once = answers["right"].mask(answers["question"].duplicated())
        return once.groupby(self._codes(self._readers)).transform("mean").to_numpy()

    def _codes(self, columns: Sequence[str]) -> np.ndarray:
        """A number for each row, which is the same where these columns are."""
        if not columns:
            return np.zeros(len(self._table), int)
        return pd.MultiIndex.from_arrays(list(map(self._table.labels, columns))).factorize()[0]

    @cached_property
    def _limits(self) -> tuple[float, float]:
        if (given := self._rules.within) is None:
            return -np.inf, np.inf
        try:
            low, high = map(float, given.split(",") if isinstance(given, str) else given)
        except (TypeError, ValueError):
            low = high = np.nan
        if not low < high:
            raise WuglabError(f"--within cannot be {given!r}. Write it as in --within 100,3000.")
        return low, high


def tally(faults: Mapping[str, np.ndarray]) -> tuple[np.ndarray, dict[str, int]]:
    """The rows that are left, and the counts. A row counts for the first reason that it has."""
    used = np.ones(len(next(iter(faults.values()))), bool)
    counts = {"rows": len(used)}
    for reason, rows in faults.items():
        counts[reason], used = int((used & rows).sum()), used & ~np.asarray(rows)
    return used, counts | {"n": int(used.sum())}


def _listed(value: object) -> str:
    return ",".join(map(cell_text, value if isinstance(value, list | tuple | set) else [value]))
