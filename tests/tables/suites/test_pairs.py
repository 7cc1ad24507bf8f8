import pandas as pd
import pytest
from made_suites import PAIRS, blimp

import wuglab
from wuglab import WuglabError

pytestmark = pytest.mark.filterwarnings("error::wuglab.WuglabWarning")
BAD_FIRST = [sentence for good, bad in PAIRS for sentence in (bad, good)]


@pytest.fixture
def read(causal):
    return lambda source, **options: wuglab.suite(source, causal, **options).tables


@pytest.fixture
def pairs(read):
    """Each item's acceptable and unacceptable sentence."""

    def judged(source, **options):
        tables = read(source, **options)
        assert len(tables["sentences"]) == 2 * len(tables["items"])
        return [*tables["items"][["acceptable", "unacceptable"]].itertuples(index=False, name=None)]

    return judged


def saved(frame, path):
    if path.suffix == ".xlsx":
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"notes": ["Pilot 2"]}).to_excel(book, sheet_name="about", index=False)
            frame.to_excel(book, sheet_name="pairs", index=False)
    elif "json" in path.suffix:
        frame.to_json(path, orient="records", lines=path.stem == "lines")
    else:
        frame.to_csv(path, index=False, sep="\t" if path.suffix == ".tsv" else ",")
    return path


@pytest.mark.parametrize(
    ("file", "good", "bad", "rename"),
    [
        ("a.csv", "sentence_good", "sentence_bad", None),
        ("array.json", "sentence_good", "sentence_bad", None),
        ("lines.json", "sentence_good", "sentence_bad", None),
        ("a.xlsx", "Good Sentence", "bad.sentence", None),
        ("a.txt", "acceptable", "unacceptable", None),
        ("lines.jsonl", "sen", "wrong_sen", None),
        ("a.tsv", "good", "bad", ["good=sentence_good", "bad=sentence_bad"]),
        *[
            (file, "right", "off", ["right=sentence_good", "off=sentence_bad"])
            for file in ("a.txt", "a.xlsx", "lines.json", "array.json")
        ],
    ],
)
def test_a_pair_a_row(pairs, tmp_path, file, good, bad, rename):
    frame = pd.DataFrame(PAIRS, columns=[good, bad])[[bad, good]]
    assert pairs(saved(frame, tmp_path / file), rename=rename) == PAIRS


def test_pairs_that_share_an_item_are_judged_apart(pairs):
    frame = pd.DataFrame(PAIRS, columns=["good", "bad"]).assign(item=[1, 1, 2], condition="c")
    assert pairs(frame) == PAIRS
    assert pairs(frame, where="item=2") == PAIRS[2:]


def test_columns_that_may_not_be_sentences(read, pairs):
    words = pd.DataFrame({"good": ["are"], "bad": ["is"], "before": ["The kettles"]})
    with pytest.raises(WuglabError, match=r"single words.*before=context"):
        read(words)
    assert pairs(words.assign(context="")) == pairs(words[["good", "bad"]]) == [("are", "is")]
    assert pairs(words, rename="before=context") == [("are", "is")]
    with pytest.raises(WuglabError, match="does not say which sentences are acceptable"):
        read(words, rename="before=sentence")
    with pytest.raises(WuglabError, match="good and bad, correct and incorrect"):
        read(words.assign(correct="A b.", incorrect="B a."))
    with pytest.raises(WuglabError, match="row 1: bad is empty"):
        read(words.assign(bad=""))
    assert pairs(words.assign(good="It's so.", bad="*It’re so.")) == [("It's so.", "It're so.")]


@pytest.mark.parametrize("file", ["a.tsv", "lines.jsonl"])
def test_labels_in_words(pairs, tmp_path, file):
    labels = ["Unexpected", "expected", "wrong", "correct", "wrong", "right"]
    frame = pd.DataFrame({"pair": list("aabbcc"), "kind": labels, "sentence": BAD_FIRST})
    assert pairs(saved(frame, tmp_path / file), item="pair", rename="kind=acceptable") == PAIRS


def test_alternating_lines(read, pairs, tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("\n".join(BAD_FIRST))
    assert pairs(path, alternating="bad-first") == pairs(tmp_path, alternating="bad-first") == PAIRS
    assert pairs(path, alternating="good-first") == [pair[::-1] for pair in PAIRS]
    with pytest.raises(WuglabError, match="--alternating good-first or"):
        read(path)
    with pytest.raises(WuglabError, match="Leave out --alternating"):
        read(blimp(tmp_path / "b.jsonl"), alternating="bad-first")
    path.write_text("\n".join(BAD_FIRST[:2] + BAD_FIRST[3:]))
    with pytest.raises(WuglabError, match=r"5 sentences, an odd number.*line 3"):
        read(path, alternating="bad-first")
    path.write_text("\n".join(["My pilot items", *BAD_FIRST, "That is all"]))
    with pytest.raises(WuglabError, match=r"line 1\) and the next do not look like a pair"):
        read(path, alternating="bad-first")


@pytest.mark.parametrize("file", ["lines.jsonl", "a.csv"])
def test_blimp_keeps_its_suites_and_categories_in_any_format(read, tmp_path, file):
    frame = pd.DataFrame(PAIRS, columns=["sentence_good", "sentence_bad"])
    frame = frame.assign(UID=list("abc"), linguistics_term=["binding"] * 2 + ["s-selection"])
    accuracy = read(saved(frame, tmp_path / file))["accuracy"]
    found = accuracy[["suite", "n", "category"]].to_numpy().tolist()
    assert found == [["a", 1, "binding"], ["b", 1, "binding"], ["c", 1, "argument_structure"]]
