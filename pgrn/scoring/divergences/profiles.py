"""f-divergences between two genes' profiles, each scaled to sum to 1 over the rows."""

import jax
import jax.numpy as jnp

from pgrn.scoring.divergences.blocks import for_each_target


def _weights(values: jax.Array) -> jax.Array:
    return (values + 1e-10) / (values + 1e-10).sum(axis=0)


def _entropy(weights: jax.Array, axis: int = 0) -> jax.Array:
    return -(weights * jnp.log(weights)).sum(axis=axis)


def forward_kl(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give Σ a log(a / b), for the regulator's weights a and the target's b."""
    a, b = _weights(x), _weights(y)
    return -_entropy(a)[:, None] - a.T @ jnp.log(b)


def symmetric_kl(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give the sum of the two Kullback-Leibler divergences."""
    return forward_kl(x, y) + forward_kl(y, x).T


def jensen_shannon(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give the entropy of the mean of a and b, less the mean of their entropies."""
    a, b = _weights(x), _weights(y)
    mixed = for_each_target(lambda target: _entropy((a.T + target) / 2, axis=1), b, a.size)
    return mixed - (_entropy(a)[:, None] + _entropy(b)) / 2


def pearson(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give Σ (a - b)² / b."""
    return (_weights(x) ** 2).T @ (1 / _weights(y)) - 1


def neyman(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give Σ (a - b)² / a."""
    return pearson(y, x).T


def symmetric_pearson(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give the sum of Pearson's and Neyman's divergences."""
    return pearson(x, y) + neyman(x, y)
