from pathlib import Path

import pytest
import toy_runs


@pytest.fixture
def diary(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_DIARY", str(tmp_path / "diary"))
    monkeypatch.setenv("PYTHONPATH", str(Path(toy_runs.__file__).parent))
    return toy_runs.Diary(tmp_path / "diary")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"
