"""Slingshot (Street et al. 2018): a tree of clusters, then a principal curve for each lineage."""

import warnings
from itertools import combinations

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from omicnets.lineages.clusters import centres, thinned
from omicnets.lineages.trees import spanning_lineages
from pgrn.pseudotime.curves import Curve, project, smooth
from pgrn.pseudotime.start import Start

_DIMENSIONS = 5
_MOST_CLUSTERS, _CELLS_A_CLUSTER, _CELLS_CLUSTERED = 10, 20, 1_000
_ROUNDS, _TOLERANCE, _STRETCH = 15, 1e-3, 2


def slingshot(cells: np.ndarray, start: Start, labels: np.ndarray | None, seed: int) -> np.ndarray:
    """Give each cell's arc length on the lineages that it belongs to."""
    cells = cells[:, :_DIMENSIONS] / cells[:, 0].std()
    labels = _clusters(cells, seed) if labels is None else labels
    lineages = spanning_lineages(cluster_distances(cells, labels), start.cluster_in(labels))
    weights = np.column_stack([np.isin(labels, lineage) for lineage in lineages]).astype(float)
    curves = [_through_centres(cells, labels, lineage) for lineage in lineages]
    forks = {tuple(weights[labels == label][0].nonzero()[0]) for label in np.unique(labels)}
    misfit = np.inf
    for _ in range(_ROUNDS):
        apart = np.column_stack([curve.apart for curve in curves])
        previous, misfit = misfit, apart[weights > 0].sum()
        if abs(previous - misfit) <= _TOLERANCE * misfit:
            break
        weights = _reweighted(weights, apart)
        curves = [
            project(cells, smooth(cells, curve.along, weight), _STRETCH)
            for curve, weight in zip(curves, weights.T, strict=True)
        ]
        for fork in sorted(forks, key=lambda fork: (-len(fork), fork)):
            shared = weights[:, fork].min(axis=1) > 0
            if len(fork) > 1 and shared.any():
                pulled = _pulled_together(cells, [curves[at] for at in fork], shared)
                for at, curve in zip(fork, pulled, strict=True):
                    curves[at] = curve
    return np.where(weights > 0, np.column_stack([curve.along for curve in curves]), np.nan)


def cluster_distances(cells: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give the squared distance of each two clusters' means, under their summed covariances."""
    means, identity = centres(cells, labels), np.eye(cells.shape[1])
    groups = [cells[labels == label] - mean for label, mean in enumerate(means)]
    spreads = [group.T @ group / max(len(group) - 1, 1) + 1e-9 * identity for group in groups]
    if min(map(len, groups)) <= cells.shape[1]:  # too few cells to tell a cluster's shape
        spreads = [spread * identity for spread in spreads]
    distances = np.zeros((len(means),) * 2)
    for one, other in combinations(range(len(means)), 2):
        gap = means[one] - means[other]
        distances[one, other] = gap @ np.linalg.solve(spreads[one] + spreads[other], gap)
    return distances + distances.T


def _clusters(cells: np.ndarray, seed: int) -> np.ndarray:
    """Label cells by the mixture of Gaussians with the best BIC, of at least two."""
    sample = thinned(cells, _CELLS_CLUSTERED)
    most = int(np.clip(len(sample) // _CELLS_A_CLUSTER, 2, _MOST_CLUSTERS))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # rough clusters will do
        mixtures = [
            GaussianMixture(count, covariance_type="tied", max_iter=20, random_state=seed).fit(
                sample
            )
            for count in range(2, most + 1)
        ]
    best = min(mixtures, key=lambda mixture: mixture.bic(sample))
    return np.unique(best.predict(cells), return_inverse=True)[1]


def _through_centres(cells: np.ndarray, labels: np.ndarray, lineage: list[int]) -> Curve:
    """Join a lineage's centres, and go on at each end to its cluster's farthest cell."""
    points = centres(cells, labels)[lineage]
    stretch = []
    for end, inner in ((0, 1), (-1, -2)):
        outward = points[end] - points[inner]
        beyond = (cells[labels == lineage[end]] - points[end]) @ outward
        stretch.append(beyond.max() / max(outward @ outward, 1e-300))
    return project(cells, points, np.array(stretch))


def _reweighted(weights: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """Weigh each cell on each lineage by the quantile of its distance, and move those far off."""
    order = np.argsort(apart, axis=None, kind="stable")
    quantile = np.empty(apart.size)
    quantile[order] = (weights / weights.sum(axis=1, keepdims=True)).ravel()[order].cumsum()
    quantile = quantile.reshape(apart.shape) / len(apart)
    closeness = np.where(weights > 0, np.maximum(1 - quantile**2, 1e-12), 0)
    weights = np.where(quantile < 0.5, 1, closeness / closeness.max(axis=1, keepdims=True))
    return np.where((quantile > 0.9) & (weights < 0.1), 0, weights)


def _pulled_together(cells: np.ndarray, curves: list[Curve], shared: np.ndarray) -> list[Curve]:
    """Draw curves to their average: wholly where their shared cells begin, and not past them."""
    pulled = []
    for curve in curves:
        along = curve.along[shared]
        low, high = np.quantile(along, [0.25, 0.75])
        usual = along[abs(along - (low + high) / 2) <= 2 * (high - low)]  # a box plot's whiskers
        past = np.clip((curve.lengths - usual.min()) / max(np.ptp(usual), 1e-12), 0, 1)
        pull = 1 - past + np.sin(2 * np.pi * past) / (2 * np.pi)  # a cosine kernel's survival
        average = np.mean([other.at(curve.lengths) for other in curves], axis=0)
        pulled.append(project(cells, curve.points + pull[:, None] * (average - curve.points)))
    return pulled
