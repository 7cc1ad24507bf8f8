"""`wuglab figure`, and what every figure gets so that it can be read without colour.

Only wuglab's `lettering` can say where an SVG's text lies without a browser, which is too slow.
"""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest
from command_line import run_wuglab
from legibility import clipped, told_by_colour_alone
from made_runs import run_with_chart
from PIL import Image
from vl_convert import vegalite_to_svg

import wuglab
from wuglab import WuglabError
from wuglab.rendering.lettering import collisions, text_lines

TESTS = Path(__file__).parents[1]
OLD_RUN = TESTS / "release_0_1_0/runs/prime"
LONG = "the same structure, with other words, in a sentence that goes on for longer than any other"
KINDS = ["a=b", "that, filled", 'x"\\']


def specification(chart):
    return run_with_chart(chart).figures["f"].to_dict(validate=False)


@pytest.fixture(scope="module")
def means(tmp_path_factory):
    """Three kinds side by side, whose means are 0, 10 and 20."""
    cells = [(p, x, k) for p in ("left", "right") for x in ("one", "two") for k in KINDS] * 2
    rows = pd.DataFrame(cells, columns=["panel", "x", "kind"])
    rows["y"] = 10 * rows["kind"].map(KINDS.index) + rows.index // 12
    path = tmp_path_factory.mktemp("figure") / "means.json"
    chart = wuglab.charts.means(rows, x="x", y="y", color="kind", column="panel")
    path.write_text(json.dumps(specification(chart)))
    return path


def drawn(source, tmp_path, *name, **how):
    return wuglab.figure(source, *name, out=tmp_path / "f.svg", **how).read_text(encoding="utf-8")


def places(svg):
    return {line.text: line.corners.mean(axis=0) for line in text_lines(svg)}


def marks(svg, kind):
    return ElementTree.fromstring(svg).findall(f".//*[@aria-roledescription='{kind}']")


@pytest.mark.parametrize(("width", "points"), [(60, 7), (170, 9)])
def test_the_file_has_the_width_and_its_text_has_the_size(means, tmp_path, width, points):
    svg = drawn(means, tmp_path, width=width, font_size=points, font="liberation sans")
    root = ElementTree.fromstring(svg)
    assert root.get("width") == f"{width}mm"
    left, _, units, _ = map(float, root.get("viewBox").split())
    (size,) = set(re.findall(r'font-size="([\d.]+)px"', svg))
    assert float(size) * width / units * 72 / 25.4 == pytest.approx(points, 1e-4)
    assert set(re.findall(r'font-family="(.*?)"', svg)) == {"'Liberation Sans'"}
    assert -2 < left <= 0  # the chart fills the width
    assert not clipped(svg) and not collisions(text_lines(svg))
    is_stacked = places(svg)["left"][1] != places(svg)["right"][1]
    assert is_stacked == (width == 60)


def test_each_format_has_the_width_and_states_its_resolution(tmp_path):
    for suffix in (".pdf", ".png", ".TIFF"):
        how = {"width": 85, "dpi": 300, "greyscale": suffix == ".TIFF"}
        path = wuglab.figure(OLD_RUN, "matrix", out=tmp_path / f"f{suffix}", **how)
        if suffix == ".pdf":
            points = re.search(rb"/MediaBox \[0 0 ([\d.]+)", path.read_bytes())[1]
            assert float(points) == pytest.approx(85 / 25.4 * 72, abs=0.01)
            continue
        with Image.open(path) as picture:
            assert (picture.width, picture.mode) == (1004, "L" if how["greyscale"] else "RGB")
            assert float(picture.info["dpi"][0]) == pytest.approx(300, abs=0.01)


def test_the_width_that_a_refusal_names_is_enough(tmp_path):
    with pytest.raises(WuglabError, match=r"does not fit in 20 mm .* It needs \d+ mm") as refusal:
        drawn(OLD_RUN, tmp_path, "matrix", width=20)
    assert not list(tmp_path.iterdir())
    needed = int(re.search(r"needs (\d+)", str(refusal.value))[1])
    svg = drawn(OLD_RUN, tmp_path, "matrix", width=needed)
    assert not clipped(svg) and not collisions(text_lines(svg))


def test_labels_and_order_change_and_each_mean_stays_with_its_condition(means, tmp_path, capsys):
    labels = ["--label", "a=b=<First>", "--label", "y=Bits", "--label", "right=Later"]
    order = ["--order", f"{KINDS[2]},that, filled,two,Later"]
    out = tmp_path / "f.svg"
    assert run_wuglab(["figure", str(means), "-o", str(out), *labels, *order]) == 0
    assert capsys.readouterr().out == f"Wrote {out}.\n"
    at = places(svg := out.read_text())
    assert "Bits" in at and not {"a=b", "y", "right"} & at.keys()
    assert at[KINDS[2]][0] < at[KINDS[1]][0] < at["<First>"][0]
    assert at["two"][0] < at["one"][0] and at["Later"][0] < at["left"][0]
    centres = [m for m in marks(svg, "point") if re.search("x: one.*mean", m.get("aria-label"))][:3]
    centres.sort(key=lambda mark: float(re.search(r"\((.*),", mark.get("transform"))[1]))
    values = [re.search(r"mean: ([\d.]+)", mark.get("aria-label"))[1] for mark in centres]
    assert values == ["20.5", "10.5", "0.5"]


def test_reordered_panels_keep_their_axis_at_the_bottom(tmp_path):
    rows = pd.DataFrame({"group": ["p", "q"], "analysis": "a", "estimate": [1.0, 2.0]})
    run = run_with_chart(wuglab.charts.intervals(rows, group="group"))
    at = places(drawn(run, tmp_path, "f", order=["q"]))
    assert at["q"][1] < at["p"][1] < at["Estimate"][1]


def test_a_label_can_be_given_as_other_renamings_leave_it(means, tmp_path):
    svg = drawn(means, tmp_path, label={"filled": "Full", "that, Full": "Both"})
    assert "Both" in places(svg) and "that, Full" not in places(svg)


def test_a_long_label_is_whole_and_is_wrapped_to_fit(tmp_path):
    chart = wuglab.charts.intervals(pd.DataFrame({"analysis": [LONG, "b"], "estimate": [1, 2]}))
    spec = specification(chart)
    assert LONG in places(svg := vegalite_to_svg(spec)) and not clipped(svg)
    assert clipped(svg.replace('viewBox="0', 'viewBox="20'))
    spec["config"]["axis"]["labelLimit"] = 420  # as in earlier releases
    assert clipped(vegalite_to_svg(spec))
    (tmp_path / "f.json").write_text(json.dumps(spec))
    narrow = drawn(tmp_path / "f.json", tmp_path, width=85)
    assert LONG in " ".join(line.text for line in text_lines(narrow))
    assert not clipped(narrow) and not collisions(text_lines(narrow))


def test_conditions_differ_in_shape_dash_and_grey_under_one_legend(tmp_path):
    rows = pd.DataFrame({"x": np.arange(9.0), "y": np.arange(9) % 4, "kind": list("abc") * 3})
    chart = wuglab.charts.trend(rows, x="x", y="y", color="kind")
    assert told_by_colour_alone(chart.to_dict()) == ["kind"]
    once = run_with_chart(chart).figures["f"]
    spec = once.to_dict(validate=False)
    assert not told_by_colour_alone(spec)
    assert specification(once)["layer"] == spec["layer"]
    (tmp_path / "f.json").write_text(json.dumps(spec))
    svg = drawn(tmp_path / "f.json", tmp_path, greyscale=True)
    assert len(marks(svg, "legend")) == 1
    assert len({mark.get("d") for mark in marks(svg, "point")}) == 3
    for style in ("stroke", "stroke-dasharray"):
        assert len({mark.get(style) for mark in marks(svg, "line mark")}) == 3
    paints = set(re.findall(r' (?:fill|stroke)="(.*?)"', svg)) - {"none", "transparent", "white"}
    assert all(re.fullmatch(r"rgb\((\d+),\1,\1\)", paint) for paint in paints)


def test_lines_with_dots_keep_a_legend_of_dashes_when_drawn_again():
    rows = pd.DataFrame({"x": [1, 2, 1, 2], "y": [1, 2, 3, 4], "kind": list("aabb")})
    chart = alt.Chart(rows).mark_line(point=True).encode(x="x", y="y", color="kind")
    once = run_with_chart(chart).figures["f"]
    spec = once.to_dict(validate=False)
    assert specification(once)["encoding"] == spec["encoding"]
    (legend,) = marks(vegalite_to_svg(spec), "legend")
    assert len({each.get("stroke-dasharray") for each in legend.iter()} - {None}) == 2


def test_a_filtered_condition_stays_out_of_the_legend():
    rows = pd.DataFrame({"x": [1, 2, 3], "kind": ["a", "b", "filler"]})
    chart = alt.Chart(rows).mark_circle().encode(x="x", color="kind")
    svg = vegalite_to_svg(specification(chart.transform_filter(alt.datum.kind != "filler")))
    assert "filler" not in places(svg)


def test_a_heat_map_stripes_its_negative_cells():
    rows = pd.DataFrame({"x": list("abc"), "y": "r", "v": [1.0, -1.0, 0.0]})
    svg = vegalite_to_svg(
        specification(
            wuglab.charts.heat_map(rows, x="x", y="y", value="v", diverging=True, cell=20)
        )
    )
    stripes = re.findall(
        r'<line transform="translate\((.*?)\)" x2="20" y2="-20" stroke="white', svg
    )
    assert stripes == ["20,20"]
    assert "(striped: below 0)" in places(svg)


def test_without_a_name_the_figures_are_listed(capsys):
    assert run_wuglab(["figure", str(OLD_RUN)]) == 0
    names = [line.partition(":")[0] for line in capsys.readouterr().out.splitlines()]
    assert names == list(wuglab.figure(wuglab.open_run(OLD_RUN))["figure"])
    assert names == list(wuglab.open_run(OLD_RUN).figures)


@pytest.mark.parametrize(
    ("how", "problem"),
    [
        ({"font": "No Such Font"}, "'No Such Font' is not installed"),
        ({"font": 'x"/>'}, "is not installed"),
        ({"name": None}, "No figure was named. The figures are: .*matrix"),
        ({"name": "other"}, "There is no figure 'other'"),
        ({"label": ["activ=A"]}, "no label 'activ'. Its labels are .*'active'"),
        ({"label": ["active=passive=P"]}, "names two labels"),
        ({"label": ["active"]}, "takes OLD=NEW"),
        ({"order": "passive,x"}, "no category 'x' to put in order. It has 'active'"),
        ({"width": float("nan")}, "--width must be between"),
        ({"dpi": 4800, "font_size": 20}, "Lower --dpi"),
        ({"out": "f.jpg"}, r"Use \.pdf"),
        ({"out": None}, "Name a file"),
        ({"run": TESTS / "release_0_1_0/functions.json"}, "is not a figure"),
    ],
)
def test_refusals(how, problem, tmp_path):
    with pytest.raises(WuglabError, match=problem):
        wuglab.figure(**{"run": OLD_RUN, "name": "matrix", "out": tmp_path / "f.png"} | how)
    assert not list(tmp_path.iterdir())


def test_the_runs_own_files_are_never_replaced(tmp_path):
    folder = wuglab.open_run(OLD_RUN).save(tmp_path)
    with pytest.raises(WuglabError, match="is an input"):
        wuglab.figure(folder, "matrix", out=folder / "figures/matrix.svg")


def test_a_damaged_figure_is_refused(means, tmp_path):
    (tmp_path / "f.json").write_text(means.read_text().replace('"layer"', '"layers"'))
    with pytest.raises(WuglabError, match="cannot be drawn"):
        drawn(tmp_path / "f.json", tmp_path)
