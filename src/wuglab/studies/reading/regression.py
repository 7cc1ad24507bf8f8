"""Reading times against frozen and adapted surprisal: the paper's model, and a controlled one."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError
from wuglab.materials.frequencies import Frequencies
from wuglab.stats.mixed import compare, fit_model
from wuglab.stats.r_script import Refit
from wuglab.studies.reading.stimuli import PLACE

FROZEN, ADAPTED = "surprisal", "adapted_surprisal"
MIN_WORDS = 30  # a story with fewer gives no slope of its own

_LAGGED = ["length", "frequency", FROZEN, ADAPTED]
_COMPARISONS = {"adapted": "frozen", "frozen": "adapted"}  # what is added, and to what


@dataclass(frozen=True)
class Regression:
    name: str
    controls: tuple[str, ...]
    frozen: tuple[str, ...]
    adapted: tuple[str, ...]

    @property
    def flag(self) -> str:
        """The column that says which rows are complete, so that nested fits share their rows."""
        return f"in_{self.name}"

    def predictors(self, variant: str) -> tuple[str, ...]:
        added = {"frozen": self.frozen, "adapted": self.adapted, "both": self.frozen + self.adapted}
        return self.controls + added[variant]

    def formula(self, variant: str, groups: tuple[str, ...] = ()) -> str:
        terms = [*map(_scaled, self.predictors(variant)), *(f"(1|{group})" for group in groups)]
        return "rt ~ " + " + ".join(terms)


PUBLISHED = Regression("published", ("length", "position"), (FROZEN,), (ADAPTED,))
# Readers speed up through a story just as the model's gain grows, so the place in it is controlled.
CONTROLLED = Regression(
    "controlled",
    ("length", "position", "log_place", "frequency", "previous_length", "previous_frequency"),
    (FROZEN, f"previous_{FROZEN}"),
    (ADAPTED, f"previous_{ADAPTED}"),
)
REGRESSIONS = (PUBLISHED, CONTROLLED)


@dataclass
class Results:
    terms: list[pd.DataFrame] = field(default_factory=list)
    comparisons: list[dict[str, object]] = field(default_factory=list)
    slopes: list[dict[str, object]] = field(default_factory=list)
    refits: list[Refit] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def comparison_table(self) -> pd.DataFrame:
        columns = ["model", "regression", "added", "to", "chi2", "df", "p", "n"]
        return pd.DataFrame(self.comparisons, columns=columns)

    def slope_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.slopes, columns=["model", "analysis", "observation", "estimate"])


def times_table(words: pd.DataFrame, times: pd.DataFrame, frequencies: Frequencies) -> pd.DataFrame:
    """A row a reading time and model, with every predictor."""
    zipfs = {word: frequencies.zipf(word) for word in words["word"].unique()}
    words = words[["model", "story", "sentence", "zone", "word", FROZEN, ADAPTED]].assign(
        position=words.groupby(["model", "story", "sentence"]).cumcount() + 1,
        log_place=np.log(words.groupby(["model", "story"]).cumcount() + 1),
        length=words["word"].str.normalize("NFC").str.len(),
        frequency=words["word"].map(zipfs).astype(float),
    )
    previous = words.groupby(["model", "story"])[_LAGGED].shift().add_prefix("previous_")
    rows = words.join(previous).merge(times.dropna(subset="rt"), on=PLACE)
    for regression in REGRESSIONS:
        rows[regression.flag] = rows[list(regression.predictors("both"))].notna().all(axis=1)
    return rows


def fit_all(times: pd.DataFrame) -> Results:
    results = Results()
    for model, own in times.groupby("model", sort=False):
        for regression in REGRESSIONS:
            rows = own[own[regression.flag]]
            try:
                _fit_pooled(results, str(model), regression, rows)
            except WuglabError as error:
                failure = f"The {regression.name} regression cannot be fitted for {model}: {error}"
                results.failures.append(failure)
            _fit_stories(results, str(model), regression, rows)
    return results


def fit_name(regression: Regression, variant: str) -> str:
    return f"{regression.name} regression, {variant}"


def slope_name(regression: Regression, variant: str, predictor: str) -> str:
    kind = predictor.replace(ADAPTED, "adapted").replace(FROZEN, "frozen").replace("_", " ")
    return f"{regression.name} slope, {kind}{'' if variant == 'both' else ' alone'}"


def _fit_pooled(results: Results, model: str, regression: Regression, rows: pd.DataFrame) -> None:
    """All stories together, by maximum likelihood, as in the paper."""
    groups = tuple(g for g in ("word", "reader") if g in rows and 1 < rows[g].nunique() < len(rows))
    fits = {
        variant: fit_model(rows, regression.formula(variant, groups), reml=False)
        for variant in ("frozen", "adapted", "both")
    }
    for variant, fit in fits.items():
        name = fit_name(regression, variant)
        results.terms.append(fit.terms.assign(model=model, analysis=name, n=fit.n))
        where = {"model": model, regression.flag: True}
        results.refits.append(Refit(name, "times", fit.formula, where, reml=False))
    for added, base in _COMPARISONS.items():
        chi2, df, p = compare(fits[base], fits["both"])
        named = {"model": model, "regression": regression.name, "added": added, "to": base}
        results.comparisons.append(named | {"chi2": chi2, "df": df, "p": p, "n": len(rows)})


def _fit_stories(results: Results, model: str, regression: Regression, rows: pd.DataFrame) -> None:
    """Each story by itself, by least squares, since each is one adaptation."""
    for story, own in rows.groupby("story", sort=False):
        if own["zone"].nunique() < MIN_WORDS or own["sentence"].nunique() < 2:
            continue
        try:
            slopes = list(_story_slopes(regression, own))
        except WuglabError as error:
            results.failures.append(f"Story {story} gives no {regression.name} slopes: {error}")
            continue
        for analysis, estimate in slopes:
            named = {"model": model, "analysis": analysis, "observation": story}
            results.slopes.append(named | {"estimate": estimate})
        where = {"model": model, "story": story, regression.flag: True}
        for variant in ("frozen", "both"):
            name = f"{fit_name(regression, variant)}, story {story}"
            results.refits.append(Refit(name, "times", regression.formula(variant), where))


def _story_slopes(regression: Regression, rows: pd.DataFrame) -> Iterator[tuple[str, float]]:
    for variant in ("frozen", "both"):
        fit = fit_model(rows, regression.formula(variant))
        for predictor in regression.predictors(variant)[len(regression.controls) :]:
            slope = fit.term(_scaled(predictor))["estimate"]
            yield slope_name(regression, variant, predictor), slope


def _scaled(predictor: str) -> str:
    return f"scale({predictor})"
