import json
from itertools import product

import pandas as pd
import pytest
from command_line import run_wuglab
from hypothesis import given, settings
from hypothesis import strategies as st

import wuglab
from wuglab import WuglabError


def design(n_items=4, conditions="ab"):
    rows = [(i, c, f"Item {i} is {{word:{c}}}.") for i, c in product(range(n_items), conditions)]
    return pd.DataFrame(rows, columns=["item", "condition", "sentence"])


def fillers(n):
    return pd.DataFrame({"item": range(n), "sentence": [f"Filler {i}." for i in range(n)]})


def test_a_table_with_factors_and_no_condition_is_told_how_to_name_them():
    table = design().rename(columns={"condition": "structure"})
    with pytest.raises(WuglabError, match="--condition A,B"):
        wuglab.lists(table)
    lists = wuglab.lists(table, condition="structure", fillers=fillers(4))
    with pytest.raises(WuglabError, match="as in 'structure!=filler'"):
        wuglab.fit(lists, "trial ~ 1", where="condition!=filler")


@pytest.mark.filterwarnings("ignore:.*do not divide")
@settings(max_examples=25)
@given(st.integers(2, 9), st.sampled_from(["ab", "abc"]), st.integers(0, 12), st.integers(0, 9))
def test_lists_are_a_latin_square_in_which_no_condition_follows_itself(n, kinds, n_fillers, seed):
    more = fillers(n_fillers) if n_fillers else None
    lists = wuglab.lists(design(n, kinds), fillers=more, seed=seed)
    critical = lists[lists["condition"] != "filler"]
    assert sorted(critical["marked_sentence"]) == sorted(design(n, kinds)["sentence"])
    assert lists["trial_id"].is_unique
    assert not lists["sentence"].str.contains("{", regex=False).any()
    for _, rows in lists.groupby("list"):
        assert rows["trial"].tolist() == list(range(1, n + n_fillers + 1))
        assert rows["item"].is_unique
        condition = rows["condition"].mask(rows["condition"] == "filler")
        assert not condition.eq(condition.shift()).any()
        if n_fillers >= n:
            assert rows["condition"].shift()[condition.notna()].eq("filler").all()


def test_several_columns_can_name_an_item():
    both = pd.concat([design(4).assign(study="one"), design(3, "xyz").assign(study="two")])
    both.loc[len(both)] = [0, "filler", "A filler.", "one"]
    lists = wuglab.lists(both.reset_index(drop=True), item="study,item")
    assert lists.groupby("list")["item"].nunique().tolist() == [4 + 3 + 1] * 6
    assert {"one/0", "two/0", "filler-1"} <= set(lists["item"])


def test_crossed_factors_and_further_orders_give_more_lists():
    cells = pd.DataFrame(product("1234", "ab", "xy"), columns=["item", "gap", "wh"])
    cells["sentence"] = [f"Sentence {row}." for row in cells.index]
    lists = wuglab.lists(cells, condition="gap,wh", orders=2, fillers=fillers(2))
    assert lists.query("gap != 'filler'").groupby(["list", "gap", "wh"]).size().tolist() == [1] * 32


def test_a_sentence_stays_text_in_both_tools_and_pcibex_finds_one_group_column(tmp_path):
    table = design().assign(Group="mine", order="kept")
    table.loc[0, "sentence"] = 'If a < b & "c", say </script>.'
    for name in ("pcibex", "jspsych"):
        wuglab.lists(table, format=name, marks="as-typed", out=tmp_path / name)
    pcibex = pd.read_csv(tmp_path / "pcibex/lists.csv")
    assert pcibex["group"].equals(pcibex["list"])
    assert set(pcibex["input_Group"]) == {"mine"}
    assert set(pcibex["order"]) == {"kept"}
    assert 'If a &lt; b &amp; "c", say &lt;/script&gt;.' in pcibex["html"].tolist()
    script = (tmp_path / "jspsych/lists.js").read_text()
    lists = json.loads(script.removeprefix("const lists = ").removesuffix(";\n"))
    assert "<" not in script
    assert lists == json.loads((tmp_path / "jspsych/lists.json").read_text())
    assert [trial["sentence"] for each in lists for trial in each] == pcibex["sentence"].tolist()


def test_lists_that_an_experiment_may_have_used_are_not_replaced_unasked(tmp_path, capsys):
    design().to_csv(source := tmp_path / "items.csv", index=False)
    command = ["lists", source, "-o", tmp_path / "lists"]
    assert run_wuglab(command) == run_wuglab(command) == 0
    assert "2 lists of 4 trials" in capsys.readouterr().out
    assert run_wuglab([*command, "--seed", 1]) == 1
    assert "holds other lists" in capsys.readouterr().err
    assert run_wuglab([*command, "--seed", 1, "--overwrite"]) == 0


@pytest.fixture
def answered():
    lists = wuglab.lists(design(), fillers=fillers(2))
    return lists, lists.assign(rating=[(3 * row) % 7 + 0.5 for row in lists.index])


@pytest.mark.parametrize("keys", [["trial_id"], ["list", "trial"], ["list", "item"], ["sentence"]])
def test_results_are_joined_to_their_items_by_whatever_names_them(answered, keys, tmp_path):
    lists, whole = answered
    lists.to_csv(tmp_path / "lists.csv", index=False)
    results = whole[[*keys, "rating"]][::-1].astype(str).rename(columns=str.upper)
    results.loc[99] = [*[""] * len(keys), "4"]  # a practice trial
    results.to_csv(tmp_path / "results.csv", index=False)
    how = {"where": "condition!=filler"}
    found = wuglab.fit(
        tmp_path / "results.csv", "rating ~ condition", join=tmp_path / "lists.csv", **how
    )
    pd.testing.assert_frame_equal(found, wuglab.fit(whole, "rating ~ condition", **how))


def test_pcibex_results_are_joined(answered, tmp_path):
    lists, whole = answered
    names = ["Results reception time", "MD5 hash of participant's IP address", "Controller name"]
    names += ["Order number of item", "Inner element number", "Label", "Latin Square Group"]
    names += ["PennElementType", "PennElementName", "Parameter", "Value", "EventTime", "trial_id"]
    lines = ["# Columns below this comment are as follows:"]
    lines += [f"# {place}. {name}." for place, name in enumerate([*names, "Comments"], 1)]
    for row in whole.itertuples():
        start = f"1700000000,ab12,PennController,{row.trial},0,trial,NULL"
        lines.append(f"{start},PennController,1,_Trial_,Start,17,{row.trial_id},NULL")
        lines.append(f"{start},Scale,rating,Choice,{row.rating},18,{row.trial_id},NULL")
    (results := tmp_path / "results_prod.csv").write_text("\n".join(lines))
    how = {"where": "Parameter=Choice", "rename": "Value=rating", "join": lists}
    found = wuglab.fit(results, "rating ~ condition", **how)
    pd.testing.assert_frame_equal(found, wuglab.fit(whole, "rating ~ condition"))


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("trial_id", ["L1T1", "L9T9"], "row 2: the table has no row whose trial_id is L9T9"),
        ("item", ["0", "1"], "has the same item, so a response could belong to either"),
        ("stimulus", ["a", "b"], "no column in common"),
    ],
)
def test_results_that_cannot_be_joined_for_certain_are_refused(answered, column, values, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.fit(pd.DataFrame({column: values, "y": [1.5, 2]}), "y ~ condition", join=answered[0])


def test_the_notice_of_a_removed_mark_speaks_of_participants(caplog):
    caplog.set_level("INFO", "wuglab")
    table = design()
    table.loc[table["condition"] == "b", "sentence"] = "*" + table["sentence"]
    assert (
        not wuglab.lists(table, fillers=fillers(4))["sentence"].str.contains("*", regex=False).any()
    )
    assert "Participants will see the text without its judgement marks" in caplog.text


@pytest.mark.parametrize(
    ("word", "place", "first"),
    [("word", "position", 1), ("Value", "Parameter", 1), ("Word", "Word number", 0)],
)
def test_each_word_that_people_read_is_joined_to_its_role(word, place, first, caplog):
    caplog.set_level("INFO", "wuglab")
    items = pd.DataFrame(
        [
            ("T1", "They {verb:had} had {object:a {noun:cold}}."),
            ("T2", "The old men {verb:left}, sadly."),
            ("T3", ""),  # a filler
        ],
        columns=["trial_id", "marked_sentence"],
    )
    read = {"T1": "They had had a cold.", "T2": "The old men left, sadly.", "T3": "It rained."}
    rows = [(t, w, i) for t, text in read.items() for i, w in enumerate(text.split(), first)]
    results = pd.DataFrame(rows, columns=["trial_id", word, place]).assign(
        y=[2**i for i in range(12)]
    )

    def mean(table, role):
        return wuglab.fit(table, "y ~ 1", join=items, where=f"role={role}")["estimate"][0]

    assert mean(results, "verb") == pytest.approx((2**1 + 2**8) / 2)
    assert mean(results.astype({place: float}).astype(str), "verb") == mean(results, "verb")
    assert mean(results, "object,noun") == pytest.approx((2**3 + 2**4) / 2)
    with pytest.raises(WuglabError, match="no column 'role'"):
        mean(results.replace("old", "young"), "verb")
    assert "do not give the joined sentences one word at a time" in caplog.text
