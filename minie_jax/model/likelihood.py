"""The GP-SDE likelihood of one target gene, with its own trajectory integrated out.

The gene follows dg = (f(x) + e(t) - a g) dt + dW, where f is a Gaussian process over its parents
x (equations 8 and 9 of the paper) and e is model error. With y the gene's measured mean at each
node, the trapezoid rule makes u_k = (1 + aΔ/2) y_{k+1} - (1 - aΔ/2) y_k Gaussian.
docs/minie.md gives its mean and covariance.
"""

import equinox as eqx
import jax
import jax.numpy as jnp

from minie_jax.model import priors
from minie_jax.model.covariance import Increments, Whitened, whitened
from minie_jax.model.grid import Grid
from minie_jax.model.priors import RATES
from minie_jax.model.screening import paired_levels, worth_pairing

EMPTY = -1  # in a slot that holds no parent
_SLOWEST_RATE = 2.0  # even without decay, a gene must be able to cross its range in one series
_STIMULUS_FADING = 0.01


class Inputs(eqx.Module):
    """What can drive a gene, at the middle of each interval."""

    levels: jax.Array  # (source, interval)
    stimulus: jax.Array  # (interval,): an undeclared one, for the genes and series that feel it
    pairs: jax.Array | None = None  # (3 · source, pair of intervals): see `paired_levels`

    @classmethod
    def of(cls, grid: Grid, levels: jax.Array, shared: jax.Array) -> "Inputs":
        """Centre the sources, and add a stimulus that lasts from the start to a shared time."""
        on = jax.nn.sigmoid((shared[priors.STIMULUS_END] - grid.elapsed) / _STIMULUS_FADING)
        centred = levels - levels.mean(axis=1, keepdims=True)
        pairs = paired_levels(centred) if worth_pairing(len(levels), grid) else None
        return cls(centred, jnp.exp(shared[priors.LOG_STIMULUS] / 2) * on, pairs)


class Target(eqx.Module):
    """What one gene's likelihood needs besides its wiring and parameters."""

    mean: jax.Array  # (node,)
    variance: jax.Array  # (node,): of the mean
    spread: jax.Array  # (node,): the cells' variance, relative to its average
    level: jax.Array  # (node,): what noise grows with in bulk; 0 for cells, which show their own
    counted: jax.Array  # (interval,): false where the gene is knocked out, or a trunk repeats


class Wiring(eqx.Module):
    """What drives one gene."""

    parents: jax.Array  # (slot,)
    signs: jax.Array  # (slot,): 1 or -1, the way that the slope of f is expected to go
    stimulated: jax.Array  # (series,)


def rate_unit(decay: jax.Array) -> jax.Array:
    """Give the unit of a gene's variances. Production must balance decay, and so grows with it."""
    return decay**2 + _SLOWEST_RATE**2


def stretches(wiring: Wiring, log_parameters: jax.Array) -> jax.Array:
    """Give the root of each slot's relevance, or 0 where it is empty."""
    return jnp.where(wiring.parents == EMPTY, 0, jnp.exp(log_parameters[RATES:] / 2))


def increments(
    grid: Grid, inputs: Inputs, target: Target, wiring: Wiring, log_parameters: jax.Array
) -> Increments:
    """Build u, less its mean, and the terms of its covariance."""
    decay, amplitude, diffusion, noise_factor, model_error, _ = jnp.exp(log_parameters[:RATES])
    length = grid.length * target.counted
    unit = rate_unit(decay)
    production = jnp.sqrt(unit) * length

    x = stretches(wiring, log_parameters)[:, None] * inputs.levels[wiring.parents]
    regulation = jnp.sqrt(amplitude) * production
    expected = priors.MEAN_SLOPE * regulation * sum(wiring.signs[:, None] * x)

    growth = jnp.exp(log_parameters[priors.NOISE_RATIO] * target.level)
    # The mean of f over cells differs from f at their mean by more where they differ more.
    dispersion = grid.middle(jnp.sqrt(target.spread * growth))
    settling = priors.SETTLING_SIZE * jnp.exp(-grid.elapsed / priors.SETTLING_TIME)
    late = target.counted * (1 + decay * length / 2)
    early = target.counted * (1 - decay * length / 2)
    return Increments(
        values=late * target.mean[grid.start + 1] - early * target.mean[grid.start] - expected,
        log_constant=jnp.log(jnp.where(target.counted, late / jnp.sqrt(2 * jnp.pi), 1)).sum(),
        parents=x,
        regulation=regulation,
        basal=production,
        settling=production * settling,
        error=jnp.sqrt(model_error) * production * dispersion,
        stimulus=production * inputs.stimulus * wiring.stimulated[grid.series],
        white=jnp.where(target.counted, unit * diffusion * dispersion**2 * length, 1),
        late=late,
        early=early,
        noise=noise_factor * growth * target.variance,
    )


def log_density(u: Increments, solved: Whitened) -> jax.Array:
    """Finish the tempered likelihood. A failed factor gives minus infinity."""
    residual = solved.columns[0][:, 0]
    value = u.log_constant - solved.log_determinant - solved.dot(residual, residual) / 2
    return jnp.where(jnp.isfinite(value), priors.LIKELIHOOD_POWER * value, -jnp.inf)


@jax.jit  # traced once for its many callers
def log_likelihood(
    grid: Grid, inputs: Inputs, target: Target, wiring: Wiring, log_parameters: jax.Array
) -> jax.Array:
    """Give the tempered log density of the target's node means, given each series' first."""
    u = increments(grid, inputs, target, wiring, log_parameters)
    return log_density(u, whitened(grid, u))
