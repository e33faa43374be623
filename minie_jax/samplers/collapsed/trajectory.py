"""The second stage: a Gibbs move for the genes' trajectories, their noise and their roughness.

The prior only asks for smoothness. It ignores the network, so that a gene's trajectory is never
bent towards its supposed parents and then counted as evidence about them.
"""

from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp

from minie_jax.model.gaussian import draw_given_precision
from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.measurement import Measurements, NodeSums, Target, observe
from minie_jax.samplers.stages import Iteration, Stage, State
from omicnets.compute.batching import vmap_in_blocks
from omicnets.compute.variates import draw, gamma, gamma_needs, needs


class Trajectories(NamedTuple):
    """Every gene's smooth course."""

    trajectory: jax.Array  # (gene, node)
    noise: jax.Array  # (gene,): the variance of a measurement
    roughness: jax.Array  # (gene,): the variance of a second difference


class Measured(NamedTuple):
    """All that the network is told of the data."""

    trajectory: jax.Array  # (gene, node): the genes as regulators
    targets: Target  # the genes as targets, stacked
    sums: NodeSums  # for the evidence on edges
    failures: jax.Array


def step(
    given: tuple[Grid, Measurements, Hyperparameters], state: State, iteration: Iteration
) -> tuple[State, Measured]:
    """Draw the trajectories, from the cells as they were just placed if they were."""
    grid, data, hyper = given
    if iteration.handed is not None:
        data = replace(data, sums=iteration.handed)
    drawn, failures = draw_trajectories(
        iteration.key, Trajectories(**state), grid, data.sums, hyper, iteration.block
    )
    targets = observe(data, drawn.trajectory, drawn.noise, hyper)
    return drawn._asdict(), Measured(drawn.trajectory, targets, data.sums, failures)


TRAJECTORIES = Stage(
    "trajectories", Trajectories._fields, lambda model: (model.grid, model.data, model.hyper), step
)


def second_differences(grid: Grid) -> jax.Array:
    """Give the matrix from nodes to changes of slope, each times the shorter of its two steps.

    Straight lines cost nothing, and sharper turns are allowed where the sampling is denser.
    Rows that would span two series are zero.
    """
    slopes = grid.change(jnp.eye(len(grid.time))) / grid.length
    step = jnp.minimum(grid.length[1:], grid.length[:-1])
    return (jnp.diff(slopes) * step * (jnp.diff(grid.start) == 1)).T


def draw_trajectories(
    key: jax.Array,
    state: Trajectories,
    grid: Grid,
    sums: NodeSums,
    hyper: Hyperparameters,
    block: int,
) -> tuple[Trajectories, jax.Array]:
    """Draw the courses, and then their variances. Also count the factors that failed."""
    shape = state.trajectory.shape
    for_courses, for_variances = draw(key, (needs(normal=shape), gamma_needs(2, shape[0])))
    bends = second_differences(grid)
    penalty = bends.T @ bends

    def of_gene(
        gene: Trajectories, weight: jax.Array, total: jax.Array, normal: jax.Array
    ) -> jax.Array:
        measured = jnp.diag(weight / gene.noise + hyper.level_precision)
        return draw_given_precision(penalty / gene.roughness + measured, total / gene.noise, normal)

    values = vmap_in_blocks(of_gene, block)(state, sums.weight, sums.total, for_courses.normal)
    failed = ~jnp.isfinite(values).all(axis=1)
    values = jnp.where(failed[:, None], state.trajectory, values)

    concentrations = jnp.broadcast_arrays(
        hyper.noise_concentration + sums.weight.sum(axis=1) / 2,
        hyper.roughness_concentration + (jnp.diff(grid.start) == 1).sum() / 2,
    )
    rates = [
        hyper.noise_rate + sums.squared_error(values).sum(axis=1) / 2,
        hyper.roughness_rate * grid.length.mean() ** 4 + ((values @ bends.T) ** 2).sum(axis=1) / 2,
    ]
    drawn = jnp.stack(rates) / gamma(for_variances, jnp.stack(concentrations))
    variances = jnp.where(jnp.isnan(drawn), jnp.stack([state.noise, state.roughness]), drawn)
    return Trajectories(values, *variances), failed.sum()
