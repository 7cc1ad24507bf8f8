import random

import pytest
from made_trees import conllu

import wuglab
from wuglab import WuglabError

pytestmark = pytest.mark.filterwarnings("ignore:Tokens of .* straddle")

PLAIN = "Owls NOUN 2 nsubj Plur; hunt VERB 0 root; mice+ NOUN 2 obj; . PUNCT 2 punct"
ARCS = {("nsubj", "hunt", "Owls"), ("dobj", "hunt", "mice"), ("punct", "hunt", ".")}


@pytest.fixture
def read(tmp_path, masked):
    """A row an arc. Its `governor` and `dependent` are the text that stands at their spans."""

    def read(text):
        (path := tmp_path / "trees.conllu").write_bytes(text.encode())
        found = wuglab.attention(path, masked, head="0-0", source="dependent", target="governor")
        return found[["item", "sent_id", "relation", "distance"]].join(wuglab.unmark(found))

    return read


def arcs(found):
    return set(zip(found["relation"], found["governor"], found["dependent"], strict=True))


def test_a_sentence_keeps_its_spacing_and_id(read):
    found = read("# sent_id = news-1\n" + conllu(PLAIN))
    assert (set(found["text"]), set(found["sent_id"])) == ({"Owls hunt mice."}, {"news-1"})
    assert arcs(found) == ARCS


@pytest.mark.parametrize(
    ("comment", "text"),
    [("Owls  hunt\xa0mice .", "Owls  hunt\xa0mice ."), ("Something else.", "Owls hunt mice.")],
)
def test_the_text_comment_gives_the_spacing_if_the_words_spell_it(read, comment, text):
    found = read(f"# text = {comment}\n" + conllu(PLAIN))
    assert set(found["text"]) == {text}
    assert arcs(found) == ARCS


def test_ranges_empty_nodes_brackets_and_several_roots(read):
    lines = conllu(
        "We PRON 4 nsubj; 2-3 don't; do AUX 4 aux; n't PART 4 advmod; sell VERB 0 root; "
        "-LRB-+ PUNCT 6 punct; tea+ NOUN 4 obj; -RRB- PUNCT 6 punct; Sorry INTJ 0 root; "
        "Al PROPN 8 vocative"
    ).splitlines(keepends=True)
    lines.insert(7, "6.1\tsell\tsell\tVERB\t_\t_\t_\t_\t4:conj\t_\n")
    found = read("".join(lines))
    assert set(found["text"]) == {"We don't sell (tea) Sorry Al"}
    assert found["dependent"].tolist() == ["We", "do", "n't", "tea", "(", ")", "Al"]
    assert arcs(found) >= {("advmod", "sell", "n't"), ("dobj", "sell", "tea")}
    assert ("vocative", "Sorry", "Al") in arcs(found)


def test_fused_words_share_their_token_and_pobj_is_derived(read):
    found = read(conllu("Sale VERB 0 root; 2-3 del; de ADP 4 case; el DET 4 det; mar NOUN 1 obl"))
    assert found[["relation", "governor", "dependent", "distance"]].to_numpy().tolist() == [
        ["obl", "Sale", "mar", 3],
        ["pobj", "del", "mar", 2],
        ["case", "mar", "del", -2],
        ["det", "mar", "del", -1],
    ]


def test_words_with_no_text_and_no_spacing_marks_get_their_spans(read):
    found = read(conllu("We PRON 4 nsubj; do AUX 4 aux; n't PART 4 neg; go X 0 root; . X 4 punct"))
    spans = found[["dependent_start", "dependent_end"]].to_numpy().tolist()
    assert spans == [[0, 2], [3, 5], [5, 8], [11, 12]]
    assert found[["governor_start", "governor_end"]].to_numpy().tolist() == [[9, 11]] * 4


def test_each_joined_word_stands_at_its_span_and_only_spaces_are_added(read):
    chance, pieces = random.Random(0), ["a", '"', "'", "(", ".", "n't", "猫", "l'", "»", "b c"]
    sentences = [chance.choices(pieces, k=chance.randint(2, 8)) for _ in range(50)]
    lines = [
        f"{n}\t{word}\t_\tX\t_\t_\t{n - 1}\tdep\n" + "\n" * (n == len(words))
        for words in sentences
        for n, word in enumerate(words, 1)
    ]
    found = read("".join(lines)).groupby("item", sort=False)
    for words, (_, rows) in zip(sentences, found, strict=True):
        (text,) = set(rows["text"])
        assert [rows["governor"].iloc[0], *rows["dependent"]] == words
        assert text.replace(" ", "") == "".join(words).replace(" ", "")
        assert text == " ".join(text.split())


def test_a_possessive_marker_is_no_preposition(read):
    found = read(conllu("Ann+ PROPN 3 nmod:poss; 's PART 1 case; hat NOUN 0 root"))
    assert set(found["relation"]) == {"nmod:poss", "case"}


def test_stanford_files_are_used_as_they_are(read):
    text = (
        "1\tSit\t_\tVB\tVB\t_\t0\troot\n2\ton\t_\tIN\tIN\t_\t1\tprep\n3\t_\t_\tNN\tNN\t_\t2\tpobj"
    )
    assert arcs(read(text)) == {("prep", "Sit", "on"), ("pobj", "on", "_")}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_line_endings_and_marks_of_joined_files(read, ending):
    def joined(*trees):
        return "".join(f"\ufeff{conllu(tree)} \n" for tree in trees).replace("\n", ending)

    texts = read(joined(PLAIN, PLAIN)).groupby("item")["text"].first()
    assert texts.tolist() == ["Owls hunt mice."] * 2
    too_long = f"{'.' * 600} X 0 root; go X 1 dep"
    for trees, line in [((too_long, PLAIN), 1), ((PLAIN, too_long), 7)]:
        with pytest.raises(WuglabError, match=rf"line {line}\b"):
            read(joined(*trees))


def test_a_folder_has_splits(tmp_path):
    (tmp_path / "x-ud-dev.conllu").write_text(conllu(PLAIN))
    (tmp_path / "x-ud-train.conllu").write_text(conllu(PLAIN) * 3)
    assert wuglab.treebank(tmp_path)["sentence"].tolist() == [1] * 4
    assert wuglab.treebank(f"{tmp_path}:train")["sentence"].tolist() == sorted([1, 2, 3] * 4)
    with pytest.raises(WuglabError, match=r"split 'test'.*x-ud-dev"):
        wuglab.treebank(f"{tmp_path}:test")
