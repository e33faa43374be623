"""How much each gene changes over time: the Wasserstein distance between consecutive times."""

from itertools import pairwise

import numpy as np
import pandas as pd

from omicnets.preprocess.blocks import group_means

Series = list[list[np.ndarray]]  # for each condition and each of its times, in order: the rows


def series_of(condition: np.ndarray, time: np.ndarray) -> Series:
    """Group the rows."""
    captures = pd.Series(time).groupby([condition, time]).indices
    names = sorted(set(condition))
    return [[captures[key] for key in sorted(captures) if key[0] == name] for name in names]


def summed_distances(values: np.ndarray, series: Series) -> np.ndarray:
    """Sum, for each column, the distances between consecutive times over all conditions."""
    total = np.zeros(values.shape[1])
    for captures in series:
        ordered = (np.sort(_without_gaps(values[rows]).T.copy()) for rows in captures)
        total += sum(np.nan_to_num(wasserstein(*pair)) for pair in pairwise(ordered))
    return total


def change_p_values(values: np.ndarray, series: Series) -> np.ndarray:
    """Test each column for a change of its mean within any condition, by analysis of variance."""
    from scipy.special import fdtrc

    between, within = np.zeros((2, values.shape[1]))
    for captures in series:
        sizes = np.array([len(rows) for rows in captures])
        own = _without_gaps(values[np.concatenate(captures)]).astype(float)
        means = np.repeat(group_means(own, np.repeat(np.arange(len(sizes)), sizes)), sizes, axis=0)
        between += np.nansum((means - own.mean(axis=0)) ** 2, axis=0)
        within += np.nansum((own - means) ** 2, axis=0)
    groups = sum(map(len, series))
    steps, spare = groups - len(series), len(values) - groups
    return fdtrc(steps, spare, between / steps / np.maximum(within / spare, 1e-30))


def wasserstein(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Integrate the gap between the quantile functions of two arrays' sorted rows."""
    m, n = first.shape[1], second.shape[1]
    ends = np.union1d(np.arange(1, m + 1) * n, np.arange(1, n + 1) * m)  # of steps, out of m · n
    widths, in_first, in_second = (
        np.diff(ends, prepend=0) / (m * n),
        (ends - 1) // n,
        (ends - 1) // m,
    )
    # Sparse genes are zero in both over most of the way.
    telling = np.asarray(first.any(axis=0))[in_first] | np.asarray(second.any(axis=0))[in_second]
    return abs(first[:, in_first[telling]] - second[:, in_second[telling]]) @ widths[telling]


def _without_gaps(values: np.ndarray) -> np.ndarray:
    """Give a gap the mean of its capture."""
    gaps = np.isnan(values)
    return (
        np.where(gaps, group_means(values, np.zeros(len(values), int)), values)
        if gaps.any()
        else values
    )
