"""Saving n-grams as an ARPA file, which other toolkits read."""

import gzip
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from wuglab.disk import writing
from wuglab.models.ngram.table import Ngrams
from wuglab.progress import progress

_LINES = 1 << 16  # at a time


def write_arpa(ngrams: Ngrams, path: Path) -> None:
    """Gzipped if the name ends in .gz. Logs must lie between -100 and 0, and keep six decimals."""
    with writing(path) as file:
        packed = path.suffix == ".gz"
        with gzip.GzipFile("", "wb", 1, file, mtime=0) if packed else nullcontext(file) as stream:
            for text in _texts(ngrams):
                stream.write(text.encode())


def _texts(ngrams: Ngrams) -> Iterator[str]:
    """Lines are joined from ready pieces, since formatting each number takes ten times as long."""
    levels, size = ngrams.levels, len(ngrams.words)
    thousandths = np.array([f"-{i // 1000}.{i % 1000:03}" for i in range(100_000)], object)
    digits = np.array([f"{i:03}" for i in range(1000)], object)
    words = np.array(ngrams.words, object)
    spaced, tabbed, ended = words + " ", words + "\t", words + "\n"

    def number(logs: np.ndarray, after: str) -> list[np.ndarray]:
        first, last = np.divmod(np.rint(logs.astype(float) * -1e6).astype(int).clip(0), 1000)
        return [thousandths[first], (digits + after)[last]]

    yield "\\data\\\n"
    yield from (f"ngram {n}={len(level.keys)}\n" for n, level in enumerate(levels, 1))
    with progress("Writing n-grams", sum(len(level.keys) for level in levels)) as advance:
        for n, level in enumerate(levels, 1):
            yield f"\n\\{n}-grams:\n"
            for lines in (slice(i, i + _LINES) for i in range(0, len(level.keys), _LINES)):
                contexts, word = np.divmod(level.keys[lines], size)
                pieces = [ended[word]]
                if n < ngrams.order:
                    pieces = [tabbed[word], *number(level.backoff[lines], "\n")]
                for shorter in reversed(levels[: n - 1]):
                    contexts, word = np.divmod(shorter.keys[contexts], size)
                    pieces.insert(0, spaced[word])
                grid = np.stack([*number(level.log_p[lines], "\t"), *pieces], 1)
                yield "".join(grid.ravel().tolist())
                advance(len(grid))
    yield "\n\\end\\\n"
