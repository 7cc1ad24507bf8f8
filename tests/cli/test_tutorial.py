"""The tutorial's commands, as written but for the models."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def lines(page):
    return "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()


@pytest.fixture(autouse=True)
def examples(command):
    shutil.copytree(ROOT / "examples", "examples")


def test_the_commands_and_the_python_agree(command, causal_folder, masked_folder):
    page = PAGE.replace("openai-community/gpt2", str(causal_folder))
    page = page.replace("EleutherAI/pythia-70m", str(masked_folder))
    own = blocks(page, "python")[1]
    Path("runs/tutorial").mkdir(parents=True)
    Path("runs/tutorial/lured.py").write_text(own)
    replies = {line: command(line.removeprefix("wuglab ")) for line in lines(page)}
    assert [reply.err for reply in replies.values() if reply.status] == []
    assert blocks(page, "text")[0] in Path("runs/tutorial/marked.csv").read_text()
    assert "ungrammatical" in Path("runs/tutorial/roles.svg").read_text(encoding="utf-8")

    names = {}
    exec(blocks(page, "python")[0], names)
    (fit,) = (reply.table for line, reply in replies.items() if line.startswith("wuglab fit"))
    assert names["terms"]["t"].tolist() == pytest.approx(fit["t"].tolist(), rel=1e-3)

    # The mixed model, the factorial experiment and the study are three routes to one difference.
    attractor, interaction = fit["estimate"][2:]
    effects = pd.read_csv("runs/tutorial/attraction/effects.csv")
    assert effects["estimate"][2] == pytest.approx(interaction, abs=1e-3)
    claims = pd.read_csv("runs/tutorial/lured/claims.csv")
    assert claims["estimate"].tolist() == pytest.approx([attractor + interaction], abs=1e-3)
    assert len(own.splitlines()) < 50 and Path("runs/tutorial/lured/refit.R").exists()


@pytest.mark.real_model
def test_the_printed_estimates_are_what_gpt2_gives(gpt2):
    names = {"gpt2": gpt2}
    exec(blocks(PAGE, "python")[0].replace('"openai-community/gpt2"', "gpt2"), names)
    for term in names["terms"].itertuples():
        printed = re.search(rf"\| {re.escape(term.term)} \| (\S+)", PAGE)[1]
        assert term.estimate == pytest.approx(float(printed.replace("−", "-")), abs=0.01)
