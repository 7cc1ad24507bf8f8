import hashlib
import json
import math
import pickle
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import wuglab

ITEMS = """Item,Condition,Sentence
1,likely,The {noun:man} {verb:read} the book.
1,odd,The {noun:book} {verb:read} the man.
2,likely,The {noun:dog} {verb:left} the house.
2,odd,The {noun:house} {verb:left} the dog.
"""


@pytest.fixture(autouse=True)
def items(command):
    Path("items.csv").write_text(ITEMS)
    Path("gaps.txt").write_text("The man read the ___\n")
    Path("times.tsv").write_text("Story\tZone\tWord\na\t2\tdog\na\t1\tThe\nb\t1\tA\nb\t2\tman\n")


CALLS = {
    "surprisal items.csv --by role --spillover 1 --no-correction --base e": {
        "by": "role",
        "spillover": 1,
        "correction": False,
        "base": "e",
    },
    "surprisal items.csv --entropy --rank --frequency --length --where condition=odd": {
        "extras": ["entropy", "rank", "frequency", "length"],
        "where": {"condition": "odd"},
    },
    "surprisal items.csv --ablate 0-1,1-2 --ablate-reference gaps.txt --start-token none": {
        "ablate": [(0, 1), (1, 2)],
        "ablate_reference": "gaps.txt",
        "start_token": "none",
    },
    "surprisal times.tsv --words Word --group story --order zone --lag 1": {
        "words": "Word",
        "group": "story",
        "order": "zone",
        "lag": 1,
    },
    "cloze gaps.txt --candidates 'book,big dog'": {"candidates": ["book", "big dog"]},
    "cloze gaps.txt --top 2 --ablate 0-0": {"top": 2, "ablate": "0-0"},
    "attention items.csv --head 1-2 --head 0-0 --source verb --target noun": {
        "head": [(1, 2), (0, 0)],
        "source": "verb",
        "target": "noun",
    },
    "adapt items.csv --lr 0.1 --reset-by item --by sentence": {
        "lr": 0.1,
        "reset_by": "item",
        "by": "sentence",
    },
    "patch items.csv --head 0-1 --by role": {"head": "0-1", "by": "role"},
    "check items.csv": {},
}


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
@pytest.mark.parametrize("line", CALLS)
def test_a_command_prints_what_its_function_returns(command, causal_folder, causal, line):
    name, table = line.split()[:2]
    reply = command(f"{line} -m {causal_folder}")
    assert reply.out == getattr(wuglab, name)(table, causal, **CALLS[line]).to_csv(index=False)


@pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
@pytest.mark.parametrize("line", {line.split()[0]: line for line in CALLS}.values())
def test_several_models_are_stacked_in_python_too(
    command, causal_folder, masked_folder, causal, masked, line
):
    name, table = line.split()[:2]
    function = partial(getattr(wuglab, name), table, **CALLS[line])
    both = function([causal, masked])
    assert command(f"{line} -m {causal_folder} -m {masked_folder}").out == both.to_csv(index=False)
    second = both[both["model"] == masked.label].iloc[:, 1:].reset_index(drop=True)
    pd.testing.assert_frame_equal(second, function(masked))


def test_python_writes_the_files_that_the_command_does(command, causal_folder, causal):
    command(f"surprisal items.csv -m {causal_folder} --by role -o a.csv --plot a.json")
    wuglab.surprisal("items.csv", causal, by="role", out="b.csv", plot="b.json")
    for suffix in ("csv", "json"):
        assert Path(f"a.{suffix}").read_text() == Path(f"b.{suffix}").read_text()
    records = [json.loads(Path(f"{name}.csv.run.json").read_text()) for name in "ab"]
    assert all(records[0][key] == records[1][key] for key in ("command", "inputs", "models"))
    with pytest.raises(wuglab.WuglabError, match="is an input"):
        wuglab.mark("items.csv", role={"first": 1}, out="items.csv")
    assert pickle.loads(pickle.dumps(wuglab.surprisal)) is wuglab.surprisal


def test_a_file_gets_its_record(command, causal_folder):
    line = f"adapt items.csv -m {causal_folder} --lr auto --held-out items.csv -o new/out.xlsx"
    assert command(line).out == ""
    assert len(wuglab.table("new/out.xlsx")) == 20
    record = json.loads(Path("new/out.xlsx.run.json").read_text())
    checksum = hashlib.sha256(Path("items.csv").read_bytes()).hexdigest()
    assert record["inputs"] == {"items.csv": checksum}
    assert (record["command"], record["settings"]["lr"]) == ("adapt", "auto")
    assert record["models"][0]["kind"] == "causal" and record["models"][0]["lr"] > 0


def test_a_result_too_large_for_a_workbook_is_not_lost(command):
    Path("long.txt").write_text("word " * 8000)
    assert "out.xlsx.csv" in command("mark long.txt --role x=1 -o out.xlsx").err
    assert Path("out.xlsx.csv").read_text().startswith("sentence\n{x:word}")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o items.csv", "is an input"),
        ("-o link.csv", "is an input"),
        ("-o times.tsv --ablate 0-0 --ablate-reference times.tsv", "is an input"),
        ("-o items.csv/out.csv", "cannot be written"),
        ("-o .", "is a folder"),
        ("-o out.json", ".csv, .tsv or .xlsx"),
        ("--plot out.gif", ".svg"),
    ],
)
def test_a_wrong_output_is_refused_before_the_model_is_opened(command, flags, message):
    Path("link.csv").symlink_to("items.csv")
    Path("no-model").mkdir()
    assert message in command(f"surprisal items.csv -m ./no-model {flags}").err
    assert Path("items.csv").read_text() == ITEMS


def plotted(command, line):
    result = command(f"{line} --plot plot.json").table
    (data,) = json.loads(Path("plot.json").read_text())["datasets"].values()
    return result, pd.DataFrame(data)


@pytest.mark.parametrize(("by", "place"), [("word", "position"), ("role", "role")])
def test_the_plot_shows_each_conditions_mean(command, causal_folder, by, place):
    result, data = plotted(command, f"surprisal items.csv -m {causal_folder} --by {by}")
    means = result.groupby(["condition", place])["surprisal"].mean().to_dict()
    assert data.set_index(["line", "place"])["surprisal"].to_dict() == pytest.approx(means)
    assert {"man", "book"} <= set(data["example"]) and "dog" not in set(data["example"])


@pytest.mark.parametrize("by", ["role", "word", "sentence"])
def test_the_plot_draws_checkpoints_along_their_steps(command, causal_folder, masked_folder, by):
    Path("step-20").symlink_to(causal_folder)
    Path("step-3").symlink_to(masked_folder)
    result, data = plotted(command, f"surprisal items.csv -m step-20 -m step-3 --by {by}")
    means = result.groupby([result["model"].str[5:].astype(int), "condition"])["surprisal"].mean()
    drawn = data.groupby(["step", "line"])["surprisal"].mean()
    assert drawn.to_dict() == pytest.approx(means.to_dict())
    assert (data["low"] <= data["surprisal"]).all()


def test_the_plot_of_a_word_a_row_follows_the_order(command, causal_folder):
    flags = "--words word --group story --order zone --start-token none"
    _, data = plotted(command, f"surprisal times.tsv -m {causal_folder} {flags}")
    story = data[data["line"] == "a"].sort_values("place")
    assert story["example"].tolist() == ["The", "dog"]
    assert math.isnan(story["surprisal"].iloc[0])


def test_a_foreign_table_reaches_a_result_with_no_editing(command, masked_folder):
    rows = ["Norming study;;;", "Set;Tense;Order;Stimulus Text"]
    for number, (a, b) in enumerate([("man", "book"), ("child", "ball"), ("friend", "car")]):
        for tense, verb in [("past", "gave"), ("present", "gives")]:
            rows.append(f"{number};{tense};usual;She {verb} the {a} a {b}.")
            rows.append(f"{number};{tense};swapped;She {verb} the {b} a {a}.")
    Path("theirs.csv").write_text("\r\n".join([*rows, "9;past;filler;It rained."]), "utf-16")
    options = "--rename 'stimulus text=sentence' --where order!=filler --item set,tense"
    said = command(f"mark theirs.csv {options} --role verb=2 object=diff:2 -o a.csv").err
    assert said == "The first sentence is now: She {verb:gave} the man a {object:book}.\n"
    flags = "--head 1-1 --source object --target verb -o b.csv"
    assert command(f"attention a.csv -m {masked_folder} {flags}").status == 0
    terms = command("fit b.csv 'attention ~ order + (1|set)'").table.set_index("term")
    measured = pd.read_csv("b.csv")
    assert measured["sentence"][1] == "She {verb:gave} the book a {object:man}."
    means = measured.groupby("Order")["attention"].mean()
    assert terms["estimate"]["orderusual"] == pytest.approx(means["usual"] - means["swapped"])
