"""The time grid, as the kernels see it."""

from dataclasses import replace
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np


def interval_starts(series: np.ndarray) -> np.ndarray:
    """Give the nodes whose next node is in the same series."""
    return np.flatnonzero(np.diff(series) == 0)


class Grid(eqx.Module):
    """The nodes of every series, end to end, and the intervals between neighbours in a series.

    Time is in units of the longest series.
    """

    time: jax.Array  # (node,)
    start: jax.Array  # (interval,): the node at its start; the next node is its end
    length: jax.Array  # (interval,)
    elapsed: jax.Array  # (interval,): from the start of its series to its middle
    series: jax.Array  # (interval,)
    series_intervals: jax.Array  # (step, series): the intervals of each, and then -1
    same_series: jax.Array  # (interval, interval)
    persistence: jax.Array  # (interval, interval): the correlation of model error
    exact: bool = eqx.field(static=True)  # whether the likelihood is, or goes by kernel features

    @classmethod
    def of(
        cls, time: np.ndarray, series: np.ndarray, error_duration: float, *, exact: bool = True
    ) -> "Grid":
        """Join the neighbouring nodes of each series."""
        start = interval_starts(series)
        length = np.diff(time)[start]
        middle, same = time[start] + length / 2, series[start, None] == series[start]
        _, firsts, own, counts = np.unique(
            series[start], return_index=True, return_inverse=True, return_counts=True
        )
        steps = np.arange(counts.max())[:, None]
        padded = np.where(steps < counts, firsts + steps, -1)
        elapsed = middle - time[start[firsts]][own]
        grid = cls(time, start, length, elapsed, own, padded, 1.0 * same, same, exact)  # type: ignore[arg-type]
        return replace(grid, persistence=grid.correlation(error_duration))

    def correlation(self, duration: Any) -> jax.Array:
        """Give the correlation between intervals of a process that forgets over this duration."""
        gaps = abs(self.elapsed[:, None] - self.elapsed)
        return self.same_series * gaps.__array_namespace__().exp(-gaps / duration)

    def by_series(self, values: jax.Array) -> jax.Array:
        """Turn a last axis of intervals into steps by series, with 0 past the end of each."""
        return jnp.where(self.series_intervals >= 0, values[..., self.series_intervals], 0)

    def change(self, values: jax.Array) -> jax.Array:
        """Difference values at the nodes, on the last axis, over each interval."""
        return values[..., self.start + 1] - values[..., self.start]

    def middle(self, values: jax.Array) -> jax.Array:
        """Interpolate values at the nodes, on the last axis, to the middle of each interval."""
        return (values[..., self.start + 1] + values[..., self.start]) / 2
