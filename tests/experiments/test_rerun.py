"""A run is repeated from its folder alone.

To save time, tests mock a computer that cannot draw figures.
"""

import hashlib
import io
import json
import shlex
import shutil
import sys
from pathlib import Path

import made_suites
import pytest
import word_models
from command_line import run_wuglab
from made_studies import ITEMS, with_scores

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
PAIRS = "Item;text;acceptable\r\n" + "".join(
    f"{n};The {noun} {verb} old.;{good}\r\n"
    for n, noun in enumerate(["man", "dog", "woman"])
    for verb, good in (("is", "yes"), ("are", "no"))
)
STUDY = """import sys, wuglab, pandas as pd
from pathlib import Path
import installed_from_source
HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "lab"))
import lab_code

study = wuglab.Study("mine", question="?", materials=wuglab.Materials("items.csv"))

@study.settings
class Settings:
    norms: Path | None = None

@study.measure
def scores(model, items, settings):
    from .late import N
    read = [settings.norms.read_text(), (HERE.parents[1] / "far.txt").read_text()]
    extra = N + lab_code.N + installed_from_source.N + sum(map(int, read))
    return wuglab.surprisal(items, model, by="sentence").assign(extra=extra)
"""


@pytest.fixture(autouse=True)
def author(tmp_path, monkeypatch):
    """The author's folder, in which the test starts."""
    (folder := tmp_path / "author").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr("wuglab.runs.run.can_draw", lambda: False)  # drawing is most of the time
    return folder


@pytest.fixture
def model(tmp_path):
    return word_models.arpa(tmp_path)


@pytest.fixture
def send(author, tmp_path, monkeypatch):
    """Gives the reviewer the run folder, and nothing else of the author's."""

    def send():
        shutil.copytree(author / "run", tmp_path / "reviewer" / "run")
        shutil.rmtree(tmp_path / "reviewer" / "run" / ".wuglab")
        monkeypatch.chdir(tmp_path / "reviewer")
        shutil.rmtree(author)

    return send


def record_of(folder):
    return json.loads(Path(folder, "run.json").read_text())


def test_a_command_is_repeated_with_every_option_and_its_file_byte_for_byte(model, send, capsys):
    Path("pairs.csv").write_bytes(content := PAIRS.encode("utf-16"))
    line = f"suite pairs.csv -m {model} --no-correction --rename text=sentence --where item=0,2"
    assert run_wuglab([*line.split(), "-o", "run"]) == 0
    record = record_of("run")
    assert sorted(shlex.split(record["command_line"])) == sorted(["wuglab", *line.split()])
    assert record["inputs"] == {"pairs.csv": hashlib.sha256(content).hexdigest()}
    assert Path("run/inputs/pairs.csv").read_bytes() == content
    send()
    assert run_wuglab(["rerun", "run", "-o", "again"]) == 0
    assert "every table is the same" in capsys.readouterr().out
    assert "every table is the same" in Path("again/report.html").read_text()
    assert Path("again/sentences.csv").read_bytes() == Path("run/sentences.csv").read_bytes()
    assert record_of("again")["call"] == record["call"]


def test_another_model_gives_the_tables_that_differ(model, send, causal_folder):
    shutil.copy(model, "mine.arpa")
    Path("suites").mkdir()
    made_suites.blimp(Path("suites/a.jsonl"))
    wuglab.suite(Path("suites").absolute(), "mine.arpa", out="run")
    send()
    with pytest.raises(wuglab.WuglabError, match=r"mine\.arpa, which is not there.*-m"):
        wuglab.rerun("run")
    shutil.copy(model, "copy.arpa")
    same = wuglab.rerun("run", "copy.arpa")
    assert same.record["rerun"]["tables"] == {}
    assert "only the models' paths changed" in same.record["rerun"]["sentences"][-1]
    assert set(same.tables["accuracy"]["model"]) == {"copy.arpa"}
    other = wuglab.rerun("run", causal_folder).record["rerun"]
    assert "surprisal" in other["tables"]["sentences"]
    assert "sentences.csv" in other["sentences"][0]
    assert "the models changed from mine.arpa" in other["sentences"][-1]


def test_a_study_needs_trust_and_then_finds_all_its_files(model, send, author, monkeypatch):
    files = {"p/mine/study.py": STUDY, "p/mine/late.py": "N = 1", "p/lab/lab_code.py": "N = 10"}
    files |= {"far.txt": "100", "n/norms.txt": "1000", "s/installed_from_source.py": "N = 10000"}
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_text(text)
    ITEMS.to_csv("p/mine/items.csv", index=False)
    monkeypatch.syspath_prepend(author / "s")
    monkeypatch.chdir("p/mine")
    wuglab.study(".", model, norms=author / "n" / "norms.txt", out=author / "run")
    assert str(author) not in (author / "run" / "run.json").read_text()
    send()
    with pytest.raises(wuglab.WuglabError, match=r"inputs/study\.py.*--trust-code"):
        wuglab.rerun("run", out="again")
    assert not Path("again").exists()
    again = wuglab.rerun("run", out="again", trust_code=True)
    assert set(again.tables["scores"]["extra"]) == {11111}
    assert again.record["rerun"]["tables"] == {}
    assert again.record["inputs"] == record_of("run")["inputs"]


def test_dataframes_standard_input_and_files_of_one_name_are_kept(send, tmp_path, monkeypatch):
    for folder, noun in (("a", "man"), ("b", "dog")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "text.txt").write_text(f"The {noun} is old.\n" * 3)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"sentence\nA dog is old.\n")))
    corpora = [tmp_path / "a" / "text.txt", tmp_path / "b" / "text.txt", "-"]
    wuglab.train(corpora, validation=ITEMS, kind="ngram", order=2, out="first").save("run")
    send()
    for folder in "ab":
        shutil.rmtree(tmp_path / folder)
    assert wuglab.rerun("run", out="again").record["rerun"]["tables"] == {}
    with pytest.raises(wuglab.WuglabError, match="takes no model"):
        wuglab.rerun("run", "gpt2")


def test_a_folder_with_the_name_of_a_trained_model_is_not_that_model(send):
    Path("2-gram").mkdir()
    Path("2-gram/text.txt").write_text("The man is old.\n" * 3)
    wuglab.train("2-gram/text.txt", validation=ITEMS, kind="ngram", order=2, out="run")
    assert "files" not in record_of("run")["models"][0]
    send()
    assert len(wuglab.rerun("run", out="again").record["rerun"]["sentences"]) == 1


def test_what_cannot_be_repeated_is_refused_with_the_reason(model):
    Path("pairs.csv").write_text(PAIRS.replace("text", "sentence"))
    wuglab.suite("pairs.csv", model, out="run")
    wuglab.suite("pairs.csv", wuglab.load(model), out="held")
    wuglab.suite("pairs.csv", model, trust_remote_code=True, out="remote")
    wuglab.study(with_scores(ITEMS), model, out="object")
    wuglab.report("run", "held", out="both")
    for folder, message in {
        "held": "already loaded.*-m",
        "remote": "--trust-code",
        "object": "a Python object",
        "both": "is a comparison",
    }.items():
        with pytest.raises(wuglab.WuglabError, match=message):
            wuglab.rerun(folder)
    with pytest.raises(wuglab.WuglabError, match="is the run to repeat"):
        wuglab.rerun("run", out="run", overwrite=True)
    Path("run/inputs/pairs.csv").write_text("edited")
    with pytest.raises(wuglab.WuglabError, match="is not the file that the run read"):
        wuglab.rerun("run")


def test_an_edited_record_neither_runs_code_nor_writes_elsewhere(model, tmp_path):
    Path("pairs.csv").write_text(PAIRS.replace("text", "sentence"))
    record = wuglab.suite("pairs.csv", model, out="run").record
    call, outside = record["call"], tmp_path / "outside"

    def repeated(**changes):
        Path("run/run.json").write_text(json.dumps(record | changes))
        return wuglab.rerun("run")

    repeated(call=call | {"arguments": call["arguments"] | {"out": str(outside)}})
    for changes, message in [
        ({"call": call | {"function": "new"}}, "a command that this wuglab lacks"),
        ({"call": call | {"function": "study", "arguments": {"name": "x"}}}, "--trust-code"),
        ({"inputs": {str(outside): "0"}}, "damaged"),
    ]:
        with pytest.raises(wuglab.WuglabError, match=message):
            repeated(**changes)
    assert not outside.exists()
