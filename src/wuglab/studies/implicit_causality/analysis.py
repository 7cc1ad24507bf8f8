"""The four cells, the paper's t-tests over rows, and mixed models over verbs and noun pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, warn
from wuglab.stats.corrections import adjust
from wuglab.stats.mixed import fit_model
from wuglab.stats.r_script import Refit

PRONOUNS = ("object", "subject")
EFFECT = "subject_biased"  # 0.5 for a subject-biased verb and -0.5 for an object-biased one
MEASURES = ["p_subject", "p_object", "p_pronoun", "log_odds"]
_FIT_COLUMNS = ["term", "estimate", "se", "df", "t", "p", "singular", "converged"]


@dataclass(frozen=True)
class Analysis:
    name: str
    response: str
    fixed: str
    random: str
    family: str  # p is corrected over the analyses of one family, within a model
    table: str = "pairs"
    where: Mapping[str, object] = field(default_factory=dict)
    term: str = EFFECT  # the one that is tested

    @property
    def formula(self) -> str:
        return f"{self.response} ~ {self.fixed}{self.random}"

    @property
    def refit(self) -> Refit:
        return Refit(self.name, self.table, self.formula, self.where)


def pair_means(trials: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A row for each verb and noun pair, averaged over the two orders of the nouns.

    A model's liking for one gender cancels between the orders. Left in, it would count as noise
    and hide the variance between verbs.
    """
    groups = trials.groupby([*keys, "verb", "bias", EFFECT, "pair"], sort=False)
    return groups[["norm", *MEASURES]].mean().reset_index()


def random_terms(pairs: pd.DataFrame) -> str:
    """A grouping needs several levels, and more rows than levels."""
    items = pairs.drop_duplicates(["verb", "pair"])
    return "".join(f" + (1|{g})" for g in ("verb", "pair") if 1 < items[g].nunique() < len(items))


def bias_analyses(pairs: pd.DataFrame, sentences: str = "trials") -> list[Analysis]:
    """`sentences` names the table that has a row for each sentence."""
    random = random_terms(pairs)
    analyses = [
        *(Analysis(f"{p} pronoun rows", f"p_{p}", EFFECT, "", "rows", sentences) for p in PRONOUNS),
        *(Analysis(f"{p} pronoun mixed", f"p_{p}", EFFECT, random, "mixed") for p in PRONOUNS),
        Analysis("log odds mixed", "log_odds", EFFECT, random, "log odds"),
    ]
    if pairs["norm"].nunique() > 1:
        analyses.append(Analysis("norm mixed", "log_odds", "norm", random, "norm", term="norm"))
    return analyses


def run_tests(analyses: Sequence[Analysis], tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Every term of every fit. Only the tested terms have `p_adjusted`."""
    models = tables[analyses[0].table]["model"].unique()
    tests = pd.concat(
        [
            _fit(analysis, model, tables[analysis.table])
            for model in models
            for analysis in analyses
        ],
        ignore_index=True,
    )
    tested = tests[tests.pop("tested")]
    tests["p_adjusted"] = tested.groupby(["model", "family"])["p"].transform(adjust)
    return tests.drop(columns="family")


def tested_row(tests: pd.DataFrame, model: str, analysis: str) -> pd.Series:
    rows = tests[(tests["model"] == model) & (tests["analysis"] == analysis)]
    return rows.sort_values("p_adjusted", kind="stable").iloc[0]


def _fit(analysis: Analysis, model: str, table: pd.DataFrame) -> pd.DataFrame:
    for column, value in {"model": model, **analysis.where}.items():
        table = table[table[column] == value]
    try:
        terms = fit_model(
            table.dropna(subset=[analysis.response, analysis.fixed]), analysis.formula
        ).terms
    except WuglabError as error:
        warn(f"The analysis '{analysis.name}' of {model} could not be fitted. {error}")
        terms = pd.DataFrame({"term": [analysis.term]}).reindex(columns=_FIT_COLUMNS)
    labels = pd.DataFrame({"model": model, "analysis": analysis.name}, index=terms.index)
    return labels.join(terms).assign(family=analysis.family, tested=terms["term"] == analysis.term)


def cell_means(trials: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Mean probability by pronoun and verb class."""
    rows = [
        (
            *key,
            pronoun,
            bias,
            part.loc[part["bias"] == bias, f"p_{pronoun}"].mean(),
            (part["bias"] == bias).sum(),
        )
        for key, part in trials.groupby(keys, sort=False)
        for pronoun in PRONOUNS
        for bias in PRONOUNS
    ]
    return pd.DataFrame(rows, columns=[*keys, "pronoun", "verb_bias", "probability", "n"])


def verb_means(trials: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    measures = ["norm", *MEASURES, "congruent"]
    return trials.groupby([*keys, "verb", "bias"], sort=False)[measures].mean().reset_index()


def norm_correlation(verbs: pd.DataFrame) -> float:
    known = verbs[["norm", "log_odds"]].dropna()
    return known["norm"].corr(known["log_odds"]) if known.nunique().min() > 1 else np.nan
