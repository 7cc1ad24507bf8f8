import numpy as np
import pandas as pd
import pytest
from study_designs import SMALL, needs, step_of

import wuglab
from wuglab import WuglabError

ITEMS = SMALL["garden-paths"]


@pytest.mark.parametrize(
    ("stimuli", "n_fillers"),
    [("bundled", 80), pytest.param("published", 60, marks=needs("garden-paths"))],
)
def test_both_versions_of_an_item_have_the_same_three_word_region(causal, stimuli, n_fillers):
    rows = step_of("garden-paths", "regions", causal, stimuli, size="paper")
    assert rows["condition"].value_counts().tolist() == [n_fillers, 40, 40]
    rows = rows.assign(words=wuglab.unmark(rows)["text"].str.split()).query("condition != 'filler'")
    for _, pair in rows.sort_values("condition").groupby("item"):
        ambiguous, unambiguous = (row.words[row.first - 1 : row.last] for row in pair.itertuples())
        assert ambiguous == unambiguous
        assert len(ambiguous) == 3
        assert pair["first"].diff().iloc[1] == 2


@pytest.fixture(scope="module")
def run(causal):
    return wuglab.study("garden-paths", causal, stimuli=ITEMS, lr=0.5)


def test_a_block_is_tested_on_the_items_that_it_did_not_hold(run, causal):
    rows = run.tables["blocks"].query("split == 2 and primes == 'ambiguous'")
    critical = ITEMS.query("condition != 'filler'")
    tests = critical[critical["item"].isin(rows["item"])]
    primes = critical.drop(tests.index).query("condition == 'ambiguous'")["sentence"]
    assert len(primes) == len(rows) == 2

    def penalties(order):
        with causal.adapted(pd.DataFrame({"sentence": order}), lr=0.5):
            scores = wuglab.surprisal(tests, causal, by="role", spillover=2)
        wide = scores.pivot(index="item", columns="condition", values="surprisal") / 3
        return (wide["ambiguous"] - wide["unambiguous"])[rows["item"]].tolist()

    found = pytest.approx(rows["adapted_penalty"].tolist(), abs=1e-3)
    assert found in [penalties(primes.tolist()), penalties(primes.tolist()[::-1])]


def test_the_authors_analysis_equals_two_plain_regressions(run):
    trials = run.tables["trials"]
    trend = np.polyval(np.polyfit(trials["trial"], trials["adapted_surprisal"], 1), trials["trial"])
    left = (trials["adapted_surprisal"] - trend)[trials["condition"] == "unambiguous"]
    plain = np.polyfit(trials["item_order"][left.index], left, 1)[0]
    found = wuglab.Results(run.tables["tests"]).tested
    assert found.one(analysis="authors' corrected unambiguous slope").estimate == pytest.approx(
        plain
    )


def test_a_trial_is_scored_after_the_trials_before_it_and_no_others(run, causal):
    lists = wuglab.counterbalance(ITEMS, reverse=True)
    sentences = lists.query("list == '1 reversed b'")["sentence"]
    last = run.tables["trials"].query("list == '1 reversed b'").iloc[-1]
    with causal.adapted(sentences[: last["trial"] - 1].tolist(), lr=0.5):
        plain = wuglab.surprisal(
            pd.DataFrame({"sentence": [last["sentence"]]}), causal, by="role", spillover=2
        )
    assert (last["item_order"], last["region"]) == (4, plain["text"][0])
    assert 3 * last["adapted_surprisal"] == pytest.approx(plain["surprisal"][0], abs=1e-3)
    assert run.tables["claims"]["p"][:2].isna().all()  # its four lists share one order


def test_a_region_is_shortened_in_both_versions_if_one_ends_early(causal):
    frame = ITEMS.copy()
    frame.loc[0, "sentence"] = frame.loc[0, "sentence"].partition("}")[0] + "} there."
    rows = step_of("garden-paths", "regions", causal, frame).query("condition != 'filler'")
    assert (rows["last"] - rows["first"]).tolist() == [1, 1, *[2] * 6]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (ITEMS.drop(index=1), "row 1: item 1 has no unambiguous"),
        (ITEMS.iloc[2:], "The table has 3"),
        (ITEMS.replace({"unambiguous": "plain"}), "row 2: condition is 'plain'"),
        (ITEMS.assign(sentence="It fell."), "not marked"),
        (ITEMS.assign(sentence="{verb:Go} home."), "row 1: the verb is the first word"),
        (ITEMS.assign(item=""), "row 1: item is empty"),
    ],
)
def test_faulty_items_are_refused(causal, frame, message):
    with pytest.raises(WuglabError, match=message):
        wuglab.study("garden-paths", causal, stimuli=frame)
