"""Penalised mRMR: pick each target's regulators in turn, by relevance minus redundancy."""

import jax
import jax.numpy as jnp

from omicnets.compute.batching import vmap_in_blocks
from omicnets.compute.devices import memory_budget


@jax.jit
def penalised(relevance: jax.Array, penalty: float) -> jax.Array:
    """Give each edge the value at which it is picked. The sources are the first of the targets.

    That is its relevance, less `penalty` times its source's mean score on the earlier picks.
    Ties go to the more relevant. Self-edges get minus infinity.
    """
    sources, targets = relevance.shape
    on_source = relevance[:, :sources].T
    positions = jnp.arange(sources)

    def for_target(target: jax.Array, scores: jax.Array) -> jax.Array:
        def pick(count: jax.Array, state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
            left, redundancy, values = state
            criterion = left - penalty / jnp.maximum(count, 1) * redundancy
            best = criterion.max()
            picked = jnp.where(criterion == best, left, -jnp.inf).argmax()
            taken = (positions == picked) & (best > -jnp.inf)
            left = jnp.where(taken, -jnp.inf, left)
            return left, redundancy + on_source[picked], jnp.where(taken, best, values)

        left = jnp.where(positions == target, -jnp.inf, scores)
        return jax.lax.fori_loop(0, sources, pick, (left, jnp.zeros(sources), left))[2]

    in_blocks = vmap_in_blocks(for_target, max(1, memory_budget() // (128 * sources)))
    return in_blocks(jnp.arange(targets), relevance.T).T
