"""What is known of where a course begins, and the pseudotimes that need nothing more."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicnets.lineages.clusters import thinned

_ROOTS_TRIED = 100
_SAME_AGREEMENT, _SAME_RANK = 0.01, 0.03


@dataclass(frozen=True)
class Start:
    """A root cell, the cells' capture times, or both. A root overrides the times."""

    cell: int | None
    time: np.ndarray | None

    def distances(self, from_each: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Give the distances from the root, or else from the earliest cell that suits time best.

        `from_each` maps a few cells to their distances from all cells, a row for each.
        """
        if self.cell is not None:
            return from_each(np.array([self.cell]))[0]
        assert self.time is not None
        tried = from_each(thinned(np.flatnonzero(self.time == self.time.min()), _ROOTS_TRIED))
        return tried[_outermost(agreement(tried.T, self.time), tried.mean(axis=1), _SAME_AGREEMENT)]

    def cluster_in(self, labels: np.ndarray, remoteness: np.ndarray) -> int:
        """Give the root's cluster, or else the one that was captured earliest on average."""
        if self.cell is not None:
            return int(labels[self.cell])
        mean_rank = pd.Series(self.time).rank(pct=True).groupby(labels).mean().to_numpy()
        return _outermost(-mean_rank, remoteness, _SAME_RANK)


def _outermost(fit: np.ndarray, remoteness: np.ndarray, tolerance: float) -> int:
    """Pick the most peripheral of the near-best, which capture times cannot tell apart."""
    return int(np.where(fit >= fit.max() - tolerance, remoteness, -np.inf).argmax())


def agreement(pseudotimes: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Give Spearman's correlation of each column with capture time; 0 if either is constant."""
    ranks = pd.DataFrame(np.column_stack([time, pseudotimes])).rank().to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-12)
    return ranks[:, 0] @ ranks[:, 1:]


def first_component(cells: np.ndarray, start: Start) -> np.ndarray:
    """Order cells by their first principal component, turned to run from the start."""
    along = cells[:, :1]
    if start.cell is not None:
        return along if along[start.cell, 0] <= np.median(along) else -along
    assert start.time is not None
    return along if agreement(along, start.time)[0] >= 0 else -along
