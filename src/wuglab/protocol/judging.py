"""claims.csv: each claim beside each model's result, verdict and deviations from the paper."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from math import inf, isnan, nan
from typing import Any

import pandas as pd

from wuglab.errors import listing
from wuglab.protocol.checking import check_claim
from wuglab.protocol.claims import Claim
from wuglab.protocol.declaration import Study
from wuglab.protocol.fitting import is_term
from wuglab.protocol.parts import Test
from wuglab.protocol.sizing import size_needed
from wuglab.protocol.steps import Step, Values
from wuglab.protocol.testing import Tester
from wuglab.stats.result import Result
from wuglab.stats.results import Results

_NUMBERS = ["estimate", "ci_low", "ci_high", "unit", "p", "p_adjusted", "n", "detectable"]
_FIELDS = {"ci_low": "low", "ci_high": "high"}
_TEST = ["t", "df", "bound", "p_equivalence"]
_COLUMNS = ["model", "claim", "published", "observed", "verdict", "deviations", *_NUMBERS, "source"]
_MEANING = ["analysis", "comparison", "first_label", "first_mean", "second_label", "second_mean"]
_MEANING += ["mean_of", "other_factors"]
_COLUMNS += ["compared", *_TEST, "side", "needed", "expect", *_MEANING, "figure", "main"]
_FLOATS = (*_NUMBERS, *_TEST, "first_mean", "second_mean")
_TYPES = {name: float for name in _FLOATS if name != "unit"} | {"n": "Int64"}


def judge(
    study: Study,
    values: Values,
    tests: pd.DataFrame,
    tester: Tester,
    controls: Mapping[str, str],
    deviations: Callable[[str], list[str]],
    seeds: Mapping[str, list[str]] = {},
) -> pd.DataFrame:
    """With the last columns `figure` and `main`. `controls` maps a model to its untrained copy.

    Each group of `seeds` is judged as one model, on the claims that are made of its first.
    """
    group_of = {seed: name for name, members in seeds.items() for seed in members}
    firsts: dict[str, str] = {}
    for model in (name for name in values("models")["model"] if name in controls):
        firsts.setdefault(group_of.get(model, model), model)
    results = {
        id(test): Results(tests.loc[tester.rows[id(test)]] if test.into == "tests" else ())
        for test in study.parts.tests
    }
    families = Counter((each.model, each.family) for each in Results(tests).tested)
    records = []
    for name, model in firsts.items():
        differences = "; ".join(deviations(model)).replace(model, name) or "none"
        for test in study.parts.tests:
            made = [_claims(study, test, values, each) for each in seeds.get(name, [model])]
            for claim in _with_each_seed(made):
                judged = controls[model] if claim.untrained else model
                found = results[id(test)].where(
                    model=group_of.get(judged, judged), tested_term=True
                )
                figure = test.figure if claim.figure is None else study.parts.name_of(claim.figure)
                labels = {"model": name, "deviations": differences, "figure": figure}
                for text, result in _results(test, claim, found, tester):
                    record = labels | _record(claim, text, result)
                    if record["verdict"] == "inconclusive":
                        sizes = tester.sizes[id(test), result.model, result.analysis]
                        corrected = families[result.model, result.family]
                        record["needed"] = size_needed(result, claim.expect, sizes, corrected)
                    records.append(record)
    return pd.DataFrame(records, columns=_COLUMNS).astype(_TYPES)


def _claims(study: Study, test: Test, values: Values, model: str) -> list[Claim]:
    if not isinstance(test.claims, Step):
        return list(test.claims)
    made = test.claims(values.beside(model=model)) or []
    claims = list(made) if isinstance(made, list | tuple) else [made]
    for claim in claims:
        check_claim(study, test, claim)
    return claims


def _with_each_seed(made: list[list[Claim]]) -> Iterator[Claim]:
    """The first seed's claims, with what was `observed` in every seed."""
    for claim in made[0]:
        key = (claim.text, claim.analysis, claim.term)
        seen = [c.observed for each in made for c in each if (c.text, c.analysis, c.term) == key]
        differ = len(made) > 1 and len(set(seen)) > 1
        yield replace(claim, observed=f"seed by seed, {' / '.join(seen)}") if differ else claim


def _results(
    test: Test, claim: Claim, found: Results, tester: Tester
) -> Iterator[tuple[str, Result]]:
    """The claim's text for each result that it is about, or once if there is none."""
    results = Results(
        each
        for each in found
        if claim.analysis in (None, each.analysis)
        and (
            claim.term is None
            or is_term(each.term, tester.parts.get((id(test), each.term), {}), claim.term)
        )
    )
    if claim.term is not None and found and not results and claim.analysis is None:
        raise test.place.error(
            f"the claim's term {claim.term} is not tested. These are: {listing(found.by('term'))}."
        )
    texts = [_filled(claim.text, each) for each in results]
    differing = [key for key in ("analysis", "term") if len(results.by(key)) > 1]
    for text, each in zip(texts, results, strict=True):
        which = ", ".join(each[key] for key in differing)
        yield f"{text} ({which})" if texts.count(text) > 1 else text, each
    if not results and (claim.analysis or not test.by):
        yield claim.text, Result()


def _filled(text: str, result: Result) -> str:
    """Braces that name none of the result's columns are text."""

    def value(name: re.Match[str]) -> str:
        try:
            return str(result[name[1]])
        except KeyError:
            return name[0]

    return re.sub(r"\{(\w+)\}", value, text)


def _record(claim: Claim, text: str, result: Result) -> dict[str, Any]:
    compared, published = _compared(claim, result), claim.published
    observed = [
        compared or result.describe_comparison(),
        "" if isnan(result.estimate) else str(result),
    ]
    numbers = {name: result[_FIELDS.get(name, name)] for name in (*_NUMBERS, *_TEST, *_MEANING)}
    return numbers | {
        "df": nan if result.df == inf else result.df,
        "claim": text,
        "main": claim.main,
        "expect": claim.expect,
        "side": result.side,
        "needed": "",
        "published": None if published is None else _as_text(str(published)),
        "observed": _as_text("; ".join(filter(None, observed)) or "not tested"),
        "verdict": result.verdict(claim.expect),
        "source": "ours" if published is None else "paper",
        "compared": _as_text(compared),
    }


def _compared(claim: Claim, result: Result) -> str:
    """The study's own words for a result."""
    if pd.notna(seeds := result.labels.get("seeds")) and not isnan(result.estimate):
        return "; ".join(filter(None, [claim.observed, f"the seeds' estimates are {seeds}"]))
    return claim.observed


def _as_text(figure: str) -> str:
    """A spreadsheet takes a cell that opens with + or - for a formula."""
    return re.sub(r"^-", "−", figure.removeprefix("+"))
