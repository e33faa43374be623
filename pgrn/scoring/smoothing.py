"""Means of expression over windows of cells."""

from functools import partial

import jax
import jax.numpy as jnp


def window_means(
    values: jax.Array,
    windows: jax.Array,
    mostly_zero_is_zero: bool = False,
    series: jax.Array | None = None,
) -> tuple[jax.Array, jax.Array]:
    """Average cells by genes over each row of `windows`, and count the values behind each mean.

    Gaps are skipped. A window of nothing but gaps is interpolated along its `series`, since a dip
    there would pass for an event. With no value on one side, it takes the mean of the others.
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
    means = jnp.where(counts > 0, means, usual)
    if series is not None:
        means = jax.lax.cond(
            counts.all(), lambda *_: means, _interpolated, means, counts > 0, series
        )
    return means, counts


def _interpolated(means: jax.Array, seen: jax.Array, series: jax.Array) -> jax.Array:
    row, last = jnp.arange(len(means))[:, None], len(means) - 1
    before = jax.lax.cummax(jnp.where(seen, row, 0))
    after = jax.lax.cummin(jnp.where(seen, row, last), reverse=True)
    at = partial(jnp.take_along_axis, axis=0)
    is_between = at(seen, before) & at(seen, after) & (series[before] == series[after])
    share = (row - before) / jnp.maximum(after - before, 1)
    return jnp.where(is_between, (1 - share) * at(means, before) + share * at(means, after), means)
