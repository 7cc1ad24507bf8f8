"""A treebank in the place of a table: its parse gives the roles."""

import pandas as pd
import pytest
from made_trees import conllu
from plain import table

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")
TREES = [
    "Old ADJ 2 amod; men/man NOUN 3 nsubj Plur; saw VERB 0 root; a DET 6 det; big ADJ 6 amod; "
    "dog+ NOUN 3 obj Sing; . PUNCT 3 punct",
    "* SYM 3 punct; kings/king NOUN 3 nsubj Plur; left VERB 0 root; something NOUN 3 obj Sing; "
    "good+ ADJ 4 amod; . PUNCT 3 punct",
    "Vino VERB 0 root; 2-3 del; de ADP 4 case; el DET 4 det; mar+ NOUN 1 obl:mod; . PUNCT 1 punct",
]


@pytest.fixture
def trees(tmp_path):
    (tmp_path / "mine.conllu").write_text("".join(map(conllu, TREES)), encoding="utf-8")
    return tmp_path / "mine.conllu"


def test_a_relation_gives_what_the_same_roles_give_when_marked_by_hand(trees, masked):
    by_hand = table(
        "{amod:Old} {governor:men} saw a big dog.",
        "Old men saw a {amod:big} {governor:dog}.",
        "* kings left {governor:something} {amod:good}.",
    )
    how = {"head": "1-2", "source": "amod", "target": "governor"}
    expected = wuglab.attention(by_hand, masked, marks="as-typed", **how)
    found = wuglab.attention(trees, masked, **how)
    assert found["sentence"].tolist() == expected["sentence"].tolist()
    assert found[["item", "distance"]].to_numpy().tolist() == [["1", -1], ["1", -1], ["2", 1]]
    assert found["attention"].tolist() == pytest.approx(expected["attention"].tolist())
    how |= {"source": "dependent", "where": "relation=amod"}
    same = wuglab.attention(trees.parent, masked, **how)
    assert same["attention"].tolist() == pytest.approx(expected["attention"].tolist())


def test_a_causal_model_gets_the_instances_that_it_can_see(trees, causal):
    with pytest.warns(wuglab.WuglabWarning, match="2 of 3 rows are left out"):
        found = wuglab.attention(trees, causal, head="1-2", source="amod", target="governor")
    assert found["amod"].tolist() == ["good"]
    siblings = wuglab.attention(trees, causal, head="1-2", source="obj", target="nsubj")
    assert siblings["governor"].tolist() == ["saw", "left"]


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("adjective", "governor", "no relation 'adjective'.* amod"),
        ("obl:mod", "governor", "--where relation=obl:mod"),
        ("det", "case", "No word of mine.conllu governs"),
        ("nsubj", "governor", "In every row.*Swap the roles"),
    ],
)
def test_roles_that_cannot_be_measured_are_refused(trees, causal, source, target, message):
    with pytest.raises(wuglab.WuglabError, match=message):
        wuglab.attention(trees, causal, head="1-2", source=source, target=target)


def test_view_shows_a_treebanks_sentences(trees, masked):
    assert '"text": "kings"' in wuglab.view(trees, masked, where="item=2").html


def traced(trees, model, **how):
    run = wuglab.trace(trees, model, through="layers", **how)
    return run, run.tables["trace"].drop_duplicates("row")


def test_trace_pairs_a_sentence_with_one_that_has_a_matched_word(trees, causal):
    more = [f"The DET 2 det; {noun} NOUN 3 nsubj {number}; left VERB 0 root" for noun, number in [
        ("dogs/dog", "Plur"), ("owls/owl", "Plur"), ("king", "Sing")
    ]]  # fmt: skip
    trees.write_text("".join(map(conllu, TREES + more)), encoding="utf-8")
    run, rows = traced(trees, causal, role="governor", replace="nsubj")
    words = rows.pivot(index="item", columns="condition", values="nsubj")
    # No other noun is singular, or begins with a vowel.
    assert sorted(words["original"]) == ["dogs", "kings", "men"]
    assert set(words["replaced"]) <= {"dogs", "kings", "men"}
    assert (words["original"] != words["replaced"]).all()
    frames = [row.sentence.replace(row.nsubj, "_") for row in rows.itertuples()]
    assert frames[::2] == frames[1::2]
    assert "* {nsubj:_} {governor:left} something good." in frames
    assert "the nsubj was replaced" in str(run.record)
    how = {"role": "governor", "where": ["relation=nsubj", "item<=2"]}
    _, fewer = traced(trees, causal, **how)
    assert fewer["dependent"].tolist() == rows["nsubj"][:4].tolist()


def test_trace_takes_the_pairs_that_a_treebank_names(trees, masked):
    sentences = [
        f"# item = {verb}\n# condition = {condition}\n"
        + conllu(f"The DET 2 det; {noun} NOUN 3 nsubj; {verb} VERB 0 root")
        for verb in ("left", "came")
        for condition, noun in [("animate", "man"), ("inanimate", "house")]
    ]
    trees.write_text("".join(sentences), encoding="utf-8")
    how = {"head": "1-2", "source": "nsubj", "target": "governor"}
    run, rows = traced(trees, masked, **how)
    by_hand, _ = traced(rows[["item", "condition", "sentence"]].copy(), masked, **how)
    pd.testing.assert_frame_equal(run.tables["effects"], by_hand.tables["effects"])
    assert rows["condition"].tolist() == ["animate", "inanimate"] * 2
    with pytest.raises(wuglab.WuglabError, match="come in pairs already"):
        wuglab.trace(trees, masked, replace="nsubj", **how)
