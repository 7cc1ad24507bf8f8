"""Planted surprisals, from a made-up network."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

import wuglab

GAPS = pd.read_csv(Path(__file__).parents[2] / "examples/filler_gap.csv").query("item <= 5")
CROSSED = {"filler": ["that", "what"], "gap": ["filled", "empty"]}


class Planted(torch.nn.Module):
    """Gives its last word the surprisal that `bits` holds for the words that it has read."""

    def __init__(self, words, bits):
        super().__init__()
        self.words, self.bits, self.noise = words, bits, 0
        self.random = torch.Generator().manual_seed(0)

    def forward(self, ids):
        size = len(self.words)
        logits = torch.full((*ids.shape, size), -1.0)
        for text, place in np.ndindex(ids.shape):
            if read := self.bits.get(tuple(self.words[i] for i in ids[text, 1 : place + 1])):
                logits[text, place, -1] += np.log((size - 1) / (2**read - 1))
        return logits + self.noise * torch.randn(logits.shape, generator=self.random)


class Other(Planted):
    pass


def planted(factors, value, n=5, kind=Planted):
    """Items, and a model whose surprisal at their region is 10 + `value(item, *levels)`."""
    cells = list(product(range(1, n + 1), *factors.values()))
    bits = {("abcdef"[item - 1], *levels): 10 + value(item, *levels) for item, *levels in cells}
    words = ["<eos>", "<unk>", *sorted({word for read in bits for word in read}), "end"]
    items = pd.DataFrame(cells, columns=["item", *factors])
    items["sentence"] = [f"{' '.join(read)} {{after:end}}" for read in bits]
    return items, wuglab.load(kind(words, bits), vocabulary=words)


def test_an_effect_that_is_only_rounding_is_not_tested_or_corrected_for():
    words = [
        "<eos>",
        "<unk>",
        *wuglab.unmark(GAPS)["text"].str.findall(r"\w+|\S").explode().unique(),
    ]
    model = wuglab.load(Planted(words, {}), vocabulary=words)
    model.network.noise = 0.01
    tables = wuglab.factorial(GAPS, model, factor=list(CROSSED)).tables
    subjects = tables["regions"].query("role == 'subject'").groupby(["item", "filler"])
    assert subjects["surprisal"].nunique().eq(2).all()  # before the gap, so only by rounding
    effects = tables["effects"].query("kind == 'effects'")
    assert effects.groupby("role")["p"].count().to_dict() == {"subject": 1, "verb": 1, "after": 3}
    assert effects.loc[effects["p"].isna(), "estimate"].tolist() == pytest.approx([0] * 4)


def test_planted_effects_in_a_three_way_design_are_told_apart():
    factors = {"a": ["x", "y", "z"], "b": ["p", "q"], "c": ["u", "v"]}
    design = planted(factors, lambda item, a, b, c: item + 2 * (a == "z") + 4 * (b + c == "qv"))
    effects = wuglab.factorial(*design, factor=list(factors)).tables["effects"]
    means = effects.set_index("effect")["estimate"]
    expected = {"a (z − x)": 2, "b (q − p)": 2, "c (v − u)": 2, "b (q − p) × c (v − u)": 4}
    assert effects["kind"].value_counts().to_dict() == {"effects": 11, "simple effects": 4}
    assert means[means.abs() > 1e-5].to_dict() == pytest.approx(expected, abs=1e-5)


def test_a_three_way_interaction_is_told_as_two_simple_ones():
    factors = {"a": ["x", "y"], "b": ["p", "q"], "c": ["u", "v"]}

    def value(item, a, b, c):
        return (a + b == "yq") * (1 + 3 * (c == "v")) * (1 + item % 2 / 1000)

    answer = wuglab.factorial(*planted(factors, value), factor=list(factors)).answer[0]
    assert "the interaction of a and b depends on c" in answer
    assert "When c is “u”, it is 1.00" in answer and "When c is “v”, it is 4.00" in answer
    assert "to the second is 3.00" in answer


def test_two_conditions_intervals_are_those_of_their_difference():
    bits = np.random.default_rng(0).normal(size=(6, 2)) + 10 * np.arange(6)[:, None]
    design = planted({"a": ["x", "y"]}, lambda item, a: bits[item - 1, "xy".index(a)], n=6)
    low, high = stats.ttest_1samp(np.diff(bits).ravel(), 0).confidence_interval()
    means = wuglab.factorial(*design, factor="a").tables["means"]
    widths = (means["high"] - means["low"]).tolist()
    assert widths == pytest.approx([(high - low) / 2**0.5] * 2, abs=1e-4)


def test_an_interval_that_excludes_zero_beside_no_effect_is_explained():
    design = planted(CROSSED, lambda item, *cell: (cell == ("what", "empty")) * (item - 0.9))
    run = wuglab.factorial(*design, factor=list(CROSSED))  # p = .041
    assert "does not rule one out" in run.answer[0]
    assert "is not shown, but may exist. Its estimate is 2.10 bits (95% CI 0.14 to" in run.answer[1]
    assert "This interval excludes zero, but" in run.answer[1]
    assert any("but the intervals are not" in note for note in run.record["notes"])


def test_each_models_effects_are_named_with_it_and_read_as_they_are_plotted():
    def value(of_gap, item, filler, gap):
        cell = (filler == "what") + 2 * (gap == "empty")
        return (item * (cell + 1) ** 2 % 7) / 100 - 9 * (cell % 2) + of_gap * (cell // 2)

    items, first = planted(CROSSED, partial(value, 0))
    _, second = planted(CROSSED, partial(value, 3), kind=Other)
    answer = wuglab.factorial(items, [first, second], factor=list(CROSSED)).answer
    assert all(line.startswith("In ") for line in answer)
    assert "lower when filler is “what” than when it is “that”" in answer[0]
    assert sum("not shown, but may exist: gap (" in line for line in answer) == 1
    assert sum("reliable too: gap (" in line for line in answer) == 1
