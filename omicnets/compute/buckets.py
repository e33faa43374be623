"""Rounding sizes up, so that data of nearly the same size share a compiled program."""

import numpy as np
from numpy.typing import ArrayLike

_BUCKETS_TO_A_DOUBLING = 16


def bucket(count: int, *, least_width: int) -> int:
    """Round up to a multiple of `least_width`, or by at most a sixteenth if that is more."""
    width = max(least_width, 2 ** count.bit_length() // (2 * _BUCKETS_TO_A_DOUBLING))
    return -(-count // width) * width


def padded(array: ArrayLike, *sizes: int | None, fill: float = 0) -> np.ndarray:
    """Lengthen the leading axes to these sizes. None leaves an axis as it is."""
    array = np.asarray(array)
    widths = [(0, 0)] * array.ndim
    for axis, size in enumerate(sizes):
        widths[axis] = (0, 0 if size is None else size - array.shape[axis])
    return np.pad(array, widths, constant_values=fill)


def corner(shape: tuple[int, ...]) -> tuple[slice, ...]:
    """Index the part of a padded array that had this shape."""
    return tuple(map(slice, shape))
