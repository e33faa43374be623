"""Scoring a block of targets at a time, to bound memory."""

from collections.abc import Callable

import jax

from omicnets.compute.batching import vmap_in_blocks
from omicnets.compute.devices import memory_budget


def for_each_target(
    against_all: Callable[[jax.Array], jax.Array], targets: jax.Array, numbers: int
) -> jax.Array:
    """Map over the columns of `targets`, each of which needs so many working numbers."""
    return vmap_in_blocks(against_all, max(1, memory_budget() // (32 * numbers)))(targets.T).T
