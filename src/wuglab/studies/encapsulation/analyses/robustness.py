"""Is it robust? The main analysis again, under each other defensible choice."""

from collections.abc import Mapping

import pandas as pd

from wuglab.materials.frequencies import Frequencies
from wuglab.runs.plan import Figure
from wuglab.studies.encapsulation.analyses.section import SHOWN, Results, Section
from wuglab.studies.encapsulation.charts import effect_intervals
from wuglab.studies.encapsulation.fitting import stacked
from wuglab.studies.encapsulation.heads import head_labels
from wuglab.studies.encapsulation.wording import and_list, answers, sign_of

_MAIN = "main analysis"
_KEYS = ["model", "relation"]


def robustness(results: Results, frequencies: Mapping[str, Frequencies]) -> Section:
    if results.main.empty:
        return Section()
    trials, heads = results.trials, results.measured["heads"]
    started = trials["model"].isin(heads.loc[heads["start_token"] == "add", "model"])
    usual = ["log_frequency"]
    choices = {
        "with a start token": (trials[~started], "logit_other_start", usual),
        "without a start token": (trials[started], "logit_other_start", usual),
        "runner-up head": (trials, "logit_runner_up", usual),
        "value-norm weighting": (trials, "logit_value_norm", usual),
        **{
            f"{source.name} frequencies": (trials, "logit", [column])
            for column, source in frequencies.items()
            if column not in usual
        },
        "no frequency covariate": (trials, "logit", []),
    }
    refitted = [
        results.fits.test(rows, label, response, ["plausibility"], covariates).assign(label=label)
        for label, (rows, response, covariates) in choices.items()
    ]
    tests = results.main[_KEYS].merge(stacked([results.main.assign(label=_MAIN), *refitted]))
    table = tests.assign(choice=_choices(tests, results.measured["runners_up"]))
    return Section(
        answers("Do the conclusions survive other defensible choices?", tests, _answer),
        {"robustness": Figure(effect_intervals(tests), _FIGURE)},
        {"robustness": (table[[*_KEYS, "choice", *SHOWN]], _TABLE)},
        methods=_METHODS.format(
            choices=and_list(tests.loc[tests["label"] != _MAIN, "label"].unique())
        ),
    )


def _choices(tests: pd.DataFrame, runners_up: pd.DataFrame) -> pd.Series:
    named = runners_up.assign(name=head_labels(runners_up))
    names = tests[_KEYS].merge(named, how="left")["name"]
    return tests["label"].mask(tests["label"] == "runner-up head", tests["label"] + " " + names)


def _answer(tests: pd.DataFrame) -> str:
    steady, changed = [], []
    for relation, own in tests.groupby("relation", sort=False):
        main, *others = own.itertuples()
        shifts: dict[str, list[str]] = {}
        for test in others:
            if sign_of(test) != sign_of(main):
                shifts.setdefault(_shift(sign_of(main), sign_of(test)), []).append(test.label)
        if shifts:
            how = and_list(f"{shift} ({', '.join(labels)})" for shift, labels in shifts.items())
            changed.append(f"the {relation} effect {how}")
        else:
            steady.append(relation)
    return "; ".join([f"nothing changes for {and_list(steady)}", *changed] if steady else changed)


def _shift(before: int, after: int) -> str:
    if after == 0:
        return "is no longer reliable"
    return "reverses" if before else f"becomes reliably {'positive' if after > 0 else 'negative'}"


_FIGURE = (
    "The effect of plausibility under each choice, with 95% intervals. Filled points are "
    "significant after correction."
)
_TABLE = "The effect of plausibility, in logits, when one choice at a time is made differently."
_METHODS = (
    "We repeated the main analysis with one choice changed at a time: {choices}. The runner-up is "
    "the most specialised other head in the same direction. Value-norm weighting multiplies each "
    "weight by the norm of the vector that the head passes on (Kobayashi et al. 2020) and scales "
    "the row to sum to one."
)
