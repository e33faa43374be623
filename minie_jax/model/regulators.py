"""The candidate regulators over time: lagged genes, metabolites, perturbations and activities."""

from dataclasses import replace
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp

from minie_jax.model.grid import Grid


class GammaDraws(eqx.Module):
    """The uncertainty of Γ. It tells wherever the genes are not as at the metabolites' samples."""

    deviations: Any  # (draw, metabolite, gene): from the mean Γ
    anchor: Any  # (gene, node): the genes at those samples, interpolated


class Regulators(eqx.Module):
    """How the sources follow from the genes' trajectories. Genes come first, and time last."""

    rows: jax.Array  # (source,): its place among all genes and then the others; -1 in the padding
    knocked_out: jax.Array  # (gene, node)
    off_level: jax.Array  # (gene,): what a knocked-out gene acts as, whatever its transcripts do
    gamma: jax.Array  # (other source, gene): zero for perturbations and time
    offset: jax.Array  # (other source, node): what Γg leaves out
    gamma_draws: GammaDraws | None = None

    def drawn(self, uniform: jax.Array) -> "Regulators":
        """Take one of the draws of Γ, by a uniform number."""
        draws = self.gamma_draws
        assert draws is not None
        deviation = draws.deviations[(uniform * len(draws.deviations)).astype(int)]
        deviation = jnp.pad(deviation, ((0, len(self.gamma) - len(deviation)), (0, 0)))
        offset = self.offset - deviation @ draws.anchor
        return replace(self, gamma=self.gamma + deviation, offset=offset)

    @property
    def is_gene(self) -> jax.Array:
        """Which sources are genes."""
        return (self.rows >= 0) & (self.rows < len(self.off_level))

    @property
    def is_time(self) -> jax.Array:
        """Which source is time."""
        return self.rows == len(self.off_level) + len(self.gamma) - 1

    def activity(self, trajectory: jax.Array) -> jax.Array:
        """Give the genes' levels as regulators and enzymes, in JAX's arrays or NumPy's."""
        where = trajectory.__array_namespace__().where
        return where(self.knocked_out, self.off_level[:, None], trajectory)

    def others(self, trajectory: jax.Array) -> jax.Array:
        """Give the metabolites, the perturbations, the activities and time at the nodes."""
        return self.gamma @ self.activity(trajectory) + self.offset

    def at_nodes(self, trajectory: jax.Array) -> jax.Array:
        """Give all sources at the nodes, with no lag."""
        return jnp.concatenate([self.activity(trajectory), self.others(trajectory)])[self.rows]

    def levels(self, grid: Grid, trajectory: jax.Array, lag: jax.Array) -> jax.Array:
        """Give all sources mid-interval. Only genes lag, as only they must become proteins."""
        values = self.at_nodes(trajectory)
        return jnp.where(self.is_gene[:, None], lagged(grid, values, lag), grid.middle(values))


def lagged(grid: Grid, values: jax.Array, lag: jax.Array) -> jax.Array:
    """Solve lag · dp/dt = x - p at the middle of each interval, starting each series at p = x.

    The solution is exact for an x that is linear between the nodes. A lag of 0 or less is none.
    """
    lag = jnp.maximum(lag, 1e-12)
    now = grid.middle(grid.time)

    def remembered(nodes: jax.Array) -> jax.Array:
        return jnp.exp(-jnp.maximum(now - grid.time[nodes][:, None], 0) / lag)

    weights = grid.same_series * (remembered(grid.start + 1) - remembered(grid.start))
    return grid.middle(values) - lag * (grid.change(values) / grid.length) @ weights
