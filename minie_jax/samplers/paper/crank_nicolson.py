"""The paper's trajectory move.

Its proposals preserve a Gaussian reference: Brownian motion, conditioned on the measurements.
Only what the network adds to that reference is left to accept or reject, so the move does not
slow down as the grid gets finer.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from minie_jax.model.gaussian import draw_given_precision
from minie_jax.model.grid import Grid
from minie_jax.model.measurement import NodeSums
from minie_jax.samplers.random_walk import MetropolisState, WalkInfo, metropolis
from omicnets.compute.batching import vmap_in_blocks
from omicnets.compute.variates import Variates


def crank_nicolson(
    variates: Variates,
    paths: MetropolisState,
    log_density: Callable[[jax.Array], jax.Array],
    *,
    grid: Grid,
    sums: NodeSums,
    diffusion: jax.Array,
    noise: jax.Array,
    start_variance: float,
    tuning: jax.Array,
    block: int,
) -> tuple[MetropolisState, WalkInfo]:
    """Move all genes at once, since each is an input to others. `log_density` is of changes."""
    step = jnp.exp(jnp.minimum(paths.log_step, 0))
    kept = jnp.sqrt(1 - step**2)
    changes = grid.change(jnp.eye(len(grid.time)))
    stiffness = (changes / grid.length) @ changes.T
    at_start = (
        jnp.zeros(len(grid.time)).at[grid.start[grid.series_intervals[0]]].set(1 / start_variance)
    )

    def fresh_part(
        diffusion: jax.Array, weight: jax.Array, total: jax.Array, normal: jax.Array
    ) -> jax.Array:
        precision = stiffness / diffusion + jnp.diag(weight + at_start)
        return draw_given_precision(precision, (1 - kept) * total, step * normal)

    def brownian(values: jax.Array) -> jax.Array:
        return -(grid.change(values) ** 2 / grid.length / diffusion[:, None]).sum() / 2

    measured = sums.weight / noise[:, None], sums.total / noise[:, None]
    proposed = kept * paths.position + vmap_in_blocks(fresh_part, block)(
        diffusion, *measured, variates.normal
    )
    value = log_density(proposed)
    rest = brownian(paths.position) - brownian(proposed) - paths.log_likelihood
    accepted, info = metropolis(variates.uniform, value, rest)
    return paths.moved(accepted, proposed, value).tuned(info.acceptance, tuning), info
