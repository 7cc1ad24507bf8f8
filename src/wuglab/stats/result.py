"""The result of one test: its numbers, what they show, and how a paper words them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from math import inf, isnan, nan
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr

from wuglab.stats.intervals import ALPHA, t_interval, wilson
from wuglab.stats.wording import describe_p, rounded

Expectation = Literal["positive", "negative", "none", "negligible"]
Side = Literal["both", "positive"]
_STARS = (ALPHA, 0.01, 0.001)


@dataclass(frozen=True, kw_only=True)
class Result:
    """One estimate with its test: a row of tests.csv. A number that is missing is NaN.

    `result[name]` gives a field, a property, or one of the `labels`.
    """

    model: str = ""
    analysis: str = ""
    term: str = ""
    estimate: float = nan
    se: float = nan
    df: float = nan
    """Infinite for a z test."""
    t: float = nan
    p: float = nan
    singular: bool | None = None
    converged: bool | None = None
    p_adjusted: float = nan
    """Corrected within the model and `family`. Significance and verdicts rest on it, or on `p`
    in a result that has not been corrected."""
    low: float = nan
    high: float = nan
    """The ends of the 95% interval, uncorrected."""
    detectable: float = nan
    """The smallest effect that the test had 80% power to find."""
    unit: str = ""
    n: int | None = None
    effective_n: float = nan
    """For a proportion, the number of independent trials. Its interval is then Wilson's."""
    chosen_from: int = 1
    """If it is the best of several candidates, their number. The correction counts them all."""
    tested_term: bool = True
    """False for a covariate."""
    family: str = ""
    method: str = ""
    formula: str = ""
    comparison: str = ""
    """What the estimate is, such as "plural − singular"."""
    other_factors: str = ""
    """How the comparison treats the factors that it is crossed with: "averaged over number"."""
    first_label: str = ""
    first_mean: float = nan
    second_label: str = ""
    second_mean: float = nan
    mean_of: str = ""
    """The two conditions that are compared, with their observed means of the column `mean_of`."""
    fit_warning: str = ""
    bound: float = nan
    p_equivalence: float = nan
    side: Side = "both"
    withheld: bool = False
    """Whether it has no p-value because its formula lacks a random slope or enough levels."""
    labels: Mapping[str, Any] = field(default_factory=dict)
    """The other columns of its row, such as those in the name of its analysis."""

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Result:
        """From a row of a table. Columns that are not fields become labels."""
        given = {name: row[name] for name in FIELDS if name in row and pd.notna(row[name])}
        if "df" in row and "df" not in given:
            given["df"] = inf  # a table leaves the df of a z test empty
        labels = {name: value for name, value in row.items() if name not in FIELDS}
        return cls(**given, labels=labels)

    def with_t_test(self) -> Result:
        """With `t`, a two-sided `p` and the interval worked out from `estimate`, `se` and `df`."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.divide(self.estimate, self.se)
        p = nan if self.withheld else 2 * stdtr(self.df, -abs(t))
        return replace(self.with_interval(), t=t, p=p)

    def with_interval(self) -> Result:
        if isnan(self.effective_n):
            low, high = t_interval(self.estimate, nan if self.withheld else self.se, self.df)
        else:
            low, high = wilson(self.estimate * self.effective_n, self.effective_n)
        return replace(self, low=low, high=high)

    def __getitem__(self, name: str) -> Any:
        if name in self.labels:
            return self.labels[name]
        if name in FIELDS or name in _PROPERTIES:
            return getattr(self, name)
        raise KeyError(name)

    def __neg__(self) -> Result:
        """The same two-sided test, of the second condition minus the first."""
        where = f", {self.other_factors}" if self.other_factors else ""
        turned = f"{self.second_label} − {self.first_label}{where}"
        if self.comparison not in ("", f"{self.first_label} − {self.second_label}{where}"):
            turned = f"the opposite of {self.comparison}"  # which the fields do not describe
        return replace(
            self,
            estimate=-self.estimate,
            t=-self.t,
            low=-self.high,
            high=-self.low,
            comparison=turned if self.first_label else "",
            first_label=self.second_label,
            first_mean=self.second_mean,
            second_label=self.first_label,
            second_mean=self.first_mean,
        )

    @property
    def judged_p(self) -> float:
        """`p_adjusted`, or `p` if it has not been corrected. A covariate is not judged."""
        return self.p if isnan(self.p_adjusted) and self.tested_term else self.p_adjusted

    @property
    def tested(self) -> bool:
        """False for a covariate, and for a result that has no p-value."""
        return bool(self.tested_term) and not isnan(self.judged_p)

    @property
    def significant(self) -> bool:
        """At .05, after any correction."""
        return bool(self.judged_p < ALPHA)

    @property
    def sign(self) -> int:
        """1 or -1 for a significant estimate, and otherwise 0."""
        return int(np.sign(self.estimate)) if self.significant else 0

    @property
    def equivalent(self) -> bool:
        """Whether the effect is shown to lie within the test's bound."""
        return bool(self.p_equivalence < ALPHA)

    @property
    def stars(self) -> str:
        """One, two or three for a corrected p under .05, .01 or .001, or else "n.s."."""
        if not self.tested:
            return ""
        return "*" * sum(self.judged_p < level for level in _STARS) or "n.s."

    @staticmethod
    def describe_stars() -> str:
        """The key to `stars`, for a caption."""
        levels = (str(level).removeprefix("0") for level in _STARS)
        return ", ".join(f"{'*' * n} p < {level}" for n, level in enumerate(levels, 1))

    def exceeds(self, size: float) -> bool:
        """Whether the whole interval lies above `size`."""
        return bool(self.low > size)

    def verdict(self, expect: Expectation) -> str:
        """A failure to reach significance decides nothing, unless the effect is within a bound."""
        if isnan(self.estimate):
            return "not_run"
        if not self.tested:
            return "inconclusive"
        if expect in ("none", "negligible"):
            if self.equivalent:
                return "replicated"
            return "new_effect" if self.significant else "inconclusive"
        if not self.significant:
            return "within_bound" if self.equivalent else "inconclusive"
        return "replicated" if (self.sign > 0) == (expect == "positive") else "reversed"

    def choose(self, positive: str, negative: str, neither: str, negligible: str = "") -> str:
        """The words for this result's `sign`. If it has none but is shown to lie within its
        bound, they are `negligible`, where that is given."""
        if negligible and self.equivalent and not self.sign:
            return negligible
        return {1: positive, -1: negative, 0: neither}[self.sign]

    def __str__(self) -> str:
        """Such as "1.20 bits [0.80, 1.60], t(23) = 6.21, corrected p < .001"."""
        if isnan(self.estimate):
            return "not tested"
        return f"{self.describe_estimate()}, {self.describe_test()}"

    def describe_estimate(self) -> str:
        """Such as "1.20 bits [0.80, 1.60]"."""
        return self._with_ends("{} [{}, {}]")

    def describe_value(self) -> str:
        """For a sentence: "−1.20 bits (95% CI −1.60 to −0.80)"."""
        return self._with_ends("{} (95% CI {} to {})")

    def describe_size(self) -> str:
        """Without its sign, to follow a word such as "lower": "1.20 bits (95% CI 0.80 to 1.60)"."""
        return (-self if self.estimate < 0 else self).describe_value()

    def describe_difference(self, measure: str = "") -> str:
        """A clause that says in which condition `measure` is higher, and by how much."""
        if not self.first_label:
            compared = f" ({self.comparison})" if self.comparison else ""
            return f"{measure or 'the estimate'}{compared} is {self.describe_value()}"
        top = -self if self.estimate < 0 else self
        measure = measure or self._mean_name or "the mean"
        first, second = (f"the {label} condition" for label in (top.first_label, top.second_label))
        means = f" ({means})" if (means := top.describe_means()) else ""
        where = f", {self.other_factors}" if self.other_factors else ""
        if self.significant:
            higher = f"is higher in {first} than in {second}{means}{where}"
            return f"{measure} {higher}, by {top.describe_value()}"
        same = f"is not shown to differ between {first} and {second}{means}{where}"
        return f"{measure} {same}; the difference is {top.describe_value()}"

    def describe_apa(self) -> str:
        """Such as "1.20 bits, 95% CI [0.80, 1.60], t(23) = 6.21, p < .001"."""
        estimate = self._with_ends("{}, 95% CI [{}, {}]")
        return f"{estimate}, {self.describe_test()}" if self.tested else estimate

    def describe_percent(self) -> str:
        """For a proportion: "82.8% (95% CI 80.1% to 85.2%)"."""
        interval = "" if isnan(self.low) else f" (95% CI {self.low:.1%} to {self.high:.1%})"
        return f"{self.estimate:.1%}{interval}"

    def describe_percent_of(self, noun: str) -> str:
        """For a paper: "82.8% of 500 items, 95% CI [80.1%, 85.2%]"."""
        return f"{self.estimate:.1%} of {self.n:,} {noun}, 95% CI [{self.low:.1%}, {self.high:.1%}]"

    def describe_test(self) -> str:
        """Such as "t(23) = 6.21, corrected p < .001", and then any test of equivalence."""
        if isnan(self.p) and isnan(self.p_adjusted):
            return "not tested"
        text = self.describe_p()
        if not isnan(self.t):
            name = "t" if isnan(self.df) else f"t({f'{self.df:.1f}'.removesuffix('.0')})"
            text = f"{'z' if self.df == inf else name} = {self.t:z.2f}, {text}".replace("-", "−")
        if isnan(self.p_equivalence) or self.significant:
            return text
        shown = "shown" if self.equivalent else "not shown"
        p = describe_p(self.p_equivalence)
        p = p if isnan(self.p_adjusted) else f"corrected {p}"
        return f"{text}; {shown} to lie {self.describe_bound()} ({p})"

    def describe_bound(self) -> str:
        """Such as "within ±0.5", or "below 0.5" for a one-sided test."""
        if isnan(self.bound):
            return "within the bound"
        return f"{'below ' if self.side == 'positive' else 'within ±'}{self.bound:.3g}"

    def describe_p(self) -> str:
        """`p_adjusted`, which is called corrected even where that left it as it was."""
        if isnan(self.p_adjusted):
            return describe_p(self.p)
        return f"{'' if isnan(self.p) else 'corrected '}{describe_p(self.p_adjusted)}"

    def describe_means(self) -> str:
        """Such as "0.31 against 0.19", with digits enough to show the difference. Or nothing."""
        known = not isnan(self.first_mean - self.second_mean)
        return " against ".join(self.rounded_means()) if known else ""

    def rounded_means(self) -> tuple[str, str]:
        size = max(abs(self.first_mean - self.second_mean), abs(self.first_mean) / 1000)
        return rounded(self.first_mean, size), rounded(self.second_mean, size)

    def describe_comparison(self) -> str:
        """Such as "plausible − implausible; mean attention 0.31 against 0.19"."""
        if not (means := self.describe_means()):
            return self.comparison
        return f"{self.comparison}; {self._mean_name or 'means'} {means}"

    @property
    def _mean_name(self) -> str:
        return self.mean_of and f"mean {self.mean_of.replace('_', ' ')}"

    def _with_ends(self, template: str) -> str:
        size = abs(self.estimate) if isnan(self.low) else max(abs(self.low), abs(self.high))
        estimate = f"{rounded(self.estimate, size)} {self.unit}".strip()
        if isnan(self.low):
            return estimate
        return template.format(estimate, rounded(self.low, size), rounded(self.high, size))


FIELDS = {each.name: each.default for each in fields(Result) if each.name != "labels"}
_PROPERTIES = ("significant", "sign", "equivalent", "stars")
