import pytest
from plain import table

import wuglab
from wuglab import WuglabWarning

OPENING = "the man saw the house " * 50


@pytest.mark.parametrize(
    ("measure", "make", "options"),
    [
        (wuglab.surprisal, lambda n: table("the man " * n, context=["we go " * n]), {}),
        (wuglab.surprisal, lambda n: table("猫が来た。" * n), {"by": "token"}),
        (wuglab.cloze, lambda n: table("I ___", candidates=[str([*range(2 * n)])[1:-1]]), {}),
    ],
)
def test_the_output_grows_no_faster_than_the_text(causal, measure, make, options):
    with pytest.warns(WuglabWarning, match="Long cells of"):
        small, large = (len(measure(make(n), causal, **options).to_csv()) for n in (170, 340))
    assert large < 2.3 * small


def test_shortened_texts_stay_apart_and_others_stay_whole(causal):
    given = table(f"{OPENING}today", f"{OPENING}again", "the man " * 60, "We go")
    given["context"] = ["", "", "", OPENING]
    with pytest.warns(WuglabWarning, match="Long cells of sentence would"):
        scores = wuglab.surprisal(given, causal)
    assert scores["word"].tolist() == " ".join(given["sentence"]).split()
    shown = scores.drop_duplicates("sentence")
    assert shown["row"].tolist() == [1, 2, 3, 4]
    assert shown["sentence"].tolist()[2:] == given["sentence"].tolist()[2:]
    assert shown["context"].tolist() == given["context"].tolist()
    whole = wuglab.surprisal(given, causal, by="sentence")
    assert whole["sentence"].tolist() == given["sentence"].tolist()
