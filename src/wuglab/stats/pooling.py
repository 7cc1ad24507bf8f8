"""Whether a test rests on an effect being alike in all items or participants, when it is not.

An estimate is a weighted sum of the rows. Under the formula, the residuals of one item (or of any
level of a grouping) add to that sum independently. If the effect differs between items and the
formula has no slope for it, they pull together, and the squares of their totals exceed what the
model expects. The excess is the variance that the standard error lacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincc, fdtrc

from wuglab.errors import listing
from wuglab.stats.design import Grouping
from wuglab.stats.layout import Layout, transform
from wuglab.stats.mixed import Fit
from wuglab.stats.omnibus import joint_test
from wuglab.stats.system import Products, System

LEVELS = (0.05, 0.01, 0.001)  # at which papers report significance
_POSSIBLE = 0.2  # p for a slope. With few levels, a stricter test misses slopes that matter
_NEGLIGIBLE = 1.1  # times the variance: below it, standard errors are within 5%
_ENOUGH_LEVELS = 20  # for a z test
_KNOWN = 1e7  # degrees of freedom, for a variance that is not estimated


@dataclass(frozen=True)
class Excess:
    """The variance that one test lacks."""

    groupings: list[Grouping]  # whose levels differ in the effect, or may
    evidence: float  # the least of those p-values
    factor: float  # by which the estimate's variance is too small
    p: float  # of the test, with that variance


@dataclass(frozen=True)
class Advice:
    finding: str  # which a table's note gives alone
    remedy: str

    def __str__(self) -> str:
        return f"{self.finding} {self.remedy}"


class Pooling:
    """For a mixed model that has converged, and has no separation."""

    def __init__(self, fit: Fit) -> None:
        self._fit, x = fit, fit.design.x
        self._weights = fit.response.information(fit.linear_predictor) / fit.sigma**2
        self._scores = fit.response.residuals(fit.linear_predictor) / fit.sigma**2
        layout = Layout(fit.design.groupings, self._weights)
        roots = []
        for i, factor in zip(layout.order, layout.factors, strict=True):
            units = np.linalg.inv(factor.to_units)
            sizes, axes = np.linalg.eigh(units @ fit.random[i].covariance @ units.T)
            roots.append(axes * np.sqrt(sizes.clip(0)))
        system = System(Products(layout, self._weights), roots)
        sums = layout.from_rows(self._weights[:, None] * x)
        absorbed = system.solve(transform(layout.factors, [root.T for root in roots], sums))
        # [row, coefficient]: the change in each estimate for a unit of each row's score
        self._pulls = (
            x - layout.to_rows(transform(layout.factors, roots, absorbed))
        ) @ fit.covariance
        self._df = (fit.pearson**2).sum() / fit.sigma**2 if fit.family == "gaussian" else _KNOWN

    def excess(self, hypothesis: np.ndarray) -> Excess | None:
        """For the test that all of [row, coefficient] are zero."""
        fit, q, standard = self._fit, len(hypothesis), self._standardised(hypothesis)
        pulls = self._pulls @ standard.T
        moves, variances = self._scores[:, None] * pulls, self._weights * (pulls**2).sum(axis=1)
        # Rows that are merely noisier than others are no evidence about their groups.
        expected, apart = variances.sum(), max(variances.sum(), np.square(moves).sum())
        groupings, evidence, factor, least_df = [], 1.0, 1.0, _KNOWN
        for grouping in fit.design.groupings:
            # The number of levels, as if all weighed the same
            levels = expected**2 / np.square(np.bincount(grouping.codes, variances)).sum()
            if levels < 2:
                continue
            totals = [np.bincount(grouping.codes, each) for each in moves.T]
            found = np.square(totals).sum() * levels / (levels - 1)
            df, lacking = q * (levels - 1), (found - expected) / q
            # The totals' share of all the residuals, from which the model took its own variance
            share = min(found / apart * df / self._df, 1)
            p = betaincc(df / 2, max(self._df - df, 1) / 2, share)
            if p < _POSSIBLE and 1 + lacking > _NEGLIGIBLE:
                groupings.append(grouping)
                evidence, factor, least_df = min(evidence, p), factor + lacking, min(least_df, df)
        if not groupings:
            return None
        f = np.square(standard @ fit.coefficients).mean() / factor
        return Excess(groupings, evidence, factor, fdtrc(q, least_df, f))

    def too_few(self, hypothesis: np.ndarray) -> list[Grouping]:
        """The small groupings whose variances Wald's z takes as known, if the test is not
        significant once they are taken as estimated, with Satterthwaite's degrees of freedom."""
        fit, q, standard = self._fit, len(hypothesis), self._standardised(hypothesis)
        moves = self._weights[:, None] * (self._pulls @ standard.T)
        few, factor, inverse_df = [], 1.0, 1 / _KNOWN
        for grouping, random in zip(fit.design.groupings, fit.random, strict=True):
            if fit.family != "gaussian" and grouping.n_levels < _ENOUGH_LEVELS:
                z = np.hstack(grouping.blocks)
                share = 0.0  # of the variance, in its levels' effects
                for rows in grouping.codes == np.arange(grouping.n_levels)[:, None]:
                    totals = moves[rows].T @ z[rows]
                    noise = np.linalg.pinv(z[rows].T * self._weights[rows] @ z[rows])
                    share += (totals @ (random.covariance + noise) * totals).sum() / q
                df = max(grouping.n_levels - 2, 1)
                factor += share * 2 / df  # ML does not allow for the estimated means
                inverse_df += share**2 / df / q
                few += [grouping] if share > _NEGLIGIBLE - 1 else []
        f = np.square(standard @ fit.coefficients).mean() / factor
        return few if fdtrc(q, 1 / inverse_df, f) >= LEVELS[0] else []

    def _standardised(self, hypothesis: np.ndarray) -> np.ndarray:
        """The same hypothesis, as independent sums with a standard error of 1."""
        root = np.linalg.cholesky(hypothesis @ self._fit.covariance @ hypothesis.T)
        return np.linalg.solve(root, hypothesis)


def can_be_checked(fit: Fit) -> bool:
    return bool(fit.random) and fit.converged and not fit.separated


def withhold(
    fit: Fit,
    tests: pd.DataFrame,
    hypotheses: Sequence[np.ndarray],
    names: Sequence[str],
    option: str = "--as-written",
) -> tuple[pd.DataFrame, list[Advice]]:
    """The tests, with no p or interval where the missing variance would take p across one of the
    LEVELS; and what a reader has to be told. `option` is how the user turns the check off."""
    significant = [i for i, p in enumerate(tests["p"]) if p < LEVELS[0] and hypotheses[i].any()]
    if not (significant and can_be_checked(fit)):
        return tests, []
    pooling, lacking, standing, small = Pooling(fit), {}, {}, {}
    for i in significant:
        excess = pooling.excess(hypotheses[i])
        if excess and _crosses(fit, hypotheses[i], tests["p"].iloc[i], excess, len(tests)):
            lacking[i] = excess
        elif few := pooling.too_few(hypotheses[i]):
            small[i] = few[0]
        elif excess and excess.evidence < LEVELS[-1]:
            standing[i] = excess
    causes = {tuple(lacking): describe(fit, list(lacking.values()))} if lacking else {}
    for grouping in list(small.values())[:1]:
        causes[tuple(small)] = Advice(
            f"{grouping.name} has {grouping.n_levels} levels, and with so few the result is not "
            "significant.",
            f"The z test needs at least {_ENOUGH_LEVELS}.",
        )
    said = [
        Advice(
            f"No p-value is given for {listing(names[i] for i in rows)}: {cause.finding}",
            f"{cause.remedy} {option} gives the p-value that R gives.",
        )
        for rows, cause in causes.items()
    ]
    if standing:
        cause = describe(fit, list(standing.values()))
        finding = (
            f"The test of {listing(names[i] for i in standing)} is significant with or without a "
            f"random slope, but {cause.finding}"
        )
        said.append(Advice(finding, cause.remedy))
    tests, columns = tests.copy(), tests.columns.intersection(["p", "low", "high"])
    tests.loc[tests.index[[*lacking, *small]], columns] = np.nan
    return tests, said


def _crosses(fit: Fit, hypothesis: np.ndarray, p: float, excess: Excess, n_tests: int) -> bool:
    # A pair's p has been corrected for the others, and the new one must be as well.
    correction = np.clip(p / max(joint_test(fit, hypothesis)["p"], 1e-300), 1, n_tests)
    levels = LEVELS if excess.evidence < LEVELS[0] else LEVELS[:1]
    return any(p < level <= excess.p * correction for level in levels)


def describe(fit: Fit, found: Sequence[Excess]) -> Advice:
    """The cause, as the end of a sentence, and the remedy."""
    groupings = {each.name: each for excess in found for each in excess.groupings}
    most = np.sqrt(max(excess.factor for excess in found))
    slopes = " + ".join(filter(None, (_slopes(fit, each) for each in groupings.values())))
    remedy = f"Use the random effects {slopes}."
    if not slopes:
        remedy = (
            "The rows are too few for another random slope: test each item's own difference, "
            "as `wuglab factorial` does."
        )
    bound = "up to " if len(found) > 1 else ""
    return Advice(
        f"the effect varies by {' and by '.join(groupings)} more than the formula allows, so the "
        f"standard error should be {bound}{most:.1f} times as large.",
        remedy,
    )


def _slopes(fit: Fit, grouping: Grouping) -> str:
    """The fullest random effects that the rows can bear, unless the formula has them."""
    design, fixed = fit.design, fit.design.coding.formula.fixed
    owners = design.coding.columns(fixed, design.data).terms
    terms, width = [], 1
    for i, term in enumerate(fixed.terms):
        predictors = design.data[list({name: 0 for node in term for name in node.columns()})]
        varies = predictors.groupby(grouping.codes).nunique().gt(1).any().all()
        more = int((owners == i).sum())
        if varies and (width + more) * grouping.n_levels < fit.n:
            terms.append(":".join(map(str, term)))
            width += more
    return f"({' + '.join(terms)}|{grouping.name})" if width > len(grouping.effects) else ""
