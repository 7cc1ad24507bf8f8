"""Scoring and ranking, mostly on simulated hits, since a whole run for each would be too slow."""

from pathlib import Path

import numpy as np
import pytest
from made_trees import parsed, random_treebank

from wuglab import Results
from wuglab.corpora.treebanks import read_treebank
from wuglab.experiments.heads.ranking import (
    against_baseline,
    rank_heads,
    winner_results,
    winner_table,
)
from wuglab.experiments.heads.scoring import (
    TO_DEPENDENT,
    TO_GOVERNOR,
    Tally,
    Trial,
    hits,
    trials_of,
)
from wuglab.experiments.heads.search import SearchSettings, search_heads


def simulate(rates, n, direction=TO_GOVERNOR, tally=None):
    """One instance a sentence, at distances of which the most common has a quarter."""
    rng, tally = np.random.default_rng(0), tally or Tally(list(range(len(rates))))
    for index in range(n):
        trial = Trial("dobj", direction, 9, 8 - index % 4)
        tally.add(index, [trial], rng.random((1, *rates.shape)) < rates)
    return tally


def winner(tally, margin=0.1, min_instances=50):
    results = winner_results(rank_heads(tally, min_instances=min_instances, seed=0).best)
    return winner_table(Results(r.with_interval() for r in results.corrected()), margin).iloc[0]


def test_a_planted_head_is_found_and_trusted():
    rates = np.full((12, 12), 0.25)
    rates[7, 9], rates[2, 3] = 0.8, 0.6
    best = winner(simulate(rates, 400))
    assert (best["layer"], best["head"], best["baseline"], best["offset"]) == (7, 9, 0.25, -1)
    assert (best["runner_up_layer"], best["runner_up_head"]) == (2, 3)
    assert best["specialised"]
    assert best["held_out_score"] == best["score"]
    assert best["low"] < 0.8 < best["high"]
    assert best["win_rate"] > 0.99
    assert not winner(simulate(rates, 400), margin=0.7)["specialised"]


def test_a_lucky_head_is_shown_up():
    best = winner(simulate(np.full((12, 12), 0.25), 60))
    assert best["score"] > 0.35
    assert best["held_out_score"] < best["score"] - 0.05
    assert best["win_rate"] < 0.5
    assert not best["specialised"] and best["p_adjusted"] > 0.05


def test_a_handful_of_instances_cannot_win():
    tally = simulate(np.ones((2, 2)), 20, TO_DEPENDENT, simulate(np.full((2, 2), 0.5), 200))
    assert winner(tally)["direction"] == TO_GOVERNOR
    assert winner(tally, min_instances=10)["direction"] == TO_DEPENDENT
    assert rank_heads(tally, min_instances=201, seed=0).best.empty
    simulate(np.full((2, 2), 0.5), 1, tally=tally)  # now over ten times as many
    assert winner(tally, min_instances=10)["direction"] == TO_GOVERNOR


def test_equal_heads_share_their_wins():
    assert winner(simulate(np.ones((2, 2)), 60))["win_rate"] == 0.25


def test_one_sentence_has_nothing_held_out():
    best = winner(simulate(np.ones((2, 2)), 1), min_instances=1)
    assert np.isnan(best["held_out_score"])
    assert np.isnan(best["win_rate"])


def test_the_interval_covers_when_instances_come_in_clusters():
    rng = np.random.default_rng(0)
    trials = np.full(100, 8.0)
    samples = [rng.binomial(8, rng.beta(0.7, 0.3, 100)) for _ in range(600)]
    results = [against_baseline(hits, trials, 0.5, 1).with_interval() for hits in samples]
    assert np.mean([r.low < 0.7 < r.high for r in results]) == pytest.approx(0.95, abs=0.025)


def test_a_tie_is_no_hit():
    sentence = parsed("a X 2 dep; b X 0 root; c X 2 dep")
    trials = trials_of(sentence, causal=False)
    assert not hits(np.full((1, 1, 3, 3), 1 / 3), sentence, trials, transpose=False).any()


def test_fused_words_are_not_each_other_s_rivals():
    sentence = parsed("Sale VERB 0 root; 2-3 del; de ADP 4 case; el DET 4 det; mar NOUN 1 obl")
    attention = np.array([[[[0.1, 0.4, 0.4, 0.2]] * 4]])
    trials = [trial for trial in trials_of(sentence, causal=False) if trial.relation == "det"]
    assert hits(attention, sentence, trials, transpose=False).all()


def test_copies_of_a_sentence_share_a_block(causal, tmp_path):
    once, thrice = random_treebank(tmp_path / "once.conllu", 20), tmp_path / "thrice.conllu"
    thrice.write_text(3 * (Path(once).read_text().rstrip() + "\n\n"))
    settings = SearchSettings(min_instances=1)
    first, second = (
        search_heads(causal, read_treebank(t), settings, 0).best for t in (once, thrice)
    )
    assert second["n"].tolist() == (3 * first["n"]).tolist()
    # Resampling draws whole blocks, so it is unchanged only if copies share a block.
    for column in ("held_out_score", "win_rate"):
        assert second[column].tolist() == pytest.approx(first[column].tolist())
