"""Statistics that the methods share."""

import numpy as np


def principal_axes(centred: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the leading axes of centred data, as columns, and the share of variance on each.

    Axes without variance are left out. Each points the way of its largest loading.
    """
    variances, axes = np.linalg.eigh(centred.T @ centred)
    shares = variances[::-1][:most] / variances.sum()
    axes = axes[:, ::-1][:, :most][:, shares > 1e-10]
    signs = np.sign(axes[abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return axes * signs, shares[shares > 1e-10]
