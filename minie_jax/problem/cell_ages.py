"""The curves along which cells with only a capture time are placed."""

import numpy as np
from scipy import linalg, sparse, special
from scipy.interpolate import CubicSpline

from minie_jax.problem.time_grid import TimeGrid
from minie_jax.samplers.collapsed.ages import Placement
from omicnets.compute.stats import principal_axes

_MOST_COMPONENTS, _CELLS_PER_COMPONENT = 20, 10


def prepare_placement(
    layout: TimeGrid, filled: np.ndarray, terms: np.ndarray, age_spread: float
) -> Placement:
    """Fit the spline that, blurred by the prior on ages, passes through each capture's mean."""
    count = min(_MOST_COMPONENTS, max(1, len(filled) // _CELLS_PER_COMPONENT))
    centred = filled - filled.mean(axis=0)
    components = centred @ principal_axes(centred, count)[0]
    components /= components.std(axis=0)

    # A cell may be as young as the capture before its own, or as old as the one after.
    moves = np.arange(-layout.steps, layout.steps + 1)
    captures = layout.options[:, :, None]
    choices = np.clip(captures + moves, 0, len(layout.nodes) - 1)
    possible = (choices == captures + moves) & (layout.series[choices] == layout.series[captures])
    possible &= captures >= 0
    log_prior = np.where(possible, -((moves / layout.steps / age_spread) ** 2) / 2, -np.inf)

    def spline_of_series(nodes: int) -> np.ndarray:
        knots = np.arange(0, nodes, layout.steps)
        return CubicSpline(knots, np.eye(len(knots)))(np.arange(nodes))

    spline = linalg.block_diag(*map(spline_of_series, np.bincount(layout.series).tolist()))
    # A cell on a trunk counts in part towards each branch, so there they all have one curve.
    cell, branch = np.nonzero(layout.options >= 0)
    rows = np.repeat(np.arange(len(cell)), len(moves))
    chances = special.softmax(log_prior[cell, branch], axis=1)
    blurred = sparse.csr_array((chances.ravel(), (rows, choices[cell, branch].ravel()))) @ spline
    weighted = blurred.T / np.bincount(cell)[cell]
    root = np.linalg.cholesky(np.linalg.inv(weighted @ blurred))
    curve = spline @ root @ root.T @ (weighted @ components[cell])
    choices, log_prior = (each.reshape(len(filled), -1) for each in (choices, log_prior))
    return Placement(components, curve, spline @ root, layout.node, choices, log_prior, terms)  # type: ignore[arg-type]
