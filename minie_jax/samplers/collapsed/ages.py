"""The first stage: a Gibbs draw of each cell's place on the time grid.

Cells are placed along a curve through their leading principal components, with a full covariance
for their noise. The curve is fitted to the capture times alone. If it followed the cells once they
were placed, it would swerve to collect rare cells and shared noise as dynamics.
"""

import jax
import jax.numpy as jnp
from jax.scipy.linalg import solve_triangular

from minie_jax.model.gaussian import cholesky
from minie_jax.model.measurement import NodeSums, Placement
from minie_jax.samplers.stages import Iteration, Stage, State
from omicnets.compute.batching import one_matrix_at_a_time
from omicnets.compute.variates import Variates, draw, gamma, gamma_needs, needs, pick_by_logs

_JITTER = 1e-3


def step(cells: Placement, state: State, iteration: Iteration) -> tuple[State, NodeSums]:
    """Place the cells, and hand on their sums."""
    node = draw_nodes(iteration.key, state["node"], cells)
    return {"node": node}, cells.sums_at(node)


AGES = Stage("ages", ("node",), lambda model: model.placement, step)


def draw_nodes(key: jax.Array, node: jax.Array, cells: Placement) -> jax.Array:
    """Draw the noise covariance given the cells' nodes, then the curve, and then new nodes."""
    knots, components = cells.curve_root.shape[1], cells.components.shape[1]
    own = needs(uniform=cells.choices.shape, normal=(knots, components))
    (uniform, normal), for_wishart = draw(key, (own, wishart_needs(components)))
    residuals = cells.is_real[:, None] * (cells.components - cells.curve[node])
    whitening = draw_whitening(for_wishart, residuals, cells.is_real.sum())
    curve = cells.curve @ whitening + cells.curve_root @ (normal * cells.curve.any(axis=0))
    choice = pick_by_logs(node_log_weights(cells, whitening, curve), uniform)
    drawn = jnp.take_along_axis(cells.choices, choice[:, None], axis=1)[:, 0]
    return jnp.where(jnp.isfinite(curve).all(), drawn, node)


def node_log_weights(cells: Placement, whitening: jax.Array, curve: jax.Array) -> jax.Array:
    """Give each cell's log posterior over its choices, for a whitened curve at the nodes."""
    fit = cells.components @ (whitening @ curve.T) - (curve * curve).sum(axis=1) / 2
    return cells.log_prior + jnp.take_along_axis(fit, cells.choices, axis=1)


def wishart_needs(size: int) -> tuple[Variates, Variates]:
    """State what `draw_whitening` needs for so many components."""
    return needs(normal=(size, size)), gamma_needs(size)


def draw_whitening(
    variates: tuple[Variates, Variates], residuals: jax.Array, cells: jax.Array
) -> jax.Array:
    """Draw W such that WWᵀ, the inverse of the covariance, has its Wishart posterior.

    This is Bartlett's decomposition, whose leading block serves if later components are padding.
    """
    (_, normal), for_diagonal = variates
    size = len(normal)
    chi_squared = 2 * gamma(for_diagonal, jnp.maximum((cells - jnp.arange(size)) / 2, 1))
    root = jnp.tril(normal, -1) + jnp.diag(jnp.sqrt(chi_squared))
    return _solved(residuals.T @ residuals + _JITTER * jnp.eye(size), root)


@one_matrix_at_a_time
def _solved(scatter: jax.Array, root: jax.Array) -> jax.Array:
    return solve_triangular(cholesky(scatter), root, lower=True, trans="T")
