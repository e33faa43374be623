"""Moves for what all targets share: their parameters' means, and the hidden causes."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from minie_jax.model import priors
from minie_jax.samplers.random_walk import MetropolisState, WalkInfo, walk

_SHARES = 200  # a grid compiles far faster than a beta sampler


def draw_means(
    key: jax.Array, shared: jax.Array, log_parameters: jax.Array, in_use: jax.Array
) -> jax.Array:
    """Draw the families' means given the targets' parameters, leaving the timings as they are.

    Parameters that are not `in_use`, the relevances of empty slots, are integrated out.
    """
    slots = log_parameters.shape[1] - priors.RATES
    prior, scatter = priors.shared_prior(), priors.target_prior(shared, slots).scale
    members = priors.family_of(slots)[:, None] == jnp.arange(len(shared))
    precision = prior.scale**-2 + (in_use / scatter**2).sum(axis=0) @ members
    shift = (
        prior.loc / prior.scale**2 + (in_use * log_parameters / scatter**2).sum(axis=0) @ members
    )
    drawn = shift / precision + jax.random.normal(key, shared.shape) / jnp.sqrt(precision)
    return jnp.where(members.any(axis=0), drawn, shared)


def draw_log_odds(key: jax.Array, present: jax.Array) -> jax.Array:
    """Draw the prior log odds of a hidden cause, given where it is present."""
    shares = (jnp.arange(_SHARES) + 0.5) / _SHARES
    log_odds = jnp.log(shares / (1 - shares))
    log_posterior = priors.hidden_cause_prior().log_prob(shares)
    log_posterior += present.sum() * log_odds + len(present) * jnp.log1p(-shares)
    return log_odds[jax.random.categorical(key, log_posterior)]


def shift_together(
    key: jax.Array,
    shared: MetropolisState,
    log_parameters: jax.Array,
    log_likelihood: Callable[[jax.Array, jax.Array], jax.Array],
    tuning: jax.Array,
) -> tuple[MetropolisState, jax.Array, WalkInfo]:
    """Move the stimulus's end, and then the means, carrying every target's parameters along.

    `draw_means` alone would crawl wherever the data say little. `log_likelihood` takes all
    targets' parameters and what they share.
    """
    family = priors.family_of(log_parameters.shape[1] - priors.RATES)

    def carried(position: jax.Array) -> jax.Array:
        return log_parameters + (position - shared.position)[family]

    which = jnp.arange(len(shared.position))
    moved, info = walk(
        key,
        shared,
        lambda position: log_likelihood(carried(position), position),
        priors.shared_prior(),
        free=jnp.stack([which == priors.STIMULUS_END, *[which < priors.STIMULUS_END] * 2]),
        tuning=tuning,
    )
    return moved, carried(moved.position), info
