"""Means of expression over windows of cells."""

import jax
import jax.numpy as jnp


def window_means(
    values: jax.Array, windows: jax.Array, mostly_zero_is_zero: bool = False
) -> tuple[jax.Array, jax.Array]:
    """Average cells by genes over each row of `windows`, and count the values behind each mean.

    Gaps are skipped, and a window of nothing but gaps takes the mean of the others.
    """

    def add(sums: tuple[jax.Array, ...], cells: jax.Array) -> tuple[tuple[jax.Array, ...], None]:
        taken = values[cells]
        seen = (cells >= 0)[:, None] & ~jnp.isnan(taken)
        terms = (jnp.where(seen, taken, 0), seen, seen & (taken == 0))
        return tuple(total + term for total, term in zip(sums, terms, strict=True)), None

    shape = (len(windows), values.shape[1])
    nothing = tuple(jnp.zeros(shape, kind) for kind in (float, jnp.int32, jnp.int32))
    (totals, counts, zeros), _ = jax.lax.scan(add, nothing, windows.T)
    means = totals / jnp.maximum(counts, 1)
    if mostly_zero_is_zero:
        means = jnp.where(2 * zeros >= counts, 0, means)
    usual = means.sum(axis=0) / jnp.maximum((counts > 0).sum(axis=0), 1)
    return jnp.where(counts > 0, means, usual), counts
