"""Toy plans run on stand-in models, which can be made to fail, stop or change at any point."""

import errno
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import count

import pandas as pd
import pytest
from internals import execute
from made_responses import small
from made_runs import assert_same_tables, given_study, run_given
from toy_runs import ToyModel, ToySpec, toy_plan

import wuglab
from wuglab import WuglabError, WuglabWarning, open_run, report
from wuglab.runs.worker import Worker

GATED_RUN = """
import functools, sys, toy_runs
from wuglab.runs.execution import execute
hook = functools.partial(toy_runs.wait_at_gate, sys.argv[1] + ".gate")
execute(toy_runs.toy_plan(parts=4, hook=hook), {"out": sys.argv[1]})
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def interrupt(job, part):
    if part == 1:
        raise KeyboardInterrupt


def keep_model(job, part):
    (job.folder / "models" / "tuned").mkdir(parents=True, exist_ok=True)
    (job.folder / "models" / "tuned" / "config.json").write_text("{}")


def test_a_killed_run_holds_the_lock_until_then_and_resumes_to_the_same_tables(out, diary):
    with subprocess.Popen([sys.executable, "-c", GATED_RUN, out]) as process:
        try:
            diary.wait_for("waiting", process.poll)
            with pytest.raises(WuglabError, match="Another run is using"):
                execute(toy_plan(parts=4), {"out": out, "overwrite": True})
        finally:
            process.kill()
    with pytest.raises(WuglabError, match="no finished run"):
        open_run(out)
    diary.clear()
    found = {}
    plan = toy_plan(parts=4, hook=lambda job, part: found.update({part: contents(job.scratch)}))
    resumed = execute(plan, {"out": out})
    assert diary.events() == ["load:m", "start:m:2", "start:m:3"]
    assert list(found[2].values()) == [b"half way"]
    assert not contents(out / ".wuglab" / "scratch")
    assert_same_tables(resumed, execute(toy_plan(parts=4), {}))


def test_a_full_disk_at_any_write_stops_clearly_and_the_run_resumes(tmp_path, monkeypatch, diary):
    expected = execute(toy_plan(parts=2), {})
    for room in count():
        writes, out = count(), tmp_path / str(room)

        def filling(file, writes=writes, room=room):
            if next(writes) >= room:
                os.ftruncate(file, os.fstat(file).st_size // 2)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        diary.clear()
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", filling)
            try:
                execute(toy_plan(parts=2), {"out": out})
                break
            except WuglabError as error:
                assert "The disk is full" in str(error)
        execute(toy_plan(parts=2), {"out": out})
        assert len(diary.events("start")) <= 3  # at most the unit under way is done twice
        assert_same_tables(open_run(out), expected)
    assert room > 10


def test_a_disk_that_fills_inside_a_unit_is_not_the_models_failure(out):
    def fill(job, part):
        raise RuntimeError("I/O error: No space left on device (os error 28)")

    with pytest.raises(WuglabError, match="The disk is full"):
        execute(toy_plan("a", "b", hook=fill), {"out": out})


def test_an_interrupt_says_how_to_go_on(out):
    with pytest.raises(KeyboardInterrupt) as caught:
        execute(toy_plan(hook=interrupt), {"out": out})
    assert "repeat the command" in caught.value.__notes__[0]


def test_a_finished_folder_is_combined_again_and_only_a_damaged_unit_is_redone(out, diary):
    first = execute(toy_plan(), {"out": out})
    (out / "trials.csv").unlink()
    diary.clear()
    execute(toy_plan(), {"out": out})
    assert not diary.events("start")
    next((out / ".wuglab" / "units").iterdir()).write_bytes(b"PK")
    assert execute(toy_plan(), {"out": out}).record["models"][0]["units_done"] == 3
    assert len(diary.events("start")) == 1
    assert_same_tables(open_run(out), first)


@pytest.mark.parametrize("hook", [None, interrupt], ids=["finished", "interrupted"])
@pytest.mark.parametrize(
    ("other", "message"),
    [
        (toy_plan(lr=0.2), "lr was 0.02 and is now 0.2"),
        (toy_plan(), "lr was 0.02 and is now not set"),
        (toy_plan(lr=0.02, seed=1), "seed was 0 and is now 1"),
        (toy_plan(lr=0.02, inputs={"items.csv": "abd"}), "the input items.csv has changed"),
        (toy_plan("n", lr=0.02), "the model m is no longer given; the model n is new"),
        (toy_plan("m", "n", lr=0.02), "the model n is new"),
        (replace(toy_plan(lr=0.02), command="heads"), 'the command was "toy"'),
    ],
)
def test_a_different_run_is_refused_by_name_unless_it_overwrites(out, hook, other, message):
    with suppress(KeyboardInterrupt):
        execute(toy_plan(lr=0.02, hook=hook), {"out": out})
    before = contents(out)
    with pytest.raises(WuglabError, match=f"{message}.*--overwrite"):
        execute(other, {"out": out})
    assert contents(out) == before
    assert_same_tables(execute(other, {"out": out, "overwrite": True}), execute(other, {}))


def test_a_name_that_now_means_another_revision_is_refused(out, monkeypatch):
    execute(toy_plan("a", "b"), {"out": out})
    monkeypatch.setenv("TOY_REVISION", "r2")
    with pytest.raises(WuglabError, match=r'revision of . was "r1" and is now "r2"'):
        execute(toy_plan("a", "b"), {"out": out})


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("", "model.safetensors"),
        ("", "chat_template.jinja"),
        ("", "additional_chat_templates/tools.jinja"),
        ("model.pt", "vocabulary.txt"),
    ],
)
def test_a_changed_model_file_is_refused_but_a_touched_one_is_not(out, tmp_path, name, file):
    (folder := tmp_path / "model").joinpath("additional_chat_templates").mkdir(parents=True)
    model = folder / name
    for each in ("model.pt", file):
        (folder / each).write_bytes(b"one")
    execute(toy_plan(model), {"out": out})
    for each in (file, "README.md"):
        (folder / each).write_bytes(b"one")
    execute(toy_plan(model), {"out": out})
    (folder / file).write_bytes(b"two")
    with pytest.raises(WuglabError, match=rf"the files of the model .* have changed \({file}\)"):
        execute(toy_plan(model), {"out": out})


@pytest.mark.parametrize("checkpoint", [False, True])
def test_a_run_that_failed_before_any_unit_does_not_block_the_corrected_one(out, checkpoint):
    def diverge(job, part):
        if checkpoint:
            (job.scratch / "checkpoint").touch()
        raise WuglabError("The rate is too high.")

    with pytest.raises(WuglabError, match="no model typo"):
        execute(toy_plan("typo"), {"out": out / "deep"})
    assert not out.exists()
    with pytest.raises(WuglabError, match="too high"):
        execute(toy_plan(lr=9, hook=diverge), {"out": out})
    found = []
    execute(toy_plan(lr=1, hook=lambda job, _: found.extend(job.scratch.iterdir())), {"out": out})
    assert not found


def test_an_interrupted_units_checkpoint_is_not_thrown_away_unasked(out):
    def save_and_stop(job, part):
        (job.scratch / "checkpoint").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        execute(toy_plan(lr=1, hook=save_and_stop), {"out": out})
    with pytest.raises(WuglabError, match="lr was 1"):
        execute(toy_plan(lr=2), {"out": out})


def test_a_misspelt_model_can_be_corrected_without_redoing_the_others(out, diary):
    with pytest.warns(WuglabWarning, match="typo failed"):
        execute(toy_plan("a", "typo", parts=1), {"out": out})
    run = execute(toy_plan("a", "b", parts=1), {"out": out})
    assert diary.events("start") == ["start:a:0", "start:b:0"]
    assert not run.record["failed"]


def test_overwriting_with_a_misspelt_model_leaves_the_earlier_run(out):
    execute(toy_plan(), {"out": out})
    before = contents(out)
    with pytest.raises(WuglabError, match="no model typo"):
        execute(toy_plan("typo"), {"out": out, "overwrite": True})
    assert contents(out) == before


def test_overwrite_removes_only_what_the_run_wrote(out):
    execute(toy_plan(hook=keep_model), {"out": out})
    theirs = [out / "items.csv", out / "figures" / "mine.pdf", out / "models" / "mine.txt"]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    execute(toy_plan(), {"out": out})
    (out / "refit.R").write_text("mine")
    with pytest.warns(WuglabWarning, match="kept as refit.edited.R"):
        execute(toy_plan(parts=1), {"out": out, "overwrite": True})
    assert [path.read_text() for path in [*theirs, out / "refit.edited.R"]] == ["mine"] * 4
    assert not (out / "models" / "tuned").exists()


def test_a_folder_of_other_files_is_used_only_when_asked_and_loses_none(out, diary):
    out.mkdir()
    (out / "trials.csv").write_text("mine")
    with pytest.raises(WuglabError, match="files that are not a run's"):
        execute(toy_plan(), {"out": out})
    assert [path.name for path in out.iterdir()] == ["trials.csv"]
    with pytest.raises(WuglabError, match=r"holds trials\.csv, which no run wrote"):
        execute(toy_plan(), {"out": out, "overwrite": True})
    assert (out / "trials.csv").rename(out / "moved.csv").read_text() == "mine"
    execute(toy_plan(), {"out": out})
    assert len(diary.events("start")) == 3


def test_overwrite_refuses_to_replace_its_own_input(out):
    execute(toy_plan(hook=keep_model), {"out": out})
    with pytest.raises(WuglabError, match="is an input of this run"):
        execute(toy_plan(out / "models" / "tuned"), {"out": out, "overwrite": True})
    with pytest.raises(WuglabError, match="is an input of this run"):
        run_given(given_study(), stimuli=out / "trials.csv", out=out, overwrite=True)


@pytest.mark.parametrize(
    "record", [{"name": "another tool's"}, {"format_version": 1, "files": {"../kept": None}}]
)
def test_a_record_that_is_not_a_runs_is_never_acted_on(out, tmp_path, record):
    out.mkdir()
    (tmp_path / "kept").touch()
    (out / "run.json").write_text(json.dumps(record))
    with pytest.raises(WuglabError, match="damaged"):
        execute(toy_plan(), {"out": out, "overwrite": True})
    assert json.loads((out / "run.json").read_text()) == record
    assert (tmp_path / "kept").exists()


def test_saving_never_replaces_what_the_run_was_made_from(out, tmp_path):
    first = execute(toy_plan(hook=keep_model), {"out": out})
    derived = run_given(given_study(), stimuli=out / "trials.csv")
    before = contents(out)
    for run in (derived, report(first, execute(toy_plan(), {}))):
        with pytest.raises(WuglabError, match="is an input of this run"):
            run.save(out, overwrite=True)
    first.save(tmp_path / "copy")
    shutil.rmtree(tmp_path / "copy" / "models")
    (tmp_path / "copy" / "models").symlink_to(out / "models")
    with pytest.raises(WuglabError, match="is an input of this run"):
        report(out, out=tmp_path / "copy", overwrite=True)
    assert contents(out) == before


def test_a_file_that_the_user_adds_during_a_run_is_not_taken_for_the_runs(out):
    def keep_and_note(job, part):
        keep_model(job, part)
        (out / "models").mkdir(exist_ok=True)
        (out / "models" / "notes.txt").write_text("mine")

    execute(toy_plan(hook=keep_and_note), {"out": out})
    execute(toy_plan(), {"out": out, "overwrite": True})
    assert contents(out / "models") == {out / "models" / "notes.txt": b"mine"}


def test_a_users_model_behind_a_link_is_not_removed_for_having_the_right_name(out, tmp_path):
    execute(toy_plan(hook=keep_model), {"out": out})
    (out / "models" / "tuned").rename(tmp_path / "mine")
    (tmp_path / "mine" / "config.json").write_text("mine")
    (out / "models" / "tuned").symlink_to(tmp_path / "mine")
    with pytest.raises(WuglabError, match="which no run wrote"):
        execute(toy_plan(hook=keep_model), {"out": out, "overwrite": True})
    assert contents(tmp_path / "mine") == {tmp_path / "mine" / "config.json": b"mine"}


@pytest.mark.parametrize("package", ["torch", "transformers", "numpy"])
def test_measurements_are_not_mixed_across_versions_of_a_library(out, package):
    with suppress(KeyboardInterrupt):
        execute(toy_plan(hook=interrupt), {"out": out})
    record = json.loads((out / "run.json").read_text())
    record["packages"][package] = "1.0"
    (out / "run.json").write_text(json.dumps(record))
    with pytest.raises(WuglabError, match=f"{package}'s version was .1.0."):
        execute(toy_plan(), {"out": out})


def test_an_earlier_run_stays_whole_until_its_replacement_is_finished(out, diary):
    def fail(job, part):
        raise WuglabError("The rate is too high.")

    first = execute(toy_plan(hook=keep_model), {"out": out})
    before = contents(out)
    with pytest.raises(WuglabError, match="too high"):
        execute(toy_plan(lr=9, hook=fail), {"out": out, "overwrite": True})
    assert contents(out) == before
    with pytest.raises(ZeroDivisionError):
        execute(replace(toy_plan(lr=9), combine=lambda _: 1 / 0), {"out": out, "overwrite": True})
    with pytest.raises(KeyboardInterrupt):
        execute(toy_plan(seed=1, hook=interrupt), {"out": out, "overwrite": True})
    assert before.items() <= contents(out).items()
    assert_same_tables(open_run(out), first)

    diary.clear()
    execute(toy_plan(seed=1), {"out": out})
    execute(toy_plan(seed=1), {"out": out})
    assert diary.events("start") == ["start:m:1", "start:m:2"]
    assert_same_tables(open_run(out), execute(toy_plan(seed=1), {}))
    assert not (out / "models").exists() and not (out / ".wuglab" / "replacement").exists()


def test_a_replacement_in_which_one_model_failed_waits_for_the_corrected_command(out, diary):
    first = execute(toy_plan("a", "b", parts=1), {"out": out})
    with pytest.raises(WuglabError, match=r"no model typo\.\n.*has not been replaced"):
        execute(toy_plan("a", "typo", parts=1, seed=1), {"out": out, "overwrite": True})
    assert_same_tables(open_run(out), first)
    diary.clear()
    assert execute(toy_plan("a", "c", parts=1, seed=1), {"out": out}).record["failed"] == {}
    assert diary.events("start") == ["start:c:0"]


def test_an_overwrite_that_did_nothing_is_no_leave_for_another_command(out):
    def stop(job, part):
        raise KeyboardInterrupt

    execute(toy_plan(), {"out": out})
    with pytest.raises(KeyboardInterrupt):
        execute(toy_plan(lr=1, hook=stop), {"out": out, "overwrite": True})
    with pytest.raises(WuglabError, match="lr was not set and is now 2"):
        execute(toy_plan(lr=2), {"out": out})


def test_steps_that_hold_the_same_weights_are_left_out(out, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(ToyModel, "describe", lambda self: {"revision": self.origin.revision})
    blobs = {"step1": "aa", "step2": "bb", "step3": "bb", "main": "aa"}
    for step, blob in blobs.items():
        (snapshot := tmp_path / "models--lab--m" / "snapshots" / step).mkdir(parents=True)
        (snapshot / "model.safetensors").symlink_to(f"../../blobs/{blob}")

    def plan(steps):
        units = [replace(toy_plan().units[0], model=ToySpec("lab/m", step)) for step in steps]
        return replace(toy_plan(), units=units)

    with pytest.warns(WuglabWarning, match="m@step2, lab/m@step3 hold the same weights"):
        run = execute(plan(blobs), {"out": out})
    assert run.tables["means"]["model"].tolist() == ["lab/m@step1", "lab/m@main"]
    assert not execute(plan(["step1", "step3", "main"]), {"out": out}).record["failed"]


def test_a_settled_run_does_not_stand_once_its_models_name_has_moved(out, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    execute(plan := replace(toy_plan(), settled=True), {"out": out})
    (tmp_path / "models--m" / "refs").mkdir(parents=True)
    (tmp_path / "models--m" / "refs" / "main").write_text("r2")
    monkeypatch.setenv("TOY_REVISION", "r2")
    with pytest.raises(WuglabError, match='revision of m was "r1"'):
        execute(plan, {"out": out})


def test_a_table_that_is_open_in_excel_stops_the_run_before_any_file_goes(out, monkeypatch):
    execute(toy_plan(), {"out": out})
    before, opening = contents(out), os.open

    def as_on_windows(path, flags, *more, **keywords):
        if str(path).endswith("trials.csv"):
            raise PermissionError(errno.EACCES, "in use")
        return opening(path, flags, *more, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", as_on_windows)
        for plan, overwrite in ((toy_plan(), False), (toy_plan(seed=1), True)):
            with pytest.raises(WuglabError, match=r"trials\.csv is open in another program"):
                execute(plan, {"out": out, "overwrite": overwrite})
            assert before.items() <= contents(out).items()
    assert execute(toy_plan(seed=1), {"out": out}).record["settings"]["seed"] == 1


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
def test_a_finished_bundled_study_stands_until_a_file_or_wuglab_changes(
    causal_folder, tmp_path, monkeypatch
):
    how = {"stimuli": small(), "predictor": "bits", "out": tmp_path / "run"}
    first, loads, load = wuglab.study("predictability", causal_folder, **how), [], Worker.describe
    monkeypatch.setattr(Worker, "describe", lambda *given: loads.append(1) or load(*given))
    power = tmp_path / "run" / "power.csv"
    written = power.stat().st_mtime_ns
    again = wuglab.study("predictability", causal_folder, **how)
    assert power.stat().st_mtime_ns == written and again.answer == first.answer and not loads
    pd.testing.assert_frame_equal(again.tables["power"], first.tables["power"])
    power.unlink()
    wuglab.study("predictability", causal_folder, **how)
    written = power.stat().st_mtime_ns
    monkeypatch.setattr("wuglab.runs.record.installation", lambda: "edited")
    with pytest.raises(WuglabError, match="wuglab's own code has changed"):
        wuglab.study("predictability", causal_folder, **how)
    wuglab.study("predictability", causal_folder, **how, keep_measurements=True)
    assert power.stat().st_mtime_ns != written


def test_a_model_that_a_worker_kept_on_its_own_disk_is_not_taken_for_saved(out, monkeypatch):
    monkeypatch.setattr("wuglab.runs.worker.files_under", lambda _: ["models/tuned/config.json"])
    with pytest.raises(WuglabError, match="wrote its model to its own disk"):
        execute(toy_plan(), {"out": out})
