"""Moves for each cell's place on the time grid: the default's Gibbs draw, and the paper's walk.

By default, cells are placed along a curve through their leading principal components, with a full
covariance for their noise. The curve is fitted to the capture times alone. If it followed the cells
once they were placed, it would swerve to collect rare cells and shared noise as dynamics.
"""

import equinox as eqx
import jax
import jax.numpy as jnp
from jax.scipy.linalg import solve_triangular

from minie_jax.model.gaussian import cholesky
from omicnets.compute.batching import one_matrix_at_a_time

_JITTER = 1e-3


class Placement(eqx.Module):
    """The cells whose age is to be inferred."""

    components: jax.Array  # (cell, component), each of variance 1
    curve: jax.Array  # (node, component)
    curve_root: jax.Array  # (node, knot): a root of the curve's covariance, for noise of variance 1
    first: jax.Array  # (cell,): the node of its capture
    choices: jax.Array  # (cell, choice): the nodes around its capture time
    log_prior: jax.Array  # (cell, choice)
    terms: jax.Array  # (cell, term): see NodeSums.of


def draw_nodes(key: jax.Array, node: jax.Array, cells: Placement) -> jax.Array:
    """Draw the noise covariance given the cells' nodes, then the curve, and then new nodes."""
    noise_key, node_key = jax.random.split(key)
    knots = cells.curve_root.shape[1]
    noise = jax.random.normal(noise_key, (knots + len(node), cells.components.shape[1]))
    whitening = _draw_whitening(cells.components - cells.curve[node], noise[knots:])
    curve = cells.curve @ whitening + cells.curve_root @ noise[:knots]
    choice = jax.random.categorical(node_key, node_log_weights(cells, whitening, curve))
    drawn = jnp.take_along_axis(cells.choices, choice[:, None], axis=1)[:, 0]
    return jnp.where(jnp.isfinite(curve).all(), drawn, node)


def node_log_weights(cells: Placement, whitening: jax.Array, curve: jax.Array) -> jax.Array:
    """Give each cell's log posterior over its choices, for a whitened curve at the nodes."""
    fit = cells.components @ (whitening @ curve.T) - (curve * curve).sum(axis=1) / 2
    return cells.log_prior + jnp.take_along_axis(fit, cells.choices, axis=1)


def walk_nodes(
    key: jax.Array, node: jax.Array, cells: Placement, paths: jax.Array, noise: jax.Array
) -> jax.Array:
    """Step each cell along these genes-by-nodes trajectories, under independent noise."""
    uniform = jax.random.uniform(key, (2, len(node)), minval=1e-300)
    weight, total, *_ = jnp.split(cells.terms, 4, axis=1)
    rows, count = jnp.arange(len(node)), cells.choices.shape[1]
    now = jnp.argmax((cells.choices == node[:, None]) & (cells.log_prior > -jnp.inf), axis=1)
    proposed = (now + jnp.array([-2, -1, 1, 2])[(4 * uniform[0]).astype(int)]) % count

    def log_posterior(choice: jax.Array) -> jax.Array:
        levels = paths.T[cells.choices[rows, choice]]
        return cells.log_prior[rows, choice] + ((total - weight * levels / 2) * levels) @ (
            1 / noise
        )

    accepted = jnp.log(uniform[1]) < log_posterior(proposed) - log_posterior(now)
    return jnp.where(accepted, cells.choices[rows, proposed], node)


@one_matrix_at_a_time
def _draw_whitening(residuals: jax.Array, noise: jax.Array) -> jax.Array:
    """Draw W such that WWᵀ, the inverse of the covariance, has its Wishart posterior."""
    scatter = residuals.T @ residuals + _JITTER * jnp.eye(residuals.shape[1])
    return solve_triangular(cholesky(scatter), cholesky(noise.T @ noise), lower=True, trans="T")
