"""What `fit` shows after a fit, as users ask for it. R's numbers are in test_after_fit.py."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from after_fit_cases import table
from command_line import run_wuglab
from r_programs import has_lmertest, printed_by

import wuglab
from wuglab import WuglabError, WuglabWarning

ROWS = table("seed2")
MODEL = "y ~ a * b + x + (1|item)"


@pytest.mark.parametrize("formula", ["y ~ a * b + (1|item)", "y ~ a/b + (1|item)"])
@pytest.mark.parametrize("contrasts", ["treatment", "helmert"])
def test_a_main_effect_is_the_difference_of_its_marginal_means(formula, contrasts):
    tested = wuglab.fit(ROWS, formula, show="anova", contrasts=contrasts, reference={"b": "top"})
    pair = wuglab.fit(ROWS, formula, show="pairs", of="a")
    np.testing.assert_allclose(
        tested.loc[0, ["F", "p"]].tolist(), [pair.t[0] ** 2, pair.p[0]], 1e-5
    )


def test_contrasts_mean_what_their_names_say():
    order = {"b": "low,mid,high"}
    means = wuglab.fit(ROWS, "y ~ b", show="means", reference=order)["estimate"]
    steps = wuglab.fit(ROWS, "y ~ b", contrasts="B=successive", reference=order)
    assert steps["term"].tolist() == ["(Intercept)", "bmid-low", "bhigh-mid", "btop-high"]
    np.testing.assert_allclose(steps["estimate"], [means.mean(), *np.diff(means)])
    simple = wuglab.fit(ROWS, "y ~ b", contrasts="simple", reference=order)["estimate"]
    np.testing.assert_allclose(simple, [means.mean(), *(means[1:] - means[0])])
    own = wuglab.fit(ROWS, "y ~ a", contrasts="a=age=old:1/2,new:-1/2").set_index("term")
    assert own.loc["aage", "estimate"] == pytest.approx(wuglab.fit(ROWS, "y ~ a")["estimate"][1])


def test_a_rate_is_a_mean_at_an_exposure_of_one():
    how = {"family": "poisson", "show": "means", "at": {"n": 1}, "as_written": True}
    rates = wuglab.fit(ROWS, "count ~ a + offset(log(n))", **how)["response"]
    sums = ROWS.groupby("a")[["count", "n"]].sum()
    np.testing.assert_allclose(rates, sums["count"] / sums["n"])


def test_an_offsets_column_is_held_at_its_mean():
    how = {"family": "poisson", "show": "means", "as_written": True}
    counts = wuglab.fit(ROWS, "count ~ offset(log(n))", **how)["response"]
    assert counts[0] == pytest.approx(ROWS["count"].mean())


@pytest.mark.parametrize(
    ("response", "there", "back"),
    [
        ("log(rt + 1)", np.log1p, np.expm1),
        ("log10(2 + rt)", lambda rt: np.log(rt + 2), lambda y: np.exp(y) - 2),
        ("log(rt, base = 3)", np.log, np.exp),
        ("sqrt(rt - 1)", lambda rt: np.sqrt(rt - 1), lambda y: y**2 + 1),
    ],
)
def test_means_are_taken_back_to_the_responses_scale(response, there, back):
    found = wuglab.fit(ROWS, f"{response} ~ a", show="means")
    np.testing.assert_allclose(found["response"], back(there(ROWS["rt"]).groupby(ROWS["a"]).mean()))


def test_a_model_with_no_fixed_effect_has_variances():
    rows = ROWS.groupby("item").head(6)
    groups = rows.groupby("item")["y"]
    within = groups.var().mean()
    between = (groups.mean() ** 2).mean() - within / 6
    found = wuglab.fit(rows, "y ~ 0 + (1|item)", show="variances")
    np.testing.assert_allclose(found["sd"], np.sqrt([between, within]), rtol=1e-5)


def test_ratios_are_those_of_the_means_on_the_responses_scale():
    means = wuglab.fit(ROWS, "log2(rt) ~ a", show="means")["response"]
    assert wuglab.fit(ROWS, "log2(rt) ~ a", show="pairs")["ratio"][0] == pytest.approx(
        means[0] / means[1]
    )
    how = {"family": "binomial"}
    share = wuglab.fit(ROWS, "correct ~ a", show="means", **how)["response"]
    odds, ratio = share / (1 - share), wuglab.fit(ROWS, "correct ~ a", show="pairs", **how)["ratio"]
    assert ratio[0] == pytest.approx(odds[0] / odds[1])


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
def test_rows_with_no_response_are_predicted():
    new = pd.concat([ROWS[:1]] * 5).assign(
        y=np.nan, item=[0, 99, None, 0, 0], a=[*[ROWS.a[0]] * 3, "unseen", None]
    )
    found = wuglab.fit(pd.concat([ROWS, new]), "y ~ a + scale(x) + (1|item)", show="predictions")
    both, fixed = found.loc[0, ["predicted", "predicted_fixed"]]
    assert found["row"].tolist() == list(range(1, len(ROWS) + 6))
    np.testing.assert_allclose(found["predicted"][-5:], [both, fixed, *[np.nan] * 3])
    np.testing.assert_allclose(found["predicted_fixed"][-5:], [*[fixed] * 3, np.nan, np.nan])
    np.testing.assert_allclose(found["residual"], found["y"] - found["predicted"])


@pytest.mark.parametrize("show", ["anova", "means", "predictions"])
def test_split_by_gives_each_groups_own_table(show):
    whole = wuglab.fit(ROWS, "y ~ a + x", show=show, split_by="late")
    part = wuglab.fit(ROWS, "y ~ a + x", show=show, where={"late": True})
    pd.testing.assert_frame_equal(whole[whole["late"]][part.columns].reset_index(drop=True), part)


def test_a_groups_column_may_have_the_name_of_an_output(tmp_path):
    how = {"split_by": "low", "out": tmp_path / "table.md", "plot": tmp_path / "plot.json"}
    wuglab.fit(ROWS.assign(low=ROWS["a"]), "y ~ x", **how)
    assert how["out"].read_text().startswith("| Low | Term | Estimate | SE | 95% CI |")
    assert "low = old" in how["plot"].read_text()
    sized = wuglab.power(
        "y ~ poly(x,2) + (1|n)", pilot=ROWS, term="poly(x,2)", vary="n=6", simulations=1
    )
    assert sized["input_n"].tolist() == [6]


def test_separation_empties_only_what_it_touches():
    rows = ROWS.assign(correct=ROWS["correct"].where(ROWS["b"] != "top", 1))
    with pytest.warns(WuglabWarning):
        means, wald, ratios = (
            wuglab.fit(rows, "correct ~ b + x", family="binomial", show=show)
            for show in ("means", "anova", "lr")
        )
    assert means["se"].isna().tolist() == [False, False, False, True]
    assert wald["p"].isna().tolist() == [True, False]
    assert ratios["p"].notna().all()


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
@pytest.mark.parametrize("show", ["terms", "anova", "lr", "means", "pairs", "slopes", "random"])
def test_a_fit_that_did_not_converge_shows_it_everywhere(show, tmp_path):
    rows = ROWS.assign(correct=ROWS["item"] % 2)
    plot = None if show in ("anova", "lr") else tmp_path / "plot.json"
    how = {"family": "binomial", "show": show, "out": tmp_path / "table.md", "plot": plot}
    found = wuglab.fit(rows, "correct ~ a + x + (1|item)", **how)
    assert not found["converged"].any()
    assert found.filter(items=["se", "low", "p"]).isna().all(axis=None)
    assert "did not converge" in (tmp_path / "table.md").read_text()
    assert not plot or "Did not converge" in plot.read_text()


@pytest.mark.parametrize(
    ("how", "problem"),
    [
        ({"of": "a"}, "go with --show"),
        ({"show": "anova", "compare": "y ~ a"}, "table of its own"),
        ({"show": "anova", "plot": "a.png"}, "has no figure"),
        ({"show": "means", "of": "item"}, "not among the fixed predictors"),
        ({"show": "means", "of": "a", "by": "a"}, "named twice"),
        ({"show": "means", "at": "b=huge"}, "no level 'huge'"),
        ({"show": "means", "at": "x=big"}, "takes numbers"),
        ({"show": "pairs", "of": "x"}, "use --show slopes"),
        ({"show": "slopes", "of": "a"}, "one column of numbers"),
        ({"contrasts": "deviation"}, "Choose from"),
        ({"contrasts": "x=sum"}, "not a factor"),
        ({"contrasts": "b=1,-1"}, "does not match its levels"),
        ({"contrasts": "a=1,1"}, "repeat each other or the intercept"),
        ({"contrasts": "a=one,two"}, "a number a level"),
        ({"weights": "x"}, r"row \d+: x is not a weight"),
        ({"show": "predictions", "out": "rows.tex"}, "End its name in .csv"),
        ({"script": "model.csv"}, "End its name in .R"),
    ],
)
def test_refusals(how, problem):
    with pytest.raises(WuglabError, match=problem):
        wuglab.fit(ROWS, MODEL, **how)


@pytest.mark.parametrize(
    ("term", "problem"),
    [
        ("poly(half, 2)", "more than 2 distinct"),
        ("ns(half, 4)", "strictly"),
        ("bs(x, 2)", "least 3"),
    ],
)
def test_a_basis_that_the_column_cannot_bear(term, problem):
    with pytest.raises(WuglabError, match=problem):
        wuglab.fit(ROWS, f"y ~ {term}")


def test_the_command_gives_the_functions_table(tmp_path, capsys):
    ROWS.to_csv(path := tmp_path / "rows.csv", index=False)
    flags = "--show pairs --of b --by a --at b=low,mid,top --adjust holm --contrasts b=sum"
    assert run_wuglab(["fit", str(path), MODEL, *flags.split()]) == 0
    at = {"b": ["low", "mid", "top"]}
    expected = wuglab.fit(ROWS, MODEL, show="pairs", of="b", by="a", at=at, adjust="holm")
    found = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_figures_hold_the_tables_numbers_whatever_the_columns_are_called(tmp_path):
    rows, plot = ROWS.rename(columns={"x": "log.freq", "a": "response"}), tmp_path / "plot.json"
    formula = "y ~ response * log.freq + (1|item)"
    for how, column, field in [
        ({"show": "means", "of": "log.freq", "by": "response"}, "estimate", "mean"),
        ({"show": "pairs"}, "high", "high"),
        ({"show": "random"}, "low", "low"),
        ({"show": "predictions"}, "scaled_residual", "y"),
    ]:
        found = wuglab.fit(rows, formula, plot=plot, **how)
        drawn = max(json.loads(plot.read_text())["datasets"].values(), key=len)
        np.testing.assert_allclose(sorted(row[field] for row in drawn), sorted(found[column]))


@pytest.mark.parametrize(
    ("suffix", "level"),
    [
        (".tex", r"a ($<$b$>$$|$\textbackslash{}x\_50\%"),
        (".md", r"a (\<b>\|\\x\_50%"),
        (".html", r"a (&lt;b&gt;|\x_50%"),
    ],
)
def test_a_table_for_a_paper(suffix, level, tmp_path):
    rows, path = ROWS.replace({"a": {"old": r"<b>|\x_50%"}}), tmp_path / f"table{suffix}"
    found = wuglab.fit(rows, "y ~ a + x + (1|item)", reference={"a": "new"}, out=path).iloc[1]
    line = next(line for line in path.read_text().splitlines() if level in line)
    assert all(f"{abs(found[name]):.2f}" in line for name in ("estimate", "se", "t"))
    assert f"REML to {len(rows)} rows (item: 14 levels)" in path.read_text()


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
def test_the_script_gives_the_same_fit_in_r(tmp_path):
    if not has_lmertest():
        pytest.skip("needs R with lmerTest")
    model = pd.Categorical(ROWS["b"], ["top", "low", "mid", "high"])
    rows = ROWS.assign(model=model, n=ROWS["n"] - 1)
    formula = "gappy ~ model + late + factor(block) + ns(x, 2) + offset(z) + (1|item)"
    how = {"contrasts": ["successive", "block=1,0,-1", "late=sum"], "weights": "n", "split_by": "a"}
    expected = wuglab.fit(rows, formula, script=tmp_path / "fit.R", **how)
    found = printed_by(tmp_path / "fit.R")
    assert found["term"].tolist() == expected["term"].tolist()
    np.testing.assert_allclose(found[["estimate", "se"]], expected[["estimate", "se"]], rtol=1e-4)


def test_a_table_for_a_paper_sets_a_level_apart_from_its_factor(tmp_path):
    rows = pd.DataFrame({"a": ["no", "the"] * 6, "b": ["no", "no", "the", "the"] * 3})
    wuglab.fit(rows.assign(y=np.arange(12) ** 2), "y ~ a * b", out=tmp_path / "table.tex")
    assert r"a (the) $\times$ b (the) &" in (tmp_path / "table.tex").read_text(encoding="utf-8")
