"""Tokens are aligned with words, whatever the characters and the spacing."""

import random
import re

import families
import pytest
from plain import table
from word_models import Network

import wuglab

pytestmark = pytest.mark.filterwarnings("ignore::wuglab.WuglabWarning")


@pytest.fixture(scope="module", params=["gpt2", "llama", "bert"])
def model(request):
    return families.model(request.param)


def random_texts(characters, longest):
    chance = random.Random(0)
    texts = ("".join(chance.choices(characters, k=chance.randint(1, longest))) for _ in range(60))
    return [text for text in map(str.strip, texts) if text]


def test_the_words_cover_every_token_once(model):
    texts = random_texts("ab Zé\u0301İ東🙂.'-7\u00a0\u200b\n", 25)
    found = wuglab.surprisal(table(*texts), model, by="token", marks="as-typed")
    tokens = found.groupby("row")["token"].agg(list)
    for row, text in enumerate(texts, 1):
        assert tokens.get(row, []) == model.tokenizer.tokenize(re.sub("[ \n]+", " ", text))
    assert found["surprisal"].notna().all()  # so each text had a start token


def test_spacing_changes_neither_tokens_nor_alignment(model):
    def aligned(sentences):
        found = wuglab.surprisal(table(*sentences), model, by="token", marks="as-typed")
        return found[["row", "word_position", "token"]].to_numpy().tolist()

    chance, spaces = random.Random(0), [" ", "  ", "\n", "\r\n", " \t"]
    texts = [chance.choices(["the", "xylo", "42", "a."], k=chance.randint(1, 6)) for _ in range(50)]
    messy = ["".join(chance.choice(spaces) + word for word in [*words, ""]) for words in texts]
    assert aligned(messy) == aligned(map(" ".join, texts))


def test_every_character_is_in_exactly_one_token():
    words = ["<eos>", "<unk>", "a", "an", "'t", "'", "s", ".", "@-@", "@,@", "1"]
    model = wuglab.load(Network(len(words)), vocabulary=words)
    texts = random_texts("an'’ts.-, 1\"é東", 20)
    for text, row in zip(
        texts, wuglab.check(table(*texts), model, marks="as-typed").itertuples(), strict=True
    ):
        unknown = iter(re.findall("unknown to the model: ([^;]+)", row.problems))
        read = "".join(next(unknown) if each == "<unk>" else each for each in row.tokens.split())
        assert re.sub("<eos>|@", "", read).replace("’", "'") == text.replace(" ", "").replace(
            "’", "'"
        )


def test_a_file_gives_each_line_its_own_id(tmp_path):
    def bits(vocabulary):
        model = wuglab.load(Network(5), vocabulary=vocabulary)
        return wuglab.surprisal(table("a d"), model)["surprisal"].tolist()

    lines = "\ufeffa\r\n\r\nb\x85c \r\nd \r\n<eos>\r\n\r\n"
    (path := tmp_path / "words.txt").write_bytes(lines.encode())
    assert bits(path) == bits(["a", "b", "c", "d", "<eos>"])
    path.write_text("a 7\nb 3\n")
    with pytest.raises(wuglab.WuglabError, match="one word on each line"):
        bits(path)
