import math
import tempfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from made_runs import run_of
from made_studies import new_study

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=6)
AWKWARD = st.sampled_from(["", " ", "007", "NA", "nan", "None", "1.10", '"Stop', "a\rb", "a\r\nb"])


def round_trip(frame):
    run = run_of()
    run.tables["t"] = frame
    with tempfile.TemporaryDirectory() as folder:
        return wuglab.open_run(run.save(folder)).tables["t"]


@settings(max_examples=4)  # each makes a run, so each is a long column
@given(st.lists(st.none() | AWKWARD | TEXT, min_size=60))
@example([])
@example([None])
@example(["", None, " ", ""])
def test_text_comes_back_as_typed_and_missing_stays_missing(cells):
    back = round_trip(pd.DataFrame({"word": pd.Series(cells, dtype=str)}))
    assert [None if pd.isna(cell) else cell for cell in back["word"]] == cells


@settings(max_examples=4)
@given(
    st.lists(
        st.tuples(st.floats(), st.floats(width=32), st.integers(-(2**63), 2**63 - 1)), min_size=60
    )
)
def test_numbers_come_back_bit_for_bit(rows):
    frame = pd.DataFrame(rows, columns=["double", "single", "whole"])
    frame = frame.astype({"double": "float64", "single": "float32", "whole": "int64"})
    pd.testing.assert_frame_equal(round_trip(frame), frame, check_exact=True)


def test_every_kind_of_column_keeps_its_type():
    frame = pd.DataFrame(
        {
            "flag": [True, False, True],
            "maybe": pd.array([True, None, False], dtype="boolean"),
            "count": pd.array([2**60 + 1, None, 3], dtype="Int64"),
            "share": pd.array([0.1, None, 3], dtype="Float64"),
            "small": np.array([1, 2, 3], dtype="uint8"),
            "level": pd.Categorical(["NA", None, ""], ["z", "NA", ""], ordered=True),
            "layer": pd.Categorical([3, None, 1], [3, 2, 1]),
            "string": pd.array(["007", None, "x"], dtype="string"),
            "day": pd.to_datetime(["2020-01-02", None, "2021-03-04"]),
            "": ["a", "b", "c"],
            "a,b\n": [math.inf, -math.inf, math.nan],
        }
    )
    pd.testing.assert_frame_equal(round_trip(frame), frame, check_exact=True)
    pd.testing.assert_frame_equal(round_trip(frame.iloc[:0]), frame.iloc[:0])


def test_columns_of_objects_get_one_type():
    frame = pd.DataFrame({"flag": [True, None], "n": [1, None], "mixed": [1, "a"]}, dtype=object)
    back = round_trip(frame.set_axis([5, 5]))
    assert back.dtypes.astype(str).tolist() == ["boolean", "Int64", "str"]
    assert back["mixed"].tolist() == ["1", "a"]


def test_the_csv_is_plain(out):
    frame = pd.DataFrame({"item": ["007", "a,b"], "x": [0.1, math.nan], "ok": [True, False]})
    run_of(out, t=frame)
    assert (out / "t.csv").read_bytes() == b'item,x,ok\n007,0.1,True\n"a,b",,False\n'


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:45] + b"????" + b[49:]])
def test_a_damaged_unit_is_measured_again(causal, out, damage):
    study, calls = new_study(), []

    @study.measure
    def scores(model):
        calls.append(1)
        return pd.DataFrame({"x": range(99)})

    how = {"out": out, "keep_measurements": True}
    for _ in range(2):
        wuglab.study(study, causal, **how)
    assert len(calls) == 1
    (unit,) = (out / ".wuglab" / "units").iterdir()
    unit.write_bytes(damage(unit.read_bytes()))
    assert wuglab.study(study, causal, **how).tables["scores"]["x"].sum() == 4851
    assert len(calls) == 2
