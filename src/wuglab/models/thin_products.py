"""Products of one sentence with a large float32 matrix, which numba compiles for the processor.

On AMD's processors, torch's libraries copy the matrix before they multiply, and wait for memory
while they do. For a sentence, that takes as long as the arithmetic. Here the matrix is read where
it lies, a stripe of rows at a time, and the next stripe is fetched during the work on this one.

Nothing here checks its arrays, so call it through `kernels.py`.
"""

import numba
import numpy as np

from wuglab.models.tiles import HEIGHT, LANES, WIDTH, add_tile

_STRIPE = 48  # the rows that are summed before the sums go back to memory
_SHORT_STRIPE = 12  # where the stripe's rows are not summed, a short one stays in the cache
_GAP = 16  # after a row, since rows that are a multiple of 4 kB apart evict each other


@numba.njit(cache=True, parallel=True)
def times_matrix(x: np.ndarray, matrix: np.ndarray, threads: int) -> np.ndarray:
    """`x @ matrix`, as one part for each thread. The caller adds up the parts."""
    width = matrix.shape[1]
    parts = _zeros((threads, len(x), width + _GAP))
    for thread in numba.prange(threads):
        for start in _stripes(len(matrix), _STRIPE, thread, threads):
            stripe = matrix[start : start + _STRIPE]
            _add_product(parts[thread, :, :width], x[:, start : start + _STRIPE], stripe, stripe)
    return parts[:, :, :width]


@numba.njit(cache=True, parallel=True)
def times_transpose(x: np.ndarray, matrix: np.ndarray, threads: int) -> np.ndarray:
    """`x @ matrix.T`, worked out as `matrix @ x.T`."""
    columns = _zeros((x.shape[1], len(x) + -len(x) % LANES))
    _copy(x.T, columns, 1.0)
    out = np.empty((len(x), len(matrix)), np.float32)
    for thread in numba.prange(threads):
        for start in _stripes(len(matrix), _STRIPE, thread, threads):
            stripe = matrix[start : start + _STRIPE]
            sums = _zeros((len(stripe), columns.shape[1]))
            _add_product(sums, stripe, columns, stripe)
            _copy(sums.T[: len(x)], out[:, start:], 1.0)
    return out


@numba.njit(cache=True, parallel=True)
def add_to_matrix(
    matrix: np.ndarray, left: np.ndarray, right: np.ndarray, scale: float, threads: int
) -> None:
    """`matrix += scale * left.T @ right`."""
    scaled = _zeros((len(right), right.shape[1] + _GAP))
    _copy(right, scaled, scale)
    for thread in numba.prange(threads):
        shares = _zeros((_SHORT_STRIPE, len(left)))
        for start in _stripes(len(matrix), _SHORT_STRIPE, thread, threads):
            stripe = matrix[start : start + _SHORT_STRIPE]
            _copy(left.T[start : start + _SHORT_STRIPE], shares, 1.0)
            _add_product(stripe, shares, scaled, stripe)


@numba.njit("void(f4[:, :], f4[:, :], f4[:, :], f4[:, ::1])", cache=True)
def _add_product(out: np.ndarray, left: np.ndarray, right: np.ndarray, stripe: np.ndarray) -> None:
    """`out += left @ right`, while the stripe after `stripe` is fetched at an even pace."""
    (rows, columns), turns = out.shape, len(right)
    down, across = -(-rows // HEIGHT), -(-columns // WIDTH)
    ahead = np.intp(stripe.ctypes.data) + stripe.nbytes
    pace = -(-stripe.nbytes // (down * across * turns))
    lowest, n_higher = divmod(rows, down)  # 14 rows are faster as 5, 5 and 4 than as 6, 6 and 2
    for column in range(0, columns, WIDTH):
        row, width = 0, min(WIDTH, columns - column)
        for tile in range(down):
            height = lowest + 1 if tile < n_higher else lowest
            add_tile(out, left, right, (row, column, height, width), (ahead, pace))
            row, ahead = row + height, ahead + turns * pace


@numba.njit(cache=True)
def _stripes(rows: int, stripe: int, thread: int, threads: int) -> range:
    """The first row of each of a thread's stripes."""
    share = -(-rows // (threads * stripe)) * stripe
    first = numba.intp(thread) * share
    return range(first, min(first + share, rows), stripe)


@numba.njit(cache=True)
def _zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Out here, numba does not share this little work among threads."""
    return np.zeros(shape, np.float32)


@numba.njit(cache=True)
def _copy(source: np.ndarray, target: np.ndarray, scale: float) -> None:
    """Into the first rows and columns of `target`."""
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j] * np.float32(scale)
