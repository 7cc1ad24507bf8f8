"""R's scale, poly, ns and bs. Each learns from a column, and gives a function for any values."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Transform = Callable[[np.ndarray], np.ndarray]


class BasisError(Exception):
    """Its text goes on from the call's."""


def scale(x: np.ndarray, center: bool | float = True, scale: bool | float = True) -> Transform:
    centre = x.mean() if center is True else float(center)
    spread = np.sqrt(((x - centre) ** 2).sum() / (len(x) - 1))
    return partial(_scaled, centre, spread if scale is True else 1 if scale is False else scale)


def _scaled(centre: float, spread: float, x: np.ndarray) -> np.ndarray:
    return (x - centre) / spread


def poly(x: np.ndarray, degree: int = 1, raw: bool = False) -> Transform:
    """Orthonormal over x, by the three-term recurrence."""
    if raw:
        return partial(_powers, degree)
    if (distinct := len(np.unique(x))) <= degree:
        raise BasisError(f"needs more than {degree} distinct values, and has {distinct}")
    steps = []
    before, now, size = np.zeros_like(x), np.full_like(x, len(x) ** -0.5), 0.0
    for _ in range(degree):
        centre = x @ now**2
        following = (x - centre) * now - size * before
        size = float(np.linalg.norm(following))
        before, now = now, following / size
        steps.append((centre, size))
    return partial(_orthogonal, len(x), steps)


def _powers(degree: int, x: np.ndarray) -> np.ndarray:
    return x[:, None] ** np.arange(1, degree + 1)


def _orthogonal(n: int, steps: list[tuple[float, float]], x: np.ndarray) -> np.ndarray:
    columns, last = [np.zeros_like(x), np.full_like(x, n**-0.5)], 0.0
    for centre, size in steps:
        columns.append(((x - centre) * columns[-1] - last * columns[-2]) / size)
        last = size
    return np.column_stack(columns[2:])


def bs(x: np.ndarray, degree: int = 3, intercept: bool = False, **knots: Any) -> Transform:
    """B-splines."""
    knotted = _knots(x, degree, degree + intercept, **knots)
    return _spline(knotted, np.eye(len(knotted) - degree - 1)[:, 1 - intercept :], degree)


def ns(x: np.ndarray, intercept: bool = False, **knots: Any) -> Transform:
    """Cubic B-splines, combined so that they do not bend at the boundary."""
    knotted = _knots(x, 3, 1 + intercept, **knots)
    each = np.eye(len(knotted) - 4)[:, 1 - intercept :]
    bends = _spline(knotted, each, 3)(knotted[[0, -1]], 2)
    straight = np.linalg.qr(bends.T + 0.0, mode="complete")[0][:, 2:]  # -0.0 would flip a sign
    return partial(_straight_beyond, _spline(knotted, each @ straight, 3))


def _straight_beyond(spline: Any, x: np.ndarray) -> np.ndarray:
    inside = np.clip(x, spline.t[0], spline.t[-1])
    return spline(inside) + (x - inside)[:, None] * spline(inside, 1)


def _spline(knots: np.ndarray, coefficients: np.ndarray, degree: int) -> Any:
    from scipy.interpolate import BSpline  # slow to import

    return BSpline(knots, coefficients, degree)


def _knots(x: np.ndarray, degree: int, fewest: int, **given: Any) -> np.ndarray:
    """All of them, the boundary's repeated. `fewest` is the df with no inner knot."""
    edges = given.get("Boundary.knots", [x.min(), x.max()])
    if len(edges) != 2:
        raise BasisError("needs two Boundary.knots")
    inner = given.get("knots")
    if inner is None:
        if (n_inner := given.get("df", fewest) - fewest) < 0:
            raise BasisError(f"needs a df of at least {fewest}")
        inside = x[(x >= edges[0]) & (x <= edges[1])]
        if not len(inside):
            raise BasisError("has no value between its Boundary.knots")
        inner = np.quantile(inside, np.linspace(0, 1, n_inner + 2)[1:-1])
    if edges[0] == edges[1] or not all(edges[0] < knot < edges[1] for knot in inner):
        raise BasisError(
            f"needs its knots ({', '.join(f'{knot:g}' for knot in inner) or 'none'}) strictly "
            f"between {edges[0]:g} and {edges[1]:g}. Give knots = c(...), or a smaller df"
        )
    return np.concatenate([[edges[0]] * (degree + 1), inner, [edges[1]] * (degree + 1)])


LEARNERS: dict[str, Callable[..., Transform]] = {"scale": scale, "poly": poly, "ns": ns, "bs": bs}
