"""The measurement model: a cell is the trajectory at its node, plus noise of one variance a gene.

Each value has a weight: 0 for a gap, less than 1 for a zero that may be a dropout. The network
sees none of this. It is given only a `Target`: a mean and a variance for each gene and node.
"""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.hyperparameters import Hyperparameters
from omicnets.compute.batching import sum_by_group


def cell_statistics(values: np.ndarray, weights: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Give what each cell adds to `NodeSums`, as cells by its four arrays by genes."""
    return np.stack([weights, weights * values, weights * values**2, filled], axis=1)


class Placement(eqx.Module):
    """The cells whose age is to be inferred."""

    components: jax.Array  # (cell, component), each of variance 1, or 0 in the padding
    curve: jax.Array  # (node, component)
    curve_root: jax.Array  # (node, knot): a root of the curve's covariance, for noise of variance 1
    first: jax.Array  # (cell,): the node of its capture
    choices: jax.Array  # (cell, choice): the nodes around its capture time
    log_prior: jax.Array  # (cell, choice)
    statistics: jax.Array  # see `cell_statistics`
    is_real: jax.Array  # (cell,): false for the padding

    def sums_at(self, node: jax.Array) -> "NodeSums":
        """Add up the cells at these nodes."""
        nodes, rows = len(self.curve), self.statistics.reshape(len(node), -1)
        cells = sum_by_group(self.is_real.astype(rows.dtype), node, nodes)
        return NodeSums.of(cells, sum_by_group(rows, node, nodes))


class NodeSums(eqx.Module):
    """Sums over the cells at each node."""

    cells: jax.Array  # (node,)
    weight: jax.Array  # (gene, node)
    total: jax.Array  # (gene, node): of weighted values
    squares: jax.Array  # (gene, node): of weighted squares
    filled: jax.Array  # (gene, node): of values with gaps and dropouts filled in

    @classmethod
    def of(cls, cells: Any, sums: Any) -> "NodeSums":
        """Name the sums of `cell_statistics`, which have a row for each node."""
        return cls(cells.astype(float), *sums.astype(float).T.reshape(4, -1, len(cells)))

    def squared_error(self, trajectory: jax.Array) -> jax.Array:
        """Sum the cells' weighted squared distances from a trajectory, by gene and node."""
        return jnp.maximum(
            self.squares - trajectory * (2 * self.total - self.weight * trajectory), 0
        )


class Measurements(eqx.Module):
    """The data, with every cell at its given time."""

    sums: NodeSums
    counted: jax.Array  # (gene, interval): where the gene's own dynamics are modelled
    bulk: jax.Array  # whether the samples are


class Target(eqx.Module):
    """What one gene's likelihood needs besides its wiring and parameters."""

    mean: jax.Array  # (node,)
    variance: jax.Array  # (node,): of the mean
    spread: jax.Array  # (node,): the cells' variance, relative to its average
    level: jax.Array  # (node,): what noise grows with in bulk; 0 for cells, which show their own
    counted: jax.Array  # (interval,): false where the gene is knocked out, or a trunk repeats


def observe(
    data: Measurements, trajectory: jax.Array, noise: jax.Array, hyper: Hyperparameters
) -> Target:
    """Give every gene's data as a target, stacked. An empty node takes the trajectory's value."""
    sums, prior_cells = data.sums, hyper.spread_prior_cells
    weight = sums.weight + hyper.empty_node_weight
    mean = (sums.total + hyper.empty_node_weight * trajectory) / weight
    scatter = sums.squared_error(trajectory) / noise[:, None]
    shrunk = (scatter + prior_cells) / (sums.weight + prior_cells)
    spread = jnp.where(data.bulk, 1, hyper.least_spread + (1 - hyper.least_spread) * shrunk)
    return Target(mean, noise[:, None] * spread / weight, spread, mean * data.bulk, data.counted)
