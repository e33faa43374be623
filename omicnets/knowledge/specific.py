"""Specific similarity: how alike two genes are, beyond the broad patterns that move thousands."""

import numpy as np

from omicnets.compute.stats import principal_axes

MOST_AXES = 200
_MOST_FOR_EXACT_AXES = 1_000  # samples


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, so that inner products are cosines. Zeros stay zeros."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)


def centred_rows(values: np.ndarray) -> np.ndarray:
    """Centre each row, and put its gaps at 0."""
    seen = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True), 1).astype(values.dtype)
    return np.nan_to_num(values - np.nansum(values, axis=1, keepdims=True) / seen)


def principal_coordinates(profiles: np.ndarray) -> np.ndarray:
    """Turn genes by samples into genes by leading axes, which keeps their inner products."""
    if not profiles.any():
        return np.zeros((len(profiles), 1))
    if profiles.shape[1] <= _MOST_FOR_EXACT_AXES:
        profiles = profiles.astype(float)
        return profiles @ principal_axes(profiles, MOST_AXES)[0]
    from sklearn.utils.extmath import randomized_svd  # slow to import

    axes, sizes, _ = randomized_svd(profiles, MOST_AXES, n_iter=3, random_state=0)
    return (axes * sizes)[:, sizes > 1e-4 * sizes[0]].astype(float)


def flattened(coordinates: np.ndarray, axes: int) -> np.ndarray:
    """Shrink so many leading axes to the size of the next one, and give rows of length 1.

    At most three quarters of the axes are shrunk, since the last ones hold only noise.
    """
    sizes = np.maximum(np.linalg.norm(coordinates, axis=0), 1e-30)
    return unit_rows(coordinates * np.minimum(sizes[min(axes, 3 * len(sizes) // 4)] / sizes, 1))
