"""What a run gives for a paper: its paragraphs, its references, and the limits of its answer."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_runs import given_study, run_given

import wuglab

OWN = "Wang, X. (2023). Verbs & nouns: 100% of {a_b. Unpublished."
PACKAGE = Path(wuglab.__file__).parent
KEYS = re.findall(r"(?m)^@\w+\{(\w+),", next(PACKAGE.rglob("*.bib")).read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def run(causal, tmp_path_factory):
    rows = [
        (item, condition, f"The cat & dog < us {{verb:{verb}}} {item}.")
        for item in range(12)
        for condition, verb in (("good", "is"), ("bad", "are"))
    ]
    items = pd.DataFrame(rows, columns=["item", "condition", "sentence"])
    materials = wuglab.Materials(items, conditions=["bad", "good"])
    study = wuglab.Study("toy", question="Does it?", materials=materials, references=OWN)

    @study.measure
    def scores(model, items):
        # An item's two errors cancel, so that items have no variance and the fit is singular.
        errors = np.repeat(np.linspace(-0.5, 0.5, 12), 2) * np.tile([1, -1], 12)
        cost = np.where(items["condition"] == "bad", 5, 3) + errors
        return items.assign(cost=np.where(items["item"].astype(str) == "0", np.nan, cost))

    study.text(lambda: "We followed Wang et al. (2023).", name="methods")
    study.text(lambda: "Try `wuglab check --item a` or --size paper.", name="notes")
    claim = wuglab.Claim("A bad verb costs more", expect="negative")
    study.test("cost ~ condition + (1|item)", on=scores, unit="bits", claim=claim)
    return wuglab.study(study, causal, out=tmp_path_factory.mktemp("paper") / "run")


def test_the_report_opens_with_an_item_the_higher_condition_and_the_limits(run):
    assert "cost is higher in the bad condition than in the good condition" in run.answer[0]
    assert "(4.95 against 3.05), by 1.91 bits (95% CI" in run.answer[0]
    top = (run.folder / "report.html").read_text().partition("<main")[2].partition("<figure")[0]
    assert 'dog &lt; us <span class="role"><small>verb</small><b>are</b></span> 0.' in top
    assert "singular for the claim “A bad verb costs more”" in top and "left out: 2 of 24" in top
    assert "Try <code>wuglab check --item a</code> or <code>--size paper</code>." in top


def test_the_paragraphs_are_files_in_apa_style(run):
    results = (run.folder / "results.txt").read_text()
    assert "the prediction that a bad verb costs more was supported (bad: M = 4.95;" in results
    assert re.search(
        r"good = 1\.91 bits, 95% CI \[\S+, \S+\], t\(20\) = \d\S+, corrected p < \.001", results
    )
    assert run.tables["claims"]["estimate"][0] < 0  # the table keeps the formula's sign
    assert "We followed Wang" in (run.folder / "methods.txt").read_text()


def test_a_users_citation_is_not_taken_for_a_bundled_one(run):
    assert run.record["references"] == [OWN]


def test_a_reference_is_made_from_its_entry_and_found_by_its_citation(tmp_path):
    study = given_study(references="cameron2011")
    text = "As van Schijndel and Linzen (2018) did (Kauf et al., 2023; Oh & Schuler, 2024)."
    study.text(lambda: text, name="methods")
    run = run_given(study, out=tmp_path)
    assert run.record["references"][0] == (
        "Cameron, A. C., Gelbach, J. B., & Miller, D. L. (2011). Robust inference with multiway "
        "clustering. Journal of Business & Economic Statistics, 29."
    )
    keys = re.findall(r"(?m)^@\w+\{(\w+),", (tmp_path / "references.bib").read_text("utf-8"))
    assert keys[1:] == ["kaufevents2023", "oh2024", "vanschijndel2018"]


def test_every_key_that_the_package_gives_has_an_entry():
    sources = "".join(file.read_text() for file in PACKAGE.rglob("*.py"))
    keys = set(re.findall(r'"([a-z]{2,}(?:19|20)\d\d)"', sources))
    assert keys and keys <= set(KEYS)


@pytest.mark.skipif(not shutil.which("bibtex"), reason="needs BibTeX")
def test_bibtex_reads_every_entry_and_free_text(tmp_path):
    run_given(given_study(references=[*KEYS, OWN]), out=tmp_path)
    (tmp_path / "a.aux").write_text("\\citation{*}\n\\bibstyle{unsrt}\n\\bibdata{references}\n")
    subprocess.run(["bibtex", "a"], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "a.bbl").read_text(errors="replace").count("\\bibitem") == len(KEYS) + 1
