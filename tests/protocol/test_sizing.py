"""An inconclusive claim says what size would decide it."""

import numpy as np
import pandas as pd
import pytest
from made_runs import given_study, run_given
from made_studies import with_scores

import wuglab


def result(values, bound=np.nan, side="both"):
    n = len(values)
    se = values.std(ddof=1) / np.sqrt(n)
    one = wuglab.Result(estimate=values.mean(), se=se, df=n - 1, bound=bound, side=side)
    return wuglab.Results([one.with_t_test()]).corrected().one()


def standard(mean, n):
    values = np.random.default_rng(0).normal(size=n)
    return (values - values.mean()) / values.std(ddof=1) + mean


@pytest.mark.parametrize(("mean", "bound"), [(0.3, np.nan), (0.0, 0.4), (0.1, 0.35)])
def test_a_run_of_the_size_that_is_named_decides_four_times_in_five(mean, bound):
    study = given_study(pd.DataFrame({"model": "m", "item": range(8), "y": standard(mean, 8)}))
    how = {"sampled": "item", "bound": None if np.isnan(bound) else bound}
    study.test("y ~ 1", on="scores", claim=wuglab.Claim("It rises", expect="positive"), **how)
    small = run_given(study).tables["claims"].iloc[0]
    assert small["verdict"] == "inconclusive"
    n = int(small["needed"].split()[1])

    def decided(size):
        runs = np.random.default_rng(1).normal(mean, size=(300, size))
        return np.mean([result(each, bound).verdict("positive") != "inconclusive" for each in runs])

    assert decided(n) > 0.76 and decided(n // 2) < 0.7


def test_a_one_sided_test_needs_only_to_be_below_its_bound():
    values = standard(-0.5, 30)
    assert result(values, 0.2, "positive").verdict("none") == "replicated"
    assert "shown to lie below 0.2" in str(result(values, 0.2, "positive"))
    assert result(values, 0.2).verdict("none") == "new_effect"


def test_claims_name_each_sample_and_a_bound_can_depend_on_the_rows(causal):
    rows = pd.DataFrame({"story": np.arange(8), "y": standard(0.3, 8)})
    rows = pd.concat(rows.assign(part=part) for part in ("open", "bounded", "null"))
    study = with_scores(rows)
    claims = [
        wuglab.Claim(part, expect="none" if part == "null" else "positive", analysis=part)
        for part in ("open", "bounded", "null")
    ]
    study.test(
        "y ~ 1",
        on="scores",
        name="{part}",
        family="{part}",
        sampled="story",
        bound=lambda rows: 2 if rows["part"].iloc[0] == "bounded" else None,
        claim=claims,
    )
    run = wuglab.study(study, causal)
    found = run.tables["claims"]
    assert found["verdict"].tolist() == ["inconclusive", "within_bound", "inconclusive"]
    assert wuglab.items_for_power(0.3, 1) == 90
    assert found["needed"][0] in ("about 90 stories", "about 91 stories")
    assert found["needed"][2].startswith("a bound")
    assert f"Deciding it would take {found['needed'][0]}." in run._repr_html_()
