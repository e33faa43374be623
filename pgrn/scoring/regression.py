"""The default score's evidence from time: a lagged ridge regression on all regulators at once."""

import jax
import jax.numpy as jnp

_RIDGE = 0.1  # of a regulator's mean variance, among ten regulators
_OWN_RIDGE = 0.4  # as a share of theirs: a gene's own past is its likeliest predictor
_NOISE_MARGIN = 2.0  # standard errors


def lagged_weights(earlier: jax.Array, later: jax.Array, sources: int) -> jax.Array:
    """Regress each gene's later level on its own earlier level and on those of the `sources`.

    Gives the ridge weights as sources by genes, each divided by its posterior standard deviation.
    """
    earlier, later = earlier - earlier.mean(axis=0), later - later.mean(axis=0)
    regulators = earlier[:, :sources]
    with_earlier, with_later = regulators.T @ earlier, regulators.T @ later
    gram = with_earlier[:, :sources]
    ridge = _RIDGE * (sources / 10) ** 0.5 * jnp.diag(gram).mean() + 1e-12
    inverse = inverse_of(gram + ridge * jnp.eye(sources))
    # All targets share that inverse. A Schur complement adds each one's own past.
    weights, own_projection = inverse @ with_later, inverse @ with_earlier
    own = ((earlier * later).sum(axis=0) - (with_earlier * weights).sum(axis=0)) / (
        (earlier**2).sum(axis=0) + _OWN_RIDGE * ridge - (with_earlier * own_projection).sum(axis=0)
    )
    return (weights - own_projection * own) / jnp.sqrt(ridge * jnp.diag(inverse))[:, None]


def trend_size(means: jax.Array, noise: jax.Array, independent: jax.Array) -> jax.Array:
    """Give the spread of each gene's window means that their noise cannot plausibly explain."""
    # The variance of noise in overlapping windows has a squared relative error of 4 / (3 n).
    plausible = noise * (1 + _NOISE_MARGIN * jnp.sqrt(4 / (3 * independent)))
    return jnp.sqrt(jnp.maximum(means.var(axis=0) - plausible, 0))


def inverse_of(matrix: jax.Array) -> jax.Array:
    """Invert a positive definite matrix."""
    return jax.scipy.linalg.cho_solve(jax.scipy.linalg.cho_factor(matrix), jnp.eye(len(matrix)))
