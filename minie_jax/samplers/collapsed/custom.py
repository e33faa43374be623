"""Moves that users write: what such a move is given, and the density that it must keep."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax.scipy.special import gammaln

from minie_jax.model.likelihood import EMPTY, Wiring
from minie_jax.model.priors import RATES
from minie_jax.samplers.collapsed.topology import EdgePrior
from minie_jax.samplers.random_walk import MetropolisState


class GeneState(NamedTuple):
    """One gene's regulators and parameters."""

    parents: jax.Array  # (slot,): positions among the sources, or -1 for none
    signs: jax.Array  # (slot,): 1.0 or -1.0, and 1.0 in an empty slot
    log_parameters: jax.Array  # decay, amplitude and four of noise; then each slot's relevance


LogPosterior = Callable[[GeneState], jax.Array]
# From a key and a state to a new state. It must leave the posterior invariant, and suit `jax.jit`.
Move = Callable[[jax.Array, GeneState, LogPosterior], GeneState]


def apply_moves(
    key: jax.Array,
    moves: Sequence[Move],
    wiring: Wiring,
    parameters: MetropolisState,
    log_likelihood: Callable[[Wiring, jax.Array], jax.Array],
    edge_prior: EdgePrior,
    prior: dist.Normal,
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
    is_idle = jnp.append(jnp.zeros(RATES, dtype=bool), wiring.parents == EMPTY)
    position = jnp.where(is_idle, prior.sample(first), parameters.position)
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
