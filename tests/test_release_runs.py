"""Each kind of folder that an earlier release wrote still works."""

import json
import shutil
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
from made_runs import given_study, run_given

import wuglab

RELEASE = Path(__file__).parent / "release_0_1_0"
FINISHED = {
    kind: RELEASE / "runs" / kind for kind in ("heads", "prime", "tune", "study", "comparison")
}
FINISHED["suite"] = Path(__file__).parent / "runs" / "format_1"
SECOND = Path(__file__).parent / "release_0_2_0"
FINISHED |= {f"{folder.name}-0.2.0": folder for folder in sorted((SECOND / "runs").iterdir())}


def copy_of(source, folder):
    return shutil.copytree(source, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.mark.parametrize("kind", FINISHED)
def test_it_opens_whole_reports_and_compares(kind, tmp_path):
    folder = copy_of(FINISHED[kind], tmp_path / kind)
    before, stored = files(folder), json.loads((folder / "run.json").read_text())
    run = wuglab.report(folder)
    assert run.record == stored
    assert list(run.tables) == list(stored["tables"])
    for name, frame in run.tables.items():
        assert frame.to_csv(index=False, lineterminator="\n").encode() == before[f"{name}.csv"]
    assert before.items() <= files(folder).items()

    page = unescape((folder / "report.html").read_text())
    assert page.count('<figure class="chart">') == len(stored["figures"])
    assert run.answer[0] == (stored.get("answer") or stored["findings"])[0]
    assert "(SHA-256)" not in page  # their checksums are not those of the files' bytes
    assert page.index(run.answer[0]) < page.index('<details class="fold"')
    assert all(claim in page for claim in run.tables.get("claims", {}).get("claim", []))

    both = wuglab.report(folder, FINISHED[kind])
    assert both.findings[0].startswith("The runs have the same models")
    assert both.answer[0] in unescape(both._repr_html_())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "source", [*FINISHED.values(), RELEASE / "runs" / "unfinished"], ids=lambda p: p.name
)
def test_overwriting_it_removes_its_files_and_keeps_the_users(source, tmp_path):
    folder = copy_of(source, tmp_path / "run")
    (folder / "run.json").touch()  # as when it was written: the newest file
    earlier = files(folder).keys()
    notes = {(Path(name).parent / "notes.txt").as_posix() for name in earlier}
    for name in notes:
        (folder / name).write_text("mine")
    fresh = run_given(given_study(), out=tmp_path / "fresh").folder
    run_given(given_study(), out=folder, overwrite=True)
    assert files(folder).keys() == files(fresh).keys() | notes
    assert {(folder / name).read_text() for name in notes} == {"mine"}


def test_its_tuned_model_scores_the_same_and_travels_with_a_copy(tmp_path):
    wuglab.open_run(FINISHED["tune"]).save(tmp_path)
    stored = pd.read_csv(RELEASE / "tuned_scores.csv")
    now = wuglab.surprisal(stored[["sentence"]], tmp_path / "models" / "tiny-a", by="sentence")
    assert now["surprisal"].tolist() == pytest.approx(stored["surprisal"].tolist(), abs=1e-3)


def test_its_trained_models_score_the_same_and_travel_with_a_copy(tmp_path):
    wuglab.open_run(SECOND / "runs" / "train").save(tmp_path)
    stored = pd.read_csv(SECOND / "trained_scores.csv")
    assert stored["model"].nunique() == 2
    for name, rows in stored.groupby("model"):
        with pytest.warns(wuglab.WuglabWarning, match="wug"):
            now = wuglab.surprisal(rows[["sentence"]], tmp_path / "models" / name, by="sentence")
        assert now["surprisal"].tolist() == pytest.approx(rows["surprisal"].tolist(), abs=1e-3)


@pytest.mark.parametrize("kind", ["prime", "study-0.2.0"])
def test_it_says_why_it_cannot_be_repeated(kind):
    with pytest.raises(wuglab.WuglabError, match=r"earlier release.*copies of the inputs"):
        wuglab.rerun(FINISHED[kind])


def test_an_unfinished_run_says_so_and_is_not_mixed_with_another_versions(tmp_path, monkeypatch):
    folder = copy_of(RELEASE / "runs" / "unfinished", tmp_path / "run")
    before = files(folder)
    with pytest.raises(wuglab.WuglabError, match="no finished run"):
        wuglab.report(folder)
    monkeypatch.setattr(wuglab, "__version__", "9.0")
    with pytest.raises(wuglab.WuglabError, match=r'version was "0.1.0" and is now "9.0"'):
        wuglab.suite(RELEASE / "pairs.jsonl", FINISHED["tune"] / "models" / "tiny-a", out=folder)
    assert files(folder) == before
