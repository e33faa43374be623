"""The measurement model: a cell is the trajectory at its node, plus noise of one variance a gene.

Each value has a weight: 0 for a gap, less than 1 for a zero that may be a dropout. All that the
other moves need of the cells is a few sums for each node.
"""

import equinox as eqx
import jax
import jax.numpy as jnp

from omicnets.compute.batching import sum_by_group

_EMPTY_NODE_WEIGHT = 0.01  # gives a node without data a variance so large that it tells nothing
_SPREAD_PRIOR_CELLS = 5.0
_LEAST_SPREAD = 0.1


class NodeSums(eqx.Module):
    """Sums over the cells at each node."""

    cells: jax.Array  # (node,)
    weight: jax.Array  # (gene, node)
    total: jax.Array  # (gene, node): of weighted values
    squares: jax.Array  # (gene, node): of weighted squares
    filled: jax.Array  # (gene, node): of values with gaps and dropouts filled in

    @classmethod
    def of(cls, terms: jax.Array, node: jax.Array, nodes: int) -> "NodeSums":
        """Add up each cell's terms: its four arrays above, side by side in one row."""
        sums = sum_by_group(terms, node, nodes).astype(float)
        return cls(jnp.bincount(node, length=nodes).astype(float), *jnp.split(sums.T, 4))

    def squared_error(self, trajectory: jax.Array) -> jax.Array:
        """Sum the cells' weighted squared distances from a trajectory, by gene and node."""
        return jnp.maximum(
            self.squares - trajectory * (2 * self.total - self.weight * trajectory), 0
        )

    def means(self, trajectory: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Give the nodes' means and their weights. An empty node takes the trajectory's value."""
        weight = self.weight + _EMPTY_NODE_WEIGHT
        return (self.total + _EMPTY_NODE_WEIGHT * trajectory) / weight, weight

    def spread(self, trajectory: jax.Array, noise: jax.Array) -> jax.Array:
        """Give the cells' variance at each node, relative to the gene's, and shrunk towards it."""
        local = self.squared_error(trajectory) / noise[:, None] + _SPREAD_PRIOR_CELLS
        return _LEAST_SPREAD + (1 - _LEAST_SPREAD) * local / (self.weight + _SPREAD_PRIOR_CELLS)
