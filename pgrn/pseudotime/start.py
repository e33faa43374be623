"""What is known of where a course begins, and the pseudotimes that need nothing more."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from omicnets.lineages.clusters import thinned

_ROOTS_TRIED = 100


@dataclass(frozen=True)
class Start:
    """A root cell, the cells' capture times, or both. The root has the last word."""

    cell: int | None
    time: np.ndarray | None

    def root_in(self, places: np.ndarray) -> int:
        """Give the root, or else the earliest cell from which distance best follows time."""
        if self.cell is not None:
            return self.cell
        assert self.time is not None
        earliest = thinned(np.flatnonzero(self.time == self.time.min()), _ROOTS_TRIED)
        return earliest[agreement(cdist(places, places[earliest]), self.time).argmax()]

    def cluster_in(self, labels: np.ndarray) -> int:
        """Give the root's cluster, or else the one that was captured earliest on average."""
        if self.cell is not None:
            return int(labels[self.cell])
        return int(pd.Series(self.time).rank().groupby(labels).mean().idxmin())


def agreement(pseudotimes: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Give Spearman's correlation of each column with capture time; 0 if either is constant."""
    ranks = pd.DataFrame(np.column_stack([time, pseudotimes])).rank().to_numpy()
    ranks = ranks - ranks.mean(axis=0)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-12)
    return ranks[:, 0] @ ranks[:, 1:]


def distance_from_root(places: np.ndarray, start: Start) -> np.ndarray:
    """Give each cell's distance from the root, as one branch."""
    return cdist(places, places[[start.root_in(places)]])


def first_component(cells: np.ndarray, start: Start) -> np.ndarray:
    """Order cells by their first principal component, turned to run from the start."""
    along = cells[:, :1]
    if start.cell is not None:
        return along if along[start.cell, 0] <= np.median(along) else -along
    assert start.time is not None
    return along if agreement(along, start.time)[0] >= 0 else -along
