"""Linear mixed models and least squares, with the answers of lmerTest and lm."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import chdtrc, stdtr

from wuglab.errors import WuglabError, listing, require_choice
from wuglab.stats.design import Design, build_design
from wuglab.stats.deviance import Deviance
from wuglab.stats.estimation import estimate
from wuglab.stats.formula import parse_formula

Contrasts = Literal["treatment", "sum"]


@dataclass(frozen=True)
class Fit:
    formula: str
    terms: pd.DataFrame  # term, estimate, se, df, t, p, singular, converged
    loglik: float
    n: int
    n_parameters: int
    reml: bool
    singular: bool
    converged: bool
    response: str = field(repr=False)  # a checksum: likelihoods compare only on the same values

    def term(self, name: str) -> pd.Series:
        rows = self.terms[self.terms["term"] == name]
        if rows.empty:
            raise WuglabError(
                f"{self.formula} gives no estimate for {name} on this table. "
                f"Its terms are: {listing(self.terms['term'], 20)}."
            )
        return rows.iloc[0]


def fit_model(
    frame: pd.DataFrame,
    formula: str,
    *,
    reml: bool = True,
    contrasts: Contrasts = "treatment",
    reference: Mapping[str, object] | None = None,
) -> Fit:
    """Numeric dtypes are numbers; text, booleans and Categoricals are factors."""
    return _fit(_design(frame, formula, contrasts, reference), formula, reml)


def fit_or_least_squares(
    frame: pd.DataFrame,
    formula: str,
    *,
    reml: bool = True,
    contrasts: Contrasts = "treatment",
    reference: Mapping[str, object] | None = None,
) -> Fit:
    """Drop the random effects if they are singular or do not converge; the flags say which."""
    design = _design(frame, formula, contrasts, reference)
    fit = _fit(design, formula, reml)
    if design.groupings and fit.converged and not fit.singular:
        return replace(fit, terms=fit.terms.assign(method="mixed"))
    plain = _fit(replace(design, groupings=[]), formula, reml)
    terms = plain.terms.assign(
        singular=fit.singular, converged=fit.converged, method="least squares"
    )
    return replace(plain, terms=terms, singular=fit.singular, converged=fit.converged)


def compare(smaller: Fit, larger: Fit) -> tuple[float, int, float]:
    """The likelihood-ratio test of two nested models: chi-squared, its df, and p."""
    if smaller.reml or larger.reml:
        raise WuglabError("Likelihoods are compared on ML fits. Fit both models with reml=False.")
    if smaller.response != larger.response:
        raise WuglabError(
            f"{smaller.formula} ({smaller.n} rows) and {larger.formula} ({larger.n} rows) are "
            "not fitted to the same values. Give both the same response and the same rows."
        )
    df = larger.n_parameters - smaller.n_parameters
    if df < 1:
        raise WuglabError(
            f"{larger.formula} has no more parameters than {smaller.formula}. "
            "Compare a model with one that has fewer terms."
        )
    chi2 = max(0.0, 2 * (larger.loglik - smaller.loglik))
    return chi2, df, float(chdtrc(df, chi2))


def _design(
    frame: pd.DataFrame, formula: str, contrasts: str, reference: Mapping[str, object] | None
) -> Design:
    require_choice("contrasts", contrasts, ("treatment", "sum"))
    return build_design(frame, parse_formula(formula), contrasts, reference or {})


def _fit(design: Design, formula: str, reml: bool) -> Fit:
    mixed = bool(design.groupings)
    deviance = Deviance(design, reml or not mixed)  # lm's standard errors are the REML ones
    found = estimate(deviance)
    estimates, se = found.solution.estimates, np.sqrt(found.solution.variances)
    n = len(design.y)
    plain_deviance = n * (1 + np.log(2 * np.pi * deviance.y_scale**2 / n))
    terms = {
        "term": design.names,
        "estimate": estimates,
        "se": se,
        "df": found.df,
        "t": estimates / se,
        "p": 2 * stdtr(found.df, -np.abs(estimates / se)),
        "singular": found.singular,
        "converged": found.converged,
    }
    return Fit(
        formula=formula,
        terms=pd.DataFrame(terms),
        loglik=float(-(found.solution.deviance if mixed else plain_deviance) / 2),
        n=n,
        n_parameters=len(design.names) + len(deviance.start) + 1,
        reml=reml and mixed,
        singular=found.singular,
        converged=found.converged,
        response=sha256(np.sort(design.y).tobytes()).hexdigest(),
    )
