"""Statistics that the methods share."""

import numpy as np

_MOST_FOR_AN_EXACT_PCA = 1_000  # genes


def principal_axes(centred: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the leading axes of centred data, as columns, and the share of variance on each.

    Axes without variance are left out. Each points the way of its largest loading.
    """
    variances, axes = np.linalg.eigh(centred.T @ centred)
    shares = variances[::-1][:most] / variances.sum()
    axes = axes[:, ::-1][:, :most][:, shares > 1e-10]
    signs = np.sign(axes[abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return axes * signs, shares[shares > 1e-10]


def principal_components(values: np.ndarray, most: int) -> np.ndarray:
    """Give the leading components of samples by genes, with each gap at its gene's mean."""
    gaps = np.isnan(values)
    centred = np.where(gaps, 0, values)
    centred -= centred.sum(axis=0, dtype=float) / np.maximum(len(values) - gaps.sum(axis=0), 1)
    centred[gaps | (np.fmax.reduce(values) == np.fmin.reduce(values))] = 0
    if not centred.any():
        return np.empty((len(values), 0))
    if values.shape[1] <= _MOST_FOR_AN_EXACT_PCA:
        centred = centred.astype(float)
        return centred @ principal_axes(centred, most)[0]
    from sklearn.utils.extmath import randomized_svd  # slow to import

    components, sizes, _ = randomized_svd(centred, min(most, len(values) - 1), random_state=0)
    return (components * sizes).astype(float)


def false_discovery_rates(p_values: np.ndarray) -> np.ndarray:
    """Adjust p-values by Benjamini and Hochberg's method."""
    from scipy.stats import false_discovery_control  # slow to import

    return false_discovery_control(np.clip(p_values, 0, 1))  # a user's table may overshoot


def significant(values: np.ndarray, digits: int) -> np.ndarray:
    """Round to so many significant digits, so that a large table prints short."""
    values = values.astype(float)
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.maximum(abs(values), 1e-200))))
    return np.rint(values * scale) / scale
