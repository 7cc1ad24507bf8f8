import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr, spearmanr

import wuglab
from wuglab import WuglabError

COUNTS = pd.DataFrame({"word": ["the", "cat", "sat", "other"], "count": [500, 20, 1, 479]})
NOUNS = ["cat", "dog", "bird", "tree", "house", "book", "table", "river", "window", "garden"]


@pytest.mark.parametrize("kind", ["causal", "masked"])
@pytest.mark.parametrize(("base", "nats"), [(2, math.log(2)), ("e", 1)])
def test_the_measures_follow_their_definitions_in_any_base(kind, base, nats, request, tmp_path):
    COUNTS.to_csv(counts := tmp_path / "counts.csv", index=False)
    table = pd.DataFrame({"context": ["Look there."], "sentence": ["The {x:cat} - a wug - sat."]})
    how = {"by": "sentence", "acceptability": True, "frequencies": counts, "base": base}
    (row,) = wuglab.surprisal(table, request.getfixturevalue(kind), **how).to_dict("records")
    # The dashes are no words, and "a" and "wug" get the rarest word's frequency.
    lp, n, u = -row["surprisal"] * nats, 5, math.log(0.5 * 0.02 * 0.001**3)
    expected = [lp / n, lp / (10 / 6) ** 0.8, -lp / u, (lp - u) / n]
    assert [row[name] for name in ("mean_lp", "pen_lp", "norm_lp", "slor")] == pytest.approx(
        expected
    )


def test_a_word_that_wordfreq_lacks_gets_its_floor(causal):
    table = pd.DataFrame({"sentence": ["Zxqvwug"]})
    (row,) = wuglab.surprisal(table, causal, by="sentence", acceptability=True).to_dict("records")
    assert row["mean_lp"] - row["slor"] == pytest.approx(math.log(1e-8), abs=0.05)


@pytest.mark.parametrize(
    ("sentence", "by", "message"),
    [("It rains.", "word", "Add --by sentence"), ("他喜欢猫。", "sentence", "between spaces")],
)
def test_what_has_no_such_measures_is_refused(causal, sentence, by, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.surprisal(pd.DataFrame({"sentence": [sentence]}), causal, by=by, acceptability=True)


def test_predict_correlates_each_measure_with_the_sentences_mean_ratings(causal, masked):
    sentences = [
        f"The {a} saw {'the old ' * k}{b}." for k, b in enumerate(NOUNS[:3]) for a in NOUNS
    ]
    table = pd.DataFrame({"sentence": sentences})
    measures = wuglab.surprisal(table, causal, by="sentence", acceptability=True)
    rows = pd.concat([measures.assign(reader=name) for name in "ab"], ignore_index=True)
    rows["rating"] = rows["slor"] + np.random.default_rng(0).normal(0, 0.1, len(rows))
    run = wuglab.predict(
        rows[["sentence", "reader", "rating"]], [causal, masked], response="rating"
    )
    found = run.tables["correlations"].set_index(["model", "measure"])
    means = rows.groupby("row")["rating"].mean()
    assert len(found) == 10
    assert found.index[0] == (causal.label, "slor")
    for name in ("mean_lp", "pen_lp", "norm_lp", "slor"):
        row = found.loc[causal.label, name]
        expected = [test(measures[name], means).statistic for test in (pearsonr, spearmanr)]
        assert [row["r"], row["rho"]] == pytest.approx(expected, abs=1e-4)
        assert row["low"] < row["r"] < row["high"]
    assert "Over 30 sentences" in run.summary()
    assert "is the SLOR under" in run.summary()
    assert "scatter" in run.figures
