import json
import re
import subprocess
import sys

import altair as alt
import numpy as np
import pandas as pd
import pytest
from made_runs import run_with_chart, small_run

import wuglab
from wuglab import WuglabError

ROWS = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1.5, 0.5, 4.5, 3.5]})


def scatter(rows):
    frame = pd.DataFrame({"x": np.arange(rows), "y": np.arange(rows) % 7})
    return alt.Chart(frame).mark_circle().encode(x="x", y="y")


@pytest.mark.parametrize(
    ("suffix", "start"),
    [(".svg", b"<svg"), (".PDF", b"%PDF"), (".png", b"\x89PNG"), (".json", b"{")],
)
def test_the_suffix_chooses_the_format(tmp_path, suffix, start):
    wuglab.fit(ROWS, "y ~ x", plot=tmp_path / "new" / f"figure{suffix}")
    assert (tmp_path / "new" / f"figure{suffix}").read_bytes().startswith(start)


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(WuglabError, match=r"Use \.svg, \.pdf"):
        wuglab.fit(ROWS, "y ~ x", plot=tmp_path / "figure.docx")


def stored_specification(chart, folder):
    return json.loads((run_with_chart(chart, folder).folder / "figures/f.vl.json").read_text())


def test_more_than_5000_rows_are_drawn(tmp_path):
    run = run_with_chart(scatter(5001), tmp_path)
    assert (tmp_path / "figures/f.svg").read_text().count('aria-roledescription="circle"') == 5001
    (rows,) = run.figures["f"].to_dict(validate=False)["datasets"].values()
    assert len(rows) == 5001


def test_the_callers_altair_settings_neither_leak_in_nor_change(tmp_path):
    chart = scatter(3)
    plain = stored_specification(chart, tmp_path / "plain")
    with alt.theme.enable("dark"), alt.data_transformers.enable("default", max_rows=2):
        assert stored_specification(chart, tmp_path / "dark") == plain
        assert (alt.theme.active, alt.data_transformers.options) == ("dark", {"max_rows": 2})
    assert chart.config is alt.Undefined
    assert plain["config"]["range"]["category"] == wuglab.charts.PALETTE


def test_labels_are_short_unless_that_would_confuse_two_models():
    models = ["EleutherAI/pythia-70m@refs/pr/1", "/data/tuned/", "a/gpt2", "b/gpt2", "c/bert"]
    grid = re.search("model by model.*?</table>", small_run(*models)._repr_html_(), re.DOTALL)[0]
    labels = re.findall(r">([^<>]+)</th>", grid)[1:]
    assert labels == ["pythia-70m@refs/pr/1", "tuned", "a/gpt2", "b/gpt2", "bert"]


def test_a_missing_number_is_null_in_the_specification(tmp_path):
    rows = alt.Data(values=[{"x": float("nan")}, {"x": float("inf")}, {"x": 1.5}])
    spec = stored_specification(alt.Chart(rows).mark_point().encode(x="x:Q"), tmp_path)
    (values,) = spec["datasets"].values() if "datasets" in spec else [spec["data"]["values"]]
    assert [row["x"] for row in values] == [None, None, 1.5]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits virtual memory")
def test_under_a_limit_on_virtual_memory_a_run_keeps_its_tables_and_is_drawn_later(tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"item": np.arange(60) // 3, "x": random.normal(size=60)})
    rows.assign(y=rows["x"] + random.normal(size=60)).to_csv(tmp_path / "rows.csv", index=False)
    command = f"{sys.executable} -m wuglab predict rows.csv --response y --predictor x"
    limited = f"ulimit -v 32000000; {command} --baseline 1 --item item -o run"
    done = subprocess.run(["bash", "-c", limited], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "ulimit -v" in done.stderr
    assert (tmp_path / "run/power.csv").is_file()
    assert not list(tmp_path.glob("run/figures/*.svg"))
    wuglab.report(tmp_path / "run")
    assert list(tmp_path.glob("run/figures/*.pdf"))
    assert "Figure 1." in (tmp_path / "run/report.html").read_text()
