"""The paper's topology move: flip one link of a target, or swap a link for another."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from minie_jax.model.edges import EMPTY, EdgePrior
from minie_jax.samplers.random_walk import MetropolisState, WalkInfo, metropolis
from omicnets.compute.variates import needs, pick

FLIP_NEEDS = needs(uniform=5)


def flip_or_swap(
    uniform: jax.Array,
    parents: jax.Array,
    state: MetropolisState,
    log_likelihood: Callable[[jax.Array, jax.Array], jax.Array],
    prior: EdgePrior,
    mean_relevance: float,
) -> tuple[jax.Array, MetropolisState, WalkInfo]:
    """Propose either at random. The state's position ends with each slot's log relevance.

    Both are symmetric on sets of parents. A new link's relevance comes from its exponential prior.
    """
    log_odds = jax.nn.logsumexp(prior.log_odds, axis=0)
    source = pick(jnp.isfinite(log_odds).astype(float), uniform[0])
    holds, loose = parents == source, prior.pinned == EMPTY
    swaps = uniform[1] < 0.5
    slots = loose & jnp.select(
        [swaps, holds.any()], [(parents != EMPTY) & ~holds.any(), holds], parents == EMPTY
    )
    slot = pick(slots.astype(float), uniform[2])
    entering = jnp.where(holds.any(), EMPTY, source)
    proposed = parents.at[slot].set(entering)
    relevance = -mean_relevance * jnp.log(uniform[3])
    position = state.position.at[slot - len(parents)].set(jnp.log(relevance))

    with_empty = jnp.append(log_odds, 0)
    log_prior_ratio = with_empty[entering] - with_empty[parents[slot]]
    log_prior_ratio = jnp.where(slots.any(), log_prior_ratio, -jnp.inf)
    value = log_likelihood(proposed, position)
    accepted, info = metropolis(uniform[4], value, log_prior_ratio - state.log_likelihood)
    return jnp.where(accepted, proposed, parents), state.moved(accepted, position, value), info
