import hashlib
import pickle

import pytest
from made_trees import conllu, parsed

from wuglab import WuglabError
from wuglab.corpora.frequencies import load_frequencies
from wuglab.corpora.relations import instances
from wuglab.corpora.treebanks import read_treebank

PLAIN = "Owls NOUN 2 nsubj Plur; hunt VERB 0 root; mice+ NOUN 2 obj; . PUNCT 2 punct"


def read(tmp_path, text):
    path = tmp_path / "trees.conllu"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(read_treebank(path))


def covered(sentence):
    return [sentence.text[slice(*span)] for span in sentence.spans]


def arcs(sentence):
    forms = [word.form for word in sentence.words]
    return {(name, forms[one], forms[other]) for name, one, other in instances(sentence)}


def test_a_sentence_keeps_its_spacing_id_and_features(tmp_path):
    (sentence,) = read(tmp_path, "# sent_id = news-1\n" + conllu(PLAIN))
    assert (sentence.text, sentence.sent_id) == ("Owls hunt mice.", "news-1")
    assert covered(sentence) == ["Owls", "hunt", "mice", "."]
    assert sentence.words[0].features == {"Number": "Plur"}
    assert arcs(sentence) >= {("nsubj", "hunt", "Owls"), ("dobj", "hunt", "mice")}


@pytest.mark.parametrize(
    ("comment", "text"),
    [("Owls  hunt\xa0mice .", "Owls  hunt\xa0mice ."), ("Something else.", "Owls hunt mice.")],
)
def test_the_text_comment_gives_the_spacing_if_the_words_spell_it(tmp_path, comment, text):
    (sentence,) = read(tmp_path, f"# text = {comment}\n" + conllu(PLAIN))
    assert sentence.text == text
    assert covered(sentence) == ["Owls", "hunt", "mice", "."]


def test_ranges_empty_nodes_brackets_and_several_roots(tmp_path):
    lines = conllu(
        "We PRON 4 nsubj; 2-3 don't; do AUX 4 aux; n't PART 4 advmod; sell VERB 0 root; "
        "-LRB-+ PUNCT 6 punct; tea+ NOUN 4 obj; -RRB- PUNCT 6 punct; Sorry INTJ 0 root"
    ).splitlines(keepends=True)
    lines.insert(7, "6.1\tsell\tsell\tVERB\t_\t_\t_\t_\t4:conj\t_\n")
    (sentence,) = read(tmp_path, "".join(lines))
    assert sentence.text == "We don't sell (tea) Sorry"
    assert covered(sentence) == ["We", "do", "n't", "sell", "(", "tea", ")", "Sorry"]
    assert arcs(sentence) >= {("advmod", "sell", "n't"), ("dobj", "sell", "tea")}
    assert len(arcs(sentence)) == 6


def test_fused_words_share_their_token_and_pobj_is_derived():
    sentence = parsed("Sale VERB 0 root; 2-3 del; de ADP 4 case; el DET 4 det; mar NOUN 1 obl")
    assert covered(sentence) == ["Sale", "del", "del", "mar"]
    assert arcs(sentence) >= {("pobj", "de", "mar"), ("case", "mar", "de")}


def test_words_with_no_text_and_no_spacing_marks_get_their_spans():
    sentence = parsed("We PRON 4 nsubj; do AUX 4 aux; n't PART 4 neg; go VERB 0 root; . X 4 punct")
    assert sentence.spans == [(0, 2), (3, 5), (5, 8), (9, 11), (11, 12)]


def test_a_possessive_marker_is_no_preposition():
    sentence = parsed("Ann+ PROPN 3 nmod:poss; 's PART 1 case; hat NOUN 0 root")
    assert {name for name, *_ in arcs(sentence)} == {"nmod:poss", "case"}


def test_stanford_files_are_used_as_they_are(tmp_path):
    text = (
        "1\tSit\t_\tVB\tVB\t_\t0\troot\n2\ton\t_\tIN\tIN\t_\t1\tprep\n3\t_\t_\tNN\tNN\t_\t2\tpobj"
    )
    assert arcs(read(tmp_path, text)[0]) == {("prep", "Sit", "on"), ("pobj", "on", "_")}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_line_endings_and_marks_of_joined_files(tmp_path, ending):
    sentences = read(tmp_path, (("\ufeff" + conllu(PLAIN) + " \n") * 2).replace("\n", ending))
    assert [(each.text, each.line) for each in sentences] == [
        ("Owls hunt mice.", 1),
        ("Owls hunt mice.", 7),
    ]


def test_sentences_come_before_the_rest_is_read(tmp_path):
    (tmp_path / "t.conllu").write_text(conllu(PLAIN) + "broken\n")
    assert next(iter(read_treebank(tmp_path / "t.conllu"))).text == "Owls hunt mice."


def test_a_folder_has_splits_and_a_treebank_travels(tmp_path):
    (tmp_path / "x-ud-dev.conllu").write_text(conllu(PLAIN))
    (tmp_path / "x-ud-train.conllu").write_text(conllu(PLAIN) * 3)
    assert read_treebank(tmp_path).size == (1, 4)
    train = pickle.loads(pickle.dumps(read_treebank(f"{tmp_path}:train")))
    assert train.size == (3, 12)
    assert train.checksum == hashlib.sha256(train.path.read_bytes()).hexdigest()
    with pytest.raises(WuglabError, match=r"split 'test'.*x-ud-dev"):
        read_treebank(f"{tmp_path}:test")


def test_frequencies_travel_too():
    english = pickle.loads(pickle.dumps(load_frequencies("wordfreq", "en")))
    assert english.zipf("dog") == pytest.approx(5.1, abs=0.2)
