"""Branches from capture times alone: each capture's clusters, linked through time."""

from itertools import combinations

import numpy as np
from scipy.cluster import vq
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from omicnets.compute.stats import principal_axes
from omicnets.lineages.clusters import centres, separate_clusters, thinned

MOST_BRANCHES = 8
_COMPONENTS = 20
_OWN_GROUND = 0.65  # the share of a branch's neighbours in other captures that must be its own
_CELLS_ASKED, _CELLS_SEARCHED = 100, 4_000


def find_branches(values: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Tell which branches each cell of one time series may lie on, as cells by branches.

    Cells on a trunk lie on several, and branches may meet again. Without a split there is one
    branch. `values` holds cells by genes, with NaN for gaps. The largest branch comes first.
    """
    capture = np.unique(time, return_inverse=True)[1]
    cells, axes = _components(values, capture)
    most = min(MOST_BRANCHES, int(np.bincount(capture).min())) if axes.shape[1] > 1 else 1
    labels = np.zeros(len(cells), dtype=int)
    places = []
    for at in (capture == each for each in range(capture.max() + 1)):
        labels[at] = separate_clusters(cells[at], axes, most)
        places.append(centres(cells[at], labels[at]))
    members = labels[:, None] == _link(places)[capture]
    while _pool_false_split(cells, capture, members):
        members = np.unique(members, axis=1)
    return members[:, np.argsort(-members.sum(axis=0), kind="stable")]


def _components(values: np.ndarray, capture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardise the genes, with each gap at its capture's mean, and give the leading axes."""
    seen, filled = ~np.isnan(values), np.nan_to_num(values).astype(float)
    if not seen.all():
        means = centres(filled, capture) / np.maximum(centres(seen, capture), 1e-12)
        filled = np.where(seen, filled, means[capture])
    filled -= filled.mean(axis=0)
    if not filled.any():
        return filled[:, :1], np.ones((values.shape[1], 1))
    filled /= np.maximum(filled.std(axis=0), 1e-12)
    axes = principal_axes(filled, _COMPONENTS)[0]
    return filled @ axes, axes


def _link(places: list[np.ndarray]) -> np.ndarray:
    """Give each branch's cluster, as captures by branches, working out from the richest capture."""
    richest = max(range(len(places)), key=lambda capture: (len(places[capture]), capture))
    clusters = np.tile(np.arange(len(places[richest])), (len(places), 1))
    for capture in [*range(richest + 1, len(places)), *reversed(range(richest))]:
        known = capture - 1 if capture > richest else capture + 1
        distances = cdist(places[known][clusters[known]], places[capture], "sqeuclidean")
        clusters[capture] = distances.argmin(axis=1)
        # Every cluster needs a branch: those that lose least by it make the detour.
        branch, cluster = linear_sum_assignment(distances - distances.min(axis=1, keepdims=True))
        clusters[capture, branch] = cluster
    return clusters


def _pool_false_split(cells: np.ndarray, capture: np.ndarray, members: np.ndarray) -> bool:
    """Join two branches, in place, at a capture where they only seem to part. Tell if any did.

    Cells that are only ahead of the rest, or out of step in a cycle, stand on ground that the
    other branch covers at another time. A split must also last two captures.
    """
    doubts = []
    for pair in combinations(range(members.shape[1]), 2):
        split = np.unique(capture[members[:, pair[0]] != members[:, pair[1]]])
        lasting = np.isin(split, [*(split - 1), *(split + 1)])
        doubts += [
            (lasts * _own_ground(cells, capture == at, members[:, pair]), at, pair)
            for at, lasts in zip(split, lasting, strict=True)
        ]
    if not doubts or min(doubts)[0] >= _OWN_GROUND:
        return False
    _, at, pair = min(doubts)
    joined = (capture == at) & members[:, pair].any(axis=1)
    members[joined] = members[joined].any(axis=0)
    return True


def _own_ground(cells: np.ndarray, now: np.ndarray, pair: np.ndarray) -> float:
    """Give how often a cell's nearest in another capture is on its own branch.

    The worse of the pair is what counts, and a neighbour on both counts half.
    """
    others = thinned(np.flatnonzero(pair.any(axis=1) & ~now), _CELLS_SEARCHED)
    shares = []
    for side in (0, 1):
        asked = thinned(np.flatnonzero(now & pair[:, side] & ~pair[:, 1 - side]), _CELLS_ASKED)
        nearest = pair[others[vq.vq(cells[asked], cells[others])[0]]]
        shares.append((nearest[:, side] / nearest.sum(axis=1)).mean())
    return min(shares)
