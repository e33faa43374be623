"""The GP-SDE likelihood of one target gene, with its own trajectory integrated out.

The gene follows dg = (f(x) + e(t) - a g) dt, where f is a Gaussian process over its parents x
(equations 8 and 9 of the paper) and e is the sum of the other terms. With y the gene's measured
mean at each node, the trapezoid rule makes u_k = (1 + aΔ/2) y_{k+1} - (1 - aΔ/2) y_k Gaussian.
docs/minie.md gives its mean and covariance.
"""

from functools import reduce

import equinox as eqx
import jax
import jax.numpy as jnp

from minie_jax.model.covariance import Increments, Whitened, whitened
from minie_jax.model.edges import EMPTY, Wiring
from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.measurement import Target
from minie_jax.model.parameters import RELEVANCE, Named
from minie_jax.model.screening import paired_levels, worth_pairing
from minie_jax.model.terms import TERMS, Covariance, Diagonal, LowRank, Markov, TermInputs


class Inputs(eqx.Module):
    """What all targets' likelihoods share. Levels are at the middle of each interval."""

    grid: Grid
    levels: jax.Array  # (source, interval)
    stimulus: jax.Array  # (interval,): an undeclared one, for the genes and series that feel it
    hyper: Hyperparameters
    terms: tuple[Covariance, ...] = eqx.field(static=True, default=TERMS)
    pairs: jax.Array | None = None  # (3 · source, pair of intervals): see `paired_levels`

    @classmethod
    def of(
        cls,
        grid: Grid,
        levels: jax.Array,
        shared: Named,
        hyper: Hyperparameters,
        terms: tuple[Covariance, ...],
    ) -> "Inputs":
        """Centre the sources, and add a stimulus that lasts from the start to a shared time."""
        on = jax.nn.sigmoid((shared["stimulus_end"] - grid.elapsed) / hyper.stimulus_fading)
        centred = levels - levels.mean(axis=1, keepdims=True)
        pairs = paired_levels(centred) if worth_pairing(len(levels), grid) else None
        return cls(grid, centred, jnp.exp(shared["log_stimulus"] / 2) * on, hyper, terms, pairs)

    def tempered(self, log_density: jax.Array) -> jax.Array:
        """Discount a log likelihood, or a log ratio of two."""
        return self.hyper.likelihood_power * log_density


def rate_unit(decay: jax.Array, hyper: Hyperparameters) -> jax.Array:
    """Give the unit of a gene's production rate, which must balance decay and so grows with it."""
    return jnp.sqrt(decay**2 + hyper.slowest_rate**2)


def scaled_parents(levels: jax.Array, wiring: Wiring, log_parameters: Named) -> jax.Array:
    """Give each slot's row of the levels, times the root of its relevance, or 0 if it is empty."""
    root = jnp.where(wiring.parents == EMPTY, 0, jnp.exp(log_parameters[RELEVANCE] / 2))
    return root[:, None] * levels[wiring.parents]


def mean_regulation(x: jax.Array, wiring: Wiring, hyper: Hyperparameters) -> jax.Array:
    """Give the prior mean of f at scaled parents, in units of its standard deviation."""
    return hyper.mean_slope * reduce(
        jnp.add, wiring.signs[:, None] * x
    )  # no reduction, so it fuses


def increments(inputs: Inputs, target: Target, wiring: Wiring, log_parameters: Named) -> Increments:
    """Build u, less its mean, and the terms of its covariance."""
    # With no move fused into them, the kernels of one call serve the next too.
    wiring, log_parameters = jax.lax.optimization_barrier((wiring, log_parameters))
    grid, hyper, parameters = inputs.grid, inputs.hyper, log_parameters.exp()
    decay, length = parameters["decay"], grid.length * target.counted
    production = rate_unit(decay, hyper) * length
    x = scaled_parents(inputs.levels, wiring, log_parameters)
    regulation = jnp.sqrt(parameters["amplitude"]) * production

    growth = jnp.exp(log_parameters["noise_ratio"] * target.level)
    # The mean of f over cells differs from f at their mean by more where they differ more.
    dispersion = grid.middle(jnp.sqrt(target.spread * growth))
    felt = inputs.stimulus * wiring.stimulated[grid.series]
    terms = [term(TermInputs(grid, parameters, dispersion, felt, hyper)) for term in inputs.terms]
    low_rank = [jnp.atleast_2d(production * t.loading) for t in terms if isinstance(t, LowRank)]
    white = production**2 * sum(t.variance for t in terms if isinstance(t, Diagonal))

    late = target.counted * (1 + decay * length / 2)
    early = target.counted * (1 - decay * length / 2)
    measured = late * target.mean[grid.start + 1] - early * target.mean[grid.start]
    return Increments(
        values=measured - regulation * mean_regulation(x, wiring, hyper),
        log_constant=jnp.log(jnp.where(target.counted, late / jnp.sqrt(2 * jnp.pi), 1)).sum(),
        production=production,
        parents=x,
        regulation=regulation,
        low_rank=[row for rows in low_rank for row in rows],
        markov=[t._replace(loading=production * t.loading) for t in terms if isinstance(t, Markov)],
        white=jnp.where(target.counted, white, 1),
        late=late,
        early=early,
        noise=parameters["noise_factor"] * growth * target.variance,
    )


def log_density(inputs: Inputs, u: Increments, solved: Whitened) -> jax.Array:
    """Finish the tempered likelihood. A failed factor gives minus infinity."""
    residual = solved.columns[0][:, 0]
    value = u.log_constant - solved.log_determinant - solved.dot(residual, residual) / 2
    return jnp.where(jnp.isfinite(value), inputs.tempered(value), -jnp.inf)


@jax.jit  # traced once for its many callers
def log_likelihood(
    inputs: Inputs, target: Target, wiring: Wiring, log_parameters: Named
) -> jax.Array:
    """Give the tempered log density of the target's node means, given each series' first."""
    u = increments(inputs, target, wiring, log_parameters)
    return log_density(inputs, u, whitened(inputs.grid, u))
