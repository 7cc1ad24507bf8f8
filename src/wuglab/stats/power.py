"""The work of `power`: simulate an experiment at several sizes, and count the significant fits."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing, require_at_least, require_choice, warn
from wuglab.options import (
    Arguments,
    Assignments,
    ExclusionOptions,
    Family,
    FormulaOptions,
    ScreenedFitOptions,
    chosen,
)
from wuglab.progress import progress
from wuglab.stats.contrasts import Contrasts, parse_contrasts
from wuglab.stats.design import Design, build_design, design_of
from wuglab.stats.dispersion import repaired
from wuglab.stats.fit import fitted_to
from wuglab.stats.formula import Formula, parse_formula
from wuglab.stats.intervals import wilson
from wuglab.stats.mixed import WITH_RESIDUAL, Fit, fit_design
from wuglab.stats.omnibus import hypotheses, joint_test
from wuglab.stats.pooling import LEVELS, Pooling, can_be_checked, describe
from wuglab.stats.population import Population, in_full, tested_effects
from wuglab.stats.power_designs import LatinSquare, Pilot, Sizes
from wuglab.stats.variables import RowError, chosen_levels
from wuglab.stats.views import term_labels
from wuglab.tables.columns import assignments

MAX_ROWS = 2_000_000
_LADDER = [size for doubling in range(11) for size in (8 << doubling, 12 << doubling)]
_LADDER_ROWS = 50_000  # past it, a search would take longer than anyone expects
_EFFECT_UNITS = {"binomial": "log odds", "ordinal": "log odds"}
_EFFECT_UNITS |= dict.fromkeys(["poisson", "gamma"], "the log of the mean")


def power_table(formula: str, settings: Arguments, options: ScreenedFitOptions) -> pd.DataFrame:
    require_at_least("simulations", settings.simulations, 1)
    require_at_least("seed", settings.seed, 0)
    if not (0 < settings.alpha < 1 and 0 < settings.target < 1):
        raise WuglabError("alpha and target lie between 0 and 1, as in 0.05 and 0.8.")
    regression = chosen(options, FormulaOptions)
    family, as_written = regression["family"], regression["as_written"]
    effects, sds = _numbers(settings.effect, "--effect"), _numbers(settings.sd, "--sd")
    rules, excluded = chosen(options, ExclusionOptions), ""
    layout: Pilot | LatinSquare
    if settings.pilot is None:
        if any(rules.values()):
            raise WuglabError("Exclusions apply to a pilot. Give a --pilot, or leave them out.")
        parsed = parse_formula(formula, regression["weights"])
        layout = _latin_square(parsed, settings.levels, settings.between)
        example = _example(layout, family, regression["contrasts"], regression["reference"])
        truth = Population.unknown(example, family)
        term, hypothesis = _tested(truth, settings.term, effects)
    elif settings.levels or settings.between:
        raise WuglabError("The pilot gives the design. Leave out --levels and --between.")
    else:
        fit, excluded = fitted_to(settings.pilot, formula, options)
        layout, truth = Pilot(fit.design), Population.of(fit)
        term, hypothesis = _tested(truth, settings.term, effects)
        if not as_written:
            _require_slopes(fit, term, hypothesis)
    truth = truth.with_thresholds(settings.thresholds).stated(effects, sds, hypothesis)
    experiment = _Experiment(layout, truth, hypothesis, settings, as_written)
    sizes, target = _sizes(settings.vary, layout), settings.target
    found = pd.DataFrame(experiment.curves(sizes, target))
    found.insert(found.columns.get_loc("singular"), "enough", found["low"] >= target)
    _warn_of_failures(found, settings.simulations)
    answer = _answer(found, list(found)[: len(sizes)], term, target)
    unit = _EFFECT_UNITS.get(family, "the units of the response")
    answer += f" This assumes the effect {experiment.effects()}, in {unit}."
    found.attrs = {"answer": answer, "note": f"{answer} {experiment.method(formula)}"}
    found.attrs["exclusions"] = excluded
    return found


@dataclass(frozen=True)
class _Experiment:
    layout: Pilot | LatinSquare
    truth: Population
    hypothesis: np.ndarray
    settings: Arguments
    as_written: bool

    def curves(self, sizes: dict[str, list[int]], target: float) -> Iterator[dict[str, Any]]:
        """The groups that have no sizes grow together, to halfway from the target to certainty."""
        given = {name: values for name, values in sizes.items() if values}
        for values in product(*given.values()):
            for step in _LADDER if len(given) < len(sizes) else [0]:
                row = self.at(dict.fromkeys(sizes, step) | dict(zip(given, values, strict=True)))
                yield row
                is_clear = row["power"] >= (1 + target) / 2 and row["low"] >= target
                if is_clear or row["power"] == 1 or row["n"] > _LADDER_ROWS / 2:
                    break

    def at(self, sizes: Sizes) -> dict[str, Any]:
        # A size has the same result whichever others are asked for.
        random = np.random.default_rng([self.settings.seed, *sizes.values()])
        outcomes = []
        logging.getLogger("wuglab").info(f"Simulating {_named(sizes)}.")
        with progress("Simulating", self.settings.simulations) as advance:
            for _ in range(self.settings.simulations):
                rows = self.layout.rows(sizes, random)
                outcomes.append((len(rows), *self._tested(rows, random)))
                advance(1)
        n, p, singular = np.array(outcomes, dtype=float).T
        hits = int((p < self.settings.alpha).sum())
        low, high = wilson(hits, len(p))
        shares = {"power": hits / len(p), "low": low, "high": high, "singular": singular.mean()}
        found = {"n": round(n.mean()), **shares, "failed": np.isnan(p).mean()}
        named = {f"input_{g}" if g in (*found, "enough") else g: size for g, size in sizes.items()}
        return named | found

    def _tested(self, rows: pd.DataFrame, random: np.random.Generator) -> tuple[float, bool]:
        """The p-value, if the experiment gives one, and whether its fit is singular."""
        known, family = self.truth.design, self.truth.family
        try:
            with warnings.catch_warnings(action="ignore"):
                design = design_of(rows, known.coding, residual=family in WITH_RESIDUAL)
            if design.names != known.names:  # a condition has no rows
                return np.nan, False
            design = replace(design, y=self.truth.draw(design, random))
            fit = fit_design(design, known.coding.formula.text, family)
            if not self.as_written:
                fit = repaired(fit)
        except WuglabError:
            return np.nan, False
        return joint_test(fit, self.hypothesis)["p"], fit.singular

    def effects(self) -> str:
        names, values = self.truth.design.names, self.truth.coefficients
        labels = term_labels(self.truth.design)
        return ", ".join(
            f"{labels.get(names[i], names[i])} = {np.round(weights @ values, 10) + 0:.3g}"
            + (" averaged over the other factors" if np.count_nonzero(weights) > 1 else "")
            for i, weights in tested_effects(self.truth.design, self.hypothesis).items()
        )

    def method(self, formula: str) -> str:
        return (
            f"{self.settings.simulations} simulations of {formula} at each size; "
            f"two-sided α = {self.settings.alpha:g}."
        )


def _latin_square(formula: Formula, levels: Assignments, between: Assignments) -> LatinSquare:
    named = {
        name: list(dict.fromkeys(map(str, chosen_levels(given, ()))))
        for name, given in assignments(levels, "--levels", "FACTOR=A,B")
    }
    return LatinSquare(formula, named, dict(assignments(between, "--between", "PREDICTOR=GROUP")))


def _example(
    layout: LatinSquare, family: Family, contrasts: Contrasts | None, reference: Assignments
) -> Design:
    """A design with every cell filled, from which the terms take their meaning."""
    size = 24 + int(np.prod([len(each) for each in layout.levels.values()]))
    rows = layout.rows(dict.fromkeys(layout.groups, size), np.random.default_rng(0))
    first = dict(assignments(reference, "--reference", "COLUMN=LEVEL"))
    try:
        schemes = parse_contrasts(contrasts)
        return build_design(rows, layout.formula, schemes, first, residual=family in WITH_RESIDUAL)
    except RowError:
        raise WuglabError(
            "With no pilot, a predictor is standard normal unless it has --levels. Write x in "
            "place of a function such as log(x), and give the effect of one SD."
        ) from None
    except WuglabError as error:
        raise WuglabError(f"In a design of that kind, with {size} of each group: {error}") from None


def _tested(
    truth: Population, term: str | None, effects: dict[str, float]
) -> tuple[str, np.ndarray]:
    """A term has the test of `anova`, and a coefficient that is not a term has its own."""
    names = truth.design.names
    terms = {name: rows for name, rows in hypotheses(truth.design).items() if len(rows)}
    known = dict(zip(names, np.eye(len(names))[:, None], strict=True)) | terms
    if term is None and len(terms) < 2:
        term = next(iter(terms or known))
    elif term is None:  # the one term whose effect is stated, if there is just one
        stated = {names.index(name) for name in in_full(effects, names, "effect")}
        meant = [t for t, rows in terms.items() if stated & set(tested_effects(truth.design, rows))]
        term = meant[0] if len(meant) == 1 else None
    term = {name.replace(" ", ""): name for name in known}.get(str(term).replace(" ", ""))
    if term is None:
        raise WuglabError(f"Name the --term to test, one of: {listing(known, 30)}.")
    return term, known[term]


def _require_slopes(pilot: Fit, term: str, hypothesis: np.ndarray) -> None:
    excess = Pooling(pilot).excess(hypothesis) if can_be_checked(pilot) else None
    if excess and excess.evidence < LEVELS[-1]:
        raise WuglabError(
            f"This formula would overstate the power for {term}: in the pilot, "
            f"{describe(pilot, [excess])} --as-written simulates the formula as it is."
        )


def _numbers(given: Assignments, flag: str) -> dict[str, float]:
    if not isinstance(given, Mapping):  # a name such as ns(x, df = 2)1 has its own =
        texts = [given] if isinstance(given, str) else given or []
        given = {name.strip(): value for name, _, value in (t.rpartition("=") for t in texts)}
    found = {name: float(pd.to_numeric(value, errors="coerce")) for name, value in given.items()}
    for name, value in found.items():
        if not name or not np.isfinite(value):
            raise WuglabError(f"{flag} takes NAME=NUMBER, not {name}={given[name]}.")
    return found


def _sizes(vary: Assignments, layout: Pilot | LatinSquare) -> dict[str, list[int]]:
    if not isinstance(vary, Mapping):
        texts = [vary] if isinstance(vary, str) else vary or []
        vary = {name.strip(): sizes for name, _, sizes in (t.partition("=") for t in texts)}
    for name in vary:
        require_choice("--vary", name, layout.groups)
    found = {}
    for name in layout.varied(list(vary)):
        given = vary.get(name)
        texts = [] if given is None else [str(s) for s in chosen_levels(given, ()) if s != ""]
        if not all(text.isdecimal() and int(text) > 1 for text in texts):
            raise WuglabError(f"--vary {name} takes whole numbers from 2, as in {name}=24,48.")
        found[name] = sorted(set(map(int, texts)))
    largest = {name: max(sizes, default=_LADDER[0]) for name, sizes in found.items()}
    if (n := layout.n_rows(largest)) > MAX_ROWS:
        raise WuglabError(
            f"With {_named(largest)}, an experiment has {n:,} rows, and the limit is "
            f"{MAX_ROWS:,}. Give smaller sizes in --vary."
        )
    return found


def _named(sizes: Mapping[str, Any]) -> str:
    return " and ".join(f"{name} = {size}" for name, size in sizes.items())


def _answer(found: pd.DataFrame, groups: list[str], term: str, target: float) -> str:
    """A size whose interval includes the target is not judged, since another seed could differ."""

    def listed(rows: pd.DataFrame, between: str) -> str:
        return between.join(
            f"{_named({g: row[g] for g in groups})} "
            f"({row['power']:.0%} [{row['low']:.0%}, {row['high']:.0%}])"
            for row in rows.to_dict("records")
        )

    def least(rows: pd.DataFrame) -> pd.DataFrame:
        """Without the sizes that are larger in every way than another."""
        sizes = rows[groups].to_numpy()
        return rows[(sizes[:, None] >= sizes).all(axis=2).sum(axis=1) == 1]

    enough, power = least(found[found["enough"]]), f"{target:.0%} power for {term}"
    close = found[~found["enough"] & (found["high"] >= target)]
    if len(enough):
        answer = f"The smallest size tried that clearly has {power}: {listed(enough, '; or ')}."
    elif len(close):
        answer = f"No size tried clearly has {power}."
    else:
        return f"No size tried has {power}. The best is {listed(found.nlargest(1, 'power'), '')}."
    if close.empty:
        return answer
    undecided = f"It is too close to call at {listed(close, '; and at ')}."
    remedy = "Four times as many --simulations would halve the interval, and may decide it."
    return f"{answer} {undecided} {remedy}"


def _warn_of_failures(found: pd.DataFrame, simulations: int) -> None:
    if (worst := found["failed"].max()) > 0.1:
        warn(
            f"At some size, {worst:.0%} of the {simulations} simulations could not be fitted or "
            "did not converge. They count as misses: see the column failed."
        )
