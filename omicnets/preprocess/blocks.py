"""Working through a samples-by-genes matrix, dense or sparse, with no copy of the whole."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

_VALUES_AT_ONCE = 2**24


def stored(matrix: Any) -> np.ndarray:
    """Give the values that a matrix holds, which need not include its zeros."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def dense(matrix: Any) -> np.ndarray:
    """Give a matrix as a NumPy array."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def row_slices(matrix: Any) -> list[slice]:
    """Cut the rows into blocks, so that temporary copies of one stay small."""
    rows = matrix.shape[0]
    step = max(1, math.ceil(rows / (1 + matrix.size // _VALUES_AT_ONCE)))
    return [slice(first, first + step) for first in range(0, rows, step)]


def row_totals(matrix: Any, columns: np.ndarray | None = None) -> np.ndarray:
    """Sum each row in double precision, over the columns marked, and passing over gaps."""
    weights = np.ones(matrix.shape[1]) if columns is None else columns.astype(float)
    blocks = (matrix[rows] for rows in row_slices(matrix))
    if isinstance(matrix, np.ndarray):
        blocks = (np.nan_to_num(block) for block in blocks)
    return np.concatenate([block @ weights for block in blocks])


def column_blocks(matrix: Any, columns: np.ndarray) -> Iterator[Any]:
    """Yield these columns in blocks that are small enough to be made dense."""
    # Taking columns from sparse rows reads them all, so that is done for many blocks at once.
    for many in _parts(columns, matrix.size / matrix.shape[1] / 2):
        taken = matrix[:, many]
        for few in _parts(np.arange(len(many)), matrix.shape[0]):
            yield taken[:, few]


def _parts(columns: np.ndarray, values_in_each: float) -> list[np.ndarray]:
    count = math.ceil(len(columns) * values_in_each / _VALUES_AT_ONCE)
    return np.array_split(columns, max(1, min(count, len(columns))))


def group_sums(values: Any, group: np.ndarray) -> np.ndarray:
    """Sum the rows of each group, in double precision."""
    from scipy import sparse

    return dense(sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group))))) @ values)


def group_means(values: Any, group: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Average the rows of each group. A gap has no weight, and with no weight a mean is NaN."""
    if not isinstance(values, np.ndarray):
        return group_sums(values, group) / np.bincount(group)[:, None]
    weights = ~np.isnan(values) if weights is None else weights
    weight = group_sums(weights, group)
    return group_sums(weights * np.nan_to_num(values), group) / np.where(weight > 0, weight, np.nan)
