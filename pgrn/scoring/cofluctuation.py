"""The default score's evidence from cells of one age: genes that are high and low together."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from omicnets.compute.devices import memory_budget
from pgrn.scoring.regression import inverse_of

_RIDGE = 0.1
_OVERLAP = 1.5  # successive differences share a cell, which raises a correlation's variance
_FEWEST_ROWS_A_BLOCK = 512
_FEWEST_FOR_A_MEDIAN = 4
_MEDIAN_OF_NORMAL = 0.6745
_Z_SCALE, _LARGEST_Z = 2.0, 6.0  # z-scores


def neighbour_statistics(
    values: jax.Array, neighbours: jax.Array, scale: jax.Array, sources: int
) -> tuple[jax.Array, jax.Array]:
    """Give z-scores of partial correlation, and each gene's variance, among neighbouring cells.

    Differences between neighbours in pseudotime remove the trend without estimating it. Values are
    divided by `scale`. The first `sources` genes regulate, and the z-scores are sources by genes.
    """

    def differences(pairs: jax.Array) -> jax.Array:
        return jnp.nan_to_num((values[pairs[:, 0]] - values[pairs[:, 1]]) / scale)

    def moments(pairs: jax.Array) -> tuple[jax.Array, ...]:
        difference = differences(pairs)
        seen = ~jnp.isnan(values[pairs[:, 0]] + values[pairs[:, 1]]) & (pairs[:, :1] >= 0)
        squares = difference**2
        return (
            products(difference, sources),
            products(squares, sources),
            squares.sum(0),
            seen.sum(0),
        )

    second, fourth, squares, seen = summed(moments, neighbours, values.shape[1])
    sizes = jnp.maximum(squares, 1e-12)
    partial = partial_correlations(second, sizes, _RIDGE)
    # Genes that are noisy in the same cells correlate more by chance.
    chance = jnp.maximum(fourth / sizes[:sources, None] / sizes, 1 / max(len(neighbours), 1))
    return partial / jnp.sqrt(_OVERLAP * chance), squares / (2 * jnp.maximum(seen, 1))


def products(rows: jax.Array, sources: int) -> jax.Array:
    """Give the inner products of the first `sources` columns with all of them."""
    return jnp.matmul(rows[:, :sources].T, rows, precision="highest")


def summed(
    terms: Callable[[jax.Array], tuple[jax.Array, ...]], positions: jax.Array, genes: int
) -> tuple[jax.Array, ...]:
    """Sum over blocks of positions of cells, in double precision. Blocks are padded with -1."""
    most = min(max(_FEWEST_ROWS_A_BLOCK, memory_budget() // (32 * genes)), 2**14)
    count = len(positions) // most + 1
    size = len(positions) // count + 1
    padding = jnp.full((count * size - len(positions), *positions.shape[1:]), -1)
    blocks = jnp.concatenate([positions, padding]).reshape(count, size, *positions.shape[1:])
    zeros = tuple(jnp.zeros(term.shape) for term in jax.eval_shape(terms, blocks[0]))
    return jax.lax.scan(
        lambda totals, block: (jax.tree.map(jnp.add, totals, terms(block)), None), zeros, blocks
    )[0]


def partial_correlations(inner: jax.Array, squares: jax.Array, ridge: float) -> jax.Array:
    """Correlate each source with each gene, given the other sources, from their inner products."""
    sources = len(inner)
    correlation = inner / jnp.sqrt(squares[:sources, None] * squares)
    precision = inverse_of(correlation[:, :sources] + ridge * jnp.eye(sources))
    own = jnp.diag(precision)
    slopes = precision @ correlation[:, sources:]
    left = 1 + ridge - (slopes * correlation[:, sources:]).sum(axis=0)
    among_sources = -precision / jnp.sqrt(own[:, None] * own)
    return jnp.hstack([among_sources, slopes / jnp.sqrt(own[:, None] * left + slopes**2)])


def deflated(z: np.ndarray) -> np.ndarray:
    """Divide z-scores by an inflation factor for the source and for the target (genomic control).

    A gene has few true partners, so a high median |z| means that neighbours differ in age.
    """
    sizes = abs(z).astype(np.float32)
    np.fill_diagonal(sizes, _MEDIAN_OF_NORMAL)
    for axis in (0, 1):
        if z.shape[axis] > _FEWEST_FOR_A_MEDIAN:
            # Sorting single precision is several times faster than np.median.
            middle = np.sort(sizes, axis).take([z.shape[axis] // 2], axis)
            z = z / np.maximum(middle / _MEDIAN_OF_NORMAL, 1)
    return z


def support(z: np.ndarray) -> np.ndarray:
    """Give the factor, from 1 to 10, for co-fluctuation that has the edge's own sign."""
    return 1 + (np.clip(z, 0, _LARGEST_Z) / _Z_SCALE) ** 2
