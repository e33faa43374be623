"""The priors. Genes have a spread of about 1, and the longest series lasts 1.

Each gene's log parameters scatter around means that all genes share and that are learned, so
the same numbers serve data of any speed and quality.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist


class LogNormalFamily(NamedTuple):
    """A log parameter: the prior of its shared mean, and the genes' scatter around that mean."""

    centre: float
    uncertainty: float
    scatter: float


# In the order of a target's `log_parameters`; the last stands once for each parent slot.
FAMILIES = {
    "decay": LogNormalFamily(1.8, 1.0, 0.4),
    "amplitude": LogNormalFamily(-1.6, 0.4, 0.7),
    "diffusion": LogNormalFamily(-9.0, 0.7, 1.0),
    "noise_factor": LogNormalFamily(0.0, 1.0, 0.5),
    "model_error": LogNormalFamily(-6.0, 1.5, 1.5),
    "noise_ratio": LogNormalFamily(0.0, 1.5, 1.0),
    "relevance": LogNormalFamily(0.3, 0.2, 0.8),
}
RATES = len(FAMILIES) - 1
NOISE_RATIO = list(FAMILIES).index("noise_ratio")
# What all genes share: the families' means and then these, each with its mean and its spread.
_TIMING = {"log_stimulus": (-3.0, 1.0), "stimulus_end": (0.7, 0.4), "lag": (0.04, 0.06)}
LOG_STIMULUS, STIMULUS_END, LAG = range(len(FAMILIES), len(FAMILIES) + len(_TIMING))

MEAN_SLOPE = 0.7  # an edge of a given sign expects this much slope, in units of √(γH)
MODEL_ERROR_DURATION = 0.35  # how long an unmeasured cause persists
SETTLING_TIME, SETTLING_SIZE = 0.05, 0.5  # unmeasured proteins may start out of balance
CONFOUNDED_SHARE = 0.3  # of genes, when the lag is judged
LIKELIHOOD_POWER = 0.7  # no model of a mean over cells is exact, so its evidence is discounted


def family_of(slots: int) -> np.ndarray:
    """Give the family of each of a target's log parameters."""
    return np.minimum(np.arange(RATES + slots), RATES)


def shared_moments() -> list[tuple[float, float]]:
    """Give the prior mean and spread of all that genes share. A negative lag is none."""
    return [family[:2] for family in FAMILIES.values()] + list(_TIMING.values())


def shared_prior() -> dist.Normal:
    """Give the prior of all that genes share."""
    return dist.Normal(*jnp.array(shared_moments()).T, validate_args=False)


def target_prior(shared: jax.Array, slots: int) -> dist.Normal:
    """Give the prior of one target's log parameters, given the shared means."""
    scatter = jnp.array([family.scatter for family in FAMILIES.values()])
    return dist.Normal(shared[family_of(slots)], scatter[family_of(slots)], validate_args=False)


def hidden_cause_prior() -> dist.Beta:
    """Give the prior of the share of genes that follow time, and of those that are stimulated."""
    return dist.Beta(1.0, 4.0)


def noise_prior() -> dist.InverseGamma:
    """Give the prior of a gene's measurement variance."""
    return dist.InverseGamma(3.0, 1e-3)


def roughness_prior(step: jax.Array) -> dist.InverseGamma:
    """Give the prior of the variance of a trajectory's second differences, at this grid step.

    It leans to rough courses: a few samples cannot tell quick dynamics from noise, and a course
    that is smoothed away can regulate nothing.
    """
    return dist.InverseGamma(1.0, 1500 * step**4, validate_args=False)
