"""Does the head matter? Its interventions against those on the other heads of its layer."""

import pandas as pd

from wuglab.runs.plan import Figure
from wuglab.studies.encapsulation.analyses.section import SHOWN, Results, Section
from wuglab.studies.encapsulation.charts import layer_changes
from wuglab.studies.encapsulation.fitting import stacked
from wuglab.studies.encapsulation.wording import answers, by_sign

# By condition, since a head that favours plausible words helps one sentence and hinders the other.
_ABLATIONS = {"plausible": "ablation in plausible", "implausible": "ablation in implausible"}
_PATCHES = {"plausible": "patch into plausible", "implausible": "patch into implausible"}
_KEYS = ["model", "relation", "intervention"]
_SAME = "it does not differ reliably from them"
_COSTS = {1: "it costs more than they do", -1: "it costs less than they do", 0: _SAME}
_SAVES = {-1: "it helps more than they do", 1: "it helps less than they do", 0: _SAME}
_QUESTIONS = {
    _ABLATIONS["plausible"]: (
        "Does the head matter? We silenced it, and in turn the other heads of its layer, and "
        "measured the cost in surprisal on plausible sentences.",
        _COSTS,
    ),
    _ABLATIONS["implausible"]: ("And on implausible sentences?", _COSTS),
    _PATCHES["plausible"]: (
        "Does its attention carry the plausibility? We gave a plausible sentence the head's "
        "pattern from the implausible one, and did the same with the other heads.",
        _COSTS,
    ),
    _PATCHES["implausible"]: (
        "And does its plausible pattern help the implausible sentence more than theirs do?",
        _SAVES,
    ),
}


def interventions(results: Results) -> Section:
    if "interventions" not in results.measured:
        return Section()
    changes = _changes(results)
    tests = stacked(
        [
            results.fits.test(
                changes,
                name,
                "excess",
                [],
                where={"intervention": name},
                table="intervention_items",
            ).assign(intervention=name)
            for name in _QUESTIONS
        ]
    )
    means = changes.groupby([*_KEYS, "layer", "head", "chosen"], sort=False)["change"].mean()
    means = means.dropna().reset_index()
    table = _summary(means).merge(tests[[*_KEYS, "n", *SHOWN]], how="left")
    findings = [
        finding
        for name, (question, phrases) in _QUESTIONS.items()
        for finding in _finding(question, tests[tests["intervention"] == name], phrases)
    ]
    return Section(
        findings,
        {"interventions": Figure(layer_changes(means), _FIGURE)},
        {"interventions": (table.rename(columns={"n": "items"}), _TABLE)},
        {"intervention_items": changes},
        _METHODS,
    )


def _finding(question: str, tests: pd.DataFrame, phrases: dict[int, str]) -> list[str]:
    return answers(
        question,
        tests,
        lambda own: by_sign(own, phrases, lambda test: f"{test.estimate:+.2f} bits"),
    )


def _changes(results: Results) -> pd.DataFrame:
    """A row an item, head and intervention. The tested head's rows have its `excess`."""
    design = results.trials[["model", "row", "relation", "item", "condition", "head"]]
    rows = results.measured["interventions"].merge(design.rename(columns={"head": "tested"}))
    rows["chosen"] = rows["head"] == rows["tested"]
    item = [*_KEYS, "item"]
    changes = stacked(
        [
            rows.assign(
                intervention=rows["condition"].map(names), change=rows[column] - rows["surprisal"]
            )[[*item, "layer", "head", "chosen", "change"]]
            for column, names in (("ablated", _ABLATIONS), ("patched", _PATCHES))
        ]
    )
    others = changes["change"].mask(changes["chosen"]).groupby([changes[key] for key in item])
    changes["excess"] = (changes["change"] - others.transform("mean")).where(changes["chosen"])
    return changes


def _summary(means: pd.DataFrame) -> pd.DataFrame:
    rank = means["change"].abs().groupby([means[key] for key in _KEYS]).rank("min", ascending=False)
    others = means[~means["chosen"]].groupby(_KEYS)["change"].mean().rename("other_heads")
    chosen = means.assign(rank=rank.astype(int))[means["chosen"]].join(others, on=_KEYS)
    chosen = chosen.sort_values("model", kind="stable", key=lambda m: pd.factorize(m)[0])
    return chosen[[*_KEYS, "change", "other_heads", "rank"]]


_FIGURE = (
    "The mean change in surprisal when one head is silenced, or is given its attention pattern "
    "from the other sentence of the pair. Each dot is a head of the tested head's layer."
)
_TABLE = (
    "The change in surprisal, in bits, for the tested head and on average for the other heads of "
    "its layer; its rank among them by size of change; and the paired test of the difference."
)
_METHODS = (
    "We set each head of the tested head's layer to zero in turn, and separately replaced its "
    "attention pattern with that from the other sentence of the pair, where their tokens lined "
    "up. The measure was the surprisal of the governor plus that of the dependent for a masked "
    "model, and of the words from the attending one onward for a causal model. A paired t test "
    "over items compared the tested head's change with the mean of the others', in each condition."
)
