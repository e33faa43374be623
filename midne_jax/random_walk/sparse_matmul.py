"""A sparse matrix times a dense one, from dense blocks and gathers. JAX's own is far slower."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from omicnets.compute.devices import on_cpu

_WIDTH = 16
_SMALLEST_CORE, _LARGEST_CORE, _MOST_CORES = 128, 12_000, 12
# How many entries of a dense block cost as much as one gathered entry.
_GATHER_ON_CPU, _GATHER_ON_GPU = 9, 20


class BlockSparseMatrix(NamedTuple):
    """A square matrix: a few dense cores, and each row's other entries in segments of one width."""

    cores: list[tuple[Any, Any]]  # the rows, which are also the columns, and their block
    rows: Any  # of each segment
    columns: Any  # width by segments
    weights: Any

    @classmethod
    def of(cls, matrix: sparse.csr_array, parts: np.ndarray) -> "BlockSparseMatrix":
        """Split a matrix. `parts` labels the rows; no dense core reaches across two labels."""
        entries = sparse.coo_array(matrix, dtype=np.float32)
        cores, left = [], np.ones(entries.nnz, dtype=bool)
        for members in _dense_cores(entries, parts):
            slot = np.full(len(parts), -1, np.int32)
            slot[members] = np.arange(len(members))
            row, column = slot[entries.row], slot[entries.col]
            inside = (row >= 0) & (column >= 0)
            block = np.zeros((len(members),) * 2, np.float32)
            block[row[inside], column[inside]] = entries.data[inside]
            cores.append((members.astype(np.int32), block))
            left &= ~inside
        row = entries.row[left]
        counts = np.bincount(row, minlength=len(parts))
        segments = -(-counts // _WIDTH)
        shift = _WIDTH * (segments.cumsum() - segments) - (counts.cumsum() - counts)
        place = np.arange(len(row)) + shift[row]
        columns, weights = (
            np.zeros(_WIDTH * segments.sum(), kind) for kind in (np.int32, np.float32)
        )
        columns[place], weights[place] = entries.col[left], entries.data[left]
        rows = np.repeat(np.arange(len(parts), dtype=np.int32), segments)
        return cls(cores, rows, columns.reshape(-1, _WIDTH).T, weights.reshape(-1, _WIDTH).T)

    def added_to(self, total: jax.Array, dense: jax.Array) -> jax.Array:
        """Give `total + matrix @ dense`."""
        # Written out term by term, the gathers fuse into one loop. A sum over an axis does not.
        segments = sum(
            weights[:, None] * dense.at[columns].get(mode="promise_in_bounds")
            for columns, weights in zip(self.columns, self.weights, strict=True)
        )
        total = total.at[self.rows].add(segments, indices_are_sorted=True, mode="promise_in_bounds")
        for members, block in self.cores:
            product = jnp.matmul(block, dense[members], precision="highest")
            total = total.at[members].add(product, unique_indices=True)
        return total


def _dense_cores(entries: sparse.coo_array, parts: np.ndarray) -> list[np.ndarray]:
    """In each connected component, find the rows of highest degree that are cheaper as a block."""
    within = parts[entries.row] == parts[entries.col]
    row, column = entries.row[within], entries.col[within]
    piece = connected_components(sparse.coo_array((within[within], (row, column)), entries.shape))[
        1
    ]
    order = np.lexsort((-np.bincount(row, minlength=len(parts)), piece))
    rank = np.argsort(order)
    added = np.bincount(np.maximum(rank[row], rank[column]), minlength=len(parts))
    sizes, worth, found = np.bincount(piece), _GATHER_ON_CPU if on_cpu() else _GATHER_ON_GPU, []
    for first, size in zip(sizes.cumsum() - sizes, sizes.clip(max=_LARGEST_CORE), strict=True):
        if size >= _SMALLEST_CORE:
            gain = worth * added[first : first + size].cumsum() - np.arange(1, size + 1) ** 2
            if (count := gain.argmax() + 1) >= _SMALLEST_CORE:
                found.append((gain.max(), np.sort(order[first : first + count])))
    return [members for _, members in sorted(found, key=lambda core: -core[0])[:_MOST_CORES]]
