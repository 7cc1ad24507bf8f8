"""What the four studies of van Schijndel & Linzen (2018) share.

Words and sentences scored by one adapted model are not replications of that adaptation. So each
study boils an adaptation down to one estimate an analysis, and the tests here run over those.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wuglab.errors import WuglabError, listing
from wuglab.materials.tables import Table
from wuglab.measures.surprisal import surprisal
from wuglab.options import StartToken
from wuglab.stats.corrections import adjust
from wuglab.stats.mixed import fit_model
from wuglab.stats.r_script import Refit
from wuglab.stats.wording import describe_p, describe_test
from wuglab.studies.claims import Claim, Evidence, claims_table

if TYPE_CHECKING:
    from wuglab.models.model import Model

DEFAULT_MODEL = "openai-community/gpt2"
PAPER = (
    "van Schijndel, M., & Linzen, T. (2018). A neural model of adaptation in reading. "
    "Proceedings of EMNLP 2018."
)
TESTS_CAPTION = (
    "One-sample t tests on the estimates in estimates.csv. Holm's correction runs over a model's "
    "claims, and separately over its other tests."
)
CLAIMS_CAPTION = "The paper's claims beside this run's results."

_FORMULA = "estimate ~ 1"
_TEST_COLUMNS = ["term", "estimate", "se", "df", "t", "p", "singular", "converged"]
_TOKENS_A_WORD = 1.3
_STEP_COST = 10


def require_rate(lr: float) -> None:
    if not 0 < lr < math.inf:
        raise WuglabError(f"A learning rate must be a number above 0, not {lr}.")


def require_causal(model: Model) -> None:
    model._require("predict", purpose="this study")


def read_labels(table: Table, column: str, choices: Sequence[str]) -> np.ndarray:
    """A column whose cells must each be one of `choices`, in any case."""
    typed = table.texts(column)
    for index, text in enumerate(typed):
        if text.lower() not in choices:
            raise table.error(index, f"{column} is {text!r}. Write one of: {listing(choices)}.")
    return np.array([text.lower() for text in typed], dtype=object)


def sentence_scores(sentences: Table, model: Model, start_token: StartToken) -> pd.DataFrame:
    """Each sentence's `surprisal` and `n_tokens`, over those of its words that have a score."""
    numbered = sentences.with_columns(number_=range(len(sentences)))
    words = surprisal(numbered, model, correction=False, start_token=start_token)
    sums = words.dropna(subset="surprisal").groupby("number_")[["surprisal", "n_tokens"]].sum()
    return sums.reindex(range(len(sentences))).reset_index(drop=True)


def workload(*, learnt: Iterable[str] = (), scored: Iterable[str] = ()) -> int:
    stepped, read = (sum(len(text.split()) for text in texts) for texts in (learnt, scored))
    return round(_TOKENS_A_WORD * (_STEP_COST * stepped + read))


def estimates_table(wide: pd.DataFrame) -> pd.DataFrame:
    """From a column an analysis, indexed by model and observation, to a row an estimate."""
    named = wide.rename_axis(index=["model", "observation"], columns=None).reset_index()
    long = named.melt(["model", "observation"], var_name="analysis", value_name="estimate")
    long = long.astype({"observation": str, "estimate": float}).dropna(subset="estimate")
    return long[["model", "analysis", "observation", "estimate"]].reset_index(drop=True)


def one_sample_tests(estimates: pd.DataFrame, claimed: Collection[str]) -> pd.DataFrame:
    """Whether each analysis's mean estimate differs from 0. One observation gives no p."""
    rows = [
        {"model": model, "analysis": analysis, **_against_zero(part), "n": len(part)}
        for model, own in estimates.groupby("model", sort=False)
        for analysis, part in own.groupby("analysis", sort=False)
    ]
    tests = pd.DataFrame(rows, columns=["model", "analysis", *_TEST_COLUMNS, "n"])
    families = tests.groupby(["model", tests["analysis"].isin(claimed)])["p"]
    return tests.assign(p_adjusted=families.transform(adjust, "holm"))


def one_sample_refits(tests: pd.DataFrame) -> list[Refit]:
    analyses = tests["analysis"].unique()
    return [Refit(name, "estimates", _FORMULA, {"analysis": name}) for name in analyses]


def results_of(tests: pd.DataFrame, model: str) -> dict[str, pd.Series]:
    return {row["analysis"]: row for _, row in tests[tests["model"] == model].iterrows()}


def describe(test: pd.Series) -> str:
    if pd.isna(test["p"]):
        return "too few different observations to test"
    return f"{describe_test(test)}, adjusted {describe_p(test['p_adjusted'])}"


def judge(
    claims: Mapping[str, Claim],
    tests: pd.DataFrame,
    models: Iterable[str],
    observed: Callable[[str, str, pd.Series | None], str],
    deviations: Sequence[str],
) -> pd.DataFrame:
    """The claims table. `observed(model, analysis, test)` words a result, or why there is none."""
    evidence = []
    for model in models:
        results = results_of(tests, model)
        differences = (f"{model}, not the paper's LSTM", *deviations)
        for analysis, claim in claims.items():
            test = results.get(analysis)
            text = observed(model, analysis, test)
            if test is None:
                evidence.append(Evidence(model, claim, text, deviations=differences))
                continue
            text = f"{text}; {describe(test)}"
            evidence.append(
                Evidence(model, claim, text, test["estimate"], test["p_adjusted"], differences)
            )
    return claims_table(evidence)


def describe_step(models: Iterable[str], lr: float, start_token: StartToken) -> str:
    start = "no start token" if start_token == "none" else "one start token"
    return (
        f"We adapted {listing(models, 50)} following van Schijndel and Linzen (2018). After each "
        "sentence, all weights took one step of plain stochastic gradient descent on its mean "
        f"token cross-entropy (learning rate {lr:g}, gradient norm clipped to 0.25, dropout off). "
        f"Each sentence was presented alone, with {start}, so only the weights carried anything "
        "from one sentence to the next."
    )


def _against_zero(estimates: pd.DataFrame) -> dict[str, object]:
    if estimates["estimate"].nunique() < 2:
        return {"term": "(Intercept)", "estimate": estimates["estimate"].mean()}
    return fit_model(estimates, _FORMULA).terms.iloc[0].to_dict()
