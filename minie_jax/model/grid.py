"""The time grid, as the kernels see it."""

import equinox as eqx
import jax


class Grid(eqx.Module):
    """The nodes of every series, end to end, and the intervals between neighbours in a series.

    Time is in units of the longest series.
    """

    time: jax.Array  # (node,)
    series: jax.Array  # (node,)
    start: jax.Array  # (interval,): the node at its start; the next node is its end

    @property
    def length(self) -> jax.Array:
        """The length of each interval."""
        return self.change(self.time)

    @property
    def same_series(self) -> jax.Array:
        """Which pairs of intervals belong to one series."""
        series = self.series[self.start]
        return series[:, None] == series

    def change(self, values: jax.Array) -> jax.Array:
        """Difference values at the nodes, on the last axis, over each interval."""
        return values[..., self.start + 1] - values[..., self.start]

    def middle(self, values: jax.Array) -> jax.Array:
        """Interpolate values at the nodes, on the last axis, to the middle of each interval."""
        return (values[..., self.start + 1] + values[..., self.start]) / 2
