"""Distances between two genes' distributions F and G, which ignore the order of the rows."""

import jax
import jax.numpy as jnp

from pgrn.scoring.divergences.blocks import for_each_target


def wasserstein(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give ∫ |F - G|."""
    quantiles = jnp.sort(x.T)
    return for_each_target(lambda target: abs(quantiles - target).mean(axis=1), y.sort(0), x.size)


def cramer(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give ∫ (F - G)², which is E|X - Y| - E|X - X'| / 2 - E|Y - Y'| / 2."""
    rows = len(x)
    x, y = jnp.sort(x.T), jnp.sort(y.T)
    # All regulators are ranked together once, so that a target needs no search for each value.
    pooled = jnp.sort(x, axis=None)
    rank = jnp.searchsorted(pooled, x)

    def between(target: jax.Array) -> jax.Array:
        marks = jnp.zeros(x.size + 1, jnp.int32).at[jnp.searchsorted(pooled, target)].add(1)
        below = marks.cumsum(dtype=jnp.int32)[rank]
        sums = jnp.r_[0, target.cumsum()]
        return (x * (2 * below - rows) + sums[-1] - 2 * sums[below]).sum(axis=1)

    within = 2 * jnp.arange(rows) + 1.0 - rows
    total = for_each_target(between, y.T, x.size) - (x @ within)[:, None] - y @ within
    return jnp.maximum(total / rows**2, 0)


def energy(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give the energy distance as SciPy does: the square root of twice Cramér's."""
    return jnp.sqrt(2 * cramer(x, y))
