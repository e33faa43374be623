"""Random-walk Metropolis on a few coordinates at a time, with a step for each that tunes itself."""

from collections.abc import Callable
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax.scipy.special import ndtri

_SHARE_MOVED = 0.35
_TARGET_ACCEPTANCE = 0.3
_LARGEST_LOG_STEP = 0.7  # twice the prior's width; a flat likelihood would tune it up for ever


class Walker(eqx.Module):
    """A position, and how far to step from it."""

    position: jax.Array
    log_step: jax.Array  # in widths of the prior
    log_likelihood: jax.Array  # cached: refresh it whenever another move changes the model


class WalkInfo(NamedTuple):
    """What became of the proposals."""

    acceptance: jax.Array
    failures: jax.Array  # the likelihood was not finite, as after a broken Cholesky factor


def walk(
    key: jax.Array,
    walker: Walker,
    log_likelihood: Callable[[jax.Array], jax.Array],
    prior: dist.Normal,
    *,
    free: jax.Array,
    moves: int,
    tuning: jax.Array,
) -> tuple[Walker, WalkInfo]:
    """Make a few moves of the `free` coordinates. Steps adapt at the rate `tuning`, if not 0."""

    def move(walker: Walker, uniform: jax.Array) -> tuple[Walker, WalkInfo]:
        lottery = jnp.where(free, uniform[0], jnp.inf)
        moved = lottery <= jnp.maximum(_SHARE_MOVED, lottery.min())
        position = walker.position + moved * jnp.exp(walker.log_step) * prior.scale * ndtri(
            uniform[1]
        )
        proposed = log_likelihood(position)
        failed = ~jnp.isfinite(proposed)
        log_ratio = (prior.log_prob(position) - prior.log_prob(walker.position)).sum()
        log_ratio += proposed - walker.log_likelihood
        acceptance = jnp.where(failed, 0, jnp.exp(jnp.minimum(log_ratio, 0)))
        accepted = uniform[2, 0] < acceptance
        log_step = walker.log_step + tuning * moved * (acceptance - _TARGET_ACCEPTANCE)
        return Walker(
            jnp.where(accepted, position, walker.position),
            jnp.minimum(log_step, _LARGEST_LOG_STEP),
            jnp.where(accepted, proposed, walker.log_likelihood),
        ), WalkInfo(acceptance, failed)

    uniforms = jax.random.uniform(key, (moves, 3, len(walker.position)), minval=1e-300)
    walker, info = jax.lax.scan(move, walker, uniforms)
    return walker, WalkInfo(info.acceptance.mean(), info.failures.sum())
