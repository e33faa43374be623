"""The kernel, and the uses of a Cholesky factor. A failed one gives NaN, which samplers reject."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular

from omicnets.compute.batching import one_matrix_at_a_time


def squared_exponential(x: jax.Array) -> jax.Array:
    """Give the kernel between the columns of x."""
    # Written out row by row, the distances fuse into the one loop that fills a covariance.
    return jnp.exp(-sum((row[:, None] - row) ** 2 for row in x))


def cholesky(matrix: jax.Array) -> jax.Array:
    """Factor a matrix. Its transpose is already in LAPACK's order, which saves a copy.

    Only the upper triangle is read.
    """
    return jax.lax.linalg.cholesky(matrix.T, symmetrize_input=False)


def whiten(covariance: jax.Array, *vectors: jax.Array) -> tuple[list[jax.Array], jax.Array]:
    """Give L⁻¹V for each matrix V of columns, and log det L, where LLᵀ is the covariance.

    Under `vmap`, call it from a function that is wrapped in `one_matrix_at_a_time`.
    """
    widths = np.cumsum([columns.shape[1] for columns in vectors])
    factor = cholesky(covariance)
    if widths[-1] > 2 * len(covariance):  # a product is several times faster than a solve
        inverse = solve_triangular(factor, jnp.eye(len(covariance)), lower=True)
        whitened = [inverse @ columns for columns in vectors]
    else:
        solved = solve_triangular(factor, jnp.hstack(vectors), lower=True)
        whitened = jnp.split(solved, widths[:-1], axis=1)
    return whitened, jnp.log(jnp.diag(factor)).sum()


@one_matrix_at_a_time
def draw_given_precision(precision: jax.Array, shift: jax.Array, noise: jax.Array) -> jax.Array:
    """Turn standard normal noise into a draw with precision Q and mean Q⁻¹ shift."""
    factor = cholesky(precision)
    whitened = solve_triangular(factor, shift, lower=True) + noise
    return solve_triangular(factor, whitened, lower=True, trans="T")
