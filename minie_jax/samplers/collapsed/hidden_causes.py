"""Gibbs moves for how common the hidden causes are: time itself, and the undeclared stimulus."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.edges import EMPTY, CurrentNetwork, Weighed
from omicnets.compute.variates import Variates, needs, pick_by_logs

_SHARES = (np.arange(200) + 0.5) / 200  # a grid compiles far faster than a beta sampler
_LOG_ODDS = np.log(_SHARES / (1 - _SHARES))
ODDS_NEEDS = needs(uniform=len(_SHARES))


def draw_log_odds(
    uniform: jax.Array, present: jax.Array, is_real: jax.Array, rarity: float
) -> jax.Array:
    """Draw the prior log odds of a hidden cause, given where it is present, by gene and series."""
    count, chances = (present & is_real[:, None]).sum(), is_real.sum() * present.shape[1]
    log_posterior = count * _LOG_ODDS + (chances + rarity - 1) * np.log1p(-_SHARES)
    return jnp.asarray(_LOG_ODDS)[pick_by_logs(log_posterior, uniform)]


class Trend(eqx.Module):
    """The evidence on time as a parent, from how many other genes follow it."""

    def padded(self, genes: int) -> "Trend":
        """Give itself, as it has no data."""
        return self

    def needs(self, genes: int) -> Variates:
        """State a number for each share on the grid."""
        return ODDS_NEEDS

    def weigh(self, variates: Variates, network: CurrentNetwork) -> Weighed:
        """Draw the odds of time, and share them between its two signs."""
        parents, is_time = network.wiring.parents, network.regulators.is_time
        follows = ((parents != EMPTY) & is_time[parents]).any(axis=1, keepdims=True)
        rarity = network.hyper.hidden_cause_rarity
        log_odds = draw_log_odds(variates.uniform, follows, network.is_real, rarity)
        return Weighed(jnp.where(is_time, log_odds - np.log(2), 0))
