import math
import pickle

import pandas as pd
import pytest

from wuglab import WuglabError, WuglabWarning
from wuglab.materials.tables import read_table


@pytest.fixture
def frame():
    columns = {
        "Item No": [1, 1, 2, 2],
        "Cond": ["a", "b", "a", "c,d"],
        "Text": ["A.", "B.", "C.", None],
    }
    return pd.DataFrame(columns, index=[9, 7, 5, 3])


def read(frame, **options):
    return read_table(frame, {"rename": ["text=sentence"]} | options)


def test_a_frame_keeps_its_types_and_is_not_changed(frame):
    before = frame.copy()
    table = read(frame)
    assert list(table.frame.columns) == ["Item No", "Cond", "sentence"]
    assert table.frame["Item No"].tolist() == [1, 1, 2, 2]
    assert table.texts("SENTENCE") == ["A.", "B.", "C.", ""]
    pd.testing.assert_frame_equal(frame, before)
    assert read_table(table) is table
    assert pickle.loads(pickle.dumps(table)).checksum == table.checksum


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (["cond=a"], [1, 3]),
        ("cond=a,b", [1, 2, 3]),
        (["cond=c,d"], [4]),
        (["cond=a", "Cond=b"], [1, 2, 3]),
        (["cond=a", "item no=2"], [3]),
        (["cond!=a", "cond!=b"], [4]),
        ({"item_no": 1.0}, [1, 2]),
        ({"cond": ["b", "c,d"]}, [2, 4]),
        (["Text=B."], [2]),
    ],
)
def test_where_keeps_the_rows_numbers(frame, where, rows):
    assert read(frame, where=where).rows.tolist() == rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": ["cond=z"]}, "has Cond = 'z'. Its values are: a, b"),
        ({"where": ["cond"]}, "--where takes COLUMN=VALUE"),
        ({"where": ["cond=b", "itemno=2"]}, "meets every --where"),
        ({"rename": ["sentence=text"]}, "The old name comes first"),
        ({"rename": ["text=sentence", "cond=sentence"]}, "one name of its own"),
    ],
)
def test_wrong_options(frame, options, message):
    with pytest.raises(WuglabError, match=message):
        read(frame, **options)


def test_renaming_onto_a_column_loses_neither():
    frame = pd.DataFrame({"sentence": [1], "text": ["A."]})
    with pytest.warns(WuglabWarning, match="now input_sentence"):
        assert read(frame).frame.iloc[0].to_dict() == {"input_sentence": 1, "sentence": "A."}


def test_items_of_several_columns_do_not_collide():
    frame = pd.DataFrame({"A": ["1/2", "1", "1"], "B": ["3", "2/3", "2/3"]})
    first, second, third = read_table(frame, required=()).items("a, b")
    assert first != second == third


def test_an_empty_item_names_its_row(frame):
    with pytest.raises(WuglabError, match="row 4: sentence is empty"):
        read(frame).subset([3, 0]).items("sentence")


@pytest.mark.parametrize("mark", [".", "NA", "NaN", "#N/A"])
def test_a_missing_label_makes_no_group(mark):
    cells = ["null", mark, "nan", mark]
    table = read_table(pd.DataFrame({"story": cells, "word": cells}), required=())
    assert table.labels("story") == ["null", "", "nan", ""]
    assert table.items("word") == cells
    with pytest.raises(WuglabError, match=r"row 2: .*2 of 4 rows.*--where 'story!="):
        table.items("word,story")


@pytest.mark.parametrize(
    "pair", [("Hard", "hard"), ("2", "2.0"), ("02", "2"), ("a  b", "a b"), ("a", "a ")]
)
def test_lookalike_labels_are_named(tmp_path, pair):
    path = tmp_path / "t.csv"
    pd.DataFrame({"sentence": "A.", "list": pair, "block": pair}).to_csv(path, index=False)
    with pytest.warns(WuglabWarning, match=f"list in t.csv has {pair[0]!r} and {pair[1]!r}"):
        table = read_table(path)
    with pytest.warns(WuglabWarning, match=f"block in t.csv has {pair[0]!r} and {pair[1]!r}"):
        assert table.items("block") == [label.strip() for label in pair]


@pytest.mark.filterwarnings("error")
def test_labels_that_really_differ_get_no_warning():
    labels = ["1", "-1", "10", "1.1", "1e1", "+wh", "-wh", "9" * 20, "9" * 19 + "8"]
    assert read_table(pd.DataFrame({"item": labels}), required=()).items("item") == labels


def test_extend_repeats_inputs_and_moves_clashes_aside(frame):
    table = read(frame, where=["cond=a"]).with_columns(row=["x", "y"], input_row=0)
    with pytest.warns(WuglabWarning) as caught:
        result = table.extend([1, 1, 0], {"Cond": [0.1, 0.2, 0.3]})
    assert len(caught) == 2
    assert result["row"].tolist() == [3, 3, 1]
    assert result["input_input_row"].tolist() == ["y", "y", "x"]
    assert result["input_Cond"].tolist() == ["a"] * 3
    assert result["Cond"].tolist() == [0.1, 0.2, 0.3]


def test_checksum_follows_content(frame):
    assert read(frame).checksum != read(frame.replace("B.", "b.")).checksum


def numbers(tmp_path, cells, delimiter):
    path = tmp_path / "n.csv"
    path.write_text("".join(f'k{delimiter}"{cell}"\n' for cell in ["x", *cells]), encoding="utf-8")
    return read_table(path, required=("x",)).numbers("x").tolist()


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [
        (["1,5", "−2", "NA", ""], ";", [1.5, -2, math.nan, math.nan]),
        (["1,234", "2,5"], ",", [1.234, 2.5]),
        (["1,234", "2.5"], ",", [1234, 2.5]),
        (["1,234"], ";", [1.234]),
        (["212", "."], ";", [212, math.nan]),
        (["1.234,5", "1 000"], ";", [1234.5, 1000]),
        (["1.234", "0.125"], ";", [1.234, 0.125]),
    ],
)
def test_numbers(tmp_path, cells, delimiter, values):
    assert numbers(tmp_path, cells, delimiter) == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize(
    ("cells", "delimiter", "message"),
    [
        (["5", "1,234"], ",", "row 2.*decimals or thousands"),
        (["5", "1.234"], ";", "row 2.*decimals or thousands"),
        (["5", "about 6"], ",", "row 2.*'about 6', not a number"),
        (["1_0"], ",", "not a number"),
        (["inf"], ",", "not a number"),
    ],
)
def test_a_doubtful_number_is_never_guessed(tmp_path, cells, delimiter, message):
    with pytest.raises(WuglabError, match=message):
        numbers(tmp_path, cells, delimiter)
