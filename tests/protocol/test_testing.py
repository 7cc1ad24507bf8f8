import re

import numpy as np
import pandas as pd
import pytest
from made_runs import given_study, run_given
from made_studies import paired, with_scores
from null_simulations.fit import ONE_FACTOR, items_in_four_cells
from rating_designs import table
from scipy import stats

import wuglab

FORMULA = "y ~ condition + (1|item)"


def under_test(study, model):
    tests = wuglab.study(study, model).tables["tests"]
    return tests[tests["tested_term"]].reset_index(drop=True)


def plain_test(rows):
    wide = rows.pivot(index="item", columns="condition", values="y")
    return stats.ttest_1samp(wide["bad"] - wide["good"], 0)


@pytest.mark.parametrize(
    ("correction", "factors"), [("holm", [3, 2, 1]), ("bonferroni", [3, 3, 3])]
)
def test_each_analysis_is_a_paired_test_corrected_in_its_family(causal, correction, factors):
    rows = paired({"a": 3, "b": 1.2, "c": 0, "apart": 1})
    study = with_scores(rows.assign(kind=rows["part"].eq("apart")), correction=correction)
    study.test(FORMULA, on="scores", name="{part} main", keep="kind", family="{kind}")
    found = under_test(study, causal)
    plain = [plain_test(own) for _, own in rows.groupby("part", sort=False)]
    assert found["analysis"].tolist() == ["a main", "b main", "c main", "apart main"]
    assert found["term"].eq("conditionbad").all()  # the first declared condition is the baseline
    assert found["p"].tolist() == pytest.approx([each.pvalue for each in plain], rel=1e-3)
    assert found["low"].tolist() == pytest.approx(
        [each.confidence_interval().low for each in plain], rel=1e-3
    )
    assert found["p_adjusted"].tolist() == pytest.approx(
        np.minimum(1, found["p"] * [*factors, 1]).tolist()
    )


def test_the_detectable_effect_is_found_four_times_in_five(causal):
    study = with_scores(paired({"a": 0, "b": 0}))
    study.test(FORMULA, on="scores", name="{part}")
    test = under_test(study, causal).iloc[0]
    draws = np.random.default_rng(0).normal(test.detectable, test.se * np.sqrt(12), (20_000, 12))
    assert (stats.ttest_1samp(draws, 0, axis=1).pvalue < 0.025).mean() == pytest.approx(
        0.8, abs=0.01
    )


def test_what_the_rows_cannot_tell_is_left_out_of_the_formula(causal):
    rows = paired({"a": 1}).assign(same=1.0, sparse=[1.0, 2.0] + [np.nan] * 22, line=range(24))
    study = with_scores(rows.assign(twin=rows["item"] + "x"))
    random = "(1|part) + (1|line) + (1|twin) + (1|item)"
    study.test(f"y ~ condition + same + sparse + {random}", on="scores", term="condition")
    test = under_test(study, causal).iloc[0]
    assert (test.formula, test.n) == ("y ~ condition + (1 | item)", 24)


def test_a_singular_intercept_gives_least_squares_but_other_groupings_stay(causal):
    rows = paired({"a": 1, "b": 20})
    rows["y"] -= rows.groupby(["part", "item"])["y"].transform("mean") - 9 * rows["part"].eq("b")
    study = with_scores(rows)
    study.test(FORMULA, on="scores", name="alone", where={"part": "a"}, as_written=True)
    study.test(FORMULA + " + (1|part)", on="scores", name="crossed", as_written=True)
    found = under_test(study, causal)
    assert found["singular"].all()
    assert found["method"].tolist() == ["least squares", "mixed"]
    assert found["df"][0] == 22


@pytest.mark.parametrize(
    ("expect", "estimate", "p", "small", "expected"),
    [
        ("positive", 1, 0.01, 1, "replicated"),
        ("positive", -1, 0.01, 1, "reversed"),
        ("negative", -1, 0.01, 1, "replicated"),
        ("negative", -1, 0.05, 1, "inconclusive"),
        ("positive", 1, np.nan, 1, "inconclusive"),
        ("positive", np.nan, np.nan, 1, "not_run"),
        ("none", 1, 0.01, 1, "new_effect"),
        ("none", 1, 0.5, 1, "inconclusive"),
        ("none", 1, 0.5, np.nan, "inconclusive"),
        ("none", 1, 0.5, 0.01, "replicated"),
        ("positive", 1, 0.5, 0.01, "within_bound"),
        ("positive", 1, 0.01, 0.01, "replicated"),
        ("negligible", 0, 0.9, 0.01, "replicated"),
        ("negligible", 0, 0.9, 0.3, "inconclusive"),
        ("negligible", 5, 0.01, 0.9, "new_effect"),
    ],
)
def test_verdicts(expect, estimate, p, small, expected):
    result = wuglab.Result(estimate=estimate, p_adjusted=p, p_equivalence=small)
    assert result.verdict(expect) == expected


def test_claims_carry_their_numbers_and_only_the_papers_count_as_replications(causal):
    study = with_scores(paired({"a": 3, "b": 0}, n=60), published_models="an LSTM")
    claims = [
        wuglab.Claim("It costs", expect="positive", published=-2.5, analysis="a"),
        wuglab.Claim("It is tiny", expect="negligible", analysis="b"),
        wuglab.Claim("Never run", expect="positive", published="yes", analysis="c"),
    ]
    study.test(FORMULA, on="scores", name="{part}", unit="bits", bound=1, claim=claims)
    run = wuglab.study(study, causal)
    found, tests = run.tables["claims"], run.tables["tests"].query("tested_term")
    assert found["verdict"].tolist() == ["replicated", "replicated", "not_run"]
    assert found["source"].tolist() == ["paper", "ours", "paper"]
    assert found["ci_high"][:2].tolist() == tests["high"].tolist()
    assert (found["published"][0], found["unit"][0], found["n"][0]) == ("−2.5", "bits", 120)
    assert found.loc[2, ["estimate", "p", "n", "detectable"]].isna().all()
    assert "where the paper had an LSTM" in found["deviations"][0]
    assert "supports the claim “It costs”. Mean y is higher" in run.answer[0]
    assert run.answer[1].endswith("too small to matter (within ±1).") and len(run.findings) == 2


def test_the_answer_gives_the_main_claims_and_names_any_other_that_is_contradicted(causal):
    study = with_scores(paired({"a": 3, "b": -3, "c": 0, "d": 3, "e": 3}, n=60))
    claims = [
        wuglab.Claim(f"The part {part} costs", expect="positive", analysis=part, main=part == "d")
        for part in "abcde"
    ]
    study.test(FORMULA, on="scores", name="{part}", claim=claims)
    main, others = wuglab.study(study, causal).answer
    assert re.match(r"In \S+, the part d costs\. .* by [23]\.\d\d \(95% CI", main)
    assert re.search(r"support 2 of 4 in \S+ \(with 1 undecided\)\.", others)
    assert "They contradict the claim that the part b costs. They do not show that the" in others


@pytest.mark.parametrize(
    ("contrasts", "parts", "said"),
    [("treatment", ["a"], "where part is a"), ("sum", ["a", "b"], "averaged over part")],
)
def test_an_effect_keeps_its_sign_and_scale_under_either_coding(causal, contrasts, parts, said):
    rows = paired({"a": 3, "b": 6})
    study = with_scores(rows)
    claim = wuglab.Claim("It costs", expect="positive", term="condition")
    study.test("y ~ condition * part + (1|item)", on="scores", contrasts=contrasts, claim=claim)
    run = wuglab.study(study, causal)
    (found,) = run.tables["claims"].to_dict("records")
    means = rows[rows["part"].isin(parts)].groupby("condition")["y"].mean()
    assert found["estimate"] == pytest.approx(means["bad"] - means["good"])
    assert found["observed"].startswith(f"bad − good, {said};")
    assert found["p_adjusted"] == found["p"]  # the terms that no claim names are not corrected for


def test_an_answer_names_the_other_factors_once(causal):
    rows = paired({"a": 3, "b": 6}).replace({"condition": {"bad": "very bad"}})
    study = with_scores(rows)
    claim = wuglab.Claim("It costs", expect="positive", term="condition")
    study.test("y ~ condition * part + (1|item)", on="scores", contrasts="sum", claim=claim)
    assert wuglab.study(study, causal).answer[0].count("averaged over part") == 1


def test_a_term_is_found_by_its_variables_and_not_by_its_spelling(causal):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(40, 3)), columns=["y", "size", "size_before"])
    study = with_scores(rows.assign(odds=["1:1", "1:2"] * 20))
    claims = [wuglab.Claim(term, expect="positive", term=term) for term in ("size", "odds")]
    terms = ["size", "size_before", "odds"]
    study.test("y ~ size + size_before + odds", on="scores", term=terms, claim=claims)
    found = wuglab.study(study, causal).tables["claims"]
    assert found["claim"].tolist() == ["size", "odds"]
    assert found["comparison"].tolist() == ["for an increase of 1 in size", "1:2 − 1:1"]


@pytest.mark.parametrize(
    ("predictor", "term", "covariate"),
    [
        ("size_before", "size_before", "size"),
        ("kind", "kindbig", "kindb"),
        ("kind", "kindbig", "kin"),
        ("log(size_before)", "log(size_before)", "l"),
    ],
)
@pytest.mark.parametrize("values", [[1.0, 2.0], ["x", "z"]])
def test_a_covariate_is_not_tested_for_the_way_it_is_spelt(predictor, term, covariate, values):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.uniform(1, 2, (40, 2)), columns=["y", "size_before"])
    rows = rows.assign(model="m", kind=["average", "big"] * 20)
    rows[covariate] = pd.Series(sorted(values * 3))
    study = given_study(rows)
    study.test(f"y ~ {predictor} + {covariate}", on="scores", term=term)
    found = wuglab.Results(run_given(study).tables["tests"]).tested.one()
    assert (found.formula, found.n) == (f"y ~ {predictor}", 40)


def test_a_term_that_only_begins_like_a_number_of_the_formula_is_refused():
    study = given_study(pd.DataFrame({"model": "m", "y": [1.0, 3, 2, 5], "size": [1, 2, 3, 4]}))
    study.test("y ~ size", on="scores", term="size_before")
    with pytest.raises(wuglab.WuglabError, match="no term in y ~ size: 'size_before'"):
        run_given(study)


def test_results_can_go_to_a_step_and_one_observation_keeps_its_estimate(causal):
    rows = pd.DataFrame({"part": ["a", "a", "a", "b"], "y": [1.0, 2.0, 6.0, 7.0]})
    study = with_scores(rows)
    study.test("y ~ 1", on="scores", name="{part}", into="cells")
    study.table(lambda cells: cells, name="shown")
    run = wuglab.study(study, causal)
    assert run.tables["tests"].empty
    assert run.tables["shown"]["estimate"].tolist() == pytest.approx([3, 7])
    assert run.tables["shown"]["p"].isna().tolist() == [False, True]


def test_a_binomial_test_is_fits_with_a_z(causal):
    rows = paired({"a": 3}, n=40)
    rows = rows.assign(hits=np.clip(np.round(rows["y"]) + 3, 0, 9))
    formula = "cbind(hits, 9 - hits) ~ condition + (1|item)"
    study = with_scores(rows.assign(sure=rows["condition"].eq("bad") | (rows.index % 4 == 0)))
    study.test(formula, on="scores", distribution="binomial", bound=0.1)
    study.test("sure ~ condition", on="scores", name="sure", distribution="binomial")
    with pytest.warns(wuglab.WuglabWarning, match="'sure' has separation"):
        test, separated = under_test(study, causal).itertuples()
    plain = wuglab.fit(rows, formula, family="binomial", reference={"condition": "good"}).iloc[1]
    assert (test.estimate, test.p) == pytest.approx((plain.estimate, plain.p))
    assert test.high == pytest.approx(plain.estimate + 1.959964 * plain.se)
    assert test.detectable == pytest.approx(2.8016 * plain.se, rel=1e-4)
    assert np.isnan(test.df)
    assert f"z = {plain.t:.2f}".replace("-", "−") in test.result
    assert (separated.result, separated.converged) == ("not tested", False)


def lacking_a_slope(causal, **how):
    """The effect of b has a t of 1.8 over items, and is significant without a slope for it."""
    rows = items_in_four_cells(np.random.default_rng(0), ONE_FACTOR)
    effects = rows.pivot_table(index="item", columns="b", values="y").eval("yes - no")
    rows["y"] += (rows["b"] == "yes") * (1.8 * effects.sem() - effects.mean())
    rows["y"] += (rows["a"] == "yes") * 3
    study, claim = with_scores(rows), wuglab.Claim("{term} costs more", expect="positive")
    options = {"term": ["a", "b"], "contrasts": "sum", "claim": claim}
    study.test("y ~ a * b + (1|item)", on="scores", **options, **how)
    run = wuglab.study(study, causal)
    return run.tables["tests"].set_index("term"), run.tables["claims"]["verdict"].tolist()


@pytest.mark.parametrize("how", [{}, {"side": "positive", "bound": 9}])
def test_a_result_that_rests_on_a_missing_slope_has_no_p_value_as_in_fit(causal, how):
    written, verdicts = lacking_a_slope(causal, as_written=True, **how)
    assert verdicts == ["replicated", "replicated"] and "withheld" not in written
    with pytest.warns(wuglab.WuglabWarning, match=r"\(a \+ b\|item\)\. as_written=True gives"):
        tests, verdicts = lacking_a_slope(causal, **how)
    assert verdicts == ["replicated", "inconclusive"]
    assert tests["withheld"].tolist() == [False, False, True, False]
    assert tests.loc["byes"].filter(["p", "p_adjusted", "low", "p_equivalence"]).isna().all()
    assert tests["estimate"].equals(written["estimate"])
    # The withheld test still counts in the correction of the other.
    assert tests["p_adjusted"]["ayes"] == written["p_adjusted"]["ayes"]


@pytest.mark.parametrize(("family", "y"), [("ordinal", "rating"), ("gamma", "rt")])
def test_ratings_and_times_are_tested_as_fit_tests_them(causal, family, y):
    rows, formula = table("ratings"), f"{y} ~ a + (a|reader) + (1|item)"
    study = with_scores(rows)
    study.test(formula, on="scores", distribution=family)
    found = under_test(study, causal)
    assert found["term"].tolist() == ["aold"]  # and no threshold
    expected = wuglab.fit(rows, formula, family=family).iloc[-1]
    assert (found["estimate"][0], found["p"][0]) == pytest.approx((expected.estimate, expected.p))
