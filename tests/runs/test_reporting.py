import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from made_runs import HOSTILE, assert_same_tables, run_of, small_run

from wuglab import WuglabError, WuglabWarning, open_run, report

FORMAT_1 = Path(__file__).parent / "format_1"
MEANS = pd.DataFrame({"model": ["m"], "effect": [1.5]})


def test_a_folder_of_format_1_always_opens_and_reports_without_torch(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old")
    script = (
        "import sys, wuglab; wuglab.report(sys.argv[1]);"
        "assert not {'torch', 'transformers', 'dask', 'distributed'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)
    run = open_run(folder)
    assert run.record["format_version"] == 1
    assert run.tables["accuracy"][["accuracy", "n"]].dtypes.tolist() == ["float64", "int64"]
    assert all(chart.to_dict()["datasets"] for chart in run.figures.values())
    page = (folder / "report.html").read_text()
    assert run.findings[0][:20] in page
    assert page.count('<figure class="chart">') == len(run.figures) > 0


def test_a_run_comes_back_from_its_folder_whole(out, tmp_path):
    run = small_run("a", "bbb", out=out)
    assert {path.relative_to(out).as_posix() for path in out.glob("figures/*")} == {
        f"figures/values.{suffix}" for suffix in ("svg", "pdf", "vl.json")
    }
    page = (out / "report.html").read_bytes()
    (out / "report.html").unlink()
    opened = report(out.rename(tmp_path / "moved"))
    assert (tmp_path / "moved" / "report.html").read_bytes() == page
    assert_same_tables(opened, run)
    assert opened.record == run.record
    assert opened.figures["values"].to_dict() == run.figures["values"].to_dict()


def test_save_writes_the_tables_as_they_are_now_and_never_replaces_unasked(out):
    run = run_of(means=MEANS)
    run.save(out)
    run.tables["means"]["code"] = "007"
    with pytest.raises(WuglabError, match="already holds a run"):
        run.save(out)
    run.save(out, overwrite=True)
    assert_same_tables(open_run(out), run)


def test_a_notebook_shows_findings_charts_and_tables_with_no_script():
    html = small_run()._repr_html_()
    assert "The mean is" in html
    assert html.count("<img") == 1
    assert html.count("<table") == 3  # the claims have a section of their own
    assert "<script" not in html
    assert HOSTILE not in html


def test_only_several_models_get_a_grid_of_verdicts():
    assert "model by model" not in small_run("a")._repr_html_()
    page = small_run("x/a", "x/bbbbb")._repr_html_()
    grid = re.search("model by model.*?</table>", page, re.DOTALL)[0]
    assert re.findall(r">([^<>]+)</th>", grid) == ["claim", "a", "bbbbb"]
    assert re.findall("<span>(.*?)</span>", grid) == ["Values are high.", *["replicated"] * 2]


def test_a_cell_that_a_spreadsheet_would_run_stays_verbatim_with_a_warning(out):
    with pytest.warns(WuglabWarning, match=r"'=1\+1' of words.csv.*xlsx"):
        run_of(out, words=pd.DataFrame({"condition": ["=1+1"]}))
    assert (out / "words.csv").read_text() == "condition\n=1+1\n"


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("run.json", None, "is not a run: it has no run.json"),
        ("run.json", "{", "damaged"),
        ("run.json", '{"format_version": 2}', "format version 2.*Upgrade wuglab"),
        ("run.json", '{"format_version": 1, "status": "finished"}', "not as the run wrote it"),
        ("trials.csv", None, r"trials\.csv is not as the run wrote it"),
        ("means.csv", "model,effect\nm,much\n", r"means\.csv is not as the run wrote it"),
        ("means.csv", "effect,model\n1,2\n", r"means\.csv is not as the run wrote it"),
        ("means.csv", "model,effect\n", r"means\.csv is not as the run wrote it"),
    ],
)
def test_a_folder_that_cannot_be_opened_says_why(out, file, content, message):
    run_of(out, means=MEANS, trials=MEANS)
    (out / file).unlink()
    if content is not None:
        (out / file).write_text(content)
    with pytest.raises(WuglabError, match=message):
        report(out)


def test_a_comparison_sets_settings_verdicts_and_numbers_side_by_side(tmp_path):
    one = small_run("aaaa", "bbbbb", lr=0.1, out=tmp_path / "one")
    two = small_run("aaaa", "bbbbb", mean=-5, lr=0.2, out=tmp_path / "two")
    report(tmp_path / "one", tmp_path / "two", out=tmp_path / "both")
    both = open_run(tmp_path / "both")
    assert both.tables["differences"].to_numpy().tolist() == [["lr", "0.1", "0.2"]]
    assert both.tables["verdicts"][["model", "one", "two"]].to_numpy().tolist() == [
        ["aaaa", "replicated", "reversed"],
        ["bbbbb", "replicated", "reversed"],
    ]
    means = both.tables["means_by_run"]
    assert means["one"].tolist() == one.tables["means"]["effect"].tolist()
    assert means["two"].tolist() == two.tables["means"]["effect"].tolist()
    assert both.findings[0] == "These differ between the runs: lr."
    assert all("the verdict is" in sentence for sentence in both.answer[:2])
    assert (tmp_path / "both" / "figures" / "means.pdf").exists()


def test_runs_are_lined_up_by_their_keys_and_a_missing_row_stays_missing(tmp_path):
    def heads(relations, layers, scores):
        return pd.DataFrame({"model": "m", "relation": relations, "layer": layers, "score": scores})

    first = run_of(tmp_path / "a" / "run", heads=heads(["obj", "det"], [7, 1], [0.8, 0.9]))
    second = run_of(tmp_path / "b" / "run", heads=heads(["amod", "obj"], [2, 3], [0.5, 0.6]))
    both = report([first, second])
    assert json.loads(both.tables["heads_by_run"].to_json(orient="values")) == [
        ["obj", 0.8, 0.6],
        ["det", 0.9, None],
        ["amod", None, 0.5],
    ]
    assert "“obj”, where score is 0.60 in b/run and 0.80 in a/run" in both.findings[-1]


def test_runs_of_one_number_each_are_compared_too():
    both = report(run_of(means=MEANS), run_of(means=MEANS.assign(model="n", effect=2.5)))
    assert both.tables["means_by_run"].shape == (1, 3)
    assert "means" in both.figures


def test_a_comparison_never_replaces_what_it_compares(tmp_path):
    one = run_of(tmp_path / "one", a=pd.DataFrame({"x": [1.5]}))
    two = run_of(tmp_path / "two", b=pd.DataFrame({"x": [1.5]}))
    with pytest.raises(WuglabError, match="one of the runs to compare"):
        report(one, two, out=tmp_path / "one", overwrite=True)
    with pytest.raises(WuglabError, match="given twice"):
        report(one, tmp_path / "one")


def test_runs_of_different_commands_have_nothing_to_compare():
    tuning = Path(__file__).parents[1] / "release_0_1_0/runs/tune"
    assert "no table in common" in report(FORMAT_1, tuning).findings[-1]


def drawn(run, figure):
    (data,) = run.figures[figure].to_dict(validate=False)["datasets"].values()
    return pd.DataFrame(data)


def test_a_comparison_of_runs_draws_checkpoints_along_their_steps():
    def run(**accuracies):
        models = [f"lab/m@{step}" for step in accuracies]
        table = {"model": models, "suite": "s", "accuracy": accuracies.values(), "low": 0.1}
        return run_of(accuracy=pd.DataFrame(table).assign(high=0.9))

    apart = drawn(report(run(step9=0.5), run(step80=0.75)), "accuracy")
    assert apart.iloc[:, 1:].to_numpy().tolist() == [[9, 0.5, 0.1, 0.9], [80, 0.75, 0.1, 0.9]]
    alike = report(run(step1=0.2, step2=0.3), run(step1=0.4, step2=0.5))
    lines = drawn(alike, "accuracy").groupby("run")["estimate"].agg(list)
    assert lines.tolist() == [[0.2, 0.3], [0.4, 0.5]]
