import re

import openpyxl
import pandas as pd
import pytest
from command_line import run_wuglab

import wuglab

CODE = ["=1+1", "<script>", "</script>", "{{x}}", "[bold]", "<|endoftext|>", "@SUM(A1)", "{=A1}"]
TYPED = ["None", "null", "NA", "true", '"Stop', "007", "1.10", "7-9", "12", "a\nb", "Zoë, 東京"]


def write(frame, path):
    """`mark` needs no model, and passes the other columns through."""
    wuglab.mark(frame.assign(sentence="Go."), role={"verb": 1}, out=path)


@pytest.mark.filterwarnings("ignore:A spreadsheet would run")
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_text_comes_back_as_it_was_written(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write(pd.DataFrame({"text": CODE + TYPED, "x": 0.1 + 0.25}), path)
    table = wuglab.table(path, columns=["text"], numbers=["x"])
    assert table["text"].tolist() == CODE + TYPED
    assert set(table["x"]) == {0.35}
    assert sorted(tmp_path.iterdir()) == [path, tmp_path / f"{path.name}.run.json"]


@pytest.mark.filterwarnings("error")
def test_a_workbook_holds_code_as_text_and_missing_as_empty(tmp_path):
    frame = pd.DataFrame({"=head": CODE, "x": [1.5, *[float("nan")] * 7], "ok": True})
    write(frame, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [sheet[place].value for place in ("B2", "B3", "C2")] == [1.5, None, True]


@pytest.mark.parametrize("cell", ["=1+1", "+animate", "-wh", "@SUM(A1)", "-1+2"])
def test_csv_stays_verbatim_and_points_to_xlsx(tmp_path, capsys, cell):
    (tmp_path / "in.csv").write_text(f"condition,sentence\n{cell},Go\n")
    assert run_wuglab(["mark", tmp_path / "in.csv", "--role", "verb=1"]) == 0
    out, err = capsys.readouterr()
    assert out == f"condition,sentence\n{cell},{{verb:Go}}\n"
    assert re.search(r"as a formula.*\.xlsx", err)


@pytest.mark.filterwarnings("error")
def test_negative_numbers_and_dashes_are_no_formulas(tmp_path):
    write(pd.DataFrame({"x": ["-1", "-0,5", "-1e-3", "-", "--", "+2"]}), tmp_path / "a.csv")


def test_what_a_workbook_cannot_hold_goes_to_csv_and_the_old_file_stays(tmp_path):
    (path := tmp_path / "out.xlsx").write_text("old")
    with pytest.warns(wuglab.WuglabWarning, match=r"too large for a workbook.*out\.xlsx\.csv"):
        write(pd.DataFrame({"x": ["a" * 40_000]}), path)
    assert path.read_text() == "old"
    assert pd.read_csv(f"{path}.csv")["x"].item() == "a" * 40_000


def test_stimuli_that_a_workbook_cannot_hold_are_not_exported(tmp_path, capsys):
    rows = wuglab.stimuli("context-priming").groupby(["overlap", "structure"]).head(2)
    rows.assign(note="a" * 40_000).to_csv(tmp_path / "in.csv", index=False)
    flags = ["--stimuli", tmp_path / "in.csv", "--export-stimuli", tmp_path / "out.xlsx"]
    assert run_wuglab(["study", "context-priming", *flags]) == 1
    assert "Write it as .csv" in capsys.readouterr().err
    assert not (tmp_path / "out.xlsx").exists()
