import io
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import run_wuglab

import wuglab
from wuglab import WuglabError, WuglabWarning

FILE = Path(__file__).parent / "lmertest" / "crossed.csv"
FRAME = pd.read_csv(FILE)
FORMULA = "y ~ a + x + late + factor(block) + (1|item)"


def test_files_and_frames_of_text_are_typed_as_r_types_them(tmp_path):
    FRAME.rename(columns=str.upper).to_csv(tmp_path / "de.csv", sep=";", decimal=",", index=False)
    text = FRAME.astype(str)
    expected = wuglab.fit(FRAME, FORMULA)
    for source in (FILE, tmp_path / "de.csv", text):
        pd.testing.assert_frame_equal(wuglab.fit(source, FORMULA), expected)
    assert text.equals(FRAME.astype(str))


def test_groups_keep_their_text():
    spelt = FRAME.assign(item=["1." + "0" * i for i in FRAME["item"]])
    found = wuglab.fit(spelt, FORMULA, similar_labels="keep")
    np.testing.assert_allclose(found["df"], wuglab.fit(FRAME, FORMULA)["df"])


@pytest.mark.parametrize("mark", [".", "NA", "NaN", "#N/A"])
def test_a_missing_mark_leaves_its_row_out(mark):
    frame = FRAME.rename(columns={"a": "condition"})
    frame["reader"] = "r" + frame["reader"].astype(str)
    formula, holed = "y ~ condition + x + late + (1|reader)", frame.astype(str)
    for row, column in enumerate(["y", "condition", "x", "late", "reader"]):
        holed.loc[row, column] = mark
    with pytest.warns(WuglabWarning, match="Left out 5 of 288 rows"):
        found = wuglab.fit(holed, formula)
    pd.testing.assert_frame_equal(found, wuglab.fit(frame[5:], formula))


def test_words_stay_words():
    frame = FRAME.assign(word=FRAME["b"].replace({"low": "NA", "mid": "null"}))
    assert wuglab.fit(frame, "y ~ 0 + word")["term"].tolist() == ["wordNA", "wordhigh", "wordnull"]


def test_split_by_goes_on_past_a_group_that_cannot_be_fitted():
    frame = FRAME.assign(y=FRAME["y"].mask(FRAME["b"] == "low", 1.0))
    frame.loc[frame.index[frame["b"] == "mid"][:3], "b"] = "NA"
    with pytest.warns(WuglabWarning) as caught:
        result = wuglab.fit(frame, "y ~ x", split_by="b")
    assert "Left out 3 of 288 rows" in str(caught[0].message)
    assert "1 of 3 groups" in str(caught[1].message)
    assert "Where b = low: The response is constant" in str(caught[1].message)
    assert set(result["b"]) == {"high", "mid"}
    alone = wuglab.fit(frame, "y ~ x", where="b=mid")
    np.testing.assert_allclose(result["t"][result["b"] == "mid"], alone["t"])


@pytest.mark.parametrize("kind", [bool, int, str])
def test_a_binary_response_gets_a_linear_fit_only_on_request(kind):
    high = FRAME["y"] > FRAME["y"].median()
    frame = FRAME.assign(y=high.astype(kind))
    with pytest.raises(WuglabError, match=r"y is always 0 or 1.*--family binomial"):
        wuglab.fit(frame, "y ~ x")
    linear = wuglab.fit(frame, "y ~ 1", as_written=True)
    assert linear["estimate"].item() == pytest.approx(high.mean())


def test_na_is_missing_among_numbers_and_open_among_words():
    frame = FRAME.astype(str).replace({"b": {"mid": "NA"}})
    frame.loc[:4, "x"] = "NA"
    with pytest.raises(WuglabError, match=r"--missing b=NA.*--missing none"):
        wuglab.fit(frame, "y ~ b + x")
    with pytest.warns(WuglabWarning, match="5 of 288 rows"):
        result = wuglab.fit(frame, "y ~ b + x", missing="none")
    assert result["term"].tolist() == ["(Intercept)", "bhigh", "blow", "x"]
    with pytest.warns(WuglabWarning, match="Left out"):
        result = wuglab.fit(frame, "y ~ b", missing="b=NA")
    assert result["term"].tolist() == ["(Intercept)", "blow"]


@pytest.mark.parametrize("kind", [int, str])
def test_a_code_for_no_response_is_not_a_time(kind):
    times = FRAME.assign(rt=(500 + 20 * FRAME["y"]).round().astype(int))
    coded = times.assign(rt=times["rt"].mask(times.index < 4, -1).astype(kind))
    with pytest.raises(WuglabError, match="--missing -1"):
        wuglab.fit(coded, "rt ~ a")
    with pytest.warns(WuglabWarning, match="Left out 4"):
        found = wuglab.fit(coded, "rt ~ a", missing="-1")
    pd.testing.assert_frame_equal(found, wuglab.fit(times[4:], "rt ~ a"))


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_an_r_files_contrasts_hold_unless_others_are_given(tmp_path):
    script = """
    given <- commandArgs(TRUE); rows <- read.csv(given[1], stringsAsFactors = TRUE)
    contrasts(rows$a) <- c(-0.5, 0.5); contrasts(rows$b) <- "contr.helmert"
    saveRDS(rows, given[2]); write.csv(coef(lm(y ~ a * b, rows)))"""
    path, formula = tmp_path / "rows.rds", "y ~ a * b"
    printed = subprocess.run(["Rscript", "-e", script, FILE, path], capture_output=True, check=True)
    expected = dict(pd.read_csv(io.BytesIO(printed.stdout)).to_numpy())
    assert dict(wuglab.fit(path, formula)[["term", "estimate"]].to_numpy()) == pytest.approx(
        expected
    )
    for how in ({"contrasts": "treatment"}, {"contrasts": "b=sum", "reference": "a=old"}):
        pd.testing.assert_frame_equal(
            wuglab.fit(path, formula, **how), wuglab.fit(FILE, formula, **how)
        )


@pytest.mark.parametrize(("column", "cell"), [("x", "0.3x"), ("y", "late"), ("block", "0")])
def test_a_bad_cell_is_named_by_file_and_row(tmp_path, column, cell):
    frame = FRAME.astype(str)
    frame.loc[40, column] = cell
    frame.to_csv(tmp_path / "times.csv", index=False)
    with pytest.raises(WuglabError, match=rf"times.csv, row 41 \(line 42\).*{cell}"):
        wuglab.fit(tmp_path / "times.csv", "y ~ x + log(block)", where={"a": FRAME["a"][40]})


def test_split_by_fits_each_group_and_names_it():
    result = wuglab.fit(FILE, "y ~ x + (1|item)", split_by="A,late")
    alone = wuglab.fit(FILE, "y ~ x + (1|item)", where=["a=old", "late=True"])
    part = result[(result["a"] == "old") & (result["late"] == "True")]
    assert list(result)[:3] == ["a", "late", "term"]
    assert len(result) == 8
    np.testing.assert_allclose(part["t"], alone["t"])
    with pytest.raises(WuglabError, match="Where a = new: a is 'new' in every row"):
        wuglab.fit(FILE, "y ~ a", split_by="a")
    with pytest.warns(WuglabWarning, match="input_term"):
        assert "input_term" in wuglab.fit(FRAME.assign(term=FRAME["a"]), "y ~ x", split_by="term")


def test_reference_levels():
    result = wuglab.fit(FILE, "y ~ b + factor(block)", reference=["B=mid", "block=10"])
    assert result["term"][1:].tolist() == ["bhigh", "blow", "factor(block)2", "factor(block)5"]
    with pytest.raises(WuglabError, match="levels are: high, low, mid"):
        wuglab.fit(FILE, "y ~ b", reference={"b": "top"})
    with pytest.raises(WuglabError, match=r"factor\(block\)"):
        wuglab.fit(FILE, "y ~ block", reference={"block": 10})


def test_singular_fits_warn():
    with pytest.warns(WuglabWarning, match="singular"):
        assert wuglab.fit(FILE, "y ~ z + (z|reader) + (1|item)")["singular"].all()


@pytest.mark.parametrize(
    ("smaller", "nested"),
    [
        ("y ~ x + (1|item)", True),
        ("y ~ offset(x) + (1|item)", True),
        ("y ~ z + (1|item)", False),
        ("y ~ offset(z) + (1|item)", False),
        ("y ~ x + (1|reader)", False),
    ],
)
@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
def test_only_a_special_case_is_tested_against_a_model(smaller, nested):
    found = wuglab.fit(FILE, "y ~ poly(x, 2) + (1|item)", compare=smaller, as_written=True)
    assert found["aic"].notna().all()
    assert found["p"].notna().tolist() == [False, nested]
    assert ("not a special case" in found.attrs["note"]) != nested


def test_command(capsys):
    assert run_wuglab(["fit", str(FILE), "-y ~ b + (1|item)", "--ml", "--contrasts", "sum"]) == 0
    expected = wuglab.fit(FRAME, "-y ~ b + (1|item)", reml=False, contrasts="sum")
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(capsys.readouterr().out)), expected, rtol=1e-4
    )


def test_command_starts_without_torch(tmp_path):
    arguments = ["fit", str(FILE), FORMULA, "-o", str(tmp_path / "terms.csv")]
    code = (
        "import sys; from command_line import run_wuglab\n"
        f"sys.exit(run_wuglab({arguments}) or 'torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[1])
    assert len(pd.read_csv(tmp_path / "terms.csv")) == 6


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("y ~ __import__('os')", "needs a column's name"),
        ("y ~ eval(a)", r"calls eval\(\)"),
        ("y ~ poly(a, b)", "degree must be a whole number"),
        ("y ~ poly(a, 2, simple = TRUE)", "takes a column, then degree, raw"),
        ("y ~ ns(a, knots = c(1, eval(b)))", "knots must be numbers"),
        ("y ~ ns(df = 2, a)", "Give the column first"),
        ("y ~ sqrt(a, 2)", "takes one column"),
        ("y ~ log(poly(a, 2))", "one number a row"),
        ("y ~ a * offset(b)", "Add it alone"),
        ("y ~ (offset(b)|g)", "Add it alone"),
        ("y ~ cbind(a, b)", "one number a row"),
        ("cbind(a, b, c) ~ d", "successes, failures"),
        ("y ~ a^2", r"write I\(x\^2\)"),
        ("y ~ a + 1|g", "outside brackets"),
        ("y ~ a * (1|g)", "inside another term"),
        ("y ~ a - (1|g)", "inside another term"),
        ("y ~ (1|g) + (1|g)", "twice"),
        ("y ~ (1|g + h)", "groups by"),
        ("y ~ 2 * a", "inside I"),
        ("y ~ .", "dot"),
        ("y ~ y + a", "both sides"),
        ("y ~ 0", "no fixed effect"),
        ("y + a", "needs one ~"),
        ("y ~ (a", "closing bracket"),
        ("y ~ " + "(" * 31 + "a" + ")" * 31, "nests more than 30"),
        ("y ~ I(" + "-" * 100 + "a)", "nests more than 30"),
        ("y ~ " + "(" * 100_000, "more than 500 parts"),
        ("y ~ a" + " + a - b" * 100, "too many operators"),
        ("y ~ " + " * ".join(f"x{i}" for i in range(40)), "more than 256 terms"),
    ],
    ids=lambda text: text[:24],
)
def test_a_faulty_formula_is_refused(text, problem):
    with pytest.raises(WuglabError, match=problem):
        wuglab.fit(FRAME, text)


def test_na_in_excluded_rows_alone_needs_no_decision():
    frame = FRAME.astype(str).replace({"b": {"mid": "NA"}})
    frame["type"] = np.where(frame["b"] == "NA", "filler", "target")
    result = wuglab.fit(frame, "y ~ b + x", exclude="type=filler")
    expected = wuglab.fit(FRAME[FRAME["b"] != "mid"], "y ~ b + x")
    pd.testing.assert_frame_equal(result, expected)
    frame.loc[frame["b"].eq("NA").idxmax(), "type"] = "target"
    with pytest.raises(WuglabError, match="NA among its levels"):
        wuglab.fit(frame, "y ~ b + x", exclude="type=filler")


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
@pytest.mark.parametrize(
    ("short", "long", "show"),
    [
        ("(a + b || g)", "(1|g) + (0 + a|g) + (0 + b|g)", "variances"),
        ("(0 + a || g)", "(a - 1|g)", "variances"),
        ("(a|g/h/k)", "(1 + a|g) + (a|h:g) + (a|k:h:g)", "variances"),
        ("-1 + a", "a + 0", "terms"),
    ],
)
def test_shorthands(short, long, show):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(96, 3)), columns=["y", "a", "b"])
    rows["g"], rows["h"], rows["k"], _ = np.indices((4, 2, 2, 6)).reshape(4, -1)
    found = (wuglab.fit(rows, f"y ~ {each}", show=show, as_written=True) for each in (short, long))
    pd.testing.assert_frame_equal(*found)


def test_terms_are_printed_as_r_prints_them():
    rows = pd.DataFrame(np.random.default_rng(0).random((9, 5)), columns=[*"yab", "if", "a b"])
    found = wuglab.fit(rows, "y ~ 0 + I(-a^2*100000 / (b-.50)+1e3-0.0001+`if`+`a b`)")
    assert found["term"].item() == "I(-a^2 * 1e+05/(b - 0.5) + 1000 - 1e-04 + `if` + `a b`)"
