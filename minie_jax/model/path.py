"""The paper's model, in which every gene's trajectory is a variable of its own.

On the grid, Euler's rule makes a gene's changes Gaussian given all trajectories: their mean is
Δ (b - a g), and their covariance Δ Δ' K(x, x') + q diag(Δ), with g and x taken at the start of
each interval (equations 8 and 9 of the paper).
"""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model import priors
from minie_jax.model.gaussian import squared_exponential, whiten
from minie_jax.model.grid import Grid
from minie_jax.model.likelihood import EMPTY
from omicnets.compute.batching import one_matrix_at_a_time

# In the order of a target's `log_parameters`, before a relevance for each slot.
RATES = ("decay", "basal", "amplitude", "diffusion", "noise")
DIFFUSION, NOISE = RATES.index("diffusion"), RATES.index("noise")
START_VARIANCE = 1.0  # of each series' first level


class PathPrior(eqx.Module):
    """The prior of log parameters x, for which exp(direction · (x - log_unit)) is Gamma(shape)."""

    shape: jax.Array
    log_unit: jax.Array
    direction: jax.Array

    @classmethod
    def of(cls, slots: int) -> "PathPrior":
        """Make a, b, γ and H exponential, and q and r inverse gamma."""
        noise = priors.noise_prior()
        rates = [(1, 5, 1), (1, 3, 1), (1, 10, 1), (1, 1e-2, -1)]
        rows = [*rates, (noise.concentration, noise.rate, -1), *[(1, 1, 1)] * slots]
        shape, unit, direction = np.array(rows, dtype=float).T
        return cls(shape, np.log(unit), direction)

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
    grid: Grid, levels: jax.Array, target: PathTarget, parents: jax.Array, log_parameters: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Give the log density of the gene's changes, and the fitted slope of f along each parent.

    `levels` holds every source at the nodes. A failed factor gives minus infinity.
    """
    decay, basal, amplitude, diffusion, _ = jnp.exp(log_parameters[: len(RATES)])
    stretch = jnp.where(parents == EMPTY, 0, jnp.exp(log_parameters[len(RATES) :] / 2))
    x = stretch[:, None] * levels[parents][:, grid.start]
    length = grid.length * target.counted
    kernel = amplitude * squared_exponential(x)
    covariance = length[:, None] * length * kernel + jnp.diag(diffusion * grid.length)
    drift = basal - decay * (target.path[grid.start] - target.zero)
    changes = grid.change(target.path) - length * drift
    with_slope = length * (x * kernel.sum(axis=0) - x @ kernel)  # a change's covariance with it
    (residual, slopes), log_determinant = whiten(covariance, changes[:, None], with_slope.T)
    value = -log_determinant - (residual**2).sum() / 2
    return jnp.where(jnp.isfinite(value), value, -jnp.inf), residual[:, 0] @ slopes
