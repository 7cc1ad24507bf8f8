import pytest

import wuglab

# A bar parts two words that have no space between them.
WRITTEN = [
    "At dawn|, the ferry left|; nobody waved|.",
    "She did|n't say it|'s Jo|’s|, and we|'re gon|na ask|!",
    'He said|, "|Go (|now|)|.|" Then "|stay|"|...',
    "The '|best|' of the dogs|' bowls cost $|4|, or 20|% more|.",
    "“|Who said ‘|no|’|?|” she asked|.",
    "Er sagte „|nein|“ und »|ja|« dazu|.",
    "¿|Dijo «|hola|» ayer|? ¡|Sí|!",
    "L'|homme qu'|elle aime vient|-il|?",
    "Un po' dell'|acqua|.",
    "\"Stop that,\" he said - 'that is all' and goin' home.",
    '"Stop that|,|" he said|.',
    "学生|昨天|用|iPhone|拍了|3|张|照片|，|很|好|。",
    "彼|は|「|コーヒー|」|を|飲んだ|。",
    "แมว|กิน|ปลา",
    "고양이가 물을 마신다|.",
    "The sign said 出口 in red|.",
    "أكل الولد|، ثم نام|؟",
]


@pytest.fixture
def joined(tmp_path):
    """The text that a treebank's words are joined into. A final + says that no space follows."""

    def text_of(words):
        lines = [
            f"{n}\t{word.rstrip('+')}\t_\tX\t_\t_\t0\troot\t_\t"
            + ("SpaceAfter=No" if word.endswith("+") else "_")
            for n, word in enumerate(words, 1)
        ]
        (path := tmp_path / "words.conllu").write_text("\n".join(lines), encoding="utf-8")
        return wuglab.treebank(path)["text"][0]

    return text_of


@pytest.mark.parametrize("written", WRITTEN)
def test_words_are_joined_as_people_write(joined, written):
    assert joined(written.replace("|", " ").split()) == written.replace("|", "")


def test_penn_escapes_become_what_they_stand_for(joined):
    words = ["We", "``", "won", "-LRB-", "just", "-RRB-", "''", "today", "."]
    assert joined(words) == 'We "won (just)" today.'


def test_given_spaces_are_followed(joined):
    assert joined(["a+", "b", ",", "c"]) == "ab , c"
    assert joined(["Oui+", ",", "toi", "!"]) == "Oui, toi !"


def test_clitics_and_unspaced_scripts_get_no_space(joined):
    assert joined(["We", "do", "n't", "go", "."]) == "We don't go."
    assert joined(["猫", "睡了"]) == "猫睡了"
