"""No text aborts the process, or breaks a figure, a page, a workbook or a terminal."""

import json
import re
from xml.etree import ElementTree

import altair as alt
import openpyxl
import pandas as pd
import pytest
from made_runs import (
    add_figure,
    add_table,
    assert_same_tables,
    given_study,
    run_given,
    run_with_chart,
)

import wuglab

ODD = "a\x00\x07\x0b\r\x1b[2J\x7f\x9b\ud800 \udcff\ufffe\uffffz"
RAW = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def odd_table(*texts):
    return pd.DataFrame(
        [(text, 1.5) for text in texts], columns=pd.Index([ODD, "y"], dtype=object), dtype=object
    )


def test_a_run_takes_any_text_anywhere(tmp_path):
    column = "x\x1b"
    data = alt.Data(values=[{column: ODD, "y": 1}])
    chart = alt.Chart(data, title=ODD).mark_point().encode(x=alt.X(field=column, type="nominal"))
    study = given_study(pd.DataFrame({"model": "m", "y": [1.0, 2.0, 4.0]}), question=ODD)
    study.test("y ~ 1", on="scores", claim=wuglab.Claim(ODD, expect="positive"))
    add_table(study, "t", odd_table(ODD), ODD)
    add_figure(study, "f", chart, ODD)
    for part in ("answer", "findings", "notes", "methods"):
        study.text(lambda: ODD, name=part)
    run = run_given(study, note=ODD, out=tmp_path)
    assert_same_tables(wuglab.open_run(tmp_path), run)
    assert run.tables["t"].iloc[0, 0].startswith("a\x00\x07\x0b\r\x1b[2J")

    labels = [
        text.text for text in ElementTree.parse(tmp_path / "figures/f.svg").iterfind(".//{*}text")
    ]
    assert "x<U+001B>" in labels
    assert sum(label.startswith("a<U+0000><U+0007>") for label in labels) == 2
    page = (tmp_path / "report.html").read_bytes().decode().partition("</main>")[0]
    for shown in (page, run._repr_html_(), repr(run)):
        assert r"\x1b[2J" in shown
        assert not RAW.search(shown)


def test_text_in_an_expression_still_matches_its_data(tmp_path):
    text = "a\x1b 😀 \\x1b\u2028"
    axis = alt.Axis(labelExpr=json.dumps(text))
    chart = (
        alt.Chart(pd.DataFrame({"x": [text, "b"]})).mark_circle().encode(x=alt.X("x", axis=axis))
    )
    run_with_chart(chart.transform_filter(alt.datum.x == text), tmp_path)
    svg = (tmp_path / "figures/f.svg").read_text(encoding="utf-8")
    assert svg.count('aria-roledescription="circle"') == 1
    assert r"a&lt;U+001B&gt; 😀 \x1b" in svg


@pytest.mark.parametrize("text", [ODD, "<r>a & b</r>"])
def test_a_workbook_takes_any_text(causal, tmp_path, text):
    table = odd_table(text).assign(sentence="We go.")
    wuglab.surprisal(table, causal, by="sentence", out=tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert (sheet["B2"].value[0], sheet["B2"].value[-1], sheet["C2"].value) == (
        text[0],
        text[-1],
        1.5,
    )


@pytest.mark.parametrize(("column", "place"), [("sentence", "row 1: "), ("context", "")])
def test_half_a_character_is_refused_before_it_reaches_a_tokenizer(causal, column, place):
    table = pd.DataFrame([{"sentence": "A dog.", column: "A \ud83d dog."}], dtype=object)
    with pytest.raises(wuglab.WuglabError, match=f"{place}.* holds half of a character"):
        wuglab.surprisal(table, causal)
