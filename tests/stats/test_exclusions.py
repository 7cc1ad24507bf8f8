"""The exclusions that `fit` and `predict` share, beside the same steps in plain pandas."""

import numpy as np
import pandas as pd
import pytest
from command_line import run_wuglab

import wuglab
from wuglab import WuglabError

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
FORMULA = "log(rt) ~ condition + (1|subject)"
RULES = {"correct": "answer", "min_accuracy": 0.75, "within": "100,3000", "trim": 2.0}


def times():
    random = np.random.default_rng(0)
    subject, item = np.indices((10, 20)).reshape(2, -1)
    rows = pd.DataFrame({"subject": subject, "item": item, "x": random.normal(size=200)})
    rows["condition"] = np.where((subject + item) % 2, "hard", "easy")
    rows["rt"] = np.exp(random.normal(5.5 + subject / 10, 0.4)).round()
    # Subject 0 has an accuracy of .7, and subject 1 of just .75.
    rows["answer"] = np.where(
        item < np.select([subject == 0, subject == 1], [6, 5], 1), "no", "yes"
    )
    rows.loc[[50, 70, 90], "rt"] = [20, 9000, np.nan]
    return rows


def by_hand(rows, cells):
    accurate = rows[rows["subject"] != 0]
    right = accurate[accurate["answer"] == "yes"]
    ranged = right[right["rt"].between(100, 3000)]
    z = ranged.groupby(cells)["rt"].transform(lambda rt: (rt - rt.mean()) / rt.std())
    return ranged[z.abs() <= 2], len(right) - 1 - len(ranged), int((z.abs() > 2).sum())


@pytest.mark.parametrize("cells", [["subject"], ["condition"], ["subject", "condition"]])
def test_fit_and_predict_leave_out_and_count_the_same_rows(cells):
    kept, outside, outliers = by_hand(rows := times(), cells)
    rules = RULES | ({} if cells == ["subject"] else {"trim_by": cells})
    pd.testing.assert_frame_equal(wuglab.fit(rows, FORMULA, **rules), wuglab.fit(kept, FORMULA))
    expected = [20, 13, 1, outside, outliers, len(kept)]
    assert (
        outliers and wuglab.fit(rows, FORMULA, show="exclusions", **rules)["n"].tolist() == expected
    )
    people = wuglab.Responses(rows, response="rt", predictor="x", baseline="1", **rules)
    reasons = ["inaccurate", "wrong_answer", "missing", "out_of_range", "outlier", "n"]
    assert people.compare()["counts"].loc[0, reasons].tolist() == expected


def test_both_commands_give_the_sentence(tmp_path, capsys):
    (rows := times()).to_csv(file := tmp_path / "times.csv", index=False)
    _, outside, outliers = by_hand(rows, ["subject"])
    sentence = (
        "Of 200 observations of rt, we excluded 20 (10.0%) from the 1 of 10 participants whose "
        "accuracy was under 75%, then 13 (6.5%) on trials with a wrong answer, then "
        f"{outside} ({outside / 2}%) outside the range from 100 to 3,000, then {outliers} "
        f"({outliers / 2}%) more than 2 standard deviations from the mean for their subject."
    )
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in RULES.items()]
    assert run_wuglab(["fit", str(file), FORMULA, *flags, "-o", str(tmp_path / "fit.html")]) == 0
    assert f"{sentence}\nThe participants who were excluded: 0." in capsys.readouterr().err
    assert sentence in (tmp_path / "fit.html").read_text()
    wuglab.predict(file, response="rt", predictor="x", baseline="1", out=tmp_path / "run", **RULES)
    assert sentence in (tmp_path / "run" / "report.html").read_text()


def test_a_pilot_is_screened_as_for_a_fit():
    kept, *_ = by_hand(rows := times(), ["subject"])
    how = {"vary": "subject=6", "simulations": 3}
    found, expected = (
        wuglab.power(FORMULA, pilot=rows, **how, **RULES),
        wuglab.power(FORMULA, pilot=kept, **how),
    )
    pd.testing.assert_frame_equal(found, expected)
    assert found.attrs["note"] == expected.attrs["note"]


def test_a_papers_table_explains_a_sum_contrast_and_has_no_backticks(tmp_path):
    rows = times().rename(columns={"rt": "RT (ms)"})
    found = wuglab.fit(rows, "`RT (ms)` ~ condition", contrasts="sum", out=tmp_path / "fit.html")
    means = rows.groupby("condition")["RT (ms)"].mean()
    assert found["estimate"][1] == pytest.approx((means["easy"] - means["hard"]) / 2)
    page = (tmp_path / "fit.html").read_text(encoding="utf-8")
    assert "condition (1) is half the difference, easy − hard" in page and "`" not in page


def test_a_trial_is_one_question_however_many_rows_it_has():
    words = times().loc[lambda rows: rows.index.repeat(np.where(rows["answer"] == "no", 3, 1))]
    words = words.reset_index(drop=True)
    on_one_row = words.assign(answer=words["answer"].mask(words.duplicated(["subject", "item"])))
    for rows in (words, on_one_row):
        found = wuglab.fit(rows, FORMULA, show="exclusions", correct="answer", min_accuracy=0.75)
        assert found["n"][:2].tolist() == [6 * 3 + 14, 13 * 3]


def test_a_model_of_accuracy_keeps_the_wrong_answers():
    rows, how = times(), {"family": "binomial", "reference": {"answer": "no"}}
    found = wuglab.fit(rows, "answer ~ x", correct="answer", min_accuracy=0.75, **how)
    pd.testing.assert_frame_equal(found, wuglab.fit(rows[20:], "answer ~ x", **how))


def test_groups_that_are_fitted_apart_are_trimmed_apart():
    rows, how = times(), {"trim": 2, "split_by": "condition"}
    slow = rows.assign(rt=rows["rt"] * np.where(rows["condition"] == "hard", 10, 1))
    np.testing.assert_allclose(
        wuglab.fit(slow, "rt ~ x", **how)["t"], wuglab.fit(rows, "rt ~ x", **how)["t"]
    )


@pytest.mark.parametrize(
    ("rules", "problem"),
    [
        ({"min_accuracy": 0.8}, "with --correct"),
        ({"min_accuracy": 80, "correct": "answer"}, "write 0.8"),
        ({"correct": "condition"}, "--correct 'condition=VALUE'"),
        ({"trim_by": "subject"}, "Give --trim a number"),
        ({"trim": 2, "trim_by": "reader"}, "no column"),
        ({"within": "0.1,3"}, r"No row is left to fit\. Of 200"),
    ],
)
def test_rules_that_cannot_be_followed(rules, problem):
    with pytest.raises(WuglabError, match=problem):
        wuglab.fit(times(), FORMULA, **rules)


def test_fillers_do_not_make_the_other_losses_look_smaller():
    rows = pd.DataFrame({"type": ["filler"] * 30 + ["item"] * 10, "rt": np.arange(40) * 10.5 + 200})
    found = wuglab.fit(rows, "rt ~ 1", exclude="type=filler", within="100,595", show="exclusions")
    assert found["percent"].tolist() == [75, 0, 20, 80]
    assert (
        "with type = filler. Of the other 10, we excluded 2 (20.0%) outside" in found.attrs["note"]
    )


def test_a_group_is_named_by_its_usual_spelling():
    rows = pd.DataFrame({"level": ["HARD"] + ["hard"] * 4, "y": [1.0, 3, 2, 5, 4]})
    with pytest.warns(wuglab.WuglabWarning, match="read as one"):
        assert wuglab.fit(rows, "y ~ 1", split_by="level")["level"].tolist() == ["hard"]
