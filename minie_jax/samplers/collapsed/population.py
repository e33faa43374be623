"""Moves for what all targets share: the means of their parameters, the stimulus and the lag."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.parameters import Hierarchy, Named
from minie_jax.samplers import random_walk
from minie_jax.samplers.random_walk import MetropolisState, WalkInfo
from omicnets.compute.variates import Variates

TURNS = ("no lag", "lag", "stimulus end", "means", "means")
_LAG_STEP_RANGE = 3.0  # its steps run from the prior's width down by this many e-folds


def draw_means(
    normal: jax.Array, hierarchy: Hierarchy, shared: Named, parameters: Named, in_use: jax.Array
) -> Named:
    """Draw the families' means given the targets' parameters, leaving the timings as they are.

    Parameters that are not `in_use`, such as the relevances of empty slots, are integrated out.
    """
    prior, family = hierarchy.shared, hierarchy.family_of(parameters["relevance"].shape[1])
    members = 1.0 * (family[:, None] == np.arange(len(normal)))
    weights = in_use / hierarchy.scatter[family] ** 2
    precision = prior.scale**-2 + weights.sum(axis=0) @ members
    shift = prior.loc / prior.scale**2 + (weights * parameters.values).sum(axis=0) @ members
    drawn = shift / precision + normal / jnp.sqrt(precision)
    return shared.at(jnp.where(members.any(axis=0), drawn, shared.values))


def shift_together(
    variates: Variates,
    hierarchy: Hierarchy,
    shared: Named,
    parameters: Named,
    log_likelihoods: Callable[[Named, Named], jax.Array],
    *,
    now: jax.Array,
    log_step: jax.Array,
    tuning: jax.Array,
    confounded_share: float,
) -> tuple[MetropolisState, Named, WalkInfo]:
    """Make a Metropolis move for each of `TURNS`, in one loop that compiles the likelihood once.

    `log_likelihoods` gives each target's, from their parameters and what they share, and is `now`
    at those given. The means carry every target's parameters along, since `draw_means` alone would
    crawl wherever the data say little.

    Two targets of one regulator move together with no lag between them, and each predicts the other
    better than the regulator does. Left to the plain likelihood, they would pull the lag to zero
    and be taken for each other's cause. So each gene may instead be confounded, and then has its
    likelihood at no lag, and no say. The first turn only looks that up.
    """
    family, turns = hierarchy.family_of(parameters["relevance"].shape[1]), np.array(TURNS)
    means = shared.marks(*hierarchy.families, "log_stimulus")
    free = np.outer(turns == "means", means)
    free |= np.outer(turns == "stimulus end", shared.marks("stimulus_end"))
    for_lag = jax.tree.map(lambda numbers: numbers[TURNS.index("lag"), -1], variates)
    proposed_lag = _propose_lag(for_lag, shared, hierarchy)

    def carried(position: jax.Array) -> Named:
        return parameters.at(parameters.values + (position - shared.values)[family])

    def turn(carry: Any, at: Any) -> tuple[Any, WalkInfo]:
        (state, confounded), (own, free, is_look, is_lag) = carry, at
        position, moving, log_prior_ratio = random_walk.propose(own, state, hierarchy.shared, free)
        position = jnp.where(
            shared.marks("lag") & (is_look | is_lag), is_lag * proposed_lag, position
        )
        values = log_likelihoods(carried(position), shared.at(position))
        new, old = (
            jnp.logaddexp(each, confounded).sum() for each in (values, state.log_likelihood)
        )
        new = jnp.where(jnp.isfinite(values).all(), new, -jnp.inf)
        accepted, info = random_walk.metropolis(own.uniform[0], new, log_prior_ratio - old)
        state = state.moved(accepted & ~is_look, position, values)
        log_odds = jnp.where(is_look, jnp.log(confounded_share / (1 - confounded_share)), -jnp.inf)
        return (state.tuned(info.acceptance, tuning * moving), values + log_odds), info

    start = MetropolisState(shared.values, log_step, now), jnp.full_like(now, -jnp.inf)
    (moved, _), info = jax.lax.scan(
        turn, start, (variates, free, turns == "no lag", turns == "lag")
    )
    acceptance = info.acceptance.mean(where=free.any(axis=1))
    return moved, carried(moved.position), WalkInfo(acceptance, info.failures.sum())


def _propose_lag(variates: Variates, shared: Named, hierarchy: Hierarchy) -> jax.Array:
    """Take a Crank-Nicolson step of a random size. It preserves the lag's prior."""
    centre, width = (
        shared.at(each)["lag"] for each in (hierarchy.shared.loc, hierarchy.shared.scale)
    )
    step = jnp.exp(-_LAG_STEP_RANGE * variates.uniform)
    return (
        centre + jnp.sqrt(1 - step**2) * (shared["lag"] - centre) + step * width * variates.normal
    )
