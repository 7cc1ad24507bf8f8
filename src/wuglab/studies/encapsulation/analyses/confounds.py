"""Is it plausibility at all? Control pairs, rare words, covariates and human ratings."""

import pandas as pd

from wuglab.runs.plan import Figure
from wuglab.stats.collinearity import collinearity
from wuglab.studies.encapsulation.analyses.section import SHOWN, Results, Section
from wuglab.studies.encapsulation.charts import condition_means, effect_intervals, rating_scatter
from wuglab.studies.encapsulation.fitting import informative, stacked
from wuglab.studies.encapsulation.wording import answers, by_sign, corrected

_COVARIATES = ["log_frequency", "surprisal", "similarity", "n_tokens"]
_RARE_TERMS = ["rare_vs_implausible", "plausible_vs_rare"]


def other_conditions(results: Results) -> Section:
    trials, fits = results.trials, results.fits
    controlled, with_rare = _having(trials, "control"), _having(trials, "rare")
    terms = ["order", "critical", "order:critical"]
    control = fits.test(controlled, "control", "logit", terms, ["log_frequency"])
    rare = fits.test(with_rare, "rare", "logit", _RARE_TERMS)
    predicted = fits.test(with_rare, "rare with surprisal", "logit", _RARE_TERMS, ["surprisal"])
    tests = stacked([control[control["term"] != "critical"], rare, predicted])
    if tests.empty:
        return Section()
    findings = [
        *answers(
            "Is it plausibility, or just the change of words? Control pairs make the same change "
            "but are plausible both ways.",
            control[control["term"] == "order:critical"],
            lambda own: by_sign(own, _BEYOND_CONTROL),
        ),
        *answers(
            "Is it plausibility, or predictability? A dependent that is plausible but rare should "
            "beat an implausible one if it is plausibility.",
            rare[rare["term"] == "rare_vs_implausible"],
            lambda own: by_sign(own, _RARE),
        ),
    ]
    surprisals = with_rare.dropna(subset="surprisal").pivot_table(
        "surprisal", ["model", "relation"], "condition", sort=False
    )
    shown = {"conditions": (tests[["model", "analysis", "term", *SHOWN]], _CONDITIONS_TABLE)}
    if len(surprisals):
        shown["predictability"] = (surprisals.reset_index().rename_axis(columns=None), _SURPRISALS)
    methods = [text for text, used in ((_CONTROL, control), (_RARE_METHODS, rare)) if len(used)]
    figure = Figure(condition_means(trials), _CONDITIONS_FIGURE)
    return Section(findings, {"conditions": figure}, shown, methods=" ".join(methods))


def covariates(results: Results) -> Section:
    trials, fits = results.trials, results.fits
    tests = fits.test(trials, "covariates", "logit", ["plausibility"], _COVARIATES)
    if tests.empty:
        return Section()
    inflation = _collinearity(trials, "plausibility")

    def answer(own: pd.DataFrame) -> str:
        its = inflation[inflation["model"] == own["model"].iloc[0]]
        worst = its.loc[its["predictor"] == "plausibility", "vif"].max()
        return f"{by_sign(own, _SURVIVES)} (variance inflation of plausibility up to {worst:.1f})"

    question = (
        "Does an effect remain once the later word's surprisal, the two words' similarity and "
        "their token count are held constant?"
    )
    compared = stacked(
        [results.main.assign(label="frequency only"), tests.assign(label="all covariates")]
    )
    table = tests[["model", "analysis", *SHOWN, "formula"]]
    return Section(
        answers(question, tests, answer),
        {"covariates": Figure(effect_intervals(compared), _COVARIATES_FIGURE)},
        {"covariates": (table, _COVARIATES_TABLE), "collinearity": (inflation, _COLLINEARITY)},
        methods=_COVARIATES_METHODS,
    )


def ratings(results: Results) -> Section:
    trials, fits = results.trials, results.fits
    if "rating" not in trials:
        return Section()
    alone = fits.test(trials, "rating", "logit", ["rating"], ["log_frequency"])
    adjusted = fits.test(trials, "rating with covariates", "logit", ["rating"], _COVARIATES)
    if alone.empty:
        return Section()
    return Section(
        answers(
            "Does attention follow the ratings?", alone, lambda own: by_sign(own, _SLOPE, corrected)
        ),
        {"ratings": Figure(rating_scatter(trials), _RATINGS_FIGURE)},
        {
            "ratings": (stacked([alone, adjusted])[["model", "analysis", *SHOWN]], _RATINGS_TABLE),
            "rating_collinearity": (_collinearity(trials, "rating"), _COLLINEARITY),
        },
        methods=_RATINGS_METHODS,
    )


def _having(trials: pd.DataFrame, condition: str) -> pd.DataFrame:
    """The trials of the models and relations that have this condition."""
    present = (trials["condition"] == condition).groupby([trials["model"], trials["relation"]])
    return trials[present.transform("any")]


def _collinearity(trials: pd.DataFrame, predictor: str) -> pd.DataFrame:
    tables = []
    rows = trials.dropna(subset=predictor)
    for (model, relation), own in rows.groupby(["model", "relation"], sort=False):
        table = collinearity(own, [predictor, *informative(own, _COVARIATES)])
        table.insert(0, "relation", relation)
        table.insert(0, "model", model)
        tables.append(table)
    return stacked(tables)


_BEYOND_CONTROL = {
    1: "the effect exceeds the controls'",
    -1: "the effect falls below the controls'",
    0: "the effect cannot be told from the controls'",
}
_RARE = {1: "it does", -1: "it gets even less attention", 0: "the two cannot be told apart"}
_SURVIVES = {1: "it does", -1: "a negative one does", 0: "none is reliable"}
_SLOPE = {1: "it rises with them", -1: "it falls as they rise", 0: "there is no reliable slope"}
_CONDITIONS_FIGURE = (
    "Attention between governor and dependent in every condition: means with 95% intervals. Rare "
    "sentences are plausible, with an uncommon dependent. Both control sentences are plausible."
)
_CONDITIONS_TABLE = (
    "Controls and rare words, in logits. order is the effect of the change of words in control "
    "pairs, and order:critical how much larger it is where the change makes the sentence "
    "implausible."
)
_SURPRISALS = "Mean surprisal of the relation's later word, in bits: how rare the rare items are."
_CONTROL = (
    "In control pairs the same change of words leaves the sentence plausible; we tested its "
    "interaction with the kind of pair, logit ~ order * critical + log_frequency + (1|item)."
)
_RARE_METHODS = (
    "A third condition had a plausible but rare dependent. Successive-difference contrasts "
    "compared it with the other two, with and without surprisal as a covariate; frequency, being "
    "the manipulation, was left out."
)
_COVARIATES_FIGURE = (
    "The effect of plausibility with the paper's one covariate and with all of them, with 95% "
    "intervals. Filled points are significant after correction."
)
_COVARIATES_TABLE = (
    "The effect of plausibility with covariates, in logits. Implausible words are surprising, so "
    "holding surprisal constant removes part of a true effect: this is a strict test."
)
_COLLINEARITY = (
    "How far the predictors repeat each other: variance inflation and correlations. Above about "
    "5, their effects are hard to separate."
)
_COVARIATES_METHODS = (
    "We refitted the main analysis with the surprisal of the relation's later word, the cosine of "
    "the two words' input embeddings and their number of tokens, leaving out a covariate that did "
    "not vary."
)
_RATINGS_FIGURE = "Attention against the rating of each sentence, with the least-squares line."
_RATINGS_TABLE = "The slope of attention on the ratings, in logits a point of the scale."
_RATINGS_METHODS = (
    "Ratings took the place of the two-level condition in the main analysis, alone and with the "
    "surprisal of the later word, the words' similarity and their token count."
)
