import math

import pandas as pd
import pytest

from wuglab.rendering.cells import MOST_ROWS, show_table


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
    table = show_table(pd.DataFrame({name: values}), "", "t.csv")
    assert [cell.text for (cell,) in table.rows] == texts


def test_a_long_table_is_cut_and_a_single_model_is_named_once():
    table = show_table(pd.DataFrame({"model": "gpt2", "x": range(500)}), "", "t.csv")
    assert (len(table.rows), table.n_rows) == (MOST_ROWS, 500)
    assert [cell.text for cell in table.headings] == ["x"]
    assert table.constants == {"model": "gpt2"}


def test_a_table_of_tests_rounds_each_row_by_its_own_size_and_marks_the_corrected_p():
    tests = pd.DataFrame(
        {"term": "(Intercept)", "estimate": [0.0351, 251.2], "p": 0.03, "p_adjusted": [0.06, 0.04]}
    ).assign(low=[0.0149, 120.0], high=[0.0553, 382.4], tested_term=True, result="a sentence")
    table = show_table(tests, "", "tests.csv")
    assert [[cell.text for cell in row] for row in table.rows] == [
        ["0.035", "0.015", "0.055", ".030", ".060", "yes"],
        ["251", "120", "382", ".030", ".040", "yes"],
    ]
    assert [cell.text for row in table.rows for cell in row if "strong" in cell.style] == [".040"]
    assert table.constants == {"term": "(Intercept)"}
