"""Random-walk Metropolis on a few coordinates at a time, with a step for each that tunes itself."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

import equinox as eqx
import jax
import jax.numpy as jnp

from omicnets.compute.variates import Variates, needs

_SHARE_MOVED = 0.35
_TARGET_ACCEPTANCE = 0.3
_LARGEST_LOG_STEP = 0.7  # twice the prior's width; a flat likelihood would tune it up for ever


class Prior(Protocol):
    """Independent priors, one for each coordinate."""

    @property
    def scale(self) -> jax.Array:
        """Their widths."""

    def log_prob(self, value: jax.Array, /) -> jax.Array:
        """Give their log densities."""


class MetropolisState(eqx.Module):
    """A position, and how far to step from it."""

    position: jax.Array
    log_step: jax.Array  # in widths of the prior
    log_likelihood: jax.Array  # cached: refresh it whenever another move changes the model

    def moved(
        self, accepted: jax.Array, position: jax.Array, value: jax.Array
    ) -> "MetropolisState":
        """Go to a proposal and its log likelihood, if it was accepted."""
        return MetropolisState(
            jnp.where(accepted, position, self.position),
            self.log_step,
            jnp.where(accepted, value, self.log_likelihood),
        )

    def tuned(self, acceptance: jax.Array, rate: jax.Array) -> "MetropolisState":
        """Lengthen the steps after a likely proposal, and shorten them after an unlikely one."""
        log_step = self.log_step + rate * (acceptance - _TARGET_ACCEPTANCE)
        return replace(self, log_step=jnp.minimum(log_step, _LARGEST_LOG_STEP))


class WalkInfo(NamedTuple):
    """What became of the proposals."""

    acceptance: jax.Array
    failures: jax.Array  # the likelihood was not finite, as after a broken Cholesky factor


def metropolis(
    uniform: jax.Array, log_likelihood: jax.Array, rest_of_log_ratio: jax.Array
) -> tuple[jax.Array, WalkInfo]:
    """Decide on a proposal. One whose likelihood failed is rejected, and counted."""
    failed = ~jnp.isfinite(log_likelihood)
    log_ratio = log_likelihood + rest_of_log_ratio
    acceptance = jnp.where(failed | jnp.isnan(log_ratio), 0, jnp.exp(jnp.minimum(log_ratio, 0)))
    return uniform < acceptance, WalkInfo(acceptance, failed.astype(int))


def walk_needs(moves: int, size: int) -> Variates:
    """State what so many moves need, on a position of this size. The first uniform decides."""
    return needs(uniform=(moves, size + 1), normal=(moves, size))


def propose(
    variates: Variates, state: MetropolisState, prior: Prior, free: jax.Array
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Step along a few of the `free` coordinates. Also give which, and the log prior ratio."""
    lottery = jnp.where(free, variates.uniform[1:], jnp.inf)
    moving = free & (lottery <= jnp.maximum(_SHARE_MOVED, lottery.min()))
    position = state.position + moving * jnp.exp(state.log_step) * prior.scale * variates.normal
    return position, moving, (prior.log_prob(position) - prior.log_prob(state.position)).sum()


def walk(
    variates: Variates,
    state: MetropolisState,
    log_likelihood: Callable[[jax.Array], jax.Array],
    prior: Prior,
    *,
    free: jax.Array,
    tuning: jax.Array,
) -> tuple[MetropolisState, WalkInfo]:
    """Make a move for each row of `free`, among the coordinates that it marks.

    Steps adapt at the rate `tuning`, if that is not 0.
    """

    def move(
        state: MetropolisState, at: tuple[Variates, jax.Array]
    ) -> tuple[MetropolisState, WalkInfo]:
        own, free = at
        position, moving, log_prior_ratio = propose(own, state, prior, free)
        value = log_likelihood(position)
        accepted, info = metropolis(own.uniform[0], value, log_prior_ratio - state.log_likelihood)
        return state.moved(accepted, position, value).tuned(info.acceptance, tuning * moving), info

    state, info = jax.lax.scan(move, state, (variates, free))
    return state, WalkInfo(info.acceptance.mean(), info.failures.sum())
