"""What every bundled study must do, on a tiny model and a few of its own sentences.

An internal hook mocks an interruption after the first unit of work.
"""

import ast
import html
import sys
from pathlib import Path

import pandas as pd
import pytest
from command_line import run_wuglab
from internals import killed_after_one_unit
from legibility import assert_legible
from r_programs import has_lmertest, printed_by
from study_designs import DESIGNS

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")

BUNDLED = {
    file.parent.name.replace("_", "-"): file.parent
    for file in sorted(Path(wuglab.__file__).parent.glob("studies/*/study.py"))
}
LIBRARIES = {"wuglab", "pandas", "numpy", "altair", *sys.stdlib_module_names}


@pytest.fixture(scope="module", params=BUNDLED)
def runs(request, tmp_path_factory):
    """The study run straight through; and its copy on the exported stimuli, killed and resumed."""
    name, folder = request.param, tmp_path_factory.mktemp("battery")
    kind, stimuli, options = DESIGNS[name]
    model = request.getfixturevalue(kind)
    options = {key: value(folder) if callable(value) else value for key, value in options.items()}
    mine, exported = folder / "mine.csv", folder / "exported.csv"
    stimuli(name).to_csv(mine, index=False)
    straight = wuglab.study(name, model, stimuli=mine, seed=3, **options)

    assert (
        run_wuglab(["study", name, "--stimuli", str(mine), "--export-stimuli", str(exported)]) == 0
    )
    copy = wuglab.new(folder / "copy", from_=name)
    options |= {"stimuli": exported, "seed": 3, "out": folder / "run"}
    with killed_after_one_unit() as stored:
        with pytest.raises(KeyboardInterrupt):
            wuglab.study(copy, model, **options)
        return straight, wuglab.study(copy, model, **options), stored


def test_a_resumed_copy_on_exported_stimuli_gives_the_same_tables(runs):
    straight, resumed, stored = runs
    assert len(set(stored)) == len(stored)
    assert straight.tables["tests"]["estimate"].notna().any()
    assert resumed.tables.keys() == straight.tables.keys()
    for name, table in straight.tables.items():
        pd.testing.assert_frame_equal(resumed.tables[name], table, check_exact=True, obj=name)


def test_the_report_opens_with_the_question_the_answer_and_a_figure(runs):
    run = wuglab.open_run(runs[1].folder)
    page = html.unescape((run.folder / "report.html").read_text(encoding="utf-8"))
    top = page.partition("<main")[2].partition("<details")[0]
    assert run.record["question"] in top
    assert run.answer and all(sentence in top for sentence in run.answer)
    assert "<figure" in top
    assert all((run.folder / "figures" / f"{name}.svg").is_file() for name in run.figures)


def test_only_a_bundled_study_says_where_its_materials_came_from(runs):
    straight, copy = ("our own materials" in run.record["methods"] for run in runs[:2])
    assert straight and not copy


NOT_DONE = {  # in the small designs
    "garden-paths": "tested over orders",
    "implicit-causality": "English",
    "priming-parts": "syntactic heads",
}


def test_the_methods_leave_out_what_the_run_did_not_do(runs):
    record = runs[0].record
    for name, words in NOT_DONE.items():
        assert name not in record["command"] or words not in record["methods"]


def test_the_figures_are_legible(runs):
    assert_legible(runs[1])


def test_r_gives_the_same_estimates(runs):
    if not has_lmertest():
        pytest.skip("needs R with lmerTest")
    run = runs[1]
    both = run.tables["tests"].merge(
        printed_by(run.folder / "refit.R"),
        on=["model", "analysis", "term"],
        suffixes=("", "_r"),
    )
    assert len(both)
    assert both["estimate_r"].tolist() == pytest.approx(both["estimate"].tolist(), 1e-3, 1e-6)
    sampled = both[both["method"] == "over samples"]
    assert sampled["p_r"].tolist() == pytest.approx(sampled["p"].tolist(), 1e-4)


MODEL_INTERNALS = {name for base in wuglab.Model.__bases__ for name in vars(base)}
MODEL_INTERNALS |= {"origin", "vocabulary", "changes", "start_tokens_used"}
MODEL_INTERNALS -= {"can", "kind", "n_layers", "n_heads", "default_lr"}
RESPONSES_INTERNALS = {"reading", "screening", "formulas", "column_predictors"}


def unavailable_to_users(source):
    """Each import, name of wuglab's or private attribute that a user's study could not rely on."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from (each.name for each in names if not is_public(each.name))
            case ast.ImportFrom(module, names, level) if level != 1:
                full = ["." * level + f"{module}.{each.name}" for each in names]
                yield from (name for name in full if not is_public(name))
            case ast.Attribute(ast.Name("wuglab"), name) if name not in wuglab.__all__:
                yield f"wuglab.{name}"
            case ast.Attribute(ast.Name("model") | ast.Attribute(_, "model"), name) if (
                name in MODEL_INTERNALS
            ):
                yield ast.unparse(node)
            case ast.Attribute(owner, name) if (
                name in RESPONSES_INTERNALS and "responses" in ast.unparse(owner).lower()
            ):
                yield ast.unparse(node)
            case ast.Attribute(owner, name) if name[0] == "_" and not name.startswith("__"):
                if ast.unparse(owner) != "self" and name not in ("_asdict", "_replace"):
                    yield ast.unparse(node)


def is_public(dotted):
    library, *inside = dotted.split(".")
    if library == "wuglab" and inside:
        return len(inside) == 1 and inside[0] in wuglab.__all__
    return library in LIBRARIES


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_study_uses_only_what_a_user_can(name):
    for file in BUNDLED[name].rglob("*.py"):
        assert not list(unavailable_to_users(file.read_text(encoding="utf-8"))), file


@pytest.mark.parametrize(
    "line",
    [
        "import torch",
        "import wuglab.stats",
        "from wuglab.stats.fit import fit",
        "from ..reading import study",
        "wuglab.protocol",
        "model._changes",
        "job.model.vocabulary",
        "each['responses'].reading.few_texts",
    ],
)
def test_private_use_is_noticed(line):
    assert list(unavailable_to_users(line))
