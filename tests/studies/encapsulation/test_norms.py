"""People's ratings: lists out, answers in, and DTFit."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from command_line import run_wuglab
from study_designs import step_of

import wuglab
from wuglab import WuglabError, WuglabWarning


@pytest.fixture
def design(masked):
    return partial(step_of, "encapsulation", "design", masked, head="1-2")


ITEM = "relation,model_kind,item"


@pytest.mark.filterwarnings("ignore:200 items")
def test_the_set_with_uneven_items_makes_lists_that_have_every_sentence(design):
    chosen = {"set": "1", "relation!": "iobj"}
    lists = wuglab.lists(wuglab.stimuli("encapsulation"), where=chosen, item=ITEM)
    assert set(lists["sentence"]) >= set(design(sets=("1",)).query("relation != 'iobj'")["text"])
    assert lists.groupby("list")["item"].agg(["size", "nunique"]).stack().eq(320).all()


def test_filled_in_lists_come_back_as_each_sentence_s_mean(design, tmp_path):
    items, path = str(tmp_path / "items.csv"), tmp_path / "lists.csv"
    assert (
        run_wuglab(["study", "encapsulation", "--relation", "dobj", "--export-stimuli", items]) == 0
    )
    assert (
        run_wuglab(["lists", items, "--where", "set=2", "--item", ITEM, "-o", str(tmp_path)]) == 0
    )
    lists = pd.read_csv(path)
    score = np.where(lists["condition"] == "implausible", 1, 5)
    pd.concat([lists.assign(rater=n, rating=score + n) for n in (0, 1)]).to_csv(path, index=False)
    found = design(sets=("2",), relation=("dobj",), rating=str(path))
    assert (
        found["rating"].tolist() == np.where(found["condition"] == "implausible", 1.5, 5.5).tolist()
    )
    assert set(found["raters"]) == {2}


def test_a_survey_s_table_has_a_row_a_rater_and_may_have_gaps(design, tmp_path):
    path, texts = tmp_path / "survey.csv", design(relation=("dobj",))["text"].tolist()
    path.write_text(f"Timestamp;{texts[0].upper()};{texts[1][:-1]}\nx;6,5;1\ny;7;\nz;NA;2\n")
    with pytest.warns(WuglabWarning, match="Row 3 has no rating"):
        found = design(relation=("dobj",), rating=str(path))
    assert found[["rating", "raters"]].dropna().to_numpy().tolist() == [[6.75, 2], [1.5, 2]]


@pytest.mark.parametrize(
    "content, message",
    [
        ("sentence,rating\nNo such sentence.,3\n", "rates none of the sentences"),
        ("sentence,rating\nA.,3\nB.,good\n", "rating is 'good', not a number"),
        ("sentence,score\nA.,3\n", "no column 'rating'"),
    ],
)
def test_bad_answers_get_one_clear_message(design, tmp_path, content, message):
    (path := tmp_path / "answers.csv").write_text(content)
    with pytest.raises(WuglabError, match=message):
        design(relation=("dobj",), rating=str(path))


def test_dtfit_is_marked_and_rated(design):
    if wuglab.data().set_index("dataset").loc["dtfit", "status"] != "here":
        pytest.skip("needs DTFit")
    found = design("dtfit")
    assert len(found) == 790 and found.groupby("item")["governor"].nunique().max() == 1
    means = found.groupby("condition")["rating"].mean()
    assert means["plausible"] > means["implausible"] + 2
