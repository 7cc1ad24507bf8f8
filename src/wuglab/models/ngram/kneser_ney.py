"""Interpolated modified Kneser-Ney smoothing (Chen & Goodman 1999), with nothing pruned.

The choices are those of Heafield et al. (2013): one <s> before a sentence, discounts for each
length from the adjusted counts, and unigrams interpolated with the uniform distribution.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from wuglab.corpora.training_text import END_ID, token_counts
from wuglab.errors import warn
from wuglab.models.ngram.table import ABSENT, END, START, Level, Ngrams, find
from wuglab.progress import progress

_CHUNK = 1 << 19  # tokens at a time
_PLAIN_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
_NEVER = -99  # the log-probability that ARPA files give <s>


def estimate(ids: np.ndarray, words: Sequence[str], order: int) -> Ngrams:
    """From a `Corpus`'s ids and words."""
    words = [*words, START]
    words[END_ID], size = END, len(words)
    keys, counts = _count(ids, size, order)
    suffixes = _adjust(keys, counts, size)
    shorter = np.array([1 / (size - 1)])  # every word but <s> can be predicted
    log_ps, backoffs = [], []
    for its_keys, suffix in zip(keys, suffixes, strict=True):
        count, contexts = counts.pop(0), its_keys // size
        taken = _discounts(count)[np.minimum(count, 3)]
        totals = np.bincount(contexts, count, len(shorter))
        freed = np.bincount(contexts, taken, len(shorter))
        shorter = (count - taken + freed[contexts] * shorter[suffix]) / totals[contexts]
        weights = np.divide(freed, totals, out=np.ones(len(totals)), where=totals > 0)
        log_ps.append(np.log10(shorter).astype(np.float32))
        backoffs.append(np.log10(weights).astype(np.float32))
    log_ps[0][-1] = _NEVER
    levels = [*map(Level, keys, log_ps, [*backoffs[1:], np.empty(0, np.float32)])]
    return Ngrams(words, levels)


def _count(ids: np.ndarray, size: int, order: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each length, the keys that occur and how often."""
    keys, counts = [np.arange(size)], [token_counts(ids, size)]
    # The n-gram that ends at each token, as the context of the next. An end is the next start.
    contexts = np.where(ids == END_ID, size - 1, ids).astype(np.int32)
    chunks = [slice(i, min(i + _CHUNK, len(ids))) for i in range(1, len(ids), _CHUNK)]

    def pairs(chunk: slice) -> tuple[np.ndarray, np.ndarray]:
        return contexts[chunk.start - 1 : chunk.stop - 1], ids[chunk]

    with progress("Counting n-grams", order - 1) as advance:
        for length in range(2, order + 1):
            distinct, times = _tally(
                (before.astype(np.int64) * size + word)[before != ABSENT]
                for before, word in map(pairs, chunks)
            )
            keys.append(distinct)
            counts.append(times)
            for chunk in reversed(chunks if length < order else []):  # each reads the one before
                found = find(distinct, *pairs(chunk), size)
                contexts[chunk] = np.where(ids[chunk] == END_ID, ABSENT, found)
            contexts[0] = ABSENT
            advance(1)
    return keys, counts


def _tally(chunks: Iterator[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Chunks are merged as they come, so memory follows the distinct keys and not the text."""
    parts: list[tuple[np.ndarray, np.ndarray]] = []
    for chunk in chunks:
        parts.append(np.unique(chunk, return_counts=True))
        if sum(len(keys) for keys, _ in parts[1:]) > len(parts[0][0]):
            parts = [_merged(parts)]
    return _merged(parts)


def _merged(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    keys, counts = map(np.concatenate, zip(*parts, strict=True))
    rising = np.argsort(keys, kind="stable")  # quick on runs that are sorted already
    keys = keys[rising]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[firsts], np.add.reduceat(counts[rising], firsts).astype(np.int32)


def _adjust(keys: list[np.ndarray], counts: list[np.ndarray], size: int) -> list[np.ndarray]:
    """Count a shorter n-gram once for each word that precedes it. None precedes one with <s>.

    Gives the place of each n-gram's suffix among the shorter n-grams.
    """
    suffixes = [np.zeros(size, np.int32)]
    for shorter in range(len(keys) - 1):
        contexts, words = np.divmod(keys[shorter + 1], size)
        suffixes.append(find(keys[shorter], suffixes[-1][contexts], words, size).astype(np.int32))
        preceding = np.bincount(suffixes[-1], minlength=len(keys[shorter]))
        np.copyto(counts[shorter], preceding, where=preceding > 0)
    return suffixes


def _discounts(counts: np.ndarray) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    times, k = np.bincount(np.minimum(counts, 5), minlength=5)[1:5], np.arange(1, 4)
    if times.all():
        discounts = k - (k + 1) * times[0] / (times[0] + 2 * times[1]) * times[1:] / times[:3]
        if (discounts > 0).all():
            return np.r_[0, discounts]
    warn(
        "The text is too small or too repetitive to estimate discounts for some lengths of n-gram, "
        "so those are 0.5, 1 and 1.5. Give more text or a lower --order."
    )
    return np.array(_PLAIN_DISCOUNTS)
