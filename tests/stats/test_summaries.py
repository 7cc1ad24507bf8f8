import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wuglab import Result, Results, charts


def test_corrections_skip_missing_values():
    results = Results(Result(p=p) for p in [0.04, np.nan, 0.01, 0.03, 0.6])
    bonferroni, holm = (results.corrected(by).column("p_adjusted") for by in ("bonferroni", "holm"))
    np.testing.assert_allclose(bonferroni, [0.16, np.nan, 0.04, 0.12, 1])
    np.testing.assert_allclose(holm, [0.09, np.nan, 0.04, 0.09, 0.6])


def test_mean_interval():
    rows = pd.DataFrame({"group": list("aaaab"), "y": [1, np.nan, 2, 6, 4]})
    several, one = charts.group_means(rows, ["group"], "y")[["y", "low", "high"]].to_numpy()
    assert several == pytest.approx((3, *stats.ttest_1samp([1, 2, 6], 0).confidence_interval()))
    np.testing.assert_equal(one, (4, np.nan, np.nan))


@pytest.mark.parametrize("k", [0, 7, 24])
def test_wilson(k):
    found = Result(estimate=k / 24, effective_n=24).with_interval()
    expected = stats.binomtest(k, 24).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected)


def test_wording():
    assert [Result(p=p).describe_p() for p in (0.04996, 1)] == ["p = .04996", "p > .999"]
