import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from command_line import run_wuglab

import wuglab
from wuglab import WuglabError, WuglabWarning


def candidates(n_items=30, conditions="ab", n_each=6, shift=1.0, seed=0):
    """The conditions differ in x and y, but each item has one candidate that is alike in all."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        product(range(n_items), conditions, range(n_each)), columns=["item", "condition", "place"]
    )
    values = (
        random.normal(size=(len(rows), 2)) + shift * pd.factorize(rows["condition"])[0][:, None]
    )
    planted = (rows["place"] == 0).to_numpy()
    values[planted] = random.normal(size=(n_items, 2))[rows["item"][planted]]
    rows = rows.assign(x=values[:, 0], y=values[:, 1])
    rows["sentence"] = [f"The cook saw the {{noun:w{row}}}." for row in rows.index]
    return rows.sample(frac=1, random_state=seed).reset_index(drop=True)


def difference(chosen, name):
    by_condition = chosen[name].astype(float).groupby(chosen["condition"])
    return np.ptp(by_condition.mean()) / by_condition.var().mean() ** 0.5


@pytest.mark.parametrize(
    ("table", "n_items"),
    [
        (candidates(8, n_each=3), None),
        (candidates(conditions="abc"), None),
        (candidates(), 10),
        (candidates(250, n_each=20, shift=2), None),
    ],
)
def test_a_planted_balance_is_found_with_one_row_for_each_item_and_condition(table, n_items):
    chosen = wuglab.match(table, on="x,y", items=n_items)
    assert pd.crosstab(chosen["item"], chosen["condition"]).eq(1).all(axis=None)
    assert chosen["item"].nunique() == (n_items or table["item"].nunique())
    assert len(chosen.merge(table)) == len(chosen)
    balance = pd.DataFrame(chosen.attrs["balance"]).set_index("variable")
    for name in "xy":
        assert difference(chosen, name) < 0.1 < difference(table, name)
        assert balance.loc[name].to_dict() == pytest.approx(
            balance.loc[name].to_dict()
            | {"standardised_difference": difference(chosen, name)}
            | {"before_matching": difference(table, name)},
            abs=1e-6,
        )
    assert "are balanced on x and y" in chosen.attrs["answer"]


def test_the_figure_gives_no_unit_to_a_column_of_the_users(tmp_path):
    table = candidates(8, n_each=3).rename(columns={"x": "frequency", "y": "length"})
    wuglab.match(table, on="frequency,length", plot=tmp_path / "balance.svg")
    drawn = (tmp_path / "balance.svg").read_text()
    assert ("frequency" in drawn, "Zipf" in drawn, "characters" in drawn) == (True, False, False)


def test_it_finds_a_balance_whenever_trying_every_choice_does():
    found = []
    for seed in range(12):
        table = candidates(4, n_each=3, shift=0.5, seed=seed).query("place > 0")
        cells = table.groupby(["condition", "item"])["x"].agg(list)
        every = np.array(list(product(*cells))).reshape(-1, 2, 4)
        sizes = np.ptp(every.mean(axis=2), axis=1) / every.var(axis=2, ddof=1).mean(axis=1) ** 0.5
        if sizes.min() < 0.05:
            found.append(difference(wuglab.match(table, on="x"), "x"))
    assert len(found) > 5
    assert max(found) < 0.1


def test_pools_of_words_are_paired_into_items():
    words = {
        "animate": "cat horse teacher dog elephant child rabbit nurse grandmother owl",
        "inanimate": "cup house blanket pen umbrella chair basket brick refrigerator jar",
    }
    pool = pd.DataFrame(
        [(condition, word) for condition, text in words.items() for word in text.split()],
        columns=["condition", "word"],
    )
    chosen = wuglab.match(pool, on="length", items=6)
    assert chosen["length"].tolist() == chosen["word"].str.len().tolist()
    assert difference(chosen, "length") < 0.1
    pairs = chosen.pivot_table("length", "item", "condition").sort_values(list(words))
    assert len(pairs.dropna()) == 6
    assert pairs["inanimate"].is_monotonic_increasing
    with pytest.raises(WuglabError, match="say with --items"):
        wuglab.match(pool)


def test_the_command_needs_no_model_and_keeps_the_balance_out_of_a_printed_table(tmp_path, capsys):
    rows = product(range(4), "ab", ["cat", "horse", "owl", "rabbit"])
    table = pd.DataFrame(rows, columns=["item", "condition", "word"])
    table.to_csv(source := tmp_path / "words.csv", index=False)
    assert run_wuglab(["match", source]) == 0
    printed = capsys.readouterr()
    assert len(printed.out.splitlines()) == 9
    assert "balanced on length and frequency" in printed.err
    assert run_wuglab(["match", source, "-o", tmp_path / "items.xlsx"]) == 0
    assert (tmp_path / "items.balance.csv").exists()


def test_a_word_is_not_used_twice_if_that_can_be_avoided():
    rows = product(range(4), "ab", ["cat", "dog", "owl", "pig"])
    table = pd.DataFrame(rows, columns=["item", "condition", "word"])
    assert not wuglab.match(table, on="length").duplicated(["condition", "word"]).any()


def test_labels_are_balanced_as_shares():
    table = candidates().assign(animacy=lambda rows: np.where(rows["x"] > 0.5, "yes", "no"))
    chosen = wuglab.match(table, on="animacy")
    assert pd.crosstab(chosen["condition"], chosen["animacy"]).nunique().eq(1).all()


def test_the_variable_that_prevents_a_balance_is_named():
    table = candidates()
    apart = table.assign(y=table["y"] + 20 * (table["condition"] == "b"))
    with pytest.warns(WuglabWarning, match="The chosen rows differ in"):
        assert "The cause is y, which" in wuglab.match(apart, on="x,y").attrs["answer"]
    opposed = table.assign(z=table["x"] + (table["condition"] == "b"))
    with pytest.warns(WuglabWarning, match="The chosen rows differ in"):
        assert "Without x or without z," in wuglab.match(opposed, on="x,y,z").attrs["answer"]


def test_candidates_without_a_value_are_counted_and_never_taken_as_zero():
    table = candidates()
    table.loc[(table["item"] == 3) & (table["condition"] == "a"), "x"] = np.nan
    with pytest.warns(WuglabWarning) as caught:
        chosen = wuglab.match(table, on="x")
    assert "6 of 360 candidates have no x" in str(caught[0].message)
    assert "left out: 3." in str(caught[1].message)
    assert set(chosen["item"]) == set(range(30)) - {3}


def test_models_are_measured_as_surprisal_does_and_one_can_be_held_back(
    causal_folder, masked_folder, tmp_path, capsys
):
    nouns = ["cat", "dog", "bird", "tree", "house", "book", "table", "river", "window", "garden"]
    rows = product(range(10), "ab", range(4))
    table = pd.DataFrame(
        (i, c, f"The {nouns[i]} saw a {{noun:{nouns[(i + 3 * k + ord(c)) % 10]}}}.")
        for i, c, k in rows
    ).set_axis(["Item", "Condition", "Sentence"], axis=1)
    table.loc[len(table)] = [99, "filler", "It rains."]
    table.to_csv(source := tmp_path / "candidates.csv", index=False, sep=";")
    models = ["-m", causal_folder, "--held-back", masked_folder]
    out = tmp_path / "items.csv"
    assert run_wuglab(["match", source, "--on", "Length,surprisal", *models, "-o", out]) == 0
    assert "was held back" in capsys.readouterr().out
    chosen = pd.read_csv(out)
    assert chosen["sentence"].iloc[-1] == "It rains."
    for name, folder in zip(chosen.columns[-2:], (causal_folder, masked_folder), strict=True):
        scored = wuglab.surprisal(chosen[["sentence"]][:-1], folder, by="role")
        assert chosen[name][:-1].tolist() == pytest.approx(scored["surprisal"].tolist(), abs=1e-3)
    assert pd.read_csv(tmp_path / "items.balance.csv")["matched"].tolist() == [True, True, False]
    assert "(bits)" in (tmp_path / "items.balance.svg").read_text()
    assert len(json.loads((tmp_path / "items.csv.run.json").read_text())["models"]) == 2


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (candidates(), {"on": "surprisal"}, "needs a model"),
        (candidates(), {"on": "z"}, "no column 'z'"),
        (candidates(), {"on": "x", "items": 31}, "for 30 items, and 31 are needed"),
        (candidates(conditions="a"), {}, "two conditions"),
        (candidates(), {"role": "verb"}, "row 1: the sentence has no role verb"),
    ],
)
def test_what_cannot_be_matched_is_refused(table, options, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.match(table, **options)
