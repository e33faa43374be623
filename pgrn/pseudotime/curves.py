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
    arc_length: np.ndarray  # of each cell's projection
    squared_distance: np.ndarray  # of each cell from its projection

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
    squared_distance = (
        (origins**2).sum(axis=1) - 2 * cells @ origins.T + share * (share * sizes - 2 * reach)
    )
    segment = squared_distance.argmin(axis=1)
    best = (np.arange(len(cells)), segment)
    lengths = np.r_[0, np.sqrt(sizes).cumsum()]
    arc_length = lengths[segment] + share[best] * np.sqrt(sizes[segment])
    first = arc_length.min()
    return Curve(
        points, lengths - first, arc_length - first, squared_distance[best] + (cells**2).sum(axis=1)
    )


def smooth(cells: np.ndarray, arc_length: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fit a smoothing spline to each coordinate, and give it at evenly spaced arc lengths."""
    place = arc_length / max(arc_length.max(), 1e-300) * (POINTS - 1)
    left = np.minimum(place.astype(int), POINTS - 2)
    rows = np.tile(np.arange(len(cells)), 2)
    shares = np.r_[1 - (place - left), place - left]
    basis = sparse.csr_array((shares, (rows, np.r_[left, left + 1])), (len(cells), POINTS))
    weighted = basis.T * (weights / weights.sum())
    gram = (weighted @ basis).toarray() + 1e-10 * np.eye(POINTS)
    second_difference = np.diff(np.eye(POINTS), 2, axis=0)
    # In a basis that makes both matrices diagonal, the degrees of freedom are a plain sum.
    fit, vectors = linalg.eigh(gram, gram + second_difference.T @ second_difference)
    divisors = fit + _PENALTIES[:, None] * np.maximum(1 - fit, 0)
    chosen = abs((fit / divisors).sum(axis=1) - _DEGREES_OF_FREEDOM).argmin()
    return (vectors / divisors[chosen]) @ vectors.T @ (weighted @ cells)
