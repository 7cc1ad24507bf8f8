"""The profiled deviance of a linear mixed model (Bates, Mächler, Bolker & Walker 2015).

The rows are reduced once to cross-products, so an evaluation costs nothing per row. The grouping
factor with most effects is eliminated level by level; only what is left is factorised densely.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from wuglab.errors import WuglabError
from wuglab.stats.design import Design, Grouping

MAX_CROSSED_EFFECTS = 6000
MAX_PARAMETERS = 80
_SINGULAR = 1e-4  # lme4's tolerance
_DENSE_SHARE = 0.05  # above it, a dense product beats a sparse one


@dataclass(frozen=True)
class Solution:
    deviance: float
    estimates: np.ndarray
    variances: np.ndarray


class _Factor:
    """One grouping factor's effects, each scaled to unit size, and its share of the parameters."""

    def __init__(self, grouping: Grouping) -> None:
        effects = np.hstack(grouping.blocks)
        n, self.width = effects.shape
        self.n_levels = grouping.n_levels
        self.size = self.n_levels * self.width
        sizes = np.sqrt((effects**2).mean(axis=0))
        self.scales = np.where(sizes > 0, sizes, 1)
        self.unit = np.sqrt(self.n_levels / n)  # an SD that is just visible above the residual
        columns = grouping.codes[:, None] * self.width + np.arange(self.width)
        self.z = sparse.csr_array(
            ((effects / self.scales).ravel(), columns.ravel(), np.arange(n + 1) * self.width),
            shape=(n, self.size),
        )
        self.free = linalg.block_diag(*(np.tri(b.shape[1]) for b in grouping.blocks)).astype(bool)

    def root(self, parameters: np.ndarray) -> np.ndarray:
        """The Cholesky factor of the effects' covariance, relative to the residual's.

        sinh is linear near zero and exponential far from it, so one step size suits any variance.
        The sign of a column makes no difference, so no parameter needs a bound.
        """
        root = np.zeros((self.width, self.width))
        root[self.free] = self.unit * np.sinh(parameters)
        return root


class Deviance:
    def __init__(self, design: Design, reml: bool) -> None:
        self.reml = reml
        n, self.n_fixed = design.x.shape
        self.df = n - self.n_fixed * reml
        fixed = self._orthonormalise(design)
        self.factors = sorted(map(_Factor, design.groupings), key=lambda factor: -factor.size)
        self.start = np.concatenate(
            [np.empty(0), *(np.arcsinh(np.eye(f.width)[f.free] / 2 / f.unit) for f in self.factors)]
        )
        self.n_crossed = sum(factor.size for factor in self.factors[1:])
        self._check_size()
        rest = sparse.hstack([*(f.z for f in self.factors[1:]), sparse.csr_array(fixed)]).tocsr()
        self.rest = (rest.T @ rest).toarray()
        if self.factors:
            self._reduce_first(self.factors[0], rest)

    def __call__(self, parameters: np.ndarray) -> Solution:
        """Raises LinAlgError where rounding leaves no residual."""
        roots = self._roots(parameters)
        matrix, log_det = self._eliminate_first(roots[0]) if roots else (self.rest.copy(), 0.0)
        self._penalise(matrix, roots[1:])
        lower = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        logs, q = 2 * np.log(np.diag(lower)), self.n_crossed
        log_det += logs[:q].sum() + self.reml * (logs[q:-1].sum() + self.log_det_x)
        variance = (lower[-1, -1] * self.y_scale) ** 2 / self.df
        spread = self.to_terms @ np.linalg.inv(lower[q:-1, q:-1]).T  # [term, term]
        return Solution(
            deviance=log_det + self.df * (1 + np.log(2 * np.pi * variance)),
            estimates=self.least_squares + self.y_scale * spread @ lower[-1, q:-1],
            variances=variance * (spread**2).sum(axis=1),
        )

    def is_singular(self, parameters: np.ndarray) -> bool:
        """A variance of zero or a correlation of one, whatever the predictors' units."""
        return any((np.abs(np.diag(root)) < _SINGULAR).any() for root in self._roots(parameters))

    def _orthonormalise(self, design: Design) -> np.ndarray:
        """[X y] with orthonormal columns, whose cross-products lose no digits to scale or mean."""
        q, r = np.linalg.qr(design.x)
        projection = q.T @ design.y
        residual = design.y - q @ projection
        self.y_scale = float(np.linalg.norm(residual))
        if self.y_scale <= 1e-12 * np.linalg.norm(design.y):
            raise WuglabError(
                "The response is constant, or the predictors determine it exactly, so there is "
                "no error to test against. Check the response column."
            )
        self.to_terms = linalg.solve_triangular(r, np.eye(len(r)))
        self.least_squares = self.to_terms @ projection
        self.log_det_x = 2 * np.log(np.abs(np.diag(r))).sum()
        return np.column_stack([q, residual / self.y_scale])

    def _check_size(self) -> None:
        if self.n_crossed > MAX_CROSSED_EFFECTS:
            raise WuglabError(
                f"Apart from its largest grouping factor the model has {self.n_crossed} random "
                f"effects, and the limit is {MAX_CROSSED_EFFECTS}. Drop a slope or a factor."
            )
        if len(self.start) > MAX_PARAMETERS:
            raise WuglabError(
                f"The random effects have {len(self.start)} variances and correlations, and the "
                f"limit is {MAX_PARAMETERS}. Drop slopes, or their correlations with ||."
            )

    def _reduce_first(self, first: _Factor, rest: sparse.csr_array) -> None:
        own = (first.z.T @ first.z).tocoo()
        self.own = np.zeros((first.n_levels, first.width, first.width))  # [level, effect, effect]
        self.own[own.row // first.width, own.row % first.width, own.col % first.width] = own.data
        cross = (first.z.T @ rest).tocsr()
        dense = cross.nnz > _DENSE_SHARE * cross.shape[0] * cross.shape[1]
        self.cross = cross.toarray().reshape(first.n_levels, first.width, -1) if dense else cross

    def _roots(self, parameters: np.ndarray) -> list[np.ndarray]:
        shares = np.split(parameters, np.cumsum([f.free.sum() for f in self.factors], dtype=int))
        return [factor.root(share) for factor, share in zip(self.factors, shares, strict=False)]

    def _eliminate_first(self, root: np.ndarray) -> tuple[np.ndarray, float]:
        """The Schur complement of the block-diagonal part, and that part's log determinant."""
        lower = np.linalg.cholesky(root.T @ self.own @ root + np.eye(len(root)))
        whiten = np.linalg.inv(lower) @ root.T  # [level, effect, effect]
        log_det = 2 * np.log(np.diagonal(lower, axis1=1, axis2=2)).sum()
        if isinstance(self.cross, np.ndarray):
            product = whiten * self.cross if len(root) == 1 else whiten @ self.cross
            product = product.reshape(-1, len(self.rest))
            return self.rest - product.T @ product, log_det
        levels = np.arange(len(whiten) + 1)
        product = sparse.bsr_array((whiten, levels[:-1], levels)).tocsr() @ self.cross
        return self.rest - (product.T.tocsr() @ product).toarray(), log_det

    def _penalise(self, matrix: np.ndarray, roots: list[np.ndarray]) -> None:
        """In place: Λ'AΛ + I over the other factors' effects."""
        start = 0
        for factor, root in zip(self.factors[1:], roots, strict=True):
            span = slice(start, start := start + factor.size)
            if factor.width == 1:
                matrix[span] *= root.item()
                matrix[:, span] *= root.item()
                continue
            rows = matrix[span].reshape(factor.n_levels, factor.width, -1)
            matrix[span] = (root.T @ rows).reshape(factor.size, -1)
            columns = matrix[:, span].reshape(-1, factor.width)
            matrix[:, span] = (columns @ root).reshape(-1, factor.size)
        matrix[np.diag_indices(self.n_crossed)] += 1
