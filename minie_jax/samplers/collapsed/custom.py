"""Making the moves that users write, and the density that they must keep."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
from jax.scipy.special import gammaln

from minie_jax.model.edges import EMPTY, EdgePrior, GeneState, Move, Wiring
from minie_jax.model.parameters import IndependentNormal
from minie_jax.samplers.random_walk import MetropolisState


def apply_moves(
    key: jax.Array,
    moves: Sequence[Move],
    wiring: Wiring,
    parameters: MetropolisState,
    log_likelihood: Callable[[Wiring, jax.Array], jax.Array],
    edge_prior: EdgePrior,
    prior: IndependentNormal,
) -> tuple[Wiring, MetropolisState]:
    """Make each move once. One that ends where the posterior is 0 is undone."""

    def wired(state: GeneState) -> Wiring:
        return Wiring(state.parents, state.signs, wiring.stimulated)

    def log_posterior(state: GeneState) -> jax.Array:
        of_edges = log_edge_prior(edge_prior, state.parents, state.signs)
        of_parameters = prior.log_prob(state.log_parameters).sum()
        return of_edges + of_parameters + log_likelihood(wired(state), state.log_parameters)

    # The other moves ignore an empty slot's relevance, which here must follow its prior.
    first, *keys = jax.random.split(key, 1 + len(moves))
    size = len(parameters.position)
    is_idle = jnp.pad(wiring.parents == EMPTY, (size - len(wiring.parents), 0))
    from_prior = prior.loc + prior.scale * jax.random.normal(first, (size,))
    position = jnp.where(is_idle, from_prior, parameters.position)
    state = GeneState(wiring.parents, wiring.signs, position)
    for own, move in zip(keys, moves, strict=True):
        moved = move(own, state, log_posterior)
        state = jax.tree.map(partial(jnp.where, jnp.isfinite(log_posterior(moved))), moved, state)
    value = log_likelihood(wired(state), state.log_parameters)
    return wired(state), replace(parameters, position=state.log_parameters, log_likelihood=value)


def log_edge_prior(prior: EdgePrior, parents: jax.Array, signs: jax.Array) -> jax.Array:
    """Give the log prior of one arrangement of parents, which shares its set's with the others."""
    empty = parents == EMPTY
    allowed = (
        (parents >= EMPTY)
        & (parents < prior.log_odds.shape[1])
        & (empty | ((parents[:, None] == parents).sum(axis=1) == 1))
        & ((prior.pinned == EMPTY) | (parents == prior.pinned))
        & ((signs == 1) | ((signs == -1) & ~empty))
    )
    log_odds = jnp.where(empty, 0, prior.log_odds[(signs < 0).astype(int), parents])
    return jnp.where(allowed.all(), log_odds.sum() + gammaln(empty.sum() + 1.0), -jnp.inf)
