"""The paper's move for each cell's place on the time grid: a random walk."""

import jax
import jax.numpy as jnp

from minie_jax.model.measurement import Placement


def walk_nodes(
    uniform: jax.Array, node: jax.Array, cells: Placement, paths: jax.Array, noise: jax.Array
) -> jax.Array:
    """Step each cell along these genes-by-nodes trajectories, under independent noise.

    `uniform` has two rows, with a number for each cell.
    """
    weight, total = cells.statistics[:, 0], cells.statistics[:, 1]
    rows, count = jnp.arange(len(node)), cells.choices.shape[1]
    now = jnp.argmax((cells.choices == node[:, None]) & (cells.log_prior > -jnp.inf), axis=1)
    proposed = (now + jnp.array([-2, -1, 1, 2])[(4 * uniform[0]).astype(int)]) % count

    def log_posterior(choice: jax.Array) -> jax.Array:
        levels = paths.T[cells.choices[rows, choice]]
        fit = ((total - weight * levels / 2) * levels) @ (1 / noise)
        return cells.log_prior[rows, choice] + fit

    accepted = jnp.log(uniform[1]) < log_posterior(proposed) - log_posterior(now)
    return jnp.where(accepted, cells.choices[rows, proposed], node)
