"""A report answers first, and then sets each claim beside its figure."""

import re

import altair as alt
import pandas as pd
import pytest
from made_runs import add_figure, given_study, run_given

import wuglab

NAN = float("nan")
CLAIMS = pd.DataFrame(
    [
        ("x/a", "It rises.", "replicated", 2.0, 1.0, 3.0, 1.4, "paper"),
        ("x/b", "It rises.", "inconclusive", 0.0, -1.0, 1.0, 1.4, "paper"),
        ("x/a", "It lasts.", "not_run", NAN, NAN, NAN, NAN, "paper"),
        ("x/a", "It spreads.", "replicated", 5.0, 4.0, 6.0, 1.4, "ours"),
        ("x/a", "It fades.", "reversed", -5.0, NAN, NAN, NAN, "paper"),
    ],
    columns=["model", "claim", "verdict", "estimate", "ci_low", "ci_high", "detectable", "source"],
).assign(unit="bits", published="1.9", observed="seen", deviations="none")


def run_of(claims, size="paper", study=None):
    """A run with these claims in place of its own, since no data would give such round numbers."""
    run = run_given(study or given_study())
    run.tables["claims"], run.record["settings"]["size"] = claims, size
    return run


def cards(claims):
    return run_of(claims)._repr_html_().split('<article class="claim">')


def places(card):
    """Each interval's zero, low end, high end and estimate, on a line from 0 to 100."""
    drawn = r'"zero" d="M(\S+) .*?"span" d="M(\S+) 10H(\S+?)".*?cx="(\S+)"'
    return [tuple(map(float, found)) for found in re.findall(drawn, card)]


def test_intervals_in_one_unit_share_a_scale_that_holds_zero():
    _, rises, spreads, fades = cards(CLAIMS)
    assert places(rises) == [(45.5, 54.5, 72.7, 63.6), (45.5, 36.4, 54.5, 45.5)]  # from −5 to 6
    assert places(spreads) == [(45.5, 81.8, 100, 90.9)]
    assert places(fades) == [(45.5, 0, 0, 0)]
    assert places(cards(CLAIMS.assign(unit=""))[1]) == [(25, 50, 100, 75), (25, 0, 50, 25)]
    power = "This run had 80% power to detect an effect of 1.40 bits."
    assert [power in result for result in rises.split('class="result ')[1:]] == [False, True]


def test_an_interval_has_an_axis():
    assert re.findall("<text.*?>(.*?)</text>", cards(CLAIMS)[2]) == ["−5.00", "0", "6.00"]


def test_a_difference_from_the_paper_is_told_once_and_names_its_model():
    html = "".join(cards(CLAIMS.assign(deviations=["few items", "none", *["few items"] * 3])))
    assert html.count("few items") == 1 and "For a, this run differs from the paper" in html


def test_a_one_sided_test_whose_interval_includes_zero_is_explained():
    claims = CLAIMS[:1].assign(ci_low=-0.1, p=0.08, p_adjusted=0.04, t=1.8, df=9.0)
    assert "one-sided" in cards(claims.assign(side="positive"))[1]


def test_our_own_claims_are_no_replications():
    _, _, spreads, _ = cards(CLAIMS)
    assert "Our own claim" in spreads and "<span>supported</span>" in spreads


@pytest.mark.parametrize("stimuli", ["bundled", "own"])
def test_an_untested_claim_is_listed_only_for_the_studys_own_stimuli(stimuli):
    run = run_of(CLAIMS)
    run.record["settings"]["stimuli"] = stimuli
    assert ("It lasts." in run._repr_html_()) == (stimuli == "bundled")


def test_a_difference_is_signed_as_its_claim_reads():
    compared = {"first_label": "a", "first_mean": 1.0, "second_label": "b", "second_mean": 3.0}
    claims = CLAIMS[:1].assign(**compared, estimate=-2.0, ci_low=-3.0, ci_high=-1.5, t=-4.0)
    claims = claims.assign(comparison="a − b, averaged over c", expect="negative", p=0.01, df=9.0)
    # A folder from before `other_factors` was stored loses nothing either.
    assert "the opposite of a − b, averaged over c; means 3.00 against" in cards(claims)[1]
    card = cards(claims.assign(other_factors="averaged over c"))[1]
    assert "2.00 bits [1.50, 3.00]" in card and "negative estimate" not in card
    assert "b − a, averaged over c; means 3.00 against 1.00; t(9) = 4.00" in card
    slope = cards(CLAIMS[:1].assign(expect="negative"))[1]
    assert "The claim predicts a negative estimate." in slope


def test_a_card_comes_from_the_columns_and_not_from_the_sentence():
    columns = {"compared": "b − a", "t": 2.5, "df": 9.0, "p": 0.03, "p_adjusted": 0.06}
    claims = CLAIMS[:1].assign(**columns, verdict="inconclusive")
    assert "b − a; t(9) = 2.50, corrected p = .060" in cards(claims)[1]
    assert "seen" not in cards(claims)[1]


def test_the_page_the_notebook_and_the_terminal_answer_first(tmp_path):
    study = given_study(pd.DataFrame({"model": "m", "y": [1.0, 2.0, 4.0]}), question="Does it?")
    chart = alt.Chart(pd.DataFrame({"x": [1]})).mark_point().encode(x="x")
    for name in ("top", "spare", "shared"):
        add_figure(study, name, chart, f"The {name} figure.")
    beside = {"It rises.": "shared", "It fades.": "shared", "It spreads.": "top"}
    claims = [wuglab.Claim(text, expect="positive", figure=name) for text, name in beside.items()]
    study.test("y ~ 1", on="scores", claim=claims)
    study.text(lambda: "It does.", name="answer")
    study.text(lambda: "A detail.", name="findings")
    run = run_of(CLAIMS, "quick", study)
    order = [
        "Does it?",
        "It does.",
        "quick run",
        "1.</b> The top figure",
        "It spreads.",
        "It rises.",
    ]
    order += ["It fades.", "2.</b> The shared figure", '<details class="fold"']
    order += ["A detail.", "3.</b> The spare figure", "It lasts."]
    for html in ((run.save(tmp_path) / "report.html").read_text(), run._repr_html_()):
        assert re.search(".*".join(map(re.escape, order)), html.partition("</main>")[0], re.DOTALL)
        assert html.count("Our own claim, not a replication") == 1
    assert re.match(
        r"Does it\?\n\nIt does.\n\n.* so small a sample.*\nThis is a quick run", repr(run)
    )
    assert "It rises." not in repr(run)


@pytest.mark.parametrize("older", [False, True])
def test_a_comparison_sets_estimates_side_by_side(older):
    one = CLAIMS[CLAIMS["model"] == "x/a"]
    other = one.assign(**{name: one[name] * 2 for name in ("estimate", "ci_low", "ci_high")})
    runs = [run_of(one), run_of(other, "quick")]
    both = wuglab.report(*runs, *([run_of(one.iloc[:, :3])] if older else []))
    assert both.tables["estimates"][["claim", "run 1", "run 2"]].to_numpy().tolist() == [
        ["It rises.", 2, 4],
        ["It spreads.", 5, 10],
        ["It fades.", -5, -10],
    ]
    assert both.tables["estimates"].loc[1, ["run 2 low", "run 2 high"]].tolist() == [8, 12]
    assert both.answer[1] == (
        "Relative to the intervals, the runs differ most for “It spreads”, "
        "where the estimate is 5.00 bits (95% CI 4.00 to "
        "6.00) in run 1 and 10.00 bits (95% CI 8.00 to 12.00) in run 2. These intervals do not "
        "overlap."
    )
    assert "Run at the quick size: run 2." in repr(both)
    assert both._repr_html_().count('<svg class="interval"') == 6


def test_only_warnings_are_folded_away_from_the_answer():
    notes, warnings = ([f"{kind} {n}." for n in range(7)] for kind in ("Note", "Warning"))
    study = given_study()
    study.text(lambda: notes, name="notes")

    @study.table
    def cautious():
        for warning in [*warnings, warnings[0]]:
            wuglab.warn(warning)

    with pytest.warns(wuglab.WuglabWarning):
        html = run_of(CLAIMS, study=study)._repr_html_()
    shown, _, folded = html.partition("Further warnings")
    assert "Note 6." in shown and "Warning" not in shown
    assert "Warning 6." in folded and folded.count("Warning 0.") == 1


def test_a_cell_like_a_formula_is_warned_of_but_is_no_limit_of_the_answer():
    study = given_study()
    study.table(lambda: pd.DataFrame({"text": ["=1+1"]}), name="typed")
    with pytest.warns(wuglab.WuglabWarning, match="as a formula"):
        html = run_of(CLAIMS, study=study)._repr_html_()
    shown, _, folded = html.partition("Further warnings")
    assert "as a formula" in folded and "as a formula" not in shown


def test_a_claim_of_no_effect_is_signed_as_the_others_about_its_measure():
    compared = {"first_label": "a", "first_mean": 1.0, "second_label": "b", "second_mean": 3.0}
    claims = CLAIMS.iloc[[0, 3, 4]].assign(**compared, comparison="a − b", t=-4.0, p=0.01, df=9.0)
    claims = claims.assign(expect=["negative", "none", "none"], mean_of=["to_c", "to_c", "to_d"])
    _, _, same, other = cards(claims)
    assert "b − a; mean to c 3.00 against 1.00" in same and "a − b; mean to d" in other


def test_a_card_says_whom_it_is_for_and_what_its_verdict_means():
    top, rises, spreads, fades = cards(CLAIMS.replace({"reversed": "new_effect"}))
    assert " only:" not in rises and "for a only:" in spreads
    assert "<span>contradicted</span>" in fades and "does not mean that it has the published" in top
