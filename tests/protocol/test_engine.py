import shutil
from typing import Literal

import pytest
from made_runs import assert_same_tables
from made_studies import ITEMS, new_study

import wuglab

HELPER = "SCALE = 1\n"
STUDY = """import wuglab
from helper import SCALE

study = wuglab.Study("mine", question="?", materials=wuglab.Materials("items.csv"))

def scaled(frame):
    return frame.assign(y=SCALE * frame["surprisal"])

@study.measure(by="condition")
def scores(model, items):
    return scaled(wuglab.surprisal(items, model, by="sentence"))

@study.table
def means(scores):
    return scores.groupby("model")[["y"]].mean()
"""


@pytest.fixture
def folder(tmp_path):
    ITEMS.to_csv(tmp_path / "items.csv", index=False)
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "study.py").write_text(STUDY)
    return tmp_path


def test_an_edit_is_refused_by_name_unless_the_user_keeps_the_measurements(folder, causal, caplog):
    first = wuglab.study(folder, causal, out=folder / "run")
    (folder / "study.py").write_text(STUDY.replace(".mean()", ".sum()"))
    message = r"study\.py has changed.*--overwrite.*--keep-measurements"
    with pytest.raises(wuglab.WuglabError, match=message):
        wuglab.study(folder, causal, out=folder / "run")
    with caplog.at_level("INFO", "wuglab"):
        again = wuglab.study(folder, causal, out=folder / "run", keep_measurements=True)
    assert "Reusing 2 of 2 units" in caplog.text
    assert again.tables["means"]["y"][0] == pytest.approx(8 * first.tables["means"]["y"][0])
    later = wuglab.study(folder, causal, out=folder / "run")
    assert later.record["kept_measurements"] == [f"{folder.name}/study.py has changed"]
    assert "of an earlier run were kept" in (folder / "run" / "report.html").read_text()
    assert not (folder / "__pycache__").exists()


def test_opening_a_run_runs_none_of_its_study(folder, causal):
    wuglab.study(folder, causal, out=folder / "run")
    for place in (folder, folder / "run"):
        (place / "study.py").write_text("raise SystemExit('run')")
    assert len(wuglab.report(folder / "run").tables["scores"]) == len(ITEMS)


def sized_study():
    study = new_study(published_models="an LSTM")

    @study.settings
    class Settings:
        orders: int = wuglab.setting(quick=1, paper=3, least=1)
        form: Literal["a", "b"] = "a"

    def units(items, settings):
        return ({"order": n, "items": items[n:]} for n in range(settings.orders))

    @study.measure(over=units)
    def scores(model, items, unit_seed):
        return wuglab.surprisal(items, model).assign(drawn=unit_seed)

    study.test("surprisal ~ 1", on=scores, claim=wuglab.Claim("So", expect="positive", published=1))
    return study


def test_sizes_units_seeds_and_deviations(causal):
    quick, paper = (wuglab.study(sized_study(), causal, size=size) for size in ("quick", "paper"))
    scores = paper.tables["scores"]
    assert scores.groupby("order")["row"].min().tolist() == [1, 2, 3]
    assert scores["drawn"].nunique() == 3
    assert quick.tables["scores"]["drawn"][0] == scores["drawn"][0]
    other = wuglab.study(sized_study(), causal, seed=1)
    assert other.tables["scores"]["drawn"][0] != scores["drawn"][0]
    assert "--orders set to 1, where the paper had 3" in quick.tables["claims"]["deviations"][0]
    assert "orders" not in paper.tables["claims"]["deviations"][0]
    assert "This is a quick run, with --orders 1 instead of 3" in repr(quick)


@pytest.mark.parametrize("options", [{"orders": 0}, {"orders": "two"}, {"form": "c"}, {"from": 1}])
def test_settings_are_checked(options):
    with pytest.raises(wuglab.WuglabError, match=next(iter(options))):
        wuglab.study(sized_study(), "no-such-model", **options)


def test_the_start_token_reaches_a_measure_that_does_not_pass_it_on(causal):
    scores = wuglab.study(sized_study(), causal, start_token="none").tables["scores"]
    assert scores["surprisal"].isna().equals(scores["position"] == 1)
    assert wuglab.surprisal(ITEMS, causal)["surprisal"].notna().all()


def test_checkpoints_are_drawn_along_training(tmp_path, causal_folder):
    steps = [shutil.copytree(causal_folder, tmp_path / f"m-step{n}") for n in (10, 200)]
    run = wuglab.study(sized_study(), steps)
    assert "Training step" in str(next(iter(run.figures.values())).to_dict())


@pytest.mark.parametrize("path", ["mine", "my study.py"])
def test_a_new_study_runs_as_it_is_and_replaces_nothing(tmp_path, causal, path):
    file = wuglab.new(tmp_path / path)
    run = wuglab.study(tmp_path / path, causal, spillover=1)
    assert run.tables["claims"]["source"].tolist() == ["ours"]
    assert run.record["command"] == f"study {path.removesuffix('.py').replace(' ', '-')}"
    assert "size" not in run.record["settings"]  # so its report has no notice of a quick run
    file.write_text("edited")
    with pytest.raises(wuglab.WuglabError, match="already exists"):
        wuglab.new(tmp_path / path)
    assert file.read_text() == "edited"


def test_the_estimate_of_time_may_follow_the_settings(causal, monkeypatch, caplog):
    study = new_study()
    monkeypatch.setattr(type(causal), "tokens_per_second", lambda self: 1.3)  # a word a second

    @study.settings
    class Settings:
        epochs: int = 1

    @study.measure(passes=lambda settings: {"items": 60 * settings.epochs})
    def scores(model, items):
        return wuglab.surprisal(items, model, by="sentence")

    words = ITEMS["sentence"].str.split().str.len().sum()
    assert 2 <= words < 100
    with caplog.at_level("INFO", "wuglab"):
        for epochs in (1, 60):
            wuglab.study(study, causal, epochs=epochs)
    assert f"about {words} min" in caplog.text
    assert f"about {words}.0 h" in caplog.text


def test_a_network_by_name_or_already_loaded_gives_the_same_run(causal, causal_folder):
    study = new_study()
    study.measure(lambda model, items: wuglab.surprisal(items, model), gives="words")
    by_name = wuglab.study(study, causal_folder)
    assert_same_tables(by_name, wuglab.study(study, causal))
    assert len(by_name.tables["words"]) and by_name.record["models"][0]["kind"] == "causal"
    with pytest.raises(wuglab.WuglabError, match="already loaded"):
        wuglab.study(study, causal, workers=2)
