"""The curve along which cells with only a capture time are placed."""

import numpy as np
from scipy import linalg, sparse, special
from scipy.interpolate import CubicSpline

from minie_jax.model.priors import CAPTURE_SPREAD
from minie_jax.problem.layout import Layout
from minie_jax.samplers.pseudotime import Placement
from omicnets.stats import principal_axes

_MOST_COMPONENTS, _CELLS_PER_COMPONENT = 20, 10


def prepare_placement(layout: Layout, filled: np.ndarray, terms: np.ndarray) -> Placement:
    """Fit the spline that, blurred by the prior on ages, passes through each capture's mean."""
    count = min(_MOST_COMPONENTS, max(1, len(filled) // _CELLS_PER_COMPONENT))
    centred = filled - filled.mean(axis=0)
    components = centred @ principal_axes(centred, count)[0]
    components /= components.std(axis=0)

    # A cell may be as young as the capture before its own, or as old as the one after.
    moves = np.arange(-layout.steps, layout.steps + 1)
    wanted = layout.node[:, None] + moves
    choices = np.clip(wanted, 0, len(layout.nodes) - 1)
    possible = (choices == wanted) & (layout.series[choices] == layout.series[layout.node, None])
    log_prior = np.where(possible, -((moves / layout.steps / CAPTURE_SPREAD) ** 2) / 2, -np.inf)

    def spline_of_series(nodes: int) -> np.ndarray:
        knots = np.arange(0, nodes, layout.steps)
        return CubicSpline(knots, np.eye(len(knots)))(np.arange(nodes))

    spline = linalg.block_diag(*map(spline_of_series, np.bincount(layout.series).tolist()))
    cells = np.repeat(np.arange(len(choices)), len(moves))
    ages = sparse.csr_array((special.softmax(log_prior, axis=1).ravel(), (cells, choices.ravel())))
    blurred = ages @ spline
    root = np.linalg.cholesky(np.linalg.inv(blurred.T @ blurred))
    curve = spline @ root @ root.T @ (blurred.T @ components)
    return Placement(components, curve, spline @ root, choices, log_prior, terms)  # type: ignore[arg-type]
