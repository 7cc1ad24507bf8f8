"""No command writes over what it reads, or removes what it did not write.

One test names an internal module, to mock Windows.
"""

import io
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import made_suites
import made_trees
import numpy as np
import pytest

import wuglab

TABLE = "sentence\nThe dog ran.\nThe cat sat.\nA bird sang.\n"
STORED_RUN = Path(__file__).parents[1] / "release_0_2_0" / "runs" / "study"
TUNING = "--epochs 1 --block-size 8"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def refused(command, causal_folder):
    Path("s.csv").write_text(TABLE)
    shutil.copytree(causal_folder, "model")

    def refused(line, message="is an input"):
        before, reply = contents(), command(line)
        assert reply.status == 1 and message in reply.err, reply.err
        assert {path: contents()[path] for path in before} == before

    return refused


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize(
    ("line", "source", "other_name"),
    [
        ("mark s.csv --role a=1 -o out.csv", "s.csv", "out.csv"),
        ("mark out.csv --role a=1 -o s.csv", "s.csv", "out.csv"),
        ("mark s.csv --role a=1 -o out.csv", "s.csv", "out.csv.run.json"),
        ("surprisal s.csv -m model --plot p.svg", "s.csv", "p.svg"),
        ("surprisal s.csv -m model --plot p.json", "model/config.json", "p.json"),
        ("surprisal s.csv -m model --frequency --frequencies f.csv -o o.csv", "f.csv", "o.csv"),
        ("surprisal s.csv -m model --frequency --frequencies f.csv --plot p.svg", "f.csv", "p.svg"),
    ],
)
def test_an_input_is_known_under_any_name(refused, link, line, source, other_name):
    Path("f.csv").write_text("word,count\nthe,5\n")
    link(Path(other_name), source)
    refused(line)


def test_an_input_is_known_behind_a_stream(refused, monkeypatch):
    with Path("s.csv").open() as redirected:
        for stream in (redirected, io.TextIOWrapper(io.BytesIO(TABLE.encode()))):  # <, and a pipe
            monkeypatch.setattr(sys, "stdin", stream)
            refused("mark - --role a=1 -o s.csv")
    with Path("s.csv").open("a") as appended, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", appended)
        refused("mark s.csv --role a=1")


@pytest.mark.parametrize(
    ("function", "make"),
    [
        ("heads", lambda: made_trees.random_treebank(Path("input.conllu"), 3)),
        ("suite", lambda: made_suites.blimp(Path("input.jsonl"))),
        ("tune", lambda: Path("s.csv")),
    ],
)
def test_a_run_never_replaces_its_input_from_python_either(refused, function, make):
    shutil.copytree(STORED_RUN, "run")
    Path("run/refit.R").unlink()
    Path("run/refit.R").hardlink_to(source := make())
    with pytest.raises(wuglab.WuglabError, match=r"refit\.R is an input of this run"):
        getattr(wuglab, function)(source, "model", out="run", overwrite=True)


def test_tuning_never_replaces_a_model_that_is_the_users(refused):
    shutil.copytree("model", "project/models/model")
    for model in ("project/models/model", "model"):
        refused(f"tune s.csv -m {model} -o project --overwrite {TUNING}", "which no run wrote")


def test_tuning_again_keeps_notes_and_edits_and_never_its_own_input(command, refused):
    line = f"tune s.csv -m model -o run --overwrite {TUNING}"
    assert command(line).out.startswith("Does tuning on s.csv lower the loss")
    refused(f"tune s.csv -m run/models/model -o run --overwrite {TUNING}")
    mine = [
        "models/model/notes.txt",
        ".wuglab/notes",
        ".wuglab/units/a.zip",
        "models/model/config.json",
    ]
    for name in mine:
        Path("run", name).write_text("mine")
    assert "kept as config.edited.json" in command(line).err
    mine[-1] = "models/model/config.edited.json"
    assert [Path("run", name).read_text() for name in mine] == ["mine"] * 4
    assert not set(mine) & set(wuglab.open_run("run").record["files"])
    assert wuglab.load("run/models/model").n_layers == 3


def test_a_users_script_and_earlier_vectors_are_not_replaced_unasked(refused, command):
    Path("d.csv").write_text("x,y\n1,2\n2,5\n3,5\n4,9\n")
    assert [command(f"fit d.csv 'y ~ {x}' --script a.R").status for x in "x1"] == [0, 0]
    Path("a.R").write_text(Path("a.R").read_text() + "plot(results)\n")
    refused("fit d.csv 'y ~ x' --script a.R", "you wrote or edited")
    Path("vectors.npy").write_text("earlier")
    refused("embed s.csv -m model", "already exists")


def test_on_windows_vectors_do_not_hold_their_file(causal, tmp_path, monkeypatch):
    monkeypatch.setattr("wuglab.runs.vector_files.sys", SimpleNamespace(platform="win32"))
    (table := tmp_path / "s.csv").write_text(TABLE)
    _, vectors = wuglab.embed(table, causal, out=tmp_path / "v.npy")
    assert not isinstance(vectors, np.memmap)
    assert (vectors == np.load(tmp_path / "v.npy")).all()
