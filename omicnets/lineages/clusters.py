"""The groups among cells of one age that a real gap sets apart."""

from itertools import combinations

import numpy as np
from scipy.cluster import hierarchy, vq

# In standard deviations. Cutting one Gaussian in two gives 2.7, an even spread 3.5 and a ring 4.1.
_LEAST_SEPARATION = 5.0
_WITHOUT_BEST_GENE = 2.5
_FEWEST_CELLS, _LEAST_SHARE = 10, 0.03
_MOST_LINKED = 1_000


def separate_clusters(cells: np.ndarray, axes: np.ndarray, most: int) -> np.ndarray:
    """Label cells from 0, by cutting them into pieces and joining those that touch.

    `cells` holds coordinates along `axes`, which are genes by components.
    """
    fewest = max(_FEWEST_CELLS, _LEAST_SHARE * len(cells))
    if len(cells) < 2 * fewest or most < 2:
        return np.zeros(len(cells), dtype=int)
    sample = thinned(cells, _MOST_LINKED)
    piece = hierarchy.fcluster(hierarchy.ward(sample), most, criterion="maxclust")
    labels = vq.vq(cells, centres(sample, piece))[0]

    def distinctness(pair: tuple[int, int]) -> float:
        first, second = (cells[labels == label] for label in pair)
        if min(len(first), len(second)) < fewest:  # joined first, to its nearest
            return -1 / (1 + np.linalg.norm(first.mean(axis=0) - second.mean(axis=0)))
        return _distinctness(first, second, axes)

    while pairs := {pair: distinctness(pair) for pair in combinations(np.unique(labels), 2)}:
        kept, joined = min(pairs, key=pairs.__getitem__)
        if pairs[kept, joined] >= 1:
            break
        labels[labels == joined] = kept
    return np.unique(labels, return_inverse=True)[1]


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """Keep at most so many rows, evenly spaced."""
    return rows[:: len(rows) // (most + 1) + 1]


def centres(cells: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give the mean of each label's cells, in the order of the labels."""
    return np.array([cells[labels == label].mean(axis=0) for label in np.unique(labels)])


def _distinctness(first: np.ndarray, second: np.ndarray, axes: np.ndarray) -> float:
    """Give the gap between two groups, as a share of what sets them apart.

    One gene is not enough: dropout, or a burst, splits cells on it without any change of fate.
    """

    def separation(direction: np.ndarray) -> float:
        one, other = first @ direction, second @ direction
        return abs(one.mean() - other.mean()) / np.sqrt((one.var() + other.var()) / 2 + 1e-12)

    gap = first.mean(axis=0) - second.mean(axis=0)
    by_gene = axes @ gap
    by_gene[abs(by_gene).argmax()] = 0
    return min(separation(gap) / _LEAST_SEPARATION, separation(by_gene @ axes) / _WITHOUT_BEST_GENE)
