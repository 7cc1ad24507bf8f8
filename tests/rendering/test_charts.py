import re

import numpy as np
import pandas as pd
import pytest
import vl_convert

from wuglab import charts


def test_means_and_intervals_are_those_of_each_group_and_skip_what_is_missing():
    frame = pd.DataFrame(
        {"model": "org/m", "condition": list("bbbbaa"), "y": [1, 2, 3, np.nan, 5, 5]}
    )
    spec = charts.means(frame, x="condition", y="y", y_title="Y", column="model").to_dict(
        validate=False
    )
    (rows,) = spec["datasets"].values()
    first = next(row for row in rows if row["part_"] == "mean")
    assert (first["model"], first["condition"], first["n_"]) == ("m", "b", 3)
    assert [first[key] for key in ("low_", "y", "high_")] == pytest.approx(
        [2 - 4.302653 / 3**0.5, 2, 2 + 4.302653 / 3**0.5]
    )
    svg = vl_convert.vegalite_to_svg(spec)
    assert svg.count('aria-roledescription="circle"') == 5
    assert re.findall(r">([ab])</text>", svg) == ["b", "a"]


def test_a_diverging_heat_map_is_white_at_zero_and_labels_no_missing_cell():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": "a", "effect": [0, 2.5, np.nan]})
    chart = charts.heat_map(frame, x="x", y="y", value="effect", diverging=True, labels=".2f")
    svg = vl_convert.vegalite_to_svg(chart.to_dict(validate=False))
    assert 'fill="rgb(247, 247, 247)"' in svg
    assert re.findall(r">(\d\.\d\d|NaN|null)</text>", svg) == ["0.00", "2.50"]


def test_intervals_stay_beside_their_labels_in_panels_of_different_spacing():
    rows = pd.DataFrame({"panel": list("abbb"), "analysis": list("wxyz"), "estimate": 1.0})
    chart = charts.intervals(rows.assign(low=0.0, high=2.0), group="panel")
    svg = vl_convert.vegalite_to_svg(chart.to_dict(validate=False))
    dots = re.findall(
        r'roledescription="(?:circle|point)" transform="translate\([^,]+,([^)]+)', svg
    )
    labels = re.findall(r'translate\([^,]+,([^)]+)\)"[^>]*>[wxyz]</text>', svg)
    assert len(dots) == 4
    assert np.ptp(np.array(dots, float) - np.array(labels, float)) < 1.5


def test_the_ends_of_a_colour_bar_have_their_true_values():
    cells = pd.DataFrame({"a": ["x", "y"], "b": "z", "effect": [0.73, -0.42]})
    chart = charts.heat_map(cells, x="a", y="b", value="effect", diverging=True)
    svg = vl_convert.vegalite_to_svg(chart.to_dict())
    assert ">0.73<" in svg and ">−0.73<" in svg and ">1<" not in svg
