"""Toy plans run on stand-in models, which note each load and can be made to fail."""

import gc
import json
import logging
import warnings
import weakref
from dataclasses import replace

import pandas as pd
import pytest
from internals import execute
from toy_runs import ToySpec, complain, toy_plan

import wuglab
from wuglab import WuglabError, WuglabWarning, warn
from wuglab.runs.plan import Outcome, Plan, Unit


def plan_of(units, combine=lambda tables: Outcome([], tables, {}, "")):
    return Plan("toy", "Toy", 0, {}, {}, units, combine)


def test_units_are_joined_in_the_plans_order_and_each_model_loads_once(diary):
    trials = execute(toy_plan("a", "bb", parts=2), {}).tables["trials"]
    assert trials.columns[0] == "model"
    assert trials[["model", "part"]].drop_duplicates().to_numpy().tolist() == [
        ["a", 0],
        ["bb", 0],
        ["a", 1],
        ["bb", 1],
    ]
    assert trials["item"][:4].tolist() == ["007", "NA", "1.10", ""]
    assert diary.events() == [
        *("load:a", "start:a:0", "start:a:1"),
        *("load:bb", "start:bb:0", "start:bb:1"),
    ]


def test_seeds_follow_the_key_and_the_runs_seed_but_not_the_model():
    def seeds(seed):
        found = []
        execute(toy_plan("a", "b", seed=seed, hook=lambda job, part: found.append(job.seed)), {})
        return found

    first = seeds(0)
    assert first[:3] == first[3:]
    assert len({*first, *seeds(1)}) == 6


def test_one_model_is_in_memory_at_a_time_even_after_a_failure():
    models, alive = [], []

    def watch(job, part):
        models.append(weakref.ref(job.model))
        alive.append(len({ref() for ref in models} - {None}))
        if job.model.origin.name == "a":
            raise RuntimeError("out of memory")

    with pytest.warns(WuglabWarning):
        execute(toy_plan("a", "b", "c", hook=watch), {})
    assert alive == [1] * 7


def test_nothing_is_written_without_out_and_kept_models_can_still_be_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    homes = []

    def keep(job, part):
        homes.append(job.folder)
        (job.folder / "models" / "tuned").mkdir(parents=True)
        (job.folder / "models" / "tuned" / "config.json").write_text("{}")

    run = execute(toy_plan(parts=1, hook=keep), {})
    assert run.folder is None
    assert not list(tmp_path.iterdir())
    run.save("first")
    del run
    gc.collect()
    assert not homes[0].exists()
    wuglab.open_run("first").save("second")
    assert (tmp_path / "second/models/tuned/config.json").read_text() == "{}"


def test_a_failing_model_is_left_out_whole_and_the_others_are_kept(out):
    def fail(job, part):
        if (job.model.origin.name, part) == ("bad", 1):
            raise RuntimeError("out of memory")

    with pytest.warns(WuglabWarning) as caught:
        run = execute(toy_plan("typo", "bad", "good", hook=fail), {"out": out})
    assert len(caught) == 2
    assert set(run.tables["trials"]["model"]) == {"good"}
    assert run.record["failed"] == {
        "typo": "There is no model typo.",
        "bad": "RuntimeError: out of memory",
    }
    assert "bad failed and is left out" in (out / "report.html").read_text()


def test_when_every_model_fails_the_first_error_is_raised_as_it_is():
    def fail(job, part):
        raise ZeroDivisionError(job.model.origin.name)

    with pytest.raises(ZeroDivisionError, match="first"):
        execute(toy_plan("first", "second", hook=fail), {})


def test_warnings_reach_the_user_once_and_stay_in_the_notes_after_resuming(out):
    def hook(job, part):
        complain(job, part)
        if job.model.origin.name == "b":
            warn("A word is split.")

    plan = toy_plan("a", "b", hook=hook)
    plan = replace(plan, combine=lambda t, inner=plan.combine: warn("Singular.") or inner(t))
    for _ in range(2):
        with pytest.warns(WuglabWarning) as caught:
            run = execute(plan, {"out": out})
        said = [str(warning.message) for warning in caught]
        assert said == ["The text looks tokenised.", "A word is split.", "Singular."]
        assert run.record["notes"] == ["A note.", said[0], "b: A word is split.", "Singular."]


def test_other_libraries_warnings_pass_through_and_are_not_notes():
    with pytest.warns(FutureWarning):
        run = execute(toy_plan(hook=lambda *_: warnings.warn("x", FutureWarning, 1)), {})
    assert run.record["notes"] == ["A note."]


def test_the_estimate_comes_first_and_covers_only_what_remains(out, caplog):
    def stop(job, part):
        if part == 2:
            raise KeyboardInterrupt

    caplog.set_level(logging.INFO, "wuglab")
    with pytest.raises(KeyboardInterrupt):
        execute(toy_plan(hook=stop), {"out": out})
    assert caplog.messages[0].startswith(
        "Estimated time: about 5 min"
    )  # 3,000 tokens at 10 a second
    caplog.clear()
    execute(toy_plan(), {"out": out})
    assert [message[:27] for message in caplog.messages] == [
        f"Reusing 2 of 3 units in {out}"[:27],
        "Estimated time: about 2 min",
        caplog.messages[2][:27],
    ]
    assert caplog.messages[2].startswith("Unit 3 of 3 done")


def test_a_users_column_named_model_is_kept_and_empty_tables_spoil_no_types():
    full = {"t": pd.DataFrame({"model": ["mine"], "n": [1]})}
    empty = {"t": pd.DataFrame(columns=["model", "n"])}
    units = [
        Unit(ToySpec("m"), (0,), lambda job: empty),
        Unit(ToySpec("m"), (1,), lambda job: full),
    ]
    table = execute(plan_of(units), {}).tables["t"]
    assert table.to_dict("list") == {"model": ["m"], "input_model": ["mine"], "n": [1]}
    assert table["n"].dtype == "int64"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "workers must be at least 1"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
        ({"out": ""}, "empty"),
        ({"out": __file__}, "is a file"),
        ({"out": f"{__file__}/run"}, "cannot write"),
    ],
)
def test_impossible_options_are_refused_before_any_work(options, message, diary):
    with pytest.raises(WuglabError, match=message):
        execute(toy_plan(), options)
    assert not diary.events()


def test_the_record_holds_no_folder_of_this_machine(out, tmp_path):
    (items := tmp_path / "items.csv").touch()
    execute(toy_plan(inputs={str(items): "abc"}, frequency=items, bound=float("inf")), {"out": out})
    text = (out / "run.json").read_text()
    assert str(tmp_path) not in text + (out / "report.html").read_text()
    record = json.loads(text, parse_constant=pytest.fail)
    assert record["format_version"] == 1
    assert record["contents"] == {"items.csv": "abc"}
    assert record["settings"] == {"seed": 0, "parts": 3, "frequency": "items.csv", "bound": "inf"}
    assert record["models"][0]["revision"] == "r1"
    assert record["packages"]["pandas"] == pd.__version__
