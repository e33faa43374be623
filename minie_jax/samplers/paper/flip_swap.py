"""The paper's topology move: flip one link of a target, or swap a link for another."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from minie_jax.model.likelihood import EMPTY
from minie_jax.samplers.collapsed.topology import EdgePrior, pick
from minie_jax.samplers.random_walk import MetropolisState, WalkInfo, metropolis


def flip_or_swap(
    key: jax.Array,
    parents: jax.Array,
    walker: MetropolisState,
    log_likelihood: Callable[[jax.Array, jax.Array], jax.Array],
    prior: EdgePrior,
) -> tuple[jax.Array, MetropolisState, WalkInfo]:
    """Propose either at random. The walker's position ends with each slot's log relevance.

    Both are symmetric on sets of parents. A new link's relevance comes from its prior, Exp(1).
    """
    uniform = jax.random.uniform(key, (5, 1), minval=1e-300)
    log_odds = jax.nn.logsumexp(prior.log_odds, axis=0)
    source = pick(jnp.isfinite(log_odds).astype(float), uniform[0])[0]
    holds, loose = parents == source, prior.pinned == EMPTY
    swaps = uniform[1, 0] < 0.5
    slots = loose & jnp.select(
        [swaps, holds.any()], [(parents != EMPTY) & ~holds.any(), holds], parents == EMPTY
    )
    slot = pick(slots.astype(float), uniform[2])[0]
    entering = jnp.where(holds.any(), EMPTY, source)
    proposed = parents.at[slot].set(entering)
    position = walker.position.at[slot - len(parents)].set(jnp.log(-jnp.log(uniform[3, 0])))

    with_empty = jnp.append(log_odds, 0)
    log_prior_ratio = with_empty[entering] - with_empty[parents[slot]]
    log_prior_ratio = jnp.where(slots.any(), log_prior_ratio, -jnp.inf)
    value = log_likelihood(proposed, position)
    accepted, info = metropolis(uniform[4, 0], value, log_prior_ratio - walker.log_likelihood)
    return jnp.where(accepted, proposed, parents), walker.moved(accepted, position, value), info
