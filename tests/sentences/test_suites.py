import pandas as pd
import pytest
from made_suites import PAIRS, blimp, syntaxgym, write

import wuglab
from wuglab import WuglabError, WuglabWarning

FORMULA = "(3;%match%) < (3;%mismatch%)"


@pytest.fixture
def read(causal):
    return lambda source, **options: wuglab.suite(source, causal, **options).tables


def test_a_folder_of_both_formats_with_windows_text(read, tmp_path):
    first = blimp(tmp_path / "a.jsonl").read_text()
    second = blimp(tmp_path / "a.jsonl", PAIRS[:1], "short").read_text()
    (tmp_path / "a.jsonl").write_text(f"{first}\n{second}", encoding="utf-8-sig", newline="\r\n")
    write(tmp_path / "b.json", syntaxgym(FORMULA))
    tables = read(tmp_path)
    found = tables["accuracy"][["suite", "n"]].to_numpy().tolist()
    assert found == [["agreement", 3], ["short", 1], ["number", 3]]
    short = tables["items"].query("suite == 'short'").iloc[0]
    assert (short["acceptable"], short["unacceptable"]) == PAIRS[0]
    with pytest.raises(WuglabError, match="both hold a suite named number"):
        read([tmp_path, tmp_path / "b.json"])


@pytest.mark.parametrize(
    ("relation", "sign"), [("greaterthan", ">"), ("lessthan", "<"), ("equals", "=")]
)
def test_older_predictions_are_formulas(read, tmp_path, relation, sign):
    older = {
        "region_number": 3,
        "l_operand": "match",
        "relation": relation,
        "r_operand": "mismatch",
    }
    tables = read(write(tmp_path / "s.json", syntaxgym() | {"predictions": [older]}))
    assert set(tables["predictions"]["formula"]) == {FORMULA.replace("<", sign)}


def test_own_tables(read):
    frame = pd.DataFrame(
        {
            "set": [1, 1, 1, 1],
            "number": ["pl", "pl", "sg", "sg"],
            "sentence": [*PAIRS[0], *PAIRS[1]],
            "ok": ["Yes", "FALSE", "1.0", "ungrammatical"],
        }
    )
    items = read(frame, item="set,number", rename="ok=acceptable")["items"]
    found = items[["item", "acceptable", "unacceptable"]].to_numpy().tolist()
    assert found == [["1/pl", *PAIRS[0]], ["1/sg", *PAIRS[1]]]
    with pytest.warns(WuglabWarning, match="more than two sentences"):
        read(frame, item="set", rename="ok=acceptable")
    with pytest.raises(WuglabError, match="row 3: item sg has no unacceptable"):
        read(frame[:3], item="number", rename="ok=acceptable")
    with pytest.raises(WuglabError, match="row 1: acceptable is '4'"):
        read(frame.assign(acceptable=4), item="number")
