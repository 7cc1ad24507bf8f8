"""Toy plans run on stand-in models, so that workers start without torch and can be made to fail."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest
import toy_runs
from internals import execute
from made_runs import assert_same_tables
from toy_runs import toy_plan

from wuglab import WuglabError, WuglabWarning
from wuglab.models.spec import ModelSpec
from wuglab.runs.plan import Outcome, Plan, Unit

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def start(stack, *arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)
    return process


def address_in(file):
    deadline = time.monotonic() + 120
    while not (file.exists() and file.read_text().rstrip().endswith("}")):
        assert time.monotonic() < deadline, "the scheduler did not start"
        time.sleep(0.1)
    return json.loads(file.read_text())["address"]


def test_a_real_cluster_survives_all_its_workers_and_reports_a_killed_scheduler(tmp_path, diary):
    file, gate = tmp_path / "scheduler.json", tmp_path / "gate"
    plan = toy_plan("a", "bb", parts=6, hook=partial(toy_runs.wait_at_gate, gate))
    with ThreadPoolExecutor(1) as background, ExitStack() as stack:
        scheduler = start(stack, "scheduler", "--port", 0, "--scheduler-file", file)
        address = address_in(file)
        workers = [start(stack, "worker", address, "--nthreads", 2, "--no-nanny") for _ in "12"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)

        running = background.submit(execute, plan, {"scheduler": address})
        victim = diary.wait_for("waiting", running.done)
        assert victim in [worker.pid for worker in workers]
        for worker in workers:
            worker.kill()
        gate.touch()
        start(stack, "worker", address, "--nthreads", 2, "--no-nanny")
        run = running.result(120)
        assert diary.events().count("start:a:2") == 2

        gate.unlink()
        diary.clear()
        running = background.submit(execute, plan, {"scheduler": address, "out": tmp_path / "run"})
        diary.wait_for("waiting", running.done)
        scheduler.kill()
        with pytest.raises(WuglabError, match="connection to the Dask scheduler was lost"):
            running.result(120)
    gate.touch()
    serial = execute(plan, {})
    assert_same_tables(run, serial)
    assert_same_tables(execute(plan, {"out": tmp_path / "run"}), serial)


def test_local_workers_load_each_model_once_and_listen_on_loopback_only(tmp_path, diary):
    from wuglab.runs.cluster import CPU_COUNT

    gate, environment = tmp_path / "gate", dict(os.environ)
    hook = partial(toy_runs.wait_and_complain, gate)
    with ThreadPoolExecutor(1) as background, pytest.warns(WuglabWarning) as caught:
        running = background.submit(execute, toy_plan("a", "typo", "b", hook=hook), {"workers": 2})
        try:
            worker = psutil.Process(diary.wait_for("waiting", running.done))
            threads = worker.environ()["OMP_NUM_THREADS"]
            hosts = {
                connection.laddr.ip
                for process in (psutil.Process(), worker)
                for connection in process.net_connections()
                if connection.status == psutil.CONN_LISTEN
            }
        finally:
            gate.touch()
        run = running.result(120)
    assert hosts == {"127.0.0.1"}
    assert threads == str(max(1, CPU_COUNT // 2))
    assert dict(os.environ) == environment
    loads = diary.entries("load")
    assert len(loads) == len(set(loads))
    assert len({pid for _, pid in diary.entries("start")} - {os.getpid()}) == 2
    assert [str(w.message) for w in caught if w.category is WuglabWarning] == [
        "The text looks tokenised.",
        "typo failed and is left out: There is no model typo.",
    ]
    assert_same_tables(run, execute(toy_plan("a", "b"), {}))


def test_threads_of_one_worker_take_turns_with_its_model(tmp_path, diary):
    from wuglab.runs import cluster
    from wuglab.runs.worker import Task

    units = toy_plan(parts=6, hook=lambda job, part: time.sleep(0.02)).units
    calls = [
        cluster._Call("run", tmp_path, "perform", Task(u, 0, tmp_path, tmp_path)) for u in units
    ]
    with ThreadPoolExecutor(6) as threads:
        assert len(list(threads.map(cluster._call, calls))) == 6  # a unit asserts that it is alone
    assert diary.events("load") == ["load:m"]


def test_an_address_where_no_scheduler_listens_is_refused(out, monkeypatch):
    monkeypatch.setattr("wuglab.runs.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(WuglabError, match="No Dask scheduler answers"):
            execute(toy_plan(), {"scheduler": address, "out": out})
    assert not out.exists()


def test_several_gpus_get_a_worker_each(causal_folder, monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr("wuglab.runs.execution._may_spawn", lambda: True)
    units = [Unit(ModelSpec(causal_folder), (n,), toy_runs.own_gpu) for n in range(2)]
    plan = Plan("toy", "Toy", 0, {}, {}, units, lambda tables: Outcome([], tables, {}, ""))
    assert sorted(execute(plan, {}).tables["gpus"]["gpu"]) == ["3", "5"]


def test_a_paused_worker_is_passed_over_and_a_paused_cluster_ends_the_run(monkeypatch, diary):
    monkeypatch.setattr("wuglab.runs.cluster._PAUSE_SECONDS", 0.1)
    how = {"processes": False, "host": "127.0.0.1", "protocol": "tcp://", "memory_limit": 0}
    with distributed.LocalCluster(n_workers=2, dashboard_address="127.0.0.1:0", **how) as cluster:

        def pause(number):
            worker = cluster.workers[number]
            worker.loop.add_callback(setattr, worker, "status", distributed.Status.paused)

        options = {"scheduler": cluster.scheduler_address}
        pause(0)
        assert_same_tables(execute(toy_plan(), options), execute(toy_plan(), {}))
        pause(1)
        with pytest.raises(WuglabError, match="paused every worker"):
            execute(toy_plan(), options)


def test_a_worker_with_other_software_is_refused(tmp_path):
    from wuglab.runs import cluster

    call = cluster._Call("run", tmp_path, "describe", toy_plan().units[0].model)
    call.software = call.software | {"transformers": "1.0"}
    with pytest.raises(WuglabError, match="another version of transformers"):
        cluster._call(call)
