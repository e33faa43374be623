"""Each point's nearest others, by an exact search."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from omicnets.compute.batching import vmap_in_blocks
from omicnets.compute.devices import memory_budget


def nearest(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the distances to each point's nearest others, nearest first, and their positions."""
    neighbours = np.asarray(_nearest(points.astype(np.float32), min(count, len(points) - 1)))
    distances = np.column_stack(
        [np.linalg.norm(points - points[at], axis=1) for at in neighbours.T]
    )
    order = np.argsort(distances, axis=1, kind="stable")  # the search was in single precision
    return np.take_along_axis(distances, order, 1), np.take_along_axis(neighbours, order, 1)


@partial(jax.jit, static_argnums=1)
def _nearest(points: jax.Array, count: int) -> jax.Array:
    positions, halves = jnp.arange(len(points)), (points**2).sum(axis=1) / 2

    def around(position: jax.Array) -> jax.Array:
        closeness = jnp.matmul(points, points[position], precision="highest") - halves
        return jax.lax.top_k(jnp.where(positions == position, -jnp.inf, closeness), count)[1]

    return vmap_in_blocks(around, max(64, memory_budget() // (64 * len(points))))(positions)
