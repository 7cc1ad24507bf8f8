"""How commands read a table's labels, items and responses, and hand its columns back."""

from pathlib import Path

import pandas as pd
import pytest
from as_stimuli import stimuli
from made_runs import given_study, run_given
from made_suites import PAIRS

import wuglab
from wuglab import WuglabError, WuglabWarning

RENAME = {"rename": "text=sentence"}
JUDGED = pd.DataFrame({"sentence": [*PAIRS[0], *PAIRS[1]], "acceptable": [1, 0, 1, 0]})


def test_a_frame_keeps_its_types_and_is_not_changed(causal, frame):
    before = frame.copy()
    scores = wuglab.surprisal(frame, causal, by="sentence", where="item no=1", **RENAME)
    assert list(scores.columns[1:4]) == ["Item No", "Cond", "sentence"]
    assert scores["Item No"].tolist() == [1, 1]
    pd.testing.assert_frame_equal(frame, before)


def test_items_of_several_columns_do_not_collide(causal):
    pairs = JUDGED.assign(A=["1/2", "1/2", "1", "1"], B=["3", "3", "2/3", "2/3"])
    assert wuglab.suite(pairs, causal, item="a, b").tables["accuracy"]["n"].item() == 2


def test_an_empty_item_names_its_row(causal):
    with pytest.raises(WuglabError, match="row 4: item is empty"):
        wuglab.suite(JUDGED.assign(item=["1", "1", "2", None]), causal, where="item!=1")


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
@pytest.mark.parametrize("mark", [".", "NA", "NaN", "#N/A"])
def test_a_missing_label_makes_no_group(causal, mark):
    cells = ["null", mark, "nan", mark]
    assert groups(cells, "block") == {"nan": 1, "null": 1}
    pairs = JUDGED.assign(story=cells, word=[mark, mark, "null", "null"])
    with pytest.raises(WuglabError, match=r"row 2: .*2 of 4 rows.*--where 'story!="):
        wuglab.suite(pairs, causal, item="word,story")
    assert wuglab.suite(pairs, causal, item="word").tables["items"]["item"].tolist() == [
        mark,
        "null",
    ]


def labelled(cells):
    factor = pd.Categorical(cells, [*dict.fromkeys(cells)])
    return pd.DataFrame({"list": cells, "block": cells, "factor": factor, "sentence": "We go."})


def groups(cells, column, **options):
    """The labels that `fit` tells apart in that column, and how many of the cells have each."""
    rows = pd.concat([labelled(cells).assign(y=y) for y in (0.5, 1.5)], ignore_index=True)
    found = wuglab.fit(rows, "y ~ 1", split_by=column, **options)
    return dict(zip(found[column], (found["df"] + 1) / 2, strict=True))


@pytest.mark.filterwarnings("ignore:.*are read as one label")
@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("hard", "HARD"),
        ("No", "no"),
        ("fácil", "fa\u0301cil"),
        ("a b", "a\xa0b "),
        ("a", "a\u200b"),
    ],
)
def test_spellings_of_one_label(usual, other):
    cells = [other, "z", usual, usual]
    assert stimuli(labelled(cells))["list"].tolist() == [usual, "z", usual, usual]
    for column in ("block", "factor"):
        found = wuglab.fit(labelled(cells).assign(y=[0.5, 9.5, 2, 6.5]), f"y ~ 0 + {column}")
        means = dict(zip(found["term"].str.removeprefix(column), found["estimate"], strict=True))
        assert means == pytest.approx({usual: 3, "z": 9.5})
    assert stimuli(labelled(cells[:3]), where={"block": usual}).index.tolist() == [1, 3]


def test_merged_capitals_are_named_and_can_be_kept():
    with pytest.warns(WuglabWarning, match="'HARD' and 'hard', which are read as one"):
        stimuli(labelled(["hard", "HARD"]))
    assert groups(["hard", "HARD"], "list", similar_labels="keep") == {"hard": 1, "HARD": 1}


@pytest.mark.parametrize(
    "pair",
    [
        ["a", "A"],
        ["aB", "Ab"],
        ["2", "2.0"],
        ["1.1", "1.10"],
        ["s 1", "s1"],
        ["easy", "easy."],
        ["easy", "ｅａｓｙ"],
    ],
)
def test_labels_that_may_be_one_are_refused(pair):
    assert stimuli(labelled(pair))["list"].tolist() == pair
    for column in ("block", "factor"):
        with pytest.raises(WuglabError, match=r"row 2: .*--similar-labels merge"):
            groups(pair, column)
    assert groups(pair, "block", similar_labels="keep") == dict.fromkeys(pair, 1)
    assert groups(pair, "block", similar_labels="merge") == {pair[0]: 2}


@pytest.mark.filterwarnings("error")
def test_labels_that_really_differ_get_no_warning():
    labels = ["1", "-1", "10", "1.1", "1e1", "+wh", "-wh", "tʰ", "th", "9" * 20, "9" * 19 + "8"]
    assert groups(labels, "block") == dict.fromkeys(labels, 1)


def test_a_result_repeats_the_inputs_and_moves_clashes_aside(causal):
    frame = pd.DataFrame(
        {"sentence": ["We go", "No", "Go"], "surprisal": [*"aba"], "row": [*"xyz"]}
    )
    with pytest.warns(WuglabWarning) as caught:
        result = wuglab.surprisal(frame.assign(input_row=0), causal, where="surprisal=a")
    assert len(caught) == 2
    assert result["row"].tolist() == [1, 1, 3]
    assert result["input_input_row"].tolist() == ["x", "x", "z"]
    assert result["input_surprisal"].tolist() == ["a"] * 3
    assert (result["surprisal"] > 0).all()


def checksum(source):
    (found,) = run_given(given_study(), stimuli=source, **RENAME).record["contents"].values()
    return found


def test_checksum_ignores_the_format(frame, tmp_path):
    frame[:3].to_csv(tmp_path / "a.csv", index=False, sep=";", encoding="utf-16")
    frame[:3].to_excel(tmp_path / "a.xlsx", index=False)
    assert checksum(tmp_path / "a.csv") == checksum(tmp_path / "a.xlsx")


def test_checksum_follows_content(frame):
    assert checksum(frame[:3]) != checksum(frame[:3].replace("B.", "b."))


TIMES = [412, 388, 455, 630, 371, 502, 980, 447]


def responses(values, **options):
    """Those that a fit uses."""
    rows = pd.DataFrame({"rt": values})
    found = wuglab.fit(rows, "rt ~ 1", show="predictions", as_written=True, **options)
    return found.dropna(subset="residual")["rt"].astype(float)


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        (TIMES, [-1]),
        ([*TIMES, 0, 0], [-99, -99]),
        ([time / 1000 for time in TIMES], [-1, -999]),
        (TIMES, [9999]),
        ([*TIMES, 1500], [999] * 6),
        ([1, 2, 3, 4, 5, 6, 7], [9] * 3),
        ([-1.5, -1, 0.2, 2.1], [-99]),
    ],
)
@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
def test_a_code_for_no_response_is_no_response(real, codes):
    values = [*real, *codes]
    with pytest.raises(WuglabError, match=f"row {len(real) + 1}: rt is {codes[0]}.*--missing"):
        responses(values)
    for missing in (codes, {"rt": codes}, [f"RT={code}.0" for code in codes]):
        assert responses(values, missing=missing).dropna().tolist() == real
    assert responses(values, missing="none").tolist() == values


@pytest.mark.parametrize(
    "values",
    [
        [-1, 0, 1],
        [-1, 1],
        [-3, -2, -1, 0, 3],
        [*TIMES, 999],
        [*range(1, 10), 9, 9],
        [-99, -40, 310],
    ],
)
def test_real_values_are_not_taken_for_codes(values):
    assert responses(values).tolist() == values


def test_what_r_stores_beside_the_values():
    table = wuglab.table(Path(__file__).parent / "r_data/stored.rds")
    assert table["long"].dropna().astype(str).tolist() == ["9007199254740993", "-5"]
    assert table["rt"].dropna().tolist() == [400]
    assert table["grade"].cat.ordered and not table["half"].cat.ordered


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("verb", {"verb1": 4.5}),
        ("Named", {"Namedfirst": -1, "Namedsecond": 2}),
        ("summed", {"summed1": -1, "summed2": 3}),
    ],
)
def test_a_fit_uses_the_contrasts_that_r_stored(column, expected):
    file = Path(__file__).parent / "r_data/contrasts.rds"
    found = wuglab.fit(file, f"y ~ {column}", rename="half=verb").set_index("term")["estimate"]
    assert found.iloc[0] == pytest.approx(3.75 if column == "verb" else 3)
    assert found[1:].to_dict() == pytest.approx(expected)
