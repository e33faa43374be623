"""What is usual for cells of one kind: the measures of each cell's nearest others in its sample.

Cell types differ severalfold in their RNA, so a limit common to a sample would remove whole types.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

_PEERS, _FEWEST_CELLS = 20, 40
_VOTERS = 40  # the nearest among cells and simulated doublets
_COMPONENTS, _MOST_GENES = 15, 2_000
_COMMON_DEPTH = 0.1  # the quantile to which all cells are thinned
_MUCH_DEEPER = 1.5
_LEAST_VARIANCE = 0.1


class Comparison(NamedTuple):
    """How each cell stands among its peers."""

    usual: pd.DataFrame  # the peers' median of each measure
    distinctness: np.ndarray  # its variance around the sample's mean, less that of its peers
    apartness: np.ndarray  # that of its peers, over the sample's median
    crowding: np.ndarray  # the density of simulated doublets around its peers, over that of cells
    doublet_ratio: np.ndarray  # the same around it, of those that are not much deeper


def compare_with_peers(counts: Any, measures: pd.DataFrame, seed: int) -> Comparison:
    """Compare the cells of one sample, given their counts without the mitochondrial genes."""
    counts = sparse.csr_array(counts)
    totals = np.maximum(counts.sum(axis=1, dtype=float), 1)
    counts = counts[:, np.argsort(-counts.sum(axis=0), kind="stable")[:_MOST_GENES]]
    counts.eliminate_zeros()
    counts.sort_indices()  # so that the thinning does not depend on how they were stored
    values = np.column_stack([measures, _distinctness(counts.toarray(), totals)])
    usual = np.tile(np.median(values, axis=0), (len(values), 1))
    ratios = [np.ones(len(values)), np.full(len(values), np.nan)]
    if len(values) >= _FEWEST_CELLS and counts.shape[1] > _COMPONENTS:
        (peers, *ratios), local = _neighbours(counts, totals, seed), values
        for _ in range(2):  # the second median takes most of the noise out of the first
            local = np.median(local[peers], axis=1)
        ratios[0] = np.median(ratios[0][peers], axis=1)
        # What is left of it must not set the cells of a uniform sample apart.
        shift, noise = local - usual, np.median(abs(values - local), axis=0)
        usual += shift**5 / np.maximum(shift**4 + noise**4, 1e-30)
    table = pd.DataFrame(usual[:, :-1], measures.index, measures.columns)
    apartness = usual[:, -1] / max(np.median(values[:, -1]), _LEAST_VARIANCE)
    return Comparison(table, values[:, -1] - usual[:, -1], apartness, *ratios)


def _neighbours(counts: Any, totals: np.ndarray, seed: int) -> tuple[np.ndarray, ...]:
    """Give each cell's peers, and its two ratios of simulated doublets, as Scrublet would.

    All are first thinned to one depth. Otherwise deep cells would be each other's peers.
    """
    from sklearn.neighbors import NearestNeighbors
    from sklearn.utils.extmath import randomized_svd

    cells, random = len(totals), np.random.default_rng(seed)
    depth, partner = np.quantile(totals, _COMMON_DEPTH), random.permutation(cells)
    both = sparse.vstack([counts, counts + counts[partner]], "csr")
    totals = np.r_[totals, totals + totals[partner]]
    kept, sizes = np.minimum(depth / totals, 1), np.diff(both.indptr)
    thinned = random.binomial(np.rint(both.data).astype(int), kept.repeat(sizes))
    both.data = np.sqrt(thinned / (totals * kept).repeat(sizes), dtype=np.float32)
    roots = both.toarray()
    roots -= roots.mean(axis=0)
    components, scales, _ = randomized_svd(roots, _COMPONENTS, random_state=0)
    points = components * scales
    peers = NearestNeighbors(n_neighbors=_PEERS).fit(points[:cells]).kneighbors()[1]
    near = NearestNeighbors(n_neighbors=_VOTERS + 1).fit(points).kneighbors(points[:cells])[1]
    # A cell is no evidence on itself, and nor are the two doublets that it is part of.
    own = np.arange(cells)[:, None]
    simulated = (near >= cells) & (near != cells + own) & (partner[near % cells] != own)
    as_deep = simulated & (totals[near] < _MUCH_DEEPER * totals[own])
    real = ((near < cells) & (near != own)).sum(axis=1)
    return peers, *((each.sum(axis=1) + 1) / (real + 1) for each in (simulated, as_deep))


def _distinctness(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Give each cell's variance around the sample's mean, beyond counting noise, over the usual.

    A doublet is the mean of two cells, and so has half as much.
    """
    shares = np.maximum(counts.sum(axis=0) / totals.sum(), 1e-12)
    expected = np.outer(totals, shares).astype(np.float32)
    excess = ((counts - expected) ** 2 - counts) / expected**2
    variance = np.maximum(np.average(excess, axis=0, weights=totals**2), 0)
    weights = variance / (variance + 1 / (shares * np.median(totals))) ** 2
    return excess @ weights / max(variance @ weights, 1e-12)
