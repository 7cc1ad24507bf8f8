"""One analysis of one model: what is left out of its formula, its fit, and its fall-backs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from wuglab.errors import WuglabError
from wuglab.protocol.checking import require_known
from wuglab.protocol.parts import Test
from wuglab.stats.cautions import ceiling, overdispersion, separation
from wuglab.stats.coding import NameParts
from wuglab.stats.contrasts import level_name
from wuglab.stats.dispersion import repaired
from wuglab.stats.formula import Effects, Formula, RandomEffects, parse_formula
from wuglab.stats.mixed import Fit, fit_model
from wuglab.stats.pooling import withhold
from wuglab.stats.sampled import METHOD, sampled_mean

INTERCEPT = "(Intercept)"
JOINT_MODES = "mixed, nAGQ = 0"
_UNTESTED = dict.fromkeys(["se", "df", "t", "p"], np.nan)


def fit_analysis(
    rows: pd.DataFrame, formula: Formula, test: Test, baselines: Mapping[str, str]
) -> tuple[pd.DataFrame, str]:
    """A row a coefficient, with `parts`, `method`, `formula` and `n`; and any fault in the fit.

    The terms under test are never left out.
    """
    declared, tested = formula, test.terms
    formula, rows = _informative(formula, rows, tested)
    linear = test.distribution == "gaussian"
    counts = formula.counts or test.distribution == "poisson"
    formula = replace(formula, random=_separable(formula.random, rows, counts))
    try:
        first = fit = _fit(rows, formula, test, baselines)
        if formula.random and not fit.converged:
            formula = replace(formula, random=_intercepts(formula.random))
            fit = _fit(rows, formula, test, baselines)
        mixed = fit
        # With no variance in its only random effect, the mixed model is a plain one.
        if fit.singular and [each.effects.terms for each in formula.random] == [()]:
            formula = replace(formula, random=())
            fit = _fit(rows, formula, test, baselines)
    except WuglabError as error:
        return _unfitted(rows, formula, tested, linear), f"was not fitted: {error}"
    method = "mixed" if fit.random else "least squares" if linear else "maximum likelihood"
    method = JOINT_MODES if fit.design.joint_modes else method
    terms = fit.terms.assign(method=method, formula=fit.formula, n=fit.n, singular=first.singular)
    terms["parts"] = [fit.design.parts.get(name, {}) for name in terms["term"]]
    if not fit.converged:
        return terms.assign(**_UNTESTED), "did not converge, so it has no p-value."
    problem = "" if first.converged else f"did not converge, and was refitted as {fit.formula}."
    problems = [problem, separation(fit), ceiling(fit), overdispersion(fit)]
    if not test.as_written:
        named = zip(terms["term"], terms["parts"], strict=True)
        terms, said = _checked(mixed, terms, [is_tested(*each, tested, declared) for each in named])
        problems.append(f"has too simple random effects, or too few levels. {said}" if said else "")
    return terms, " It ".join(filter(None, problems))


def fit_options(
    rows: pd.DataFrame, formula: Formula, test: Test, baselines: Mapping[str, str]
) -> dict[str, Any]:
    """The keywords that `fit_model` and refit.R share."""
    variables = [str(node) for node in (formula.response, *formula.predictors)]
    reference = {
        name: level
        for name, level in {**baselines, **test.reference}.items()
        if name in variables and rows[name].eq(level).any()
    }
    # R's sum codes would halve an effect, and flip the sign that a claim expects.
    contrasts = "simple" if test.contrasts == "sum" else "treatment"
    return {
        "family": test.distribution,
        "reml": test.reml,
        "contrasts": contrasts,
        "reference": reference,
    }


def is_tested(coefficient: str, parts: NameParts, terms: Sequence[str], formula: Formula) -> bool:
    if not terms:  # an intercept, or an ordinal model's threshold, is tested only if it is alone
        return bool(parts) or not formula.fixed.terms
    return any(is_term(coefficient, parts, term) for term in terms)


def shared_samples(rows: pd.DataFrame, test: Test) -> tuple[str, ...]:
    """The `sampled` columns in which some rows share a value. An empty column has none."""
    filled = (rows[name].replace("", np.nan).dropna() for name in test.sampled)
    return tuple(str(column.name) for column in filled if not column.is_unique)


def fit_mean(
    rows: pd.DataFrame, formula: Formula, samples: pd.DataFrame, test: Test
) -> pd.DataFrame:
    """As `fit_analysis`, for a mean that is tested over `samples`."""
    response = str(formula.response)
    if (
        formula.predictors
        or formula.random
        or response not in rows
        or test.distribution != "gaussian"
    ):
        raise test.place.error("sampled= is for the mean of a column. Write the formula as y ~ 1.")
    known = rows[response].notna() & samples.notna().all(axis=1)
    mean = sampled_mean(rows.loc[known, response].astype(float), samples[known])
    terms = pd.DataFrame([{"term": INTERCEPT, "parts": {}, "n": known.sum(), **mean}])
    if "se" not in mean:
        return terms
    return terms.assign(singular=False, converged=True, method=METHOD, formula=formula.text)


def is_term(coefficient: str, parts: NameParts, term: str) -> bool:
    """Whether a coefficient is `term`, or that term at some level of its factors, in any order."""
    spellings = (list(parts), [variable + level for variable, level in parts.items()])
    orders = (order for names in spellings for order in permutations(names))
    return term == coefficient or any(term == ":".join(order) for order in orders)


def _typed_parts(term: str, formula: Formula, rows: pd.DataFrame) -> NameParts:
    """Of a term as a study names it, such as `conditionbad:length`."""
    variables = {part: _variable_of(part, formula, rows) for part in term.split(":")}
    return {variable: part.removeprefix(variable) for part, variable in variables.items()}


def _variable_of(part: str, formula: Formula, rows: pd.DataFrame) -> str:
    """The predictor that a part of a term names, alone or with a level. If none, the part itself.

    A column of numbers has no levels. A factor may lack the level in the rows of one analysis.
    """
    names = sorted(map(str, formula.predictors), key=len, reverse=True)
    if part in names:
        return part
    columns = {name: rows[name].dropna() for name in names if name in rows}
    numbers = [n for n, cells in columns.items() if len(cells) and is_any_real_numeric_dtype(cells)]
    factors = [name for name in names if part.startswith(name) and name not in numbers]
    for name in filter(columns.__contains__, factors):
        if part.removeprefix(name) in map(level_name, columns[name].unique()):
            return name
    return factors[0] if factors else part


def require_terms(rows: pd.DataFrame, formula: Formula, test: Test) -> None:
    """Only the rows can tell that `size_before` is not the predictor `size` with a level."""
    known = [*map(str, formula.predictors), INTERCEPT]
    for term in test.terms:
        for variable in _typed_parts(term, formula, rows):
            require_known(test.place, f"term in {formula.text}:", variable, known)


def as_typed(rows: pd.DataFrame, formula: Formula) -> pd.DataFrame:
    """Empty text is missing, and text that is all numbers is numbers, as it will be to R."""
    rows = rows[formula.columns].replace("", np.nan)
    for name in formula.numeric_columns:
        if pd.api.types.is_string_dtype(rows[name]):
            numbers = pd.to_numeric(rows[name], errors="coerce")
            if numbers.count() == rows[name].count():
                rows[name] = numbers
    return rows


def _fit(rows: pd.DataFrame, formula: Formula, test: Test, baselines: Mapping[str, str]) -> Fit:
    fit = fit_model(rows, _text(formula), **fit_options(rows, formula, test, baselines))
    return fit if test.as_written else repaired(fit)


def _checked(fit: Fit, terms: pd.DataFrame, tested: list[bool]) -> tuple[pd.DataFrame, str]:
    """The check that `wuglab fit` makes, of the tested terms. It also gives what to tell."""
    hypotheses = [row * wanted for row, wanted in zip(fit.term_hypotheses, tested, strict=True)]
    checked, said = withhold(fit, terms, hypotheses, list(terms["term"]), "as_written=True")
    return checked.assign(withheld=checked["p"].isna() & terms["p"].notna()), " ".join(
        map(str, said)
    )


def _informative(
    formula: Formula, rows: pd.DataFrame, tested: Sequence[str]
) -> tuple[Formula, pd.DataFrame]:
    """Leave out a covariate that does not vary, or that would cost the fit half of its rows."""
    variables = {name for term in tested for name in _typed_parts(term, formula, rows)}
    under_test = [
        column
        for node in formula.predictors
        if not tested or str(node) in variables
        for column in node.columns()
    ]
    rows = rows.dropna(subset=[*formula.response.columns(), *under_test])
    useless = {
        node
        for node in formula.predictors
        for column in node.columns()
        if column not in under_test
        and (rows[column].nunique() < 2 or rows[column].notna().mean() <= 0.5)
    }

    def without(effects: Effects) -> Effects:
        return replace(effects, terms=tuple(t for t in effects.terms if useless.isdisjoint(t)))

    random = (replace(each, effects=without(each.effects)) for each in formula.random)
    kept = tuple(each for each in random if each.effects.intercept or each.effects.terms)
    formula = replace(formula, fixed=without(formula.fixed), random=kept)
    return formula, rows.dropna(subset=formula.columns)


def _separable(
    random: Sequence[RandomEffects], rows: pd.DataFrame, counts: bool
) -> tuple[RandomEffects, ...]:
    """Leave out a grouping with one level, with a level a row, or that repeats a later one.

    Counts have no residual variance, so for them a level a row stands in for it.
    """
    kept: dict[tuple[Effects, bytes], RandomEffects] = {}
    for each in reversed(random):
        columns = [column for node in each.group for column in node.columns()]
        groups = rows.groupby(columns, sort=False)
        if 1 < groups.ngroups < len(rows) + counts:
            kept.setdefault((each.effects, groups.ngroup().to_numpy().tobytes()), each)
    return tuple(reversed(kept.values()))


def _intercepts(random: Sequence[RandomEffects]) -> tuple[RandomEffects, ...]:
    return tuple(dict.fromkeys(replace(each, effects=Effects(True, ())) for each in random))


def _text(formula: Formula) -> str:
    """As it was typed, unless something has been left out."""
    if parse_formula(formula.text) == formula:
        return formula.text

    def written(effects: Effects) -> str:
        terms = [":".join(map(str, term)) for term in effects.terms]
        return " + ".join(terms or ["1"] if effects.intercept else ["0", *terms])

    offsets = map(str, formula.offsets)
    random = (f"({written(r.effects)} | {':'.join(map(str, r.group))})" for r in formula.random)
    return f"{formula.response} ~ {' + '.join([written(formula.fixed), *offsets, *random])}"


def _unfitted(
    rows: pd.DataFrame, formula: Formula, tested: Sequence[str], linear: bool
) -> pd.DataFrame:
    """A mean needs no fit, so it keeps its estimate."""
    if not linear or formula.fixed.terms or str(formula.response) not in rows:
        names = list(tested) or [":".join(map(str, term)) for term in formula.fixed.terms]
        parts = [_typed_parts(name, formula, rows) for name in names]
        return pd.DataFrame({"term": names or [INTERCEPT], "parts": parts or [{}], "n": len(rows)})
    mean = pd.to_numeric(rows[str(formula.response)], errors="coerce").mean()
    return pd.DataFrame({"term": [INTERCEPT], "parts": [{}], "estimate": mean, "n": len(rows)})
