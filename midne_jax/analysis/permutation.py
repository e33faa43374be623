"""Comparing a weighted set of genes with random sets of the same degrees."""

import numpy as np
from scipy import sparse

_GENES_A_BIN, _MOST_BINS = 50, 100
_ROUNDING = 1e-5  # scores that differ by a smaller share are the same
_SETS_AT_ONCE = 1_000


def permutation_test(
    reach: np.ndarray,
    own: np.ndarray,
    weights: np.ndarray,
    degree: np.ndarray,
    permutations: int,
    random: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Give a set's `score`, and `expected`, `z` and `p_value` from random sets'.

    `reach` is genes by drugs, and a score is its weighted sum. Scores are compared by their size,
    so the test is two-sided where they have signs.
    """
    reach, weights = np.ascontiguousarray(reach), weights.astype(reach.dtype)

    def scores(sets: np.ndarray) -> np.ndarray:
        entries = np.tile(weights, len(sets)), sets.ravel(), np.arange(len(sets) + 1) * len(own)
        return (sparse.csr_array(entries, (len(sets), len(reach))) @ reach).astype(float)

    score, sums = scores(own[None])[0], np.zeros((3, reach.shape[1]))
    for done in range(0, permutations, _SETS_AT_ONCE):
        null = scores(matched_sets(degree, own, min(_SETS_AT_ONCE, permutations - done), random))
        as_large = abs(null) >= abs(score) * (1 - _ROUNDING)
        sums += [part.sum(axis=0) for part in (as_large, null, null**2)]
    # The observed set counts as a permutation, so that no p-value or variance is 0.
    p, mean, square = (sums + np.array([np.ones(len(score)), score, score**2])) / (1 + permutations)
    z = (score - mean) / np.sqrt(np.maximum(square - mean**2, (_ROUNDING * mean) ** 2 + 1e-24))
    return {"score": score, "expected": mean, "z": z, "p_value": p}


def matched_sets(
    degree: np.ndarray, own: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """Draw sets of distinct genes, each from the same band of degrees as the one it replaces."""
    bins = int(np.clip(len(degree) // _GENES_A_BIN, 1, _MOST_BINS))
    band = np.searchsorted(np.sort(degree), degree) * bins // len(degree)
    sets, rows = np.empty((count, len(own)), dtype=int), np.arange(count)
    for label in np.unique(band[own]):
        pools = np.tile(np.flatnonzero(band == label), (count, 1))
        for drawn, slot in enumerate(np.flatnonzero(band[own] == label)):  # a partial shuffle
            picks = random.integers(drawn, pools.shape[1], count)
            sets[:, slot], pools[rows, picks] = pools[rows, picks], pools[:, drawn]
    return sets
