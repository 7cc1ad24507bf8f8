"""What the four adaptation studies have in common."""

import numpy as np
import pandas as pd
import pytest
from adaptation_designs import SMALL, plan_of
from scipy import stats

import wuglab
from wuglab import WuglabError
from wuglab.materials.tables import read_table
from wuglab.materials.writing import write_table
from wuglab.studies import adaptation
from wuglab.studies.study import bundled_stimuli


def estimates_of(**analyses):
    wide = pd.DataFrame({name: pd.Series(values, dtype=float) for name, values in analyses.items()})
    wide.index = pd.MultiIndex.from_product([["m"], wide.index])
    return adaptation.estimates_table(wide)


def test_estimates_get_t_tests_and_only_claims_are_corrected_together():
    values = {"a": [1, 2, 4, 3], "b": [1, -1, 2, 0.5], "aside": [5, 6, 8]}
    tests = adaptation.one_sample_tests(estimates_of(**values), ["a", "b"])
    p = [stats.ttest_1samp(each, 0).pvalue for each in values.values()]
    assert tests["df"].tolist() == [3, 3, 2]
    assert tests["p"].tolist() == pytest.approx(p)
    assert tests["p_adjusted"].tolist() == pytest.approx([2 * p[0], p[1], p[2]])


def test_one_adaptation_has_an_estimate_and_no_test():
    test = adaptation.one_sample_tests(estimates_of(a=[1.5, np.nan]), ["a"]).iloc[0]
    assert (test["estimate"], test["n"]) == (1.5, 1)
    assert np.isnan(test["p_adjusted"])


def test_sentence_scores_count_only_the_tokens_that_have_a_score(causal):
    table = read_table(pd.DataFrame({"sentence": ["The old man left.", "Go."]}))
    whole = adaptation.sentence_scores(table, causal, "auto")
    expected = wuglab.surprisal(table, causal, by="sentence")
    assert whole["surprisal"].tolist() == pytest.approx(expected["surprisal"].tolist(), abs=1e-3)
    assert whole["n_tokens"].tolist() == expected["n_tokens"].tolist()
    bare = adaptation.sentence_scores(table, causal, "none")
    assert bare["n_tokens"][0] < whole["n_tokens"][0]
    assert bare.loc[1].isna().all()


@pytest.mark.parametrize("name", SMALL)
def test_a_masked_model_is_refused_by_name(name, masked):
    with pytest.raises(WuglabError, match="does not predict words from left to right"):
        wuglab.study(name, masked, stimuli=SMALL[name])


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("lr", [0, -1, float("nan"), float("inf")])
def test_a_rate_that_cannot_adapt_is_refused(name, lr):
    with pytest.raises(WuglabError, match="above 0"):
        plan_of(name, SMALL[name], lr=lr)


@pytest.mark.parametrize("name", ["garden-paths", "datives"])
def test_exported_stimuli_are_the_bundled_ones(name, tmp_path):
    write_table(bundled_stimuli(name), tmp_path / "mine.csv")
    bundled, own = plan_of(name, "bundled"), plan_of(name, tmp_path / "mine.csv")
    assert list(own.inputs.values()) == list(bundled.inputs.values())
    assert own.workload == bundled.workload


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
@pytest.mark.parametrize("name", SMALL)
def test_a_second_model_changes_nothing_for_the_first(name, causal):
    other = causal._untrained(1)
    options = {"stimuli": SMALL[name]} | ({} if name == "reading" else {"repeats": 1})
    alone, both = (wuglab.study(name, models, **options) for models in (causal, [other, causal]))
    for table in ("claims", "tests", "estimates"):
        rows = both.tables[table]
        assert set(rows["model"]) == {other.label, causal.label}
        own = rows[rows["model"] == causal.label].reset_index(drop=True)
        pd.testing.assert_frame_equal(own, alone.tables[table], check_dtype=False)
    assert all(chart.to_dict() for chart in both.figures.values())
