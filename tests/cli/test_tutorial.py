"""The tutorial's commands, as written but for the models."""

import re
import shutil
from pathlib import Path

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
    replies = {line: command(line.removeprefix("wuglab ")) for line in lines(page)}
    assert [reply.err for reply in replies.values() if reply.status] == []
    assert blocks(page, "text")[0] in Path("runs/tutorial/marked.csv").read_text()
    assert "ungrammatical" in Path("runs/tutorial/roles.svg").read_text(encoding="utf-8")

    names = {}
    exec(blocks(page, "python")[0], names)
    one, both = (reply.table for line, reply in replies.items() if line.startswith("wuglab fit"))
    assert names["terms"]["t"].tolist() == pytest.approx(one["t"].tolist(), rel=1e-3)
    assert both["t"][:4].tolist() == pytest.approx(one["t"].tolist(), rel=1e-3)


@pytest.mark.real_model
def test_the_printed_estimates_are_what_gpt2_gives(gpt2):
    names = {"gpt2": gpt2}
    exec(blocks(PAGE, "python")[0].replace('"openai-community/gpt2"', "gpt2"), names)
    for term in names["terms"].itertuples():
        printed = re.search(rf"\| {re.escape(term.term)} \| (\S+)", PAGE)[1]
        assert term.estimate == pytest.approx(float(printed.replace("−", "-")), abs=0.01)
