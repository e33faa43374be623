"""The two uses of a Cholesky factor. A failed factor gives NaN, which the samplers reject."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular

from omicnets.runtime import one_matrix_at_a_time


def cholesky(matrix: jax.Array) -> jax.Array:
    """Factor a symmetric matrix. Its transpose is already in LAPACK's order, which saves a copy."""
    return jax.lax.linalg.cholesky(matrix.T, symmetrize_input=False)


def whiten(covariance: jax.Array, *vectors: jax.Array) -> tuple[list[jax.Array], jax.Array]:
    """Give L⁻¹V for each matrix V of columns, and log det L, where LLᵀ is the covariance."""
    widths = np.cumsum([columns.shape[1] for columns in vectors])
    if widths[-1] > 2 * len(covariance):  # a product is several times faster than a solve
        inverse, diagonal = _solve_with_factor(covariance, jnp.eye(len(covariance)))
        whitened = [inverse @ columns for columns in vectors]
    else:
        solved, diagonal = _solve_with_factor(covariance, jnp.hstack(vectors))
        whitened = jnp.split(solved, widths[:-1], axis=1)
    return whitened, jnp.log(diagonal).sum()


@one_matrix_at_a_time
def _solve_with_factor(covariance: jax.Array, columns: jax.Array) -> tuple[jax.Array, jax.Array]:
    factor = cholesky(covariance)
    return solve_triangular(factor, columns, lower=True), jnp.diag(factor)


@one_matrix_at_a_time
def draw_given_precision(precision: jax.Array, shift: jax.Array, noise: jax.Array) -> jax.Array:
    """Turn standard normal noise into a draw with precision Q and mean Q⁻¹ shift."""
    factor = cholesky(precision)
    whitened = solve_triangular(factor, shift, lower=True) + noise
    return solve_triangular(factor, whitened, lower=True, trans="T")
