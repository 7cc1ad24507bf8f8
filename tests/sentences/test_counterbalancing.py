from itertools import product

import pandas as pd
import pytest

import wuglab
from wuglab import WuglabError


def design(n_items, conditions="ab", n_fillers=0):
    rows = [(f"i{item}", condition) for item, condition in product(range(n_items), conditions)]
    rows += [("", "Filler")] * n_fillers
    return pd.DataFrame(rows, columns=["item", "condition"]).reset_index(names="sentence")


@pytest.mark.parametrize(("n_items", "conditions"), [(6, "ab"), (6, "abc"), (7, "abcd")])
def test_an_orders_lists_are_a_latin_square_among_the_same_fillers(n_items, conditions):
    lists = wuglab.counterbalance(design(n_items, conditions, 3), orders=2)
    assert lists["list"].unique().tolist() == [f"{n} {c}" for n, c in product("12", conditions)]
    for _, own in lists.groupby("list"):
        assert own["trial"].tolist() == list(range(1, n_items + 4))
        critical = own[own["condition"] != "Filler"]
        assert critical["item"].nunique() == len(critical) == n_items
        counts = critical["condition"].value_counts()
        assert counts.max() - counts.min() <= 1
    assert not lists.query("condition != 'Filler'").duplicated(["order", "sentence"]).any()
    assert lists.groupby(["order", "trial"])["item"].nunique().eq(1).all()


def test_groups_of_items_with_different_conditions_each_rotate_over_their_own():
    second = design(6, "xyz").assign(item=lambda rows: "second " + rows["item"])
    lists = wuglab.counterbalance(pd.concat([design(4), second], ignore_index=True))
    assert lists["list"].nunique() == 6 and not lists.duplicated(["list", "item"]).any()
    assert lists.groupby(["list", "condition"]).size().tolist() == [2] * 6 * 5
    shown = lists.groupby(["condition", "item"]).size()
    assert set(shown[["a", "b"]]) == {3} and set(shown[["x", "y", "z"]]) == {2}


def test_reversed_lists_are_read_backwards():
    lists = wuglab.counterbalance(design(8, n_fillers=4), orders=4, reverse=True)
    read = lists.groupby("list")["sentence"].agg(tuple)
    assert read.nunique() == 16
    assert read["3 reversed b"] == read["3 forward b"][::-1]


def test_the_seed_alone_decides_the_order():
    first, again, other = (wuglab.counterbalance(design(8), seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert first["item"].tolist() != other["item"].tolist()


def test_crossed_columns_make_a_list_for_each_cell():
    cells = pd.DataFrame(product("1234", "ab", "xy"), columns=["item", "gap", "wh"])
    lists = wuglab.counterbalance(cells, condition=["gap", "wh"])
    assert lists.groupby(["list", "gap", "wh"]).size().tolist() == [1] * 16


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (design(3).drop(index=3), {}, "row 3: item i1 has a. Give it each of"),
        (design(2, "aab"), {}, "row 3: item i0 has"),
        (design(0, n_fillers=2), {}, "0 conditions"),
        (design(2).assign(item=range(4)), {}, "item 0 has a. Give it each of a, b"),
        (design(3, "abc").drop(index=4), {}, "Give it each of a, b, c"),
        (design(2).drop(columns="item"), {}, "no column 'item'"),
        (design(2), {"orders": 0}, "at least 1"),
    ],
)
def test_a_design_that_cannot_be_balanced_is_refused(table, options, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.counterbalance(table, **options)
