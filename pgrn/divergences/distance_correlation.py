"""Distance correlation (Székely et al. 2007), which the authors' code calls Cramér."""

import jax
import jax.numpy as jnp

from omicnets.runtime import memory_budget, on_cpu

_TERMS_A_PRODUCT = 2**15  # single precision holds a sum of this many to about 1e-6


def distance_correlation(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give the biased estimator, or 0 for a constant gene.

    The inner products of the genes' matrices of distances are one matrix product. It is summed
    over their diagonals, a few at a time, and by symmetry over only half of them.
    """
    rows, genes = len(x), x.shape[1] + y.shape[1]
    (x, x_margins, x_size), (y, y_margins, y_size) = _standardised(x), _standardised(y)
    room = memory_budget() // (16 * rows * genes) if not on_cpu() else 1
    together = max(1, min(room, _TERMS_A_PRODUCT // rows, rows // 2))
    shifts = jnp.arange(1, -(-(rows // 2) // together) * together + 1).reshape(-1, together)

    def add(total: jax.Array, shifts: jax.Array) -> tuple[jax.Array, None]:
        # A diagonal that wraps around stands for its mirror image too, unless it is its own.
        counts = jnp.clip(rows + 1 - 2 * shifts, 0, 2).astype(jnp.float32)
        partners = (jnp.arange(rows) + shifts[:, None]) % rows
        one = _centred(x, x_margins, partners) * counts[:, None, None]
        other = _centred(y, y_margins, partners)
        return total + jnp.einsum("dri,drj->ij", one, other, precision="highest"), None

    main_diagonal = 4 * x_margins.T @ y_margins
    products, _ = jax.lax.scan(add, main_diagonal, shifts)
    scale = rows**2 * jnp.sqrt(x_size[:, None] * y_size)
    return jnp.sqrt(jnp.where(scale > 0, jnp.maximum(products, 0) / scale, 0))


def _standardised(values: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Give the values, what double centring takes off for each row, and the distance variance."""
    rows = len(values)
    varies = values.max(axis=0) > values.min(axis=0)
    values = jnp.where(varies, (values - values.mean(axis=0)) / values.std(axis=0), 0)
    order = jnp.argsort(values, axis=0)
    rising = jnp.take_along_axis(values, order, axis=0)
    means = (rising * (2 * jnp.arange(1, rows + 1)[:, None] - rows) - 2 * rising.cumsum(0)) / rows
    grand = means.mean(axis=0)
    means = jnp.put_along_axis(means, order, means, axis=0, inplace=False)
    return values, means - grand / 2, 2 * varies - 2 * (means**2).mean(axis=0) + grand**2


def _centred(values: jax.Array, margins: jax.Array, partners: jax.Array) -> jax.Array:
    values, margins = values.astype(jnp.float32), margins.astype(jnp.float32)
    return abs(values - values[partners]) - margins - margins[partners]
