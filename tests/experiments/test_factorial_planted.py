"""Planted surprisals, which no model could be made to give."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wuglab
from wuglab.experiments.factorial.charts import condition_means
from wuglab.experiments.factorial.contrasts import item_effects

GAPS = pd.read_csv(Path(__file__).parents[2] / "examples/filler_gap.csv").query("item <= 5")

CROSSED = {"factor": "filler,gap"}


def test_an_effect_that_is_only_rounding_is_not_tested_or_corrected_for(causal, monkeypatch):
    def rounded(*table, **how):
        scores = wuglab.surprisal(*table, **how)
        noise = np.random.default_rng(0).normal(0, 0.01, len(scores))
        return scores.assign(surprisal=scores["surprisal"] + noise)

    monkeypatch.setattr("wuglab.experiments.factorial.study.surprisal", rounded)
    effects = wuglab.factorial(GAPS, causal, **CROSSED).tables["effects"].query("kind == 'effects'")
    assert effects.groupby("role")["p"].count().to_dict() == {"subject": 1, "verb": 1, "after": 3}
    assert effects.loc[effects["p"].isna(), "estimate"].tolist() == pytest.approx([0] * 4)


def cells_of(factors, value):
    return pd.DataFrame(
        [
            ("m", "r", item, ", ".join(levels), value(item, *levels))
            for item in range(6)
            for levels in product(*factors.values())
        ],
        columns=["model", "role", "item", "condition", "surprisal"],
    )


def test_planted_effects_in_a_three_way_design_are_told_apart():
    factors = {"a": ["x", "y", "z"], "b": ["p", "q"], "c": ["u", "v"]}
    cells = cells_of(factors, lambda item, a, b, c: item + 2 * (a == "z") + 4 * (b + c == "qv"))
    means = item_effects(cells, factors).groupby("effect")["difference"].mean()
    expected = {"a (z − x)": 2, "b (q − p)": 2, "c (v − u)": 2, "b (q − p) × c (v − u)": 4}
    assert len(means) == 11
    assert means[means.abs() > 1e-9].to_dict() == pytest.approx(expected)


def test_two_conditions_intervals_are_those_of_their_difference():
    random = np.random.default_rng(0)
    cells = cells_of({"a": ["x", "y"]}, lambda item, a: 100 * item + random.normal())
    wide = cells.pivot(index="item", columns="condition", values="surprisal")
    low, high = stats.ttest_1samp(wide["y"] - wide["x"], 0).confidence_interval()
    means = condition_means(cells.assign(repeats=False))
    assert (means["high"] - means["low"]).tolist() == pytest.approx([(high - low) / 2**0.5] * 2)


def test_an_interval_that_excludes_zero_beside_no_effect_is_explained(causal, monkeypatch):
    def planted(*table, **how):
        scores = wuglab.surprisal(*table, **how)
        is_cell = scores["filler"].eq("what") & scores["gap"].eq("empty")
        return scores.assign(surprisal=is_cell * (scores["item"].astype(int) - 0.9))  # p = .041

    monkeypatch.setattr("wuglab.experiments.factorial.study.surprisal", planted)
    run = wuglab.factorial(GAPS, causal, **CROSSED, role="after")
    assert "does not rule one out" in run.answer[0]
    assert "is not shown, but may exist. Its estimate is 2.10 bits (95% CI 0.14 to" in run.answer[1]
    assert "This interval excludes zero, but" in run.answer[1]
    assert any("but the intervals are not" in note for note in run.record["notes"])


def test_each_models_effects_are_named_with_it_and_read_as_they_are_plotted(
    causal, masked, monkeypatch
):
    def planted(table, model, **how):
        scores = wuglab.surprisal(table, model, **how)
        cell = scores["filler"].eq("what") + 2 * scores["gap"].eq("empty")
        noise = (scores["item"].astype(int) * (cell + 1) ** 2 % 7) / 100
        both = 0 if model.can("predict") else 3
        return scores.assign(surprisal=noise - 9 * (cell % 2) + both * (cell // 2))

    monkeypatch.setattr("wuglab.experiments.factorial.study.surprisal", planted)
    answer = wuglab.factorial(GAPS, [causal, masked], **CROSSED, role="after").answer
    assert all(line.startswith("In ") for line in answer)
    assert "lower when filler is “what” than when it is “that”" in answer[0]
    assert sum("not shown, but may exist: gap (" in line for line in answer) == 1
    assert sum("reliable too: gap (" in line for line in answer) == 1
