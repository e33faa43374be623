"""Moves for the means around which all targets' parameters scatter."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.parameters import Hierarchy, Named
from minie_jax.samplers.random_walk import MetropolisState, WalkInfo, walk
from omicnets.compute.variates import Variates

SHIFTS = 3  # one of the stimulus's end, and the rest of the means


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
    log_likelihood: Callable[[Named, Named], jax.Array],
    *,
    now: jax.Array,
    log_step: jax.Array,
    tuning: jax.Array,
) -> tuple[MetropolisState, Named, WalkInfo]:
    """Move the stimulus's end, and then the means, carrying every target's parameters along.

    `draw_means` alone would crawl wherever the data say little. `log_likelihood` takes all
    targets' parameters and what they share, and is `now` at those given.
    """
    family = hierarchy.family_of(parameters["relevance"].shape[1])

    def carried(position: jax.Array) -> Named:
        return parameters.at(parameters.values + (position - shared.values)[family])

    means = shared.marks(*hierarchy.families, "log_stimulus")
    moved, info = walk(
        variates,
        MetropolisState(shared.values, log_step, now),
        lambda position: log_likelihood(carried(position), shared.at(position)),
        hierarchy.shared,
        free=jnp.array([shared.marks("stimulus_end"), *[means] * (SHIFTS - 1)]),
        tuning=tuning,
    )
    return moved, carried(moved.position), info
