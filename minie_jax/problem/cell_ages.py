"""The curves along which cells with only a capture time are placed."""

# mypy: disable-error-code="arg-type"

import numpy as np
from scipy import linalg, sparse, special
from scipy.interpolate import CubicSpline

from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.measurement import Placement
from minie_jax.problem.time_grid import TimeGrid
from omicnets.compute.stats import principal_axes


def prepare_placement(
    time_grid: TimeGrid,
    filled: np.ndarray,
    statistics: np.ndarray,
    age_spread: float,
    hyper: Hyperparameters,
) -> Placement:
    """Fit the spline that, blurred by the prior on ages, passes through each capture's mean."""
    count = min(hyper.most_components, max(1, len(filled) // hyper.cells_per_component))
    centred = filled - filled.mean(axis=0)
    components = centred @ principal_axes(centred, count)[0]
    components /= components.std(axis=0)

    # A cell may be as young as the capture before its own, or as old as the one after.
    moves = np.arange(-time_grid.steps, time_grid.steps + 1)
    captures = time_grid.options[:, :, None]
    choices = np.clip(captures + moves, 0, len(time_grid.nodes) - 1)
    possible = (choices == captures + moves) & (
        time_grid.series[choices] == time_grid.series[captures]
    )
    possible &= captures >= 0
    log_prior = np.where(possible, -((moves / time_grid.steps / age_spread) ** 2) / 2, -np.inf)

    def spline_of_series(nodes: int) -> np.ndarray:
        knots = np.arange(0, nodes, time_grid.steps)
        return CubicSpline(knots, np.eye(len(knots)))(np.arange(nodes))

    spline = linalg.block_diag(*map(spline_of_series, np.bincount(time_grid.series).tolist()))
    # A cell on a trunk counts in part towards each branch, so there they all have one curve.
    cell, branch = np.nonzero(time_grid.options >= 0)
    rows = np.repeat(np.arange(len(cell)), len(moves))
    chances = special.softmax(log_prior[cell, branch], axis=1)
    blurred = sparse.csr_array((chances.ravel(), (rows, choices[cell, branch].ravel()))) @ spline
    weighted = blurred.T / np.bincount(cell)[cell]
    root = np.linalg.cholesky(np.linalg.inv(weighted @ blurred))
    curve = spline @ root @ root.T @ (weighted @ components[cell])
    choices, log_prior = (each.reshape(len(filled), -1) for each in (choices, log_prior))
    first, is_real = time_grid.node, np.ones(len(filled), dtype=bool)
    return Placement(
        components, curve, spline @ root, first, choices, log_prior, statistics, is_real
    )
