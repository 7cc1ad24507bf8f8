"""Formulas of SyntaxGym, on a model whose surprisals are known."""

import operator
import random

import pytest
import torch
from made_suites import write

import wuglab

OPERANDS = [("(1;%a%)", 3), ("( 2 ; %a% )", 5), ("(*;%b-c d%)", 8), ("2.5", 2.5)]
MEANING = {
    "+": operator.add,
    "-": operator.sub,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
    "&": operator.and_,
    "|": operator.or_,
}


class Unigrams(torch.nn.Module):
    """Its second word always takes 3 bits, and its third 5."""

    def forward(self, ids):
        return torch.tensor([27.0, 4, 1]).log().repeat(*ids.shape, 1)


def suite_file(folder, formulas):
    regions = [{"region_number": 1, "content": "three"}, {"region_number": 2, "content": "five"}]
    conditions = [{"condition_name": name, "regions": regions} for name in ("a", "b-c d")]
    suite = {
        "meta": {"name": "known", "metric": "sum"},
        "region_meta": {"1": "first", "2": "second"},
        "predictions": [{"type": "formula", "formula": formula} for formula in formulas],
        "items": [{"item_number": 1, "conditions": conditions}],
    }
    return write(folder / "known.json", suite)


@pytest.fixture
def results(tmp_path):
    model = wuglab.load(Unigrams(), vocabulary=["<eos>", "three", "five"])

    def results(formulas):
        run = wuglab.suite(suite_file(tmp_path, formulas), model)
        return run.tables["predictions"]["result"].tolist()

    return results


def joined(chance, operators, left, right, brackets=("({})", "[ {} ]")):
    """A text and its value. Only the right side needs brackets."""
    sign, form = chance.choice(operators), chance.choice(brackets)
    return f"{left[0]} {sign}{form.format(right[0])}", MEANING[sign](left[1], right[1])


def nested(chance, operators, leaf, depth=2):
    if not depth or chance.random() < 0.4:
        return leaf()
    return joined(chance, operators, *(nested(chance, operators, leaf, depth - 1) for _ in "lr"))


def test_a_formula_has_the_value_that_it_was_built_with(results):
    chance = random.Random(0)

    def comparison():
        sums = (nested(chance, "+-", lambda: chance.choice(OPERANDS)) for _ in "lr")
        return joined(chance, "<>=", *sums, ["{}"])

    texts, values = zip(*(nested(chance, "&|", comparison) for _ in range(50)), strict=True)
    assert tuple(result == "correct" for result in results(texts)) == values


def test_precedence_close_values_and_the_limits_themselves(results):
    expected = {
        # & does not bind tighter than |.
        "2 > 1 | 2 > 1 & 1 > 2": "wrong",
        "1 > 2 & 2 > 1 | 2 > -1": "correct",
        # Close values are equal, and neither is greater.
        "(1;%a%) = 3.0009": "correct",
        "(1;%a%) = 3.002": "wrong",
        "(1;%a%) < 3.0009": "tie",
        "(1;%a%) < 3.002": "correct",
        "[" * 50 + "1 > 0" + "]" * 50: "correct",
        "1 + " * 990 + "1 = 991": "correct",
    }
    assert results(expected) == list(expected.values())
