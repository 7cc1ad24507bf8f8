"""Each mistake is found with its line, before any model loads."""

import ast
import re
from typing import get_args, get_type_hints

import numpy as np
import pandas as pd
import pytest
from made_runs import given_study, run_given
from made_studies import ITEMS, new_study, paired, with_scores
from null_simulations.fit import ONE_FACTOR, items_in_four_cells

import wuglab

GOOD = """import wuglab
study = wuglab.Study("mine", question="?", materials=wuglab.Materials("items.csv"))
@study.measure
def scores(model, items):
    return items
"""
MISTAKES = {
    "@study.table\ndef t(score): ...": "to take: 'score'. Did you mean scores?",
    "@study.table\ndef scores(items): ...": "6: the name scores is taken",
    "@study.table\ndef a(b): ...\n@study.table\ndef b(a): ...": "Break that circle",
    "@study.measure\ndef again(model, scores): ...": "6: the measure again takes scores",
    "@study.measure\ndef again(items): ...": "6: again takes no model",
    "@study.measure\ndef again(model, itmes): ...": "for again to take: 'itmes'",
    "@study.measure(by='lists')\ndef again(model): ...": "6: there is no column in items: 'lists'",
    "@study.text\ndef method(): ...": "6: there is no part of the report called 'method'",
    "@study.step\ndef early(items):\n    return items['rt']": "8: there is no column or key 'rt'",
    "@study.settings\nclass S:\n    seed: int = 1": "6: every study has the option seed",
    "@study.settings\nclass S:\n    n = 1": "6: n needs a type: n: int = 1",
    "@study.settings\nclass S:\n    n: int": "6: the setting n has no default",
    "study.test('y ~ (x', on=scores)": "6: ",
    "study.test('y ~ x', on='score')": "6: there is no table 'score'",
    "study.test('y ~ x', on=scores, term='z')": "6: there is no term in y ~ x: 'z'",
    "study.test('y ~ x', on=scores, figure='plot')": "6: there is no figure 'plot'",
    "study.test('y ~ x', on=scores, claim='it is')": "6: 'it is' is no claim",
    "study.test('y ~ x', on=scores, claim=wuglab.Claim('c', expect='up'))": "6: there is no expect",
    "study.test('y ~ x', on=scores, claim=wuglab.Claim('c', expect='negligible'))": "bound=",
    "study.test('y ~ x', on=scores, clam=1)": "6: Study.test has no option 'clam'",
    "study.tabel": "Did you mean table?",
    "@study.step\ndef early(items):\n    items[['iten']]": "key 'iten'. Did you mean item?",
    "def broken(:": "6: this is not valid Python",
    "study = wuglab.Study('b', question='?', materials=None, needs='fly')": "no ability 'fly'",
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_names_its_line(tmp_path, mistake):
    ITEMS.to_csv(tmp_path / "items.csv", index=False)
    (tmp_path / "mine.py").write_text(GOOD + mistake)
    with pytest.raises(wuglab.WuglabError, match=re.escape(MISTAKES[mistake])) as error:
        wuglab.study(tmp_path / "mine.py", tmp_path / "no model here")
    assert str(error.value).startswith("mine.py, line ")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(index=3), r"row 3 \(line 4\): item 2 has no bad sentence"),
        (lambda t: t.assign(item=1), r"row 3 \(line 4\): item 1 has a second good"),
        (lambda t: t.replace("bad", "worse"), r"row 2 \(line 3\): condition is 'worse'"),
        (lambda t: t.replace(r"\{verb:are\}", "are", regex=True), "row 2 .*verb is not marked"),
        (lambda t: t.drop(columns="item"), "no column 'item'"),
    ],
)
def test_a_users_table_is_checked_against_the_materials(tmp_path, change, message):
    change(ITEMS).to_csv(tmp_path / "own.csv", index=False)
    with pytest.raises(wuglab.WuglabError, match=f"own.csv.*{message}"):
        wuglab.stimuli(with_scores(paired({})), tmp_path / "own.csv")


def test_labels_take_the_studys_spelling(tmp_path):
    typed = ITEMS.assign(condition=ITEMS["condition"].str.upper()).rename(columns=str.title)
    typed.to_csv(tmp_path / "own.csv", index=False, sep=";")
    study = with_scores(paired({}))
    assert wuglab.stimuli(study, tmp_path / "own.csv").equals(wuglab.stimuli(study))


def test_an_error_about_a_row_names_the_users_file(tmp_path, causal):
    ITEMS.to_csv(tmp_path / "own.csv", index=False)
    study = new_study()

    @study.measure(by="item")
    def scores(model, items, item):
        if item == "3":
            raise wuglab.WuglabError("too short.", row=items.index[1])
        return items

    with pytest.raises(wuglab.WuglabError, match=r"^own.csv, row 6 \(line 7\): too short"):
        wuglab.study(study, causal, stimuli=tmp_path / "own.csv")


def test_a_model_that_lacks_an_ability_is_refused_before_any_work(masked_folder):
    study = new_study(needs="predict")
    study.measure(lambda model: pytest.fail("measured"), gives="scores")
    with pytest.raises(wuglab.WuglabError, match="does not predict words from left to right"):
        wuglab.study(study, masked_folder)


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
def test_the_help_of_a_test_gives_each_of_its_options_with_its_default():
    listed = re.findall(r"(?m)^ *(\w+)=(\S+): ", wuglab.Study.test.__doc__)
    defaults = {name: ast.literal_eval(default) for name, default in listed}
    (options,) = get_args(get_type_hints(wuglab.Study.test)["options"])
    assert defaults.keys() == options.__annotations__.keys()

    rows = items_in_four_cells(np.random.default_rng(0), ONE_FACTOR).assign(model="m")
    cells = rows.pivot_table(index="item", columns="b", values="y")
    effects = cells["yes"] - cells["no"]
    rows["y"] += (rows["b"] == "yes") * (1.8 * effects.sem() - effects.mean())

    def tests(**how):
        study = given_study(rows)
        study.test("y ~ a + b + (1|item)", on="scores", term="b", **how)
        return run_given(study).tables["tests"]

    pd.testing.assert_frame_equal(tests(**defaults), plain := tests())
    assert plain["withheld"].any()  # for want of a slope, so that as_written matters


def test_a_setting_that_calls_for_given_scores_may_be_on_by_default():
    study = with_scores(ITEMS)
    study.stand_in(lambda: paired({"a": 3}).assign(model="elsewhere"), when="given")

    @study.settings
    class Settings:
        given: bool = True
        orders: int = wuglab.setting(quick=2, paper=16)

    run = wuglab.study(study)
    assert set(run.tables["scores"]["model"]) == {"elsewhere"}
    assert run.record["settings"]["orders"] == 16
    with pytest.raises(wuglab.WuglabError, match="No model was given"):
        wuglab.study(study, given=False)
