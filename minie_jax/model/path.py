"""The paper's model, in which every gene's trajectory is a variable of its own.

On the grid, Euler's rule makes a gene's changes Gaussian given all trajectories: their mean is
Δ (b - a g), and their covariance Δ Δ' K(x, x') + q diag(Δ), with g and x taken at the start of
each interval (equations 8 and 9 of the paper).
"""

import equinox as eqx
import jax
import jax.numpy as jnp

from minie_jax.model.edges import EMPTY
from minie_jax.model.gaussian import squared_exponential, whiten
from minie_jax.model.grid import Grid
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.parameters import RELEVANCE, Named
from omicnets.compute.batching import one_matrix_at_a_time

PARAMETERS = ("decay", "basal", "amplitude", "diffusion", "noise", RELEVANCE)


class PathPrior(eqx.Module):
    """The prior of log parameters x, for which exp(direction · (x - log_unit)) is Gamma(shape)."""

    shape: jax.Array
    log_unit: jax.Array
    direction: jax.Array

    @classmethod
    def of(cls, hyper: Hyperparameters, slots: int) -> "PathPrior":
        """Make a, b, γ and H exponential, and q and r inverse gamma."""
        rows = {
            "decay": (1, hyper.paper_decay, 1),
            "basal": (1, hyper.paper_basal, 1),
            "amplitude": (1, hyper.paper_amplitude, 1),
            "diffusion": (1, hyper.paper_diffusion, -1),
            "noise": (hyper.noise_concentration, hyper.noise_rate, -1),
            RELEVANCE: (1, hyper.paper_relevance, 1),
        }
        names = (*PARAMETERS[:-1], *[RELEVANCE] * slots)
        shape, unit, direction = jnp.array([rows[name] for name in names], dtype=float).T
        return cls(shape, jnp.log(unit), direction)

    @property
    def scale(self) -> jax.Array:
        """About the width of each log parameter."""
        return self.shape**-0.5

    def log_prob(self, log_parameters: jax.Array) -> jax.Array:
        """Give each one's log density, up to a constant."""
        standard = self.direction * (log_parameters - self.log_unit)
        return self.shape * standard - jnp.exp(standard)


class PathTarget(eqx.Module):
    """One gene's trajectory."""

    path: jax.Array  # (node,)
    zero: jax.Array  # the level at which it has nothing left to lose
    counted: jax.Array  # (interval,): elsewhere it only diffuses


@one_matrix_at_a_time
def path_log_density(
    grid: Grid, levels: jax.Array, target: PathTarget, parents: jax.Array, log_parameters: Named
) -> tuple[jax.Array, jax.Array]:
    """Give the log density of the gene's changes, and the fitted slope of f along each parent.

    `levels` holds every source at the nodes. A failed factor gives minus infinity.
    """
    parameters = log_parameters.exp()
    root = jnp.where(parents == EMPTY, 0, jnp.sqrt(parameters[RELEVANCE]))
    x = root[:, None] * levels[parents][:, grid.start]
    length = grid.length * target.counted
    kernel = parameters["amplitude"] * squared_exponential(x)
    covariance = length[:, None] * length * kernel + jnp.diag(parameters["diffusion"] * grid.length)
    drift = parameters["basal"] - parameters["decay"] * (target.path[grid.start] - target.zero)
    changes = grid.change(target.path) - length * drift
    with_slope = length * (x * kernel.sum(axis=0) - x @ kernel)  # a change's covariance with it
    (residual, slopes), log_determinant = whiten(covariance, changes[:, None], with_slope.T)
    value = -log_determinant - (residual**2).sum() / 2
    return jnp.where(jnp.isfinite(value), value, -jnp.inf), residual[:, 0] @ slopes
