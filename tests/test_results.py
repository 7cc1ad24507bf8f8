import importlib.util
import json
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
OLD = {"model": "lab/small", "claim": "A | B", "published": "3 ms", "observed": "about 2"}
NEW = OLD | {"estimate": -0.12345, "ci_low": -1234.5, "ci_high": 2, "unit": "bits"}
NEW |= {"p_adjusted": 0.4, "detectable": 0.5, "source": "paper", "verdict": "inconclusive"}
NEW |= {"compared": "about 2", "observed": "a sentence that is not read"}


@pytest.fixture
def results():
    spec = importlib.util.spec_from_file_location("results", ROOT / "docs" / "results.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def keep(results, tmp_path):
    """Keeps a made-up run in an empty project."""
    results.ROOT = tmp_path

    def keep(name, table, rows, **changes):
        folder = tmp_path / "runs" / name
        folder.mkdir(parents=True)
        record = {"format_version": 1, "command": "suite", "title": name, "created": "today"}
        record |= {"packages": {}, "inputs": {"a.csv": "0"}, "settings": {}, "status": "finished"}
        record |= {"contents": {}, "command_line": "wuglab suite a.csv -m /home/ada/models/mine"}
        record |= {"models": [{"model": row["model"]} for row in rows]} | changes
        (folder / "run.json").write_text(json.dumps(record))
        pd.DataFrame(rows).to_csv(folder / f"{table}.csv", index=False)
        (folder / "sentences.csv").write_text("sentence\nA private sentence.\n")
        results.keep(folder, name)
        return tmp_path / "results" / name

    return keep


def test_the_docs_give_what_their_results_give(results):
    assert [page.name for page, _ in results.outdated()] == [], "Run: python docs/results.py"


def test_a_kept_run_has_its_command_but_no_sentences_or_folders(keep):
    rows = [{"model": "/home/ada/models/mine", "suite": "NP/Z/x", "accuracy": 1}]
    kept = keep("own", "accuracy", rows, notes=["A private sentence."])
    assert sorted(file.name for file in kept.iterdir()) == ["accuracy.csv", "run.json"]
    assert (kept / "accuracy.csv").read_text() == "model,suite,accuracy\nmine,NP/Z/x,1\n"
    text = (kept / "run.json").read_text()
    assert "private" not in text and "ada" not in text
    assert json.loads(text)["command_line"] == "wuglab suite a.csv -m mine"
    with pytest.raises(SystemExit, match="unfinished"):
        keep("cut", "accuracy", rows, status="unfinished")


def test_claims_of_new_and_old_runs_stand_side_by_side(results, keep):
    ours = NEW | {"claim": "C", "source": "ours", "verdict": "replicated", "p_adjusted": 1e-5}
    note = "lab/small has no token for 'wug': 3 of 200 tokens (1.5%). Such text is scored as..."
    assert "wug'" not in (keep("new", "claims", [NEW, ours], notes=[note]) / "run.json").read_text()
    assert "read: 1.5% for small." in results.claims("new")
    keep("old", "claims", [OLD | {"model": "lab/big", "verdict": "also_null"}])
    estimate = "about 2; −0.123 [−1,234, 2.00] bits, corrected"
    assert results.claims("new", "old").splitlines()[:4] == [
        "| claim | published | small | big |",
        "| --- | --- | --- | --- |",
        rf"| A \| B | 3 ms | {estimate} p = .400: **inconclusive** (could detect 0.500) "
        "| about 2: **also null** |",
        f"| C (ours) | 3 ms | {estimate} p < .001: **supported** |  |",
    ]


def test_headlines_come_from_the_newest_run_and_say_what_would_decide_them(results, keep, tmp_path):
    study = {"command": "study mine"}
    keep("old", "claims", [NEW | {"verdict": "reversed"}], created="2026-01-01", **study)
    other = NEW | {"model": "lab/big", "verdict": "within_bound", "bound": 0.5}
    keep("new", "claims", [NEW | {"needed": "about 90 items"}, other], created="2026-02", **study)
    keep("hidden", "claims", [NEW | {"model": "lab/other"}], **study)
    headline = "study,result,claim,table,figure\nmine,It is,A .,small|big,\n"
    (tmp_path / "results/headlines.csv").write_text(headline)
    assert results.headlines("mine").splitlines()[2:] == [
        "| [It is](mine.md) | **Within ±0.5**: big. **Inconclusive**: small (needs 90 items). |"
    ]
    (tmp_path / "results/headlines.csv").write_text(headline.replace("A .", "Reworded"))
    with pytest.raises(SystemExit, match="No kept claim matches the headline 'It is'"):
        results.headlines("mine")


def test_a_page_is_outdated_until_it_holds_its_table(results, keep, tmp_path):
    scores = {"a": 0.5, "b": 1, "unpublished": 0}
    keep("run", "accuracy", [{"model": "m", "suite": s, "accuracy": x} for s, x in scores.items()])
    (tmp_path / "docs" / "published").mkdir(parents=True)
    (tmp_path / "docs/published/p.csv").write_text("suite,category,They\na,x,0.2\nb,x,0.4\n")
    page, opening = tmp_path / "README.md", "Before\n<!-- results: categories p run -->\n"
    page.write_text(f"{opening}stale\n<!-- end -->\nAfter\n")
    ((_, text),) = results.outdated()
    assert "| x | 30.0 | 75.0 |\n| **mean of the 2 published suites** | 30.0 | 75.0 |" in text
    assert text.startswith(opening) and text.endswith("-o runs/run\n```\n<!-- end -->\nAfter\n")
    page.write_text(text)
    assert list(results.outdated()) == []
    page.write_text(opening + text)
    with pytest.raises(SystemExit, match="no <!-- end -->"):
        list(results.outdated())
