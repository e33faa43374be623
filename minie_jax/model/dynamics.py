"""The GP-SDE likelihood of one target gene, with its own trajectory integrated out.

The gene follows dg = (f(x) + e(t) - a g) dt + dW, where f is a Gaussian process over its parents
x (equations 8 and 9 of the paper) and e is model error. With y the gene's measured mean at each
node, the trapezoid rule makes u_k = (1 + aΔ/2) y_{k+1} - (1 - aΔ/2) y_k Gaussian.
docs/minie.md gives its covariance.
"""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp

from minie_jax.model.gaussian import whiten
from minie_jax.model.grid import Grid
from minie_jax.model.priors import RATES
from minie_jax.model.regulators import Inputs

EMPTY = -1  # in a slot that holds no parent
_SLOWEST_RATE = 2.0  # even without decay, a gene must be able to cross its range in one series


class Target(eqx.Module):
    """What one gene's likelihood needs besides its parents and parameters."""

    mean: jax.Array  # (node,)
    variance: jax.Array  # (node,): of the mean
    spread: jax.Array  # (node,): the cells' variance, relative to its average
    counted: jax.Array  # (interval,): false where the gene is knocked out, or a trunk repeats
    own_level: jax.Array  # (interval,): the gene as an enzyme
    own_share: jax.Array  # (source,): its weight in each mapped metabolite


class Increments(NamedTuple):
    """The Gaussian vector u, for one choice of parents and parameters."""

    values: jax.Array
    covariance: jax.Array
    log_constant: jax.Array  # the Jacobian from y to u, and the 2π
    amplitude: jax.Array  # the variance of f


def inputs_of(target: Target, inputs: Inputs, sources: jax.Array | slice) -> jax.Array:
    """Give sources as this target sees them, without its own part in any metabolite.

    Otherwise a metabolite would carry its enzyme's trajectory, and pose as its regulator.
    """
    return inputs.levels[sources] - target.own_share[sources, None] * target.own_level


def increments(
    grid: Grid, inputs: Inputs, target: Target, parents: jax.Array, log_parameters: jax.Array
) -> Increments:
    """Build u and its covariance."""
    decay, amplitude, diffusion, noise_factor, model_error = jnp.exp(log_parameters[:RATES])
    # Production must balance decay, so variances in proportion to it need not move when it does.
    unit = decay**2 + _SLOWEST_RATE**2
    length = grid.length * target.counted

    stretch = jnp.where(parents == EMPTY, 0, jnp.exp(log_parameters[RATES:] / 2))
    x = stretch[:, None] * inputs_of(target, inputs, parents)
    # Written out slot by slot, the distances fuse into the one loop that fills the covariance.
    regulation = amplitude * jnp.exp(-sum((row[:, None] - row) ** 2 for row in x))

    # The mean of f over cells differs from f at their mean by more where they differ more.
    unrest = grid.middle(jnp.sqrt(target.spread))
    drift = regulation + 1 + (model_error * unrest)[:, None] * unrest * grid.persistence

    late = target.counted * (1 + decay * length / 2)
    early = target.counted * (1 - decay * length / 2)
    variance = noise_factor * target.variance
    at_start, at_end = variance[grid.start], variance[grid.start + 1]
    alone = unit * diffusion * unrest**2 * length + late**2 * at_end + early**2 * at_start
    with_next = -late * at_end * jnp.roll(early, -1) * (jnp.roll(grid.start, -1) == grid.start + 1)
    alone = jnp.where(target.counted, alone, 1)
    ahead = jnp.arange(len(length))[:, None] - jnp.arange(len(length))
    band = jnp.where(ahead == 0, alone, jnp.where(ahead == 1, with_next, 0))
    covariance = (
        (unit * length)[:, None] * length * drift
        + band
        + jnp.where(ahead == -1, with_next[:, None], 0)
    )
    return Increments(
        values=late * target.mean[grid.start + 1] - early * target.mean[grid.start],
        covariance=covariance,
        log_constant=jnp.log(jnp.where(target.counted, late / jnp.sqrt(2 * jnp.pi), 1)).sum(),
        amplitude=unit * amplitude,
    )


def log_density(u: Increments, whitened: jax.Array, log_determinant: jax.Array) -> jax.Array:
    """Finish the likelihood from `whiten`'s results. A failed factor gives minus infinity."""
    value = u.log_constant - log_determinant - (whitened**2).sum() / 2
    return jnp.where(jnp.isfinite(value), value, -jnp.inf)


def log_likelihood(
    grid: Grid, inputs: Inputs, target: Target, parents: jax.Array, log_parameters: jax.Array
) -> jax.Array:
    """Give the log density of the target's node means, given the first of each series."""
    u = increments(grid, inputs, target, parents, log_parameters)
    (whitened,), log_determinant = whiten(u.covariance, u.values[:, None])
    return log_density(u, whitened, log_determinant)
