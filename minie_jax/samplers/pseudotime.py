"""A Gibbs move for each cell's place on the time grid.

Cells are placed along a spline with one knot for each capture time, through their leading
principal components, with a full covariance for their noise. A freer curve or independent noise
would explain correlated fluctuations as zigzags in time.
"""

import equinox as eqx
import jax
import jax.numpy as jnp
from jax.scipy.linalg import cho_solve, solve_triangular

from minie_jax.model.gaussian import cholesky
from omicnets.runtime import one_matrix_at_a_time

_RIDGE = 1e-3


class Placement(eqx.Module):
    """The cells whose age is to be inferred."""

    components: jax.Array  # (cell, component), each of variance 1
    spline: jax.Array  # (node, knot): from values at the knots to values at the nodes
    choices: jax.Array  # (cell, choice): the nodes around its capture time
    log_prior: jax.Array  # (cell, choice)
    terms: jax.Array  # (cell, term): see NodeSums.of


def draw_nodes(key: jax.Array, node: jax.Array, cells: Placement) -> jax.Array:
    """Draw the covariance and the curve given the cells' nodes, and then new nodes."""
    curve_key, node_key = jax.random.split(key)
    knots = cells.spline.shape[1]
    noise = jax.random.normal(curve_key, (knots + len(node), cells.components.shape[1]))
    whitening, curve = _whitened_curve(cells.spline[node], cells.components, noise)
    log_weights = node_log_weights(cells, whitening, cells.spline @ curve)
    choice = jax.random.categorical(node_key, log_weights)
    drawn = jnp.take_along_axis(cells.choices, choice[:, None], axis=1)[:, 0]
    return jnp.where(jnp.isfinite(curve).all(), drawn, node)


def node_log_weights(cells: Placement, whitening: jax.Array, curve: jax.Array) -> jax.Array:
    """Give each cell's log posterior over its choices, for a whitened curve at the nodes."""
    fit = cells.components @ (whitening @ curve.T) - (curve * curve).sum(axis=1) / 2
    return cells.log_prior + jnp.take_along_axis(fit, cells.choices, axis=1)


@one_matrix_at_a_time
def _whitened_curve(
    basis: jax.Array, components: jax.Array, noise: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Draw from the conjugate regression's posterior: W with WWᵀ = Σ⁻¹, and the knots times W."""
    knots, size = basis.shape[1], components.shape[1]
    factor = cholesky(basis.T @ basis + _RIDGE * jnp.eye(knots))
    projected = basis.T @ components
    mean = cho_solve((factor, True), projected)
    scatter = components.T @ components - projected.T @ mean + _RIDGE * jnp.eye(size)
    wishart = cholesky(noise[knots:].T @ noise[knots:])
    whitening = solve_triangular(cholesky(scatter), wishart, lower=True, trans="T")
    wobble = solve_triangular(factor, noise[:knots], lower=True, trans="T")
    return whitening, mean @ whitening + wobble
