"""A table of claims as a reader sees it: each claim with its results."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from wuglab.errors import listing
from wuglab.models.seed_names import is_seed_group
from wuglab.rendering.cells import VERDICT_TONES, Cell, ShownTable, verdict_cell
from wuglab.rendering.theme import short_labels
from wuglab.stats.result import Result
from wuglab.stats.results import Results
from wuglab.stats.wording import rounded

_TEXTS = ["run", "model", "claim", "published", "observed", "compared", "verdict", "deviations"]
_TEXTS += ["unit", "source", "needed", "expect"]
_MEANINGS = {
    "reversed": "The effect is in the opposite direction.",
    "inconclusive": "The result neither supports nor contradicts the claim.",
    "within_bound": "No effect is found. Any effect is shown to be too small to matter.",
    "new_effect": "The claim is that there is no effect, but this run finds one.",
}
_UNCORRECTED = (
    "The interval excludes zero, but only the p-value is corrected for the number of tests, and "
    "the verdict follows the p-value."
)
_FOUND_NOTHING = ("inconclusive", "also_null")  # the second is in folders of earlier releases
_ONE_SIDED = "The test is one-sided, so it can be significant although the interval includes zero."
_NO_EFFECT = {"none", "negligible"}
_LABEL_ROOM = 30  # on a line from 0 to 100, between the label of zero and that of an end


@dataclass(frozen=True)
class Interval:
    """Places along a line, from 0 to 100. Without an interval, both ends are at the estimate."""

    zero: float
    estimate: float
    low: float
    high: float
    ends: tuple[str, str]  # the labels of the line's ends, where they have room


@dataclass(frozen=True)
class ShownResult:
    """One model's or one run's line under a claim."""

    result: Result
    interval: Interval | None

    @property
    def verdict(self) -> Cell:
        return verdict_cell(self.result["verdict"], self.result["source"])

    @property
    def tone(self) -> str:
        return VERDICT_TONES.get(self.result["verdict"], "unsure")

    @property
    def estimate(self) -> str:
        return "" if math.isnan(self.result.estimate) else self.result.describe_estimate()

    @property
    def test(self) -> str:
        """What was compared, and its test. Older folders hold these only as a sentence."""
        usual, own = self.result.describe_comparison(), self.result["compared"]
        compared = [usual] if own in usual else [usual, own]
        if math.isnan(self.result.t) and not (self.estimate and any(compared)):
            return self.result["observed"]
        return "; ".join(filter(None, [*compared, self.result.describe_test()]))

    @property
    def shows_bound(self) -> bool:
        return not (math.isnan(self.result.p_equivalence) or self.result.significant)

    @property
    def is_of_seeds(self) -> bool:
        return is_seed_group(self.result.model)

    @property
    def meaning(self) -> str:
        result, text = self.result, _MEANINGS.get(self.result["verdict"], "")
        if is_lost_to_correction(result):
            return f"{text} {_UNCORRECTED}"
        is_one_sided = result.significant and result.side != "both" and result.low < 0
        return f"{text} {_ONE_SIDED}" if is_one_sided else text

    @property
    def power(self) -> str:
        if self.result["needed"]:
            return f"Deciding it would take {self.result['needed']}."
        if self.result["verdict"] not in _FOUND_NOTHING or not math.isfinite(
            self.result.detectable
        ):
            return ""
        size = f"{rounded(self.result.detectable)} {self.result.unit}".strip()
        return f"This run had 80% power to detect an effect of {size}."


@dataclass(frozen=True)
class ShownClaim:
    text: str
    published: str
    ours: bool
    results: list[ShownResult]
    only_for: list[str]  # the models, if the claim is not tested in them all

    @property
    def direction(self) -> str:
        """What a reader needs to know about the sign of the estimates."""
        first = self.results[0].result
        is_negative = first["expect"] == "negative" and not first["turned"]
        return "The claim predicts a negative estimate." if is_negative else ""


def show_claims(table: pd.DataFrame) -> list[ShownClaim]:
    """Any column but `claim` and `verdict` may be absent, as the numbers are in older folders."""
    if not {"claim", "verdict"} <= set(table):
        return []
    rows = table.assign(**table.reindex(columns=_TEXTS).astype("str").fillna(""))
    records = rows.assign(label=_labels(rows)).to_dict("records")
    results = as_claimed(map(claim_result, records))
    return [_claim(text, each, results) for text, each in results.by("claim").items()]


def claim_result(claim: Mapping[Any, Any]) -> Result:
    """The result that a row of claims.csv was judged on."""
    return Result.from_row({**claim, "low": claim.get("ci_low"), "high": claim.get("ci_high")})


def as_claimed(given: Iterable[Result]) -> Results:
    """Differences between two conditions, `turned` so that each claim expects a positive one.

    A claim of no effect follows the others about the same measure, as they share a figure.
    """

    def measure(result: Result) -> tuple[str, str, str]:
        return result.first_label, result.second_label, result.mean_of

    def is_turned(result: Result) -> bool:
        expected = {result.labels.get("expect")}
        if expected <= _NO_EFFECT:
            alike = (each for each in results if measure(each) == measure(result))
            expected = {each.labels.get("expect") for each in alike} - _NO_EFFECT
        return expected == {"negative"} and result.side == "both" and bool(result.first_label)

    results = list(given)
    return Results(
        replace(-each if turned else each, labels={**each.labels, "turned": turned})
        for each, turned in zip(results, map(is_turned, results), strict=True)
    )


def is_lost_to_correction(result: Result) -> bool:
    """Whether it is not significant, though its uncorrected interval excludes zero."""
    return result.p_adjusted > result.p and not result.significant and result.low * result.high > 0


def deviations(claims: list[ShownClaim]) -> dict[str, list[str]]:
    """Each account of how a run differs from the paper, and the labels that it is true of."""
    results = Results(shown.result for claim in claims if not claim.ours for shown in claim.results)
    by_text = results.by("deviations").items()
    return {text: list(each.by("label")) for text, each in by_text if text not in ("", "none")}


def verdict_grid(claims: list[ShownClaim]) -> ShownTable:
    """A row for each claim, and a column for each model or run."""
    verdicts = [{each.result["label"]: each.verdict for each in claim.results} for claim in claims]
    labels = list(dict.fromkeys(label for row in verdicts for label in row))
    rows = [
        [Cell(claim.text, "prose"), *(row.get(label, Cell("–", "missing")) for label in labels)]
        for claim, row in zip(claims, verdicts, strict=True)
    ]
    headings = [Cell(text) for text in ("claim", *labels)]
    caption = "The verdict on each claim, model by model."
    return ShownTable(caption, "claims.csv", headings, rows, len(rows), {})


def _labels(rows: pd.DataFrame) -> pd.Series:
    """The model, or the run."""
    models = rows["model"].map(short_labels(rows["model"].unique()))
    if not rows["run"].any():
        return models
    return models + " in " + rows["run"] if models.nunique() > 1 else rows["run"]


def _claim(text: str, results: Results, every: Results) -> ShownClaim:
    shown = [
        ShownResult(result, _interval(result, every if result.unit else results))
        for of_model in results.by("model").values()  # a model's runs adjoin
        for result in of_model
    ]
    figures = {figure: each for figure, each in results.by("published").items() if figure}
    published = "; ".join(
        f"for {listing(each.by('label'))}, {figure}" if len(figures) > 1 else figure
        for figure, each in figures.items()
    )
    some = list(results.by("label")) if len(results.by("model")) < len(every.by("model")) else []
    return ShownClaim(text, published, "ours" in results.by("source"), shown, some)


def _interval(result: Result, others: Results) -> Interval | None:
    """Those of the `others` that have the same unit share its scale."""
    if not math.isfinite(result.estimate):
        return None
    alike = others.where(unit=result.unit)
    ends = [0, *(x for each in alike for x in (each.estimate, each.low, each.high))]
    least, most = (pick(filter(math.isfinite, ends)) for pick in (min, max))

    def place(value: float) -> float:
        value = result.estimate if math.isnan(value) else min(max(value, least), most)
        return round(100 * (value - least) / (most - least), 1) if most > least else 50

    zero, estimate, low, high = map(place, (0, result.estimate, result.low, result.high))
    first, last = (
        rounded(end, most - least) if abs(place(end) - zero) >= _LABEL_ROOM else ""
        for end in (least, most)
    )
    return Interval(zero, estimate, low, high, (first, last))
