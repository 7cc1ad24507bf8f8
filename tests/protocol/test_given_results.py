"""Tests that are not formulas: what `Results` says of them, and what the engine adds."""

import numpy as np
import pandas as pd
import pytest
from made_studies import ITEMS, with_scores
from scipy import stats

import wuglab

SMALL = pd.DataFrame({"a": np.random.default_rng(1).normal(0, 0.1, 40)})


def run_of(table, model, **options):
    study = with_scores(ITEMS)

    def given(models):
        return wuglab.Results(table.assign(model=models["model"][0]))

    study.test(given, **options)
    return wuglab.study(study, model)


def test_a_corrected_result_gets_its_equivalence_test_and_interval(causal):
    tested = wuglab.paired_tests(SMALL).drop(columns=["low", "high"]).assign(p_adjusted=0.9)
    run = run_of(tested, causal, bound=1, claim=wuglab.Claim("It is small", expect="negligible"))
    claim, values = run.tables["claims"].iloc[0], SMALL["a"]
    inside = max(stats.ttest_1samp(sign * values, 1, alternative="less")[1] for sign in (1, -1))
    assert claim["verdict"] == "replicated" and claim["p_adjusted"] == 0.9
    assert claim["p_equivalence"] == pytest.approx(inside, rel=1e-6, abs=0)
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    assert (claim["ci_low"], claim["ci_high"]) == pytest.approx(tuple(interval))
    assert claim["detectable"] == pytest.approx(2.87 * values.sem(), rel=0.01)


def test_a_proportion_gets_wilsons_interval_and_a_correction_for_its_rivals(causal):
    best = pd.DataFrame({"estimate": [0.8], "effective_n": 50, "p": 0.004, "chosen_from": 12})
    found = run_of(best, causal).tables["tests"].iloc[0]
    interval = stats.binomtest(40, 50).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == pytest.approx(tuple(interval))
    assert found["p_adjusted"] == pytest.approx(0.048)


def test_a_result_keeps_the_equivalence_test_that_it_came_with(causal):
    tested = wuglab.paired_tests(SMALL, bound=0.03)
    found = run_of(tested, causal).tables["tests"].iloc[0]
    assert (found["bound"], found["p_equivalence"]) == (0.03, tested["p_equivalence"].item())


def test_one_side_replaces_a_two_sided_correction(causal):
    lower = SMALL - 0.05
    claim = wuglab.Claim("It gains", expect="positive")
    run = run_of(wuglab.paired_tests(lower), causal, side="positive", claim=claim)
    found = run.tables["claims"].iloc[0]
    one_sided = stats.ttest_1samp(lower["a"], 0, alternative="greater").pvalue
    assert found["verdict"] == "inconclusive" and found["p_adjusted"] == pytest.approx(one_sided)


@pytest.mark.parametrize("option", [{"bound": 1}, {"side": "positive"}])
def test_an_option_that_the_results_cannot_meet_is_refused(causal, option):
    with pytest.raises(wuglab.WuglabError, match=r"needs the \w+ and df"):
        run_of(pd.DataFrame({"estimate": [1.0], "p": 0.01}), causal, **option)


def test_paired_tests_give_their_interval_and_bound():
    (result,) = wuglab.Results(wuglab.paired_tests(SMALL, bound=1))
    interval = stats.ttest_1samp(SMALL["a"], 0).confidence_interval()
    assert (result.low, result.high) == pytest.approx(tuple(interval))
    assert "t(39)" in str(result) and "; shown to lie within ±1 (corrected p < .001)" in str(result)
    assert "within the bound" in str(wuglab.Result(estimate=0, p=0.9, p_equivalence=0.01))


def test_an_uncorrected_result_is_judged_as_it_is_worded():
    table = pd.DataFrame({"estimate": [2.0, -1.0, 3.0], "p": [1e-4, 0.04, 1e-4]})
    results = wuglab.Results(table.assign(tested_term=[True, True, False]))
    assert results.column("sign").tolist() == [1, -1, 0] and len(results.tested) == 2
    assert results.column("stars").tolist() == ["***", "*", ""]
    assert results.strongest().p_adjusted == pytest.approx(3e-4)
    assert results.corrected("bonferroni").column("sign").tolist() == [1, 0, 0]


def test_results_that_come_from_no_formula_are_corrected_and_judged(causal):
    study = with_scores(pd.DataFrame({"y": [1.0]}))

    def signs(models):
        found = wuglab.Result(model=models["model"][0], estimate=1.0, p=0.02)
        return wuglab.Results(
            wuglab.Result(**vars(found) | {"term": term} | more)
            for term, more in {"a": {}, "b": {}, "c": {"p_adjusted": 0.03}}.items()
        )

    study.test(signs, claim=wuglab.Claim("It rises at {term}", expect="positive"))
    run = wuglab.study(study, causal)
    assert run.tables["tests"]["p_adjusted"].tolist() == pytest.approx([0.06, 0.06, 0.03])
    assert run.tables["claims"]["verdict"].tolist() == ["inconclusive"] * 2 + ["replicated"]
