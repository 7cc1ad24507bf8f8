"""From a search's counts to every head's score, each relation's winner, and how far to trust it.

A candidate is a head in one direction. `hits` and `trials` are [block, candidate], and a block
holds whole sentences, whose instances are not independent.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc

from wuglab.experiments.heads.scoring import BLOCKS, Counts, Tally
from wuglab.stats.result import Result
from wuglab.stats.results import Results

FOLDS = 10
RESAMPLES = 1000
RARE_RATIO = 10  # a direction cannot win if the other has over this many times its instances
_SCORES = ["relation", "direction", "layer", "head", "score", "baseline", "offset", "n"]
_RUNNER_UP = {f"runner_up_{name}": name for name in ("direction", "layer", "head", "score")}
_TEST = ["p", "effective_n", "chosen_from"]
_TRUST = ["held_out_score", "win_rate", *_RUNNER_UP, *_TEST]
_SAVED = ["specialised", "held_out_score", "low", "high", "win_rate", *_RUNNER_UP, "p_adjusted"]

Array = NDArray[np.float64]


class Ranking(NamedTuple):
    best: pd.DataFrame  # a row for each relation that has enough instances in some direction
    scores: pd.DataFrame  # a row for each relation, direction and head


def rank_heads(tally: Tally, *, min_instances: int, seed: int) -> Ranking:
    all_scores, rows = _all_scores(tally), []
    for relation, scores in all_scores.groupby("relation"):
        # In a causal model one direction holds only the exceptions, such as fronted objects.
        eligible = scores[scores["n"] >= max(min_instances, scores["n"].max() / RARE_RATIO)]
        counts = [tally.relations[str(relation)][each] for each in eligible["direction"].unique()]
        if counts:
            rows.append(_winner(eligible.reset_index(drop=True), counts, seed))
    return Ranking(pd.DataFrame(rows, columns=_SCORES + _TRUST), all_scores)


def _all_scores(tally: Tally) -> pd.DataFrame:
    frames = []
    for relation, directions in sorted(tally.relations.items()):
        for direction, counts in sorted(directions.items()):
            place, head = np.indices(counts.hits.shape[1:]).reshape(2, -1)
            scores = counts.hits.sum(axis=0).ravel() / counts.n
            # Of equally common distances, the baseline takes the shortest.
            offset = min(counts.offsets, key=lambda each: (-counts.offsets[each], abs(each), each))
            baseline = counts.offsets[offset] / counts.n
            layer = np.array(tally.layers)[place]
            values = (relation, direction, layer, head, scores, baseline, offset, counts.n)
            frames.append(pd.DataFrame(dict(zip(_SCORES, values, strict=True))))
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=_SCORES)


def winner_results(best: pd.DataFrame) -> Results:
    """Each is a family by itself, in which every candidate counts as a test."""
    return Results(best, estimate="score", family="relation")


def beats_margin(winner: Result, margin: float) -> bool:
    return bool(round(winner.estimate - winner["baseline"], 12) >= margin)


def is_specialised(corrected: Result, margin: float) -> bool:
    return corrected.significant and beats_margin(corrected, margin)


def winner_table(corrected: Results, margin: float) -> pd.DataFrame:
    table = corrected.table("model", *_SCORES, *_SAVED)
    return table.assign(specialised=[is_specialised(each, margin) for each in corrected])


def _winner(scores: pd.DataFrame, counts: list[Counts], seed: int) -> dict[str, Any]:
    ranked = scores.sort_values("score", ascending=False, kind="stable")
    winner, best = int(ranked.index[0]), ranked.iloc[0]
    others = ranked[(ranked["layer"] != best["layer"]) | (ranked["head"] != best["head"])]
    runner_up = others.iloc[0] if len(others) else {}

    hits = np.hstack([each.hits.reshape(BLOCKS, -1) for each in counts], dtype=float)
    trials = np.stack([each.trials for each in counts], axis=1, dtype=float)
    trials = trials.repeat(len(scores) // len(counts), axis=1)
    result = against_baseline(hits[:, winner], trials[:, winner], best["baseline"], len(scores))
    return {
        **best.to_dict(),
        "held_out_score": _held_out_score(hits, trials),
        **{name: result[name] for name in _TEST},
        "win_rate": _win_rate(hits, trials, winner, seed),
        **{column: runner_up.get(name) for column, name in _RUNNER_UP.items()},
    }


def against_baseline(hits: Array, trials: Array, baseline: float, candidates: int) -> Result:
    """One candidate's score, with a one-sided binomial test.

    The test and the interval use the number of independent instances that would give the score
    the variance that it has between blocks.
    """
    n, blocks = trials.sum(), np.count_nonzero(trials)
    score = hits.sum() / n
    variance = np.sum((hits - score * trials) ** 2) / n**2 * blocks / max(blocks - 1, 1)
    effective = min(n, score * (1 - score) / variance) if variance else n
    won = score * effective
    p = float(betainc(won, effective - won + 1, baseline))
    return Result(estimate=score, p=p, effective_n=effective, chosen_from=candidates)


def _held_out_score(hits: Array, trials: Array) -> float:
    """Pick the winner without one fold of the blocks and score it there; pool over the folds."""
    won = tried = 0.0
    for fold in range(FOLDS):
        held = np.arange(len(hits)) % FOLDS == fold
        scores = _scores(hits[~held].sum(axis=0), trials[~held].sum(axis=0))
        if scores.max() >= 0:
            won += hits[held, scores.argmax()].sum()
            tried += trials[held, scores.argmax()].sum()
    return won / tried if tried else np.nan


def _win_rate(hits: Array, trials: Array, winner: int, seed: int) -> float:
    """The share of bootstrap samples of the blocks in which it is first. Ties share the win."""
    used = trials.any(axis=1)
    blocks = int(used.sum())
    if blocks < 2:
        return np.nan
    draws = np.random.default_rng(seed).multinomial(blocks, [1 / blocks] * blocks, RESAMPLES)
    scores = _scores(draws @ hits[used], draws @ trials[used])  # resample, candidate
    first = scores == scores.max(axis=1, keepdims=True)
    return float(np.mean(first[:, winner] / first.sum(axis=1)))


def _scores(hits: Array, trials: Array) -> Array:
    """A candidate with no trial ranks last."""
    return np.divide(hits, trials, out=np.full(hits.shape, -1.0), where=trials > 0)
