"""The paper's analyses: attention to the dependent, to the lure, and which gets more."""

import pandas as pd

from wuglab.runs.plan import Figure
from wuglab.studies.encapsulation.analyses.section import SHOWN, Results, Section
from wuglab.studies.encapsulation.attending import CLIP
from wuglab.studies.encapsulation.charts import attention_bars
from wuglab.studies.encapsulation.fitting import Fits, stacked
from wuglab.studies.encapsulation.wording import answers, by_sign, corrected

_MORE_OR_LESS = {1: "it is higher", -1: "it is lower", 0: "it does not differ reliably"}
_LURE = {-1: "it gains attention", 1: "it loses attention", 0: "there is no reliable change"}
_OVERTAKES = {1: "it does", -1: "the dependent stays ahead", 0: "neither is reliably ahead"}


def main_test(trials: pd.DataFrame, fits: Fits) -> pd.DataFrame:
    return fits.test(trials, "main", "logit", ["plausibility"], ["log_frequency"])


def replicate(results: Results) -> tuple[Section, pd.DataFrame]:
    """The section, and the tests on which the published claims are judged."""
    trials, fits, main = results.trials, results.fits, results.main
    lure = fits.test(trials, "lure", "lure_logit", ["plausibility"], ["lure_log_frequency"])
    implausible = {"condition": "implausible"}
    overtaking = fits.test(trials, "overtaking", "lure_advantage", [], where=implausible)
    tests = stacked([main, lure, overtaking])
    if main.empty:
        return Section(), tests
    findings = [
        *answers(
            "Does a syntactic head's attention between governor and dependent change when the "
            "sentence is plausible? (All p-values here are corrected.)",
            main,
            lambda own: by_sign(own, _MORE_OR_LESS, corrected),
        ),
        *answers(
            "Does the lure, a word outside the relation, draw the head when the sentence turns "
            "implausible?",
            lure,
            lambda own: by_sign(own, _LURE, corrected),
        ),
        *answers(
            "In implausible sentences, does the lure overtake the true dependent?",
            overtaking,
            lambda own: by_sign(own, _OVERTAKES, lambda test: _lure_and_dependent(test, trials)),
        ),
    ]
    figure = Figure(attention_bars(trials, main, lure), _FIGURE)
    table = tests[["model", "analysis", *SHOWN, "method"]]
    section = Section(
        findings, {"attention": figure}, {"effects": (table, _TABLE)}, methods=_METHODS
    )
    return section, tests


def _lure_and_dependent(test: pd.Series, trials: pd.DataFrame) -> str:
    own = trials[(trials["model"] == test.model) & (trials["relation"] == test.relation)]
    means = own.dropna(subset="lure_attention").groupby("condition")[
        ["lure_attention", "attention"]
    ]
    lure, dependent = means.mean().loc["implausible"]
    was_lure, was_dependent = means.mean().reindex(["plausible"]).iloc[0]
    # A lure that leads in plausible sentences too leads by its position, not by its meaning.
    always = ", but it leads in plausible ones too" if was_lure > was_dependent else ""
    return f"lure {lure:.2f}, dependent {dependent:.2f}{always if lure > dependent else ''}"


_FIGURE = (
    "Attention between the governor and its dependent, and between the governor and the lure, in "
    "each relation's head. Bars are means with standard errors; a dot is a sentence. Stars mark "
    "the effect of plausibility after correction: * p < .05, ** p < .01, *** p < .001."
)
_TABLE = (
    "The paper's analyses, in logits, with 95% intervals. Main and lure: plausible minus "
    "implausible. Overtaking: lure minus dependent, in implausible sentences. tests.csv has every "
    "term of every fit."
)
_METHODS = (
    "We read the attention between governor and dependent in the head's direction, summing over "
    "the tokens of a word attended to and averaging over those of a word that attends. Weights "
    f"were clipped to [{CLIP:g}, 1 − {CLIP:g}] and logit-transformed. For each model and relation "
    "we fitted logit ~ plausibility + log_frequency + (1|item) by REML, with Satterthwaite "
    "degrees of freedom, where plausibility is 1 or 0 and the frequency is the dependent's. "
    "Least squares replaced a mixed model that was singular or did not converge. The lure "
    "analysis put the lure, and its frequency, in the dependent's place; a paired t test compared "
    "lure with dependent in implausible sentences. Each analysis was Bonferroni-corrected over "
    "the relations within a model."
)
