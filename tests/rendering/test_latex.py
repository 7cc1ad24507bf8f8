import shutil
import string
import subprocess

import numpy as np
import pandas as pd
import pytest

import wuglab

LEVELS = ["[a] *b", string.punctuation, "Δα ≤ 5 °C", "«się» e\u0301 þ", "ʃə 中文 да 🙂"]


def means_of(labels, path):
    y = np.random.default_rng(0).normal(size=2 * len(labels))
    wuglab.fit(pd.DataFrame({"a": labels * 2, "y": y}), "y ~ a", show="means", out=path)
    return path.read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_table_compiles_whatever_its_characters(tmp_path):
    rows = pd.DataFrame({"a_b": LEVELS * 4, "y_1": np.random.default_rng(0).normal(size=20)})
    for show in ("terms", "means"):
        with pytest.warns(wuglab.WuglabWarning, match="no letters for ʃ.*xelatex"):
            wuglab.fit(rows, "y_1 ~ a_b", show=show, out=tmp_path / f"{show}.tex")
    codes = [*range(0x20, 0x7F), *range(0xA0, 0x500), *range(0x1E00, 0x2800), 0x3008, 0xFB01]
    every = [f"x{''.join(map(chr, codes[at : at + 40]))}x" for at in range(0, len(codes), 40)]
    with pytest.warns(wuglab.WuglabWarning):
        means_of(every, tmp_path / "every.tex")
    body = r"\input{terms} \input{means} \input{every}"
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}"
    (tmp_path / "paper.tex").write_text(document + "\n\\end{document}", encoding="utf-8")
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert b"Missing character" not in (tmp_path / "paper.log").read_bytes()


def test_signs_are_neither_joined_nor_lost(tmp_path):
    with pytest.warns(wuglab.WuglabWarning, match="no letters for 中"):
        text = means_of(["a--b χ² e\u0301 中", "other"], tmp_path / "means.tex")
    assert r"a-{}-b $\chi$$^2$ é \wuglabcharacter{中}{4E2D}" in text
