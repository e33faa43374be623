"""A random walk on the lag that all regulating genes share.

Two targets of one regulator move together with no lag between them, and each predicts the other
better than the regulator does. Left to the plain likelihood, they would pull the lag to zero and
be taken for each other's cause. So each gene may instead be confounded, and then has no say.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from minie_jax.model.hyperparameters import Hyperparameters
from omicnets.compute.batching import map_few
from omicnets.compute.variates import Variates, needs

LAG_NEEDS = needs(uniform=2, normal=())
_STEP_RANGE = 3.0  # steps run from the prior's width down by this many e-folds


def redraw_lag(
    variates: Variates,
    lag: jax.Array,
    at_lag: jax.Array,
    log_likelihoods: Callable[[jax.Array], jax.Array],
    hyper: Hyperparameters,
) -> tuple[jax.Array, jax.Array]:
    """Give the new lag, and each target's log likelihood there. `at_lag` holds the present ones."""
    (uniform, normal), centre, width = variates, hyper.lag.centre, hyper.lag.uncertainty
    step = jnp.exp(-_STEP_RANGE * uniform[0])
    position = (lag - centre) / width
    proposed = centre + width * (jnp.sqrt(1 - step**2) * position + step * normal)
    at_zero, at_proposed = map_few(log_likelihoods, jnp.array([0, proposed]))
    confounded = at_zero + jnp.log(hyper.confounded_share / (1 - hyper.confounded_share))
    log_ratio = (jnp.logaddexp(at_proposed, confounded) - jnp.logaddexp(at_lag, confounded)).sum()
    accepted = jnp.isfinite(at_proposed).all() & (jnp.log(uniform[1]) < log_ratio)
    return jnp.where(accepted, proposed, lag), jnp.where(accepted, at_proposed, at_lag)
