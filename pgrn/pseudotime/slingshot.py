"""Slingshot (Street et al. 2018): a tree of clusters, then a principal curve for each lineage."""

from itertools import combinations

import numpy as np
from scipy.cluster import hierarchy, vq
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from omicnets.lineages.clusters import centres, thinned
from omicnets.lineages.trees import spanning_lineages
from pgrn.pseudotime.curves import Curve, project, smooth
from pgrn.pseudotime.start import Start

_DIMENSIONS = 5
_MOST_CLUSTERS, _CELLS_A_CLUSTER, _CELLS_CLUSTERED = 10, 20, 1_000
_ROUNDS, _TOLERANCE, _STRETCH = 15, 1e-3, 2


def slingshot(cells: np.ndarray, start: Start, labels: np.ndarray | None) -> np.ndarray:
    """Give each cell's arc length on the lineages that it belongs to."""
    cells = cells[:, :_DIMENSIONS] / cells[:, 0].std()
    labels = _clusters(cells) if labels is None else labels
    distances = cluster_distances(cells, labels)
    remoteness = shortest_path(minimum_spanning_tree(distances), directed=False).sum(axis=1)
    lineages = spanning_lineages(distances, start.cluster_in(labels, remoteness))
    weights = np.column_stack([np.isin(labels, lineage) for lineage in lineages]).astype(float)
    curves = [_through_centres(cells, labels, lineage) for lineage in lineages]
    forks = {tuple(weights[labels == label][0].nonzero()[0]) for label in np.unique(labels)}
    residual = np.inf
    for _ in range(_ROUNDS):
        squared_distance = np.column_stack([curve.squared_distance for curve in curves])
        previous, residual = residual, squared_distance[weights > 0].sum()
        if abs(previous - residual) <= _TOLERANCE * residual:
            break
        weights = _reweighted(weights, squared_distance)
        curves = [
            project(cells, smooth(cells, curve.arc_length, weight), _STRETCH)
            for curve, weight in zip(curves, weights.T, strict=True)
        ]
        for fork in sorted(forks, key=lambda fork: (-len(fork), fork)):
            shared = weights[:, fork].min(axis=1) > 0
            if len(fork) > 1 and shared.any():
                shrunk = _shrunk_together(cells, [curves[at] for at in fork], shared)
                for at, curve in zip(fork, shrunk, strict=True):
                    curves[at] = curve
    return np.where(weights > 0, np.column_stack([curve.arc_length for curve in curves]), np.nan)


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


def _clusters(cells: np.ndarray) -> np.ndarray:
    """Cut Ward's tree, refine by k-means, and take the two or more clusters with the best BIC."""
    sample = thinned(cells, _CELLS_CLUSTERED)
    tree, most = hierarchy.ward(sample), min(len(sample) // _CELLS_A_CLUSTER, _MOST_CLUSTERS)
    fits = []
    for count in range(2, max(most, 2) + 1):
        cut = hierarchy.fcluster(tree, count, criterion="maxclust")
        fits.append(vq.kmeans(sample, centres(sample, cut), thresh=1e-4)[0])
    best = min(fits, key=lambda means: _bic(sample, means))
    return np.unique(vq.vq(cells, best)[0], return_inverse=True)[1]


def _bic(cells: np.ndarray, means: np.ndarray) -> float:
    """Give half the BIC of a mixture of Gaussians with these means and one covariance."""
    labels = vq.vq(cells, means)[0]
    covariance = np.cov((cells - means[labels]).T) + 1e-9 * np.eye(cells.shape[1])
    mahalanobis = cdist(cells, means, "mahalanobis", VI=np.linalg.inv(covariance))
    fit = logsumexp(
        -(mahalanobis**2) / 2, axis=1, b=np.bincount(labels, minlength=len(means))
    ).sum()
    size = len(cells) * np.linalg.slogdet(covariance)[1]
    return (size + (means.size + len(means)) * np.log(len(cells))) / 2 - fit


def _through_centres(cells: np.ndarray, labels: np.ndarray, lineage: list[int]) -> Curve:
    """Join a lineage's centres, and go on at each end to its cluster's farthest cell."""
    points = centres(cells, labels)[lineage]
    stretch = []
    for end, inner in ((0, 1), (-1, -2)):
        outward = points[end] - points[inner]
        beyond = (cells[labels == lineage[end]] - points[end]) @ outward
        stretch.append(beyond.max() / max(outward @ outward, 1e-300))
    return project(cells, points, np.array(stretch))


def _reweighted(weights: np.ndarray, squared_distance: np.ndarray) -> np.ndarray:
    """Weight each cell on each lineage by the quantile of its distance; reassign the extremes."""
    order = np.argsort(squared_distance, axis=None, kind="stable")
    quantile = np.empty(squared_distance.size)
    quantile[order] = (weights / weights.sum(axis=1, keepdims=True)).ravel()[order].cumsum()
    quantile = quantile.reshape(squared_distance.shape) / len(squared_distance)
    closeness = np.where(weights > 0, np.maximum(1 - quantile**2, 1e-12), 0)
    weights = np.where(quantile < 0.5, 1, closeness / closeness.max(axis=1, keepdims=True))
    return np.where((quantile > 0.9) & (weights < 0.1), 0, weights)


def _shrunk_together(cells: np.ndarray, curves: list[Curve], shared: np.ndarray) -> list[Curve]:
    """Shrink curves to their average: fully at the first shared cells, and not past the last."""
    shrunk = []
    for curve in curves:
        arc_length = curve.arc_length[shared]
        low, high = np.quantile(arc_length, [0.25, 0.75])
        inside_whiskers = abs(arc_length - (low + high) / 2) <= 2 * (high - low)  # of a box plot
        usual = arc_length[inside_whiskers]
        past = np.clip((curve.lengths - usual.min()) / max(np.ptp(usual), 1e-12), 0, 1)
        shrinkage = 1 - past + np.sin(2 * np.pi * past) / (2 * np.pi)  # a cosine kernel's survival
        average = np.mean([other.at(curve.lengths) for other in curves], axis=0)
        shrunk.append(project(cells, curve.points + shrinkage[:, None] * (average - curve.points)))
    return shrunk
