"""Which genes' known edges are hidden while one gene is judged.

Hiding one gene at a time flatters, since the rest of its operon or module stays known. So each
gene is hidden with its closest known neighbours, until the known genes are as far from what stays
visible as the other genes are. This is nearest neighbour distance matching (Milà et al. 2022,
doi:10.1111/2041-210X.13851).
"""

import heapq

import numpy as np

NOBODY = -1
_LARGEST_GROUP, _LARGEST_SHARE = 30, 0.1
_FEWEST_TO_MATCH = 20
_NEAR_IDENTICAL = 0.8  # the rule where nearly every gene has a known regulator


def hidden_groups(profiles: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Give each known gene's group as a row of genes: itself, then neighbours, then `NOBODY`.

    `profiles` has rows of length 1. A gene with no known regulator has nothing to hide.
    """
    known = np.flatnonzero(is_known)
    similarity = profiles @ profiles[known].T
    similarity[known, np.arange(len(known))] = 2  # so that each gene comes first in its own row
    width = 1 + min(_LARGEST_GROUP, int(_LARGEST_SHARE * len(known)))
    nearest = np.argsort(-similarity[known], axis=1, kind="stable")[:, :width]
    closeness = similarity[known[:, None], nearest]
    if (~is_known).sum() < _FEWEST_TO_MATCH:
        sizes = (closeness > _NEAR_IDENTICAL).sum(axis=1)
    else:
        sizes = _matched_sizes(closeness, np.sort(similarity[~is_known].max(axis=1)))
    groups = np.full((len(profiles), sizes.max()), NOBODY)
    groups[known] = np.where(np.arange(width) < sizes[:, None], known[nearest], NOBODY)[
        :, : sizes.max()
    ]
    return groups


def _matched_sizes(closeness: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Hide the closest pair again and again, while that closeness is commoner than it should be."""
    genes, width = closeness.shape
    sizes, settled = np.ones(genes, dtype=int), 0
    queue = [(-row[1], gene) for gene, row in enumerate(closeness) if width > 1]
    heapq.heapify(queue)
    while queue:
        distance, gene = heapq.heappop(queue)
        as_close = 1 - np.searchsorted(wanted, -distance) / len(wanted)
        if (settled + 0.5) / genes > as_close and sizes[gene] + 1 < width:
            sizes[gene] += 1
            heapq.heappush(queue, (-closeness[gene, sizes[gene]], gene))
        else:
            settled += 1
    return sizes
