"""Writing markup is the inverse of reading it, on hundreds of texts."""

import random
from contextlib import suppress

import pandas as pd

import wuglab


def table(texts):
    return pd.DataFrame({"sentence": texts})


def written_again(texts):
    """`mark` reads each text's roles and writes them, beside a new one on an added word."""
    marked = wuglab.mark(table([f"{text} end" for text in texts]), role={"z": -1}, marks="as-typed")
    return marked["sentence"].str.removesuffix(" {z:end}").tolist()


def test_marked_words_are_found_where_they_were_put():
    chance, texts, expected = random.Random(0), [], []
    for _ in range(50):
        words = ["".join(chance.choices("aé🙂:.", k=chance.randint(1, 4))) for _ in range(8)]
        words = words[: chance.randint(1, 8)]
        places = [i for i in range(len(words)) if chance.random() < 0.5]
        texts.append(" ".join(f"{{r{i}:{w}}}" if i in places else w for i, w in enumerate(words)))
        expected.append(row := {"text": " ".join(words)})
        for i in places:
            end = len(" ".join(words[: i + 1]))
            row |= {f"r{i}": words[i], f"r{i}_start": end - len(words[i]), f"r{i}_end": end}
            row |= {f"r{i}_first": i + 1, f"r{i}_last": i + 1}
    assert [row.dropna().to_dict() for _, row in wuglab.unmark(table(texts)).iterrows()] == expected
    assert written_again(texts) == texts


def test_any_braces_are_refused_or_survive_a_round_trip():
    chance, pieces, read = (
        random.Random(0),
        ["{", "}", "}", "{a:", "{b:", "{c:", "x", "y z", " "],
        [],
    )
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 10))).strip()
        with suppress(wuglab.WuglabError):
            found = wuglab.unmark(table([text]))
            roles = found.columns.intersection([*"abc"])
            assert len(text) == len(found["text"].item()) + len("{a:}") * len(roles)
            read.append(f"x {text}")  # a cell loses the spaces at its ends
    before, after = (
        wuglab.unmark(table([f"{text} end" for text in texts]))
        for texts in (read, written_again(read))
    )
    assert before[[*"abc"]].notna().any().all()
    pd.testing.assert_frame_equal(after, before, check_like=True)
