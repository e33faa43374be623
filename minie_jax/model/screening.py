"""The products from which every candidate parent of a target is scored at once.

A candidate x would add a line and a parabola to the target's changes. All that is needed of them
is their products, with each other and with the changes, under the inverse covariance.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.covariance import Increments, Whitened, whitened
from minie_jax.model.grid import Grid


class Products(NamedTuple):
    """Each is by source."""

    line_fit: jax.Array
    curve_fit: jax.Array
    line_line: jax.Array
    curve_curve: jax.Array
    line_curve: jax.Array


def worth_pairing(sources: int, grid: Grid) -> bool:
    """Tell whether the sources are so many that inverting the covariance is the cheaper way."""
    return grid.exact and len(grid.start) <= sources // 3


def paired_levels(levels: jax.Array) -> jax.Array:
    """Multiply the sources and their squares at each pair of intervals.

    x'Px is then a matrix that all targets share times the upper triangle of P, so a block of
    targets is scored by one large product.
    """
    first, second = np.triu_indices(levels.shape[1])
    a, b = levels[:, first], levels[:, second]
    return jnp.where(first == second, 1, 2) * jnp.vstack([a * b, (a * b) ** 2, a * b * (a + b) / 2])


def candidate_products(
    grid: Grid, u: Increments, levels: jax.Array, pairs: jax.Array | None, relevance: jax.Array
) -> tuple[Whitened, Products]:
    """Whiten u, and give the products for parents of this relevance."""
    weight, bend = u.regulation * jnp.sqrt(2 * relevance), jnp.sqrt(relevance)
    if pairs is None:
        x = levels.T
        solved = whitened(grid, u, weight[:, None] * x, weight[:, None] * x * x)
        residual, line, curve = solved.columns
        residual = solved.signature * residual[:, 0]
        fits = [residual @ line, residual @ curve]
        sizes = [solved.dot(line, line), solved.dot(curve, curve), solved.dot(line, curve)]
    else:
        solved = whitened(grid, u, jnp.diag(weight))
        residual, root = solved.columns
        pull = residual[:, 0] @ root
        fits = [levels @ pull, levels**2 @ pull]
        sizes = jnp.split(pairs @ (root.T @ root)[np.triu_indices(len(weight))], 3)
    return solved, Products(fits[0], bend * fits[1], sizes[0], bend**2 * sizes[1], bend * sizes[2])
