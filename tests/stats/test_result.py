"""Results: what they show, how they read, and how a study chooses among them."""

import math

import pandas as pd
import pytest
from made_studies import paired, with_scores
from scipy import stats

import wuglab
from wuglab import Result, Results

LOWER = Result(estimate=-1.2, se=0.2, df=23, unit="bits").with_t_test()
TABLE = pd.DataFrame(
    [
        ("a", "dobj", 1.0, 0.01),
        ("a", "nsubj", 2.0, 0.049),
        ("a", "iobj", -1.0, 0.05),
        ("b", "dobj", -1.0, 0.001),
        ("b", "nsubj", 3.0, math.nan),
    ],
    columns=["model", "relation", "gain", "p_adjusted"],
)


def test_a_result_reads_as_in_a_paper():
    assert LOWER.p == pytest.approx(2 * stats.t.cdf(-6, 23))
    assert str(LOWER) == "−1.20 bits [−1.61, −0.79], t(23) = −6.00, p < .001"
    assert LOWER.describe_size() == "1.20 bits (95% CI 0.79 to 1.61)"
    share = Result(estimate=0.828, low=0.801, high=0.852)
    assert share.describe_percent() == "82.8% (95% CI 80.1% to 85.2%)"
    assert str(Result()) == "not tested"
    means = Result(first_mean=0.8412, second_mean=0.8363)
    assert (means.describe_means(), LOWER.describe_means()) == ("0.8412 against 0.8363", "")


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (
            {"t": 2, "df": 48.92, "p": 0.01, "p_adjusted": 0.02},
            "t(48.9) = 2.00, corrected p = .020",
        ),
        ({"t": 2, "df": math.nan, "p": 0.02, "p_adjusted": 0.02}, "z = 2.00, corrected p = .020"),
        ({"t": 2, "p": 0.02}, "t = 2.00, p = .020"),
        ({"p_adjusted": 0.02}, "p = .020"),
        ({"estimate": 1}, "not tested"),
    ],
)
def test_each_kind_of_test_is_worded_with_what_it_has(row, said):
    assert Result.from_row(row).describe_test() == said


def test_an_effect_within_its_bound_can_have_words_of_its_own():
    small, unsure = (Result(estimate=0.1, p=0.5, p_equivalence=p) for p in (0.01, 0.5))
    reliable = Result(estimate=0.1, p=0.01, p_equivalence=0.01)
    said = [each.choose("up", "down", "unsure", "small") for each in (small, unsure, reliable)]
    assert said == ["small", "unsure", "up"] and small.choose("up", "down", "unsure") == "unsure"


def test_a_number_agrees_with_its_noun():
    said = [wuglab.counted(n, "story", "stories") for n in (1, 0, [1, 1], [1200, 1, 3])]
    assert said == ["1 story", "0 stories", "1 story", "1 to 1,200 stories"]


def test_results_are_chosen_counted_and_listed():
    results = Results(TABLE, estimate="gain")
    assert results.column("sign").tolist() == [1, 1, 0, -1, 0]
    assert results.tested.describe_count(sign=1) == "2 of 4"
    assert results.where(significant=True).describe_each("{relation}") == (
        "dobj and nsubj in a; dobj in b"
    )
    said = results.by("model")["a"].describe_signs("{relation}", "more", "less", "undecided")
    assert said == "more for dobj and nsubj; undecided for iobj"
    assert results.tested.clauses(lambda each: each.model, "helps", "harms") == [
        "helps a and a",
        "harms b",
    ]
    assert results.where(relation="dobj").describe_in_models("{relation}") == "dobj in a and b"
    assert results.one(model="b", relation=["dobj", "iobj"]).estimate == -1
    assert results.one(model="c").verdict("positive") == "not_run"
    with pytest.raises(wuglab.WuglabError, match="2 results"):
        results.one(relation="dobj")
    with pytest.raises(KeyError, match="relaton"):
        results.where(relaton="dobj")


def test_stars_stand_in_the_panel_of_their_result():
    rows = TABLE.assign(word="verb")
    stars = Results(rows)
    chart = wuglab.charts.means(rows, x="word", y="gain", column="relation", stars=stars)
    shown = [row.data.query("part_ == 'stars'")[["relation", "stars_"]] for row in chart.vconcat]
    assert [dict(each.to_numpy()) for each in shown] == [
        {"dobj": "*", "nsubj": "*", "iobj": "n.s."},
        {"dobj": "**", "nsubj": ""},
    ]


def test_a_study_s_results_are_its_table_and_carry_the_means_compared(causal):
    rows = paired({"a": 3, "b": 6})
    rows = rows.assign(odd=rows["condition"].eq("bad") - 0.5, change=2.0)
    rows["change"] += rows.index % 2 - 0.5
    study = with_scores(rows.assign(comparison="mine"))
    study.coding("odd", {"odd": 0.5, "usual": -0.5})
    study.test("y ~ condition * part", on="scores", term="condition", name="simple")
    study.test("y ~ odd * part", on="scores", term=["odd", "part"], name="coded", contrasts="sum")
    study.test("y ~ 1", on="scores", name="{comparison}")
    study.test("y ~ odd", on="scores", name="other column", means="change")
    study.text(lambda results: str(results.one(analysis="simple")), name="answer")
    run = wuglab.study(study, causal)
    tests = run.tables["tests"]
    results = Results(tests)
    pd.testing.assert_frame_equal(results.table(*tests), tests, check_dtype=False)

    simple = results.tested.one(analysis="simple")
    assert run.answer == [str(simple)]
    assert simple.first_mean == pytest.approx(rows.query("part == 'a' and odd > 0")["y"].mean())
    coded = results.where(analysis="coded").tested
    assert coded.column("comparison").tolist() == [
        "odd − usual, averaged over part",
        "b − a, averaged over odd",
    ]
    for each in (simple, -simple, *coded):
        assert each.first_mean - each.second_mean == pytest.approx(each.estimate)
    other = results.tested.one(analysis="other column")
    assert (other.mean_of, other.describe_means()) == ("change", "2.50 against 1.50")
    assert results.one(analysis="mine").comparison == "mine"
    with pytest.raises(wuglab.WuglabError, match="1 apart"):
        study.coding("odd", {"odd": 1, "usual": -1})


@pytest.mark.parametrize("declare", ["step", "table", "into"])
def test_a_study_may_name_something_of_its_own_results(causal, declare):
    study = with_scores(paired({"a": 3}))
    if declare == "into":
        study.test("y ~ 1", on="scores", into="results")
    else:
        getattr(study, declare)(lambda scores: scores[:1], name="results")
    study.table(lambda results: results, name="shown")
    assert len(wuglab.study(study, causal).tables["shown"]) == 1


def test_the_strongest_result_pays_for_having_been_chosen():
    results = [Result(estimate=e, p_adjusted=p) for e, p in [(1, 0.3), (-2, 0.02), (3, math.nan)]]
    strongest = Results(results[:2]).strongest()
    assert (strongest.p_adjusted, strongest.sign) == (0.04, -1)
    assert Results(results).strongest().sign == 0
    assert math.isnan(Results(results[2:]).strongest().p_adjusted)


def test_a_result_words_its_key_and_its_share_and_compares_its_interval():
    assert Result.describe_stars() == "* p < .05, ** p < .01, *** p < .001"
    share = Result(estimate=0.828, low=0.801, high=0.852, n=1500)
    assert share.describe_percent_of("items") == "82.8% of 1,500 items, 95% CI [80.1%, 85.2%]"
    assert share.exceeds(0.8)
    assert not share.exceeds(0.81)
    assert not Result(estimate=1).exceeds(0)


def test_a_turned_difference_keeps_what_it_says_of_the_other_factors():
    row = {"comparison": "a − b, averaged over c", "first_label": "a", "second_label": "b"}
    assert (-Result(**row, other_factors="averaged over c")).comparison == "b − a, averaged over c"
    # A folder from before `other_factors` was stored loses nothing either.
    assert (-Result(**row)).comparison == "the opposite of a − b, averaged over c"
