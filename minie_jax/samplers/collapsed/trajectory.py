"""A Gibbs move for the genes' trajectories as regulators, with their noise and roughness.

The prior only asks for smoothness. It ignores the network, so that a gene's trajectory is never
bent towards its supposed parents and then counted as evidence about them.
"""

import equinox as eqx
import jax
import jax.numpy as jnp

from minie_jax.model import priors
from minie_jax.model.gaussian import draw_given_precision
from minie_jax.model.grid import Grid
from minie_jax.model.measurement import NodeSums
from omicnets.compute.batching import vmap_in_blocks

LEVEL_PRECISION = 0.25  # keeps a gene in range through a series in which it was never measured


class Trajectories(eqx.Module):
    """Every gene's smooth course."""

    values: jax.Array  # (gene, node)
    noise: jax.Array  # (gene,): the variance of a measurement
    roughness: jax.Array  # (gene,): the variance of a second difference


def second_differences(grid: Grid) -> jax.Array:
    """Give the matrix from nodes to changes of slope, each times the shorter of its two steps.

    Straight lines cost nothing, and sharper turns are allowed where the sampling is denser.
    Rows that would span two series are zero.
    """
    slopes = grid.change(jnp.eye(len(grid.time))) / grid.length
    step = jnp.minimum(grid.length[1:], grid.length[:-1])
    return (jnp.diff(slopes) * step * (jnp.diff(grid.start) == 1)).T


def draw_trajectories(
    key: jax.Array, state: Trajectories, grid: Grid, sums: NodeSums, block: int
) -> tuple[Trajectories, jax.Array]:
    """Draw the courses, and then their variances. Also count the factors that failed."""
    value_key, variance_key = jax.random.split(key)
    bends = second_differences(grid)
    penalty = bends.T @ bends

    def draw(
        gene: Trajectories, weight: jax.Array, total: jax.Array, noise: jax.Array
    ) -> jax.Array:
        precision = penalty / gene.roughness + jnp.diag(weight / gene.noise + LEVEL_PRECISION)
        return draw_given_precision(precision, total / gene.noise, noise)

    noise = jax.random.normal(value_key, state.values.shape)
    values = vmap_in_blocks(draw, block)(state, sums.weight, sums.total, noise)
    failed = ~jnp.isfinite(values).all(axis=1)
    values = jnp.where(failed[:, None], state.values, values)

    of_noise, of_roughness = priors.noise_prior(), priors.roughness_prior(grid.length.mean())
    shapes = jnp.broadcast_arrays(
        of_noise.concentration + sums.weight.sum(axis=1) / 2,
        of_roughness.concentration + (jnp.diff(grid.start) == 1).sum() / 2,
    )
    rates = [
        of_noise.rate + sums.squared_error(values).sum(axis=1) / 2,
        of_roughness.rate + ((values @ bends.T) ** 2).sum(axis=1) / 2,
    ]
    variances = jnp.stack(rates) / jax.random.gamma(variance_key, jnp.stack(shapes))
    return Trajectories(values, *variances), failed.sum()
