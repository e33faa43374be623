"""Smooth curves through cells: the two steps of a principal curve (Hastie and Stuetzle 1989)."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

POINTS = 100
_DEGREES_OF_FREEDOM = 5
_PENALTIES = np.geomspace(1e-5, 1e5, 500)


class Curve(NamedTuple):
    """A line through points, and the cells' projections on it."""

    points: np.ndarray
    lengths: np.ndarray  # the arc length at each point, where the first cell is at 0
    along: np.ndarray  # and at each cell
    apart: np.ndarray  # each cell's squared distance

    def at(self, lengths: np.ndarray) -> np.ndarray:
        """Give the points at these arc lengths."""
        return np.column_stack([np.interp(lengths, self.lengths, axis) for axis in self.points.T])


def project(cells: np.ndarray, points: np.ndarray, stretch: float | np.ndarray = 0) -> Curve:
    """Project cells on a line whose end segments go on for `stretch` times their length."""
    ends = points[[0, -1]] + np.reshape(stretch, (-1, 1)) * (points[[0, -1]] - points[[1, -2]])
    points = np.vstack([ends[0], points[1:-1], ends[1]])
    origins, steps = points[:-1], np.diff(points, axis=0)
    sizes = np.maximum((steps**2).sum(axis=1), 1e-300)
    reach = cells @ steps.T - (origins * steps).sum(axis=1)
    share = np.clip(reach / sizes, 0, 1)
    apart = (origins**2).sum(axis=1) - 2 * cells @ origins.T + share * (share * sizes - 2 * reach)
    segment = apart.argmin(axis=1)
    best = (np.arange(len(cells)), segment)
    lengths = np.r_[0, np.sqrt(sizes).cumsum()]
    along = lengths[segment] + share[best] * np.sqrt(sizes[segment])
    first = along.min()
    return Curve(points, lengths - first, along - first, apart[best] + (cells**2).sum(axis=1))


def smooth(cells: np.ndarray, along: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fit a smoothing spline to each coordinate, and give it at evenly spaced arc lengths."""
    place = along / max(along.max(), 1e-300) * (POINTS - 1)
    left = np.minimum(place.astype(int), POINTS - 2)
    rows = np.tile(np.arange(len(cells)), 2)
    shares = np.r_[1 - (place - left), place - left]
    basis = sparse.csr_array((shares, (rows, np.r_[left, left + 1])), (len(cells), POINTS))
    weighted = basis.T * (weights / weights.sum())
    gram = (weighted @ basis).toarray() + 1e-10 * np.eye(POINTS)
    bends = np.diff(np.eye(POINTS), 2, axis=0)
    # In a basis that makes both matrices diagonal, the degrees of freedom are a plain sum.
    fit, vectors = linalg.eigh(gram, gram + bends.T @ bends)
    divisors = fit + _PENALTIES[:, None] * np.maximum(1 - fit, 0)
    chosen = abs((fit / divisors).sum(axis=1) - _DEGREES_OF_FREEDOM).argmin()
    return (vectors / divisors[chosen]) @ vectors.T @ (weighted @ cells)
