"""A-Maze materials and PCIbex results."""

import pytest

from wuglab import WuglabError, WuglabWarning
from wuglab.materials.tables import read_table


def read(tmp_path, text, name="items.txt", required=("sentence",)):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_table(tmp_path / name, required=required)


@pytest.mark.parametrize("name", ["items.txt", "items.csv"])
def test_maze_materials(tmp_path, name):
    text = 'high;4;Well, it sank.\r\n\r\nlow; 4;"It sank; we swam."\r\nlow;5;"No," he said.;\r\n'
    table = read(tmp_path, text, name)
    assert table.frame.to_dict("list") == {
        "condition": ["high", "low", "low"],
        "item": ["4", "4", "5"],
        "sentence": ["Well, it sank.", "It sank; we swam.", '"No," he said.'],
    }
    assert table.lines.tolist() == [1, 3, 4]


def test_maze_materials_between_a_title_and_a_note(tmp_path):
    with pytest.warns(WuglabWarning, match="left out as a note"):
        table = read(tmp_path, "List one\n" + "a;1;It sank.\n" * 3 + "\nmore to come\n")
    assert table.texts("sentence") == ["It sank."] * 3


def test_maze_labels_and_distractors(tmp_path):
    assert read(tmp_path, "a;1;It sank.;s v\nb;1;It swam.\n").texts("labels") == ["s v", ""]
    made = read(tmp_path, '"a";"1";"It sank.";"x-x-x elbow.";"0 1"\n')
    assert made.texts("distractors") == ["x-x-x elbow."]
    with pytest.raises(WuglabError, match=r"A-Maze.*line 2.*quotation marks"):
        read(tmp_path, "a;1;It sank.\nb;1;It sank; so we swam.\n")


def test_other_files_with_semicolons_are_not_maze_materials(tmp_path):
    prose = ["We came; we saw; we left.", "Stop; go; stop again."]
    assert read(tmp_path, "\n".join(prose)).texts("sentence") == prose
    table = read(tmp_path, "type;nr;Stimulus text\na;1;It sank.\n", "a.csv", ())
    assert list(table.frame) == ["type", "nr", "Stimulus text"]


RESULTS = """\
#
# Results on a Monday
# Columns below this comment are as follows:
# 1. Results reception time.
# 2. Label.
# 3. Value.
# 4. Comments.
17,intro,Start,NULL
# 4. Reading time.
# 5. Label.
# 6. Comments.
17,trial,"Well%2C,410,hard,NULL
17,trial,100%,388,undefined,
# 4. Comments.
17,end,Bye,late
"""


@pytest.mark.filterwarnings("error:.*more or fewer", "ignore:.*several columns named")
@pytest.mark.parametrize("text", [RESULTS, RESULTS.replace("\n", ",,\r\n")], ids=["new", "saved"])
def test_pcibex_values_go_under_their_names(tmp_path, text):
    table = read(tmp_path, text, "results.csv", ("reading time",))
    assert table.frame.drop(columns="Results reception time").to_dict("list") == {
        "Label": ["intro", "trial", "trial", "end"],
        "Value": ["Start", '"Well,', "100%", "Bye"],
        "Comments": ["", "", "", "late"],
        "reading time": ["", "410", "388", ""],
        "Label_2": ["", "hard", "", ""],
    }


def test_a_row_that_does_not_fit_its_names_is_named(tmp_path):
    with pytest.warns(WuglabWarning, match="more or fewer values.*line 15"):
        read(tmp_path, RESULTS.replace("Bye", "Bye,now").replace("5. Label", "5. Kind"), "r", ())
    with pytest.raises(WuglabError, match="line 1, comes before the comments"):
        read(tmp_path, "16,intro\n" + RESULTS, required=())


def test_ibex_rows_that_take_turns(tmp_path):
    text = "# The lines below this comment are in groups of 2.\n#\n"
    for line, name in enumerate(["Question", "Rating"], 1):
        text += f"# Line {line}:\n#     Col. 1: Time.\n#     Col. 2: {name}.\n"
    table = read(tmp_path, text + "9,Good?\n9,6\n9,Bad?\n9,2\n", "results", ())
    assert table.texts("question") == ["Good?", "", "Bad?", ""]
    assert table.texts("rating") == ["", "6", "", "2"]
