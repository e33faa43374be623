"""Distance correlation (Székely et al. 2007), which the authors' code calls Cramér."""

from typing import NamedTuple

import jax
import jax.numpy as jnp


class _Distances(NamedTuple):
    """What describes each gene's matrix of distances between rows, which is never held."""

    twice: jax.Array  # genes by rows, repeated so that a slice can wrap around
    mean: jax.Array
    margins: jax.Array  # each row's mean distance, less `mean`
    variance: jax.Array  # of the doubly centred matrix

    def diagonal(self, shift: jax.Array) -> jax.Array:
        """Give each row's distance to the one so much later, less the mean to keep precision."""
        rows = self.margins.shape[1]
        later = jax.lax.dynamic_slice_in_dim(self.twice, shift, rows, axis=1)
        return abs(self.twice[:, :rows] - later) - self.mean.astype(jnp.float32)


def distance_correlation(x: jax.Array, y: jax.Array) -> jax.Array:
    """Give the biased estimator, or 0 for a constant gene.

    The inner products of the genes' matrices of distances are one matrix product. It is summed a
    diagonal at a time, and by symmetry over only half of them.
    """
    rows, one, other = len(x), _distances(x.T), _distances(y.T)

    def add(shift: jax.Array, total: jax.Array) -> jax.Array:
        product = jnp.matmul(one.diagonal(shift), other.diagonal(shift).T, precision="highest")
        return total + jnp.where(2 * shift == rows, 1, 2) * product

    products = jax.lax.fori_loop(1, rows // 2 + 1, add, rows * one.mean * other.mean.T)
    covariance = products / rows**2 - 2 * one.margins @ other.margins.T / rows
    scale = jnp.sqrt(jnp.outer(one.variance, other.variance))
    return jnp.sqrt(jnp.where(scale > 0, jnp.maximum(covariance, 0) / scale, 0))


def _distances(genes: jax.Array) -> _Distances:
    rows, spread = genes.shape[1], genes.std(axis=1, keepdims=True)
    centred = genes - genes.mean(axis=1, keepdims=True)
    varies = spread > 1e-12 * abs(genes).max(axis=1, keepdims=True)
    genes = jnp.where(varies, centred / spread, 0)
    order = jnp.argsort(genes)
    rising = jnp.take_along_axis(genes, order, axis=1)
    means = (rising * (2 * jnp.arange(1, rows + 1) - rows) - 2 * rising.cumsum(axis=1)) / rows
    mean = means.mean(axis=1, keepdims=True)
    margins = jnp.put_along_axis(means, order, means - mean, axis=1, inplace=False)
    variance = (2 * varies - mean**2)[:, 0] - 2 * (margins**2).mean(axis=1)
    return _Distances(jnp.tile(genes.astype(jnp.float32), 2), mean, margins, variance)
