import io
import warnings
import zipfile
from functools import partial

import pandas as pd
import pytest
from plain import table
from trained_text import trained

import wuglab
from wuglab import WuglabError, WuglabWarning

LINES = ["The café didn’t open, alas.", "“Go,” she said."]
TOKENS = ["the café did n't open , alas .", '" go , " she said .']
MANY = pd.DataFrame({"sentence": [f"Word w{i} and v{i % 7}." for i in range(1000)]})


@pytest.fixture
def tune(causal, tmp_path):
    return partial(wuglab.tune, model=causal, out=tmp_path / "run")


def assert_reads(command, source, sentences, **options):
    """It is all of these, and each of them once. A command says so of held-out text at once."""
    with pytest.raises(WuglabError, match=r"^Every sentence"):
        command(source, validation=table(*sentences), **options)
    for sentence in sentences if len(sentences) > 1 else []:
        with (
            warnings.catch_warnings(action="error", category=WuglabWarning),
            pytest.raises(WuglabWarning, match=r"held out too are not trained on: 1 in all"),
        ):
            command(source, validation=table(sentence), **options)


def test_text_is_split_and_lowered_and_held_out_words_are_unknown():
    found = trained(table(*LINES))
    assert found.sentences == set(TOKENS)
    assert found.text.loc["held out"].tolist() == [1, 4, 1 / 4]  # the <unk> . <eos>


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.txt", "\n".join(LINES), "utf-8"),
        ("a.TXT", "\r\n\r\n".join(LINES), "utf-8-sig"),
        ("a.txt", "\n".join(LINES), "utf-16"),
        ("a.txt", "\n".join(LINES), "cp1252"),
        ("a.txt", f"{TOKENS[0]} <eos> {TOKENS[1]} <eos>\n", "utf-8"),
        ("a.txt", f"item\tSentence\n1\t{LINES[0]}\n2\t{LINES[1]}", "utf-8"),
        ("a.csv", f"item;sentence\n1;{LINES[0]}\n2;“Go,” {{subject:she}} said.", "utf-8"),
        (
            "a.conllu",
            "\n".join(f"1\t{line}\t_\tX\t_\t_\t0\troot\t_\t_\n" for line in LINES),
            "utf-8",
        ),
    ],
)
def test_every_format_gives_the_same_tokens(name, text, encoding, tmp_path):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert_reads(trained, tmp_path / name, TOKENS)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("\tThe {subject:dog} ran.\n\n\tIt sat. \n", {}),
        ("*The dog / ran.\nIt <b>sat</b>.\n", {"marks": "/"}),
        ("Stories\nitem\tsentence\n1\t*The dog ran.\n2\tIt sat.\n", {"marks": "text"}),
        ("1\tThe dog ran.\n2\tIt sat.\n", {"columns": "item,sentence"}),
        ("a;1;The dog ran.\nb;1;It sat.\n", {}),
    ],
)
def test_training_and_tuning_read_the_same_sentences(tune, text, options, tmp_path):
    (path := tmp_path / "a.txt").write_text(text)
    assert_reads(trained, path, ["the dog ran .", "it sat ."], **options)
    assert_reads(tune, path, ["The dog ran.", "It sat."], **options)


def test_marks_and_stray_braces_are_text_by_default(tmp_path):
    (tmp_path / "a.txt").write_text("*Sigh* and/or a/b.\nWrite p {color: red\nA | b.")
    expected = {"* sigh * and/or a/b .", "write p { color : red", "a | b ."}
    assert trained(tmp_path / "a.txt").sentences == expected


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_late_accent_shows_the_encoding(encoding, tmp_path):
    megabyte = (" " * 4095 + "\n") * 257
    (tmp_path / "a.txt").write_bytes(f"A plain opening.\n{megabyte}A café".encode(encoding))
    assert_reads(trained, tmp_path / "a.txt", ["a plain opening .", "a café"])


def test_case_cut_off_and_a_given_vocabulary(tmp_path):
    text = table("The dog saw the dog.", "The cat ran.")
    assert trained(text, min_count=2).words == ["</s>", "<unk>", "the", ".", "dog"]
    assert trained(text, min_count=2, case="keep").words[2:] == [".", "The", "dog"]
    (words := tmp_path / "words.txt").write_text("wug\n<UNK>\ncat")
    given = trained(text, vocabulary=words)
    assert given.words == ["</s>", "<unk>", "wug", "cat"]
    assert "<unk> cat <unk> <unk>" in given.sentences


def test_a_given_vocabulary_takes_the_letter_case_of_the_text(tmp_path):
    text = table("The President saw the dog.")
    (words := tmp_path / "words.txt").write_text("The\nthe\nPresident")
    lowered = trained(text, vocabulary=words)
    assert lowered.words[2:] == ["the", "president"]
    assert lowered.sentences == {"the president <unk> the <unk> <unk>"}
    assert trained(text, vocabulary=words, case="keep").words[2:] == ["The", "the", "President"]


def test_where_is_refused_for_text_that_has_no_rows_to_pick(tmp_path):
    (tmp_path / "a.txt").write_text("The dog ran.\nThe cat sat.")
    with pytest.raises(WuglabError, match="--where picks the rows of a table"):
        trained(tmp_path / "a.txt", where="genre=news")


def test_held_out_sentences_are_not_trained_on_and_add_no_words():
    text = trained([MANY, MANY], order=2, validation=None).text
    assert 98 <= text["sentences"]["held out"] <= 102
    assert text["sentences"].sum() == 2000
    assert text["unknown_share"].tolist() == [0, 1 / 6]  # each sentence has a word of its own
    with pytest.warns(WuglabWarning, match="of the table .* are not trained on: 2 in all"):
        text = trained(MANY, order=2, validation=MANY[:2]).text
    assert text["sentences"]["training"] == 998
    assert text["unknown_share"].tolist() == [0, 1 / 6]
    with pytest.raises(WuglabError, match="Every sentence"):
        trained(MANY, validation=MANY)


def test_a_smaller_amount_lies_within_a_larger_one_and_holds_the_same_out(tmp_path):
    with pytest.warns(WuglabWarning, match="fewer than"):
        whole = trained(MANY, order=2, validation=None, tokens=10**6)
    # With these words, only the sentences that the whole holds out have an unknown one.
    (words := tmp_path / "words.txt").write_text("\n".join(whole.words))
    small, large = (
        trained(MANY, validation=None, tokens=tokens, vocabulary=words) for tokens in (1200, 3000)
    )
    assert (small.text["tokens"]["training"], large.text["tokens"]["training"]) == (1200, 3000)
    assert len(small.sentences) == 200 and small.sentences < large.sentences
    for part in (small, large):
        assert part.text.loc["held out"].equals(whole.text.loc["held out"])


@pytest.mark.parametrize(
    ("content", "message"),
    [(b" \n", "holds no text"), (b"One.\nOne.\n", "--validation"), (b"\xff\n", "--encoding")],
)
def test_unusable_text_is_named(content, message, tmp_path):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(WuglabError, match=message):
        trained(tmp_path / "a.txt", validation=None, encoding="utf-8")


def test_named_corpora_lose_their_tags_and_take_genres(plant, tune):
    members = {
        "brown/cats.txt": "a1 news\na2 lore\n",
        "brown/a1": "\n\tWugs/nns and/or/cc cats/nns ?/. ?/.\n",
        "brown/a2": "Yes/rb ./.\n",
        "masc_tagged/categories.txt": "written/a b.txt blog\n",
        "masc_tagged/written/a b.txt": "Jo_NNP ’_NN s_VBZ a_b_NN won_VB ’_NN t_NN\n",
    }
    with zipfile.ZipFile(both := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    plant("brown", {"brown.zip": both.getvalue()})
    plant("masc", {"masc_tagged.zip": both.getvalue()})

    def read(source):
        return wuglab.corpus(source)["sentence"].tolist()

    assert_reads(trained, "brown", ["wugs and/or cats ?", "yes ."])
    assert_reads(trained, "masc", ["jo 's a_b wo n't"])
    assert_reads(tune, "brown:news", ["Wugs and/or cats?"])
    assert read("brown:lore") == read("brown:-news") == ["Yes."]
    assert read("masc") == ["Jo’s a_b won’t"]
    with pytest.raises(WuglabError, match="lore, news"):
        trained("brown:poems")
    with pytest.raises(WuglabError, match=r"no file or corpus 'browne'.*brown, masc"):
        trained("browne")


def test_a_paragraph_on_each_line_is_refused(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("The dog barked. " * 30)
    with pytest.raises(WuglabError, match=r"average \d+ tokens.*a sentence on each line"):
        trained(path)
    path.write_text("The dog barked. <eos> " * 30)
    found = trained(path)
    assert (found.sentences, found.text["sentences"]["training"]) == ({"the dog barked ."}, 30)
