"""Minimise the deviance, and read Satterthwaite's degrees of freedom off its curvature."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import minimize

from wuglab.errors import WuglabError
from wuglab.stats.deviance import Deviance, Solution

_STEP = 2e-3  # of the central differences
_LARGEST = 12.0  # parameter: an SD some 80,000 times the residual's
_FLAT = 1e-4  # curvature that cannot be told from rounding error
_SETTLED = 1e-6  # fall in deviance that a further Newton step promises
_ROUNDS = 6


@dataclass(frozen=True)
class Estimate:
    solution: Solution
    df: np.ndarray
    singular: bool
    converged: bool


@dataclass(frozen=True)
class _Shape:
    """The deviance around a point, along the axes of its curvature."""

    axes: np.ndarray  # [parameter, axis]
    curvature: np.ndarray  # [axis], rising
    slope: np.ndarray  # [axis]
    variance_slopes: np.ndarray  # [axis, term], of the log variance of each coefficient

    @property
    def inverse(self) -> np.ndarray:
        """Flat and falling directions are left out, as lmerTest leaves them out."""
        return np.where(self.curvature > _FLAT, 1 / np.maximum(self.curvature, _FLAT), 0)

    @property
    def at_saddle(self) -> bool:
        return bool(self.curvature[0] < -100 * _FLAT)

    @property
    def at_minimum(self) -> bool:
        return not self.at_saddle and self.slope**2 @ self.inverse / 2 < _SETTLED


def estimate(deviance: Deviance) -> Estimate:
    if not deviance.factors:
        solution = deviance(deviance.start)
        return Estimate(solution, np.full(deviance.n_fixed, float(deviance.df)), False, True)
    try:
        point, shape = _minimise(deviance)
    except np.linalg.LinAlgError:
        raise WuglabError(
            "The response does not vary within the groups, so the model has no residual. "
            "Keep one row a group and drop the random effect."
        ) from None
    # With the residual variance profiled out, its share of the uncertainty is separate and known.
    df = 1 / (shape.inverse @ shape.variance_slopes**2 + 1 / deviance.df)
    converged = shape.at_minimum and np.abs(point).max() < _LARGEST - 1
    undetermined = abs(shape.curvature[0]) < _FLAT  # more variances than the data can tell apart
    singular = deviance.is_singular(point) or bool(undetermined)
    return Estimate(deviance(point), df, singular, bool(converged))


def _minimise(deviance: Deviance) -> tuple[np.ndarray, _Shape]:
    """Quasi-Newton steps to get near, then Newton's own to land and to check."""
    point = _descend(deviance, deviance.start)
    for _ in range(_ROUNDS):
        shape = _shape(deviance, point)
        if shape.at_saddle:  # a variance of zero is always level ground, even where it is not best
            point = _descend(deviance, point + 0.3 * shape.axes[:, 0])
            continue
        step = -shape.axes @ (shape.slope * shape.inverse)
        if shape.at_minimum and np.abs(step).max() < _STEP / 20:
            return point + step, shape
        here = _value(point, deviance)
        trials = (point + step / 4**i for i in range(5))
        point = next((p for p in trials if _value(p, deviance) < here + _SETTLED / 100), point)
    return point, _shape(deviance, point)


def _value(point: np.ndarray, deviance: Deviance) -> float:
    try:
        return deviance(np.clip(point, -_LARGEST, _LARGEST)).deviance
    except np.linalg.LinAlgError:
        return 1e30


def _descend(deviance: Deviance, start: np.ndarray) -> np.ndarray:
    offset = _value(start, deviance)  # so that the tolerance does not depend on the units of y
    bounds = [(-_LARGEST, _LARGEST)] * len(start)
    scale = max(factor.n_levels for factor in deviance.factors)  # about the largest curvature
    return minimize(
        lambda point: (_value(point, deviance) - offset) / scale,
        start,
        method="L-BFGS-B",
        bounds=bounds,
        options={"eps": 1e-6, "ftol": 1e-7 / scale, "gtol": 1e-4 / scale, "maxcor": 30},
    ).x


def _shape(deviance: Deviance, point: np.ndarray) -> _Shape:
    # Two step sizes cancel the leading error, which matters where a correlation is near 1.
    fine, coarse = _differences(deviance, point, _STEP), _differences(deviance, point, 2 * _STEP)
    slopes, hessian = ((4 * a - b) / 3 for a, b in zip(fine, coarse, strict=True))
    curvature, axes = np.linalg.eigh(hessian)
    slopes = axes.T @ slopes
    return _Shape(axes, curvature, slopes[:, 0], slopes[:, 1:])


def _differences(
    deviance: Deviance, point: np.ndarray, size: float
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes of the deviance and of the log variances, and the deviance's Hessian."""

    def probe(step: np.ndarray) -> np.ndarray:
        solution = deviance(point + step)
        return np.append(solution.deviance, np.log(solution.variances))

    steps = size * np.eye(len(point))
    centre = deviance(point).deviance
    up, down = np.array([probe(s) for s in steps]), np.array([probe(-s) for s in steps])
    bends = up[:, 0] + down[:, 0] - 2 * centre
    hessian = np.diag(bends)
    for i, j in combinations(range(len(point)), 2):
        both = probe(steps[i] + steps[j])[0] + probe(-steps[i] - steps[j])[0] - 2 * centre
        hessian[i, j] = hessian[j, i] = (both - bends[i] - bends[j]) / 2
    return (up - down) / (2 * size), hessian / size**2
