import math
import re
from html import unescape

import pandas as pd
import pytest
from made_runs import run_of


def shown(frame, style=""):
    """The headings and cells of the report's table, and the line under it."""
    page = run_of(t=frame)._repr_html_().rpartition("<table>")[2]
    cells = re.findall(rf"<td [^>]*{style}[^>]*><span>(.*?)</span>", page)
    return (
        re.findall(r"<th .*?>(.*?)</th>", page),
        [*map(unescape, cells)],
        page.partition("</table>")[2],
    )


@pytest.mark.parametrize(
    ("name", "values", "texts"),
    [
        ("p_adjusted", [1e-9, 0.04996, 0.5, 1.0], ["< .001", ".04996", ".500", "> .999"]),
        ("estimate", [0.12345, -0.5, math.nan], ["0.123", "−0.500", "–"]),
        ("estimate", [1.5, 2.5, 1e-7, 0], ["1.50", "2.50", "1.0e−07", "0.00"]),
        ("perplexity", [1234.56, math.inf], ["1,234.6", "∞"]),
        ("n", [12000.0, math.nan], ["12,000", "–"]),
        ("seed", [2024], ["2024"]),
        ("item", ["007", "NA", None], ["007", "NA", "–"]),
        ("singular", [True, False], ["yes", "no"]),
        ("verdict", ["also_null", "undecided"], ["also null", "undecided"]),
        ("excess_p_adjusted", [1e-9], ["< .001"]),
        ("p_subject", [0.0004, 0.0002], ["0.0004", "0.0002"]),
        ("p", [math.nan], ["–"]),
    ],
)
def test_cells_read_as_in_a_paper(name, values, texts):
    assert shown(pd.DataFrame({name: values}))[1] == texts


def test_a_long_table_is_cut_and_a_single_model_is_named_once():
    headings, cells, under = shown(pd.DataFrame({"model": "gpt2", "x": range(500)}))
    assert headings == ["x"] and "<i>Model:</i> gpt2." in under
    assert 0 < len(cells) < 500 and f"The first {len(cells)} of 500 rows are shown." in under


def test_a_table_of_tests_rounds_each_row_by_its_own_size_and_marks_the_corrected_p():
    tests = pd.DataFrame(
        {"term": "(Intercept)", "estimate": [0.0351, 251.2], "p": 0.03, "p_adjusted": [0.06, 0.04]}
    ).assign(low=[0.0149, 120.0], high=[0.0553, 382.4], tested_term=True, result="a sentence")
    _, cells, under = shown(tests)
    assert cells[:6] == ["0.035", "0.015", "0.055", ".030", ".060", "yes"]
    assert cells[6:] == ["251", "120", "382", ".030", ".040", "yes"]
    assert shown(tests, style="strong")[1] == [".040"]
    assert re.findall(r"<i>(.*?):</i> (.*)\.", under) == [("Term", "(Intercept)")]
