"""The priors. Genes have a spread of about 1, and the longest series lasts 1.

Each gene's log parameters scatter around means that all genes share and that are learned, so
the same numbers serve data of any speed and quality.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpyro.distributions as dist


class LogNormalFamily(NamedTuple):
    """A log parameter: the prior of its shared mean, and the genes' scatter around that mean."""

    centre: float
    uncertainty: float
    scatter: float


# In the order of a target's `log_parameters`; the last stands once for each parent slot.
FAMILIES = {
    "decay": LogNormalFamily(1.8, 1.0, 0.4),
    "amplitude": LogNormalFamily(-1.0, 0.4, 0.7),
    "diffusion": LogNormalFamily(-9.0, 0.7, 1.0),
    "noise_factor": LogNormalFamily(0.0, 0.5, 0.5),
    "model_error": LogNormalFamily(-6.0, 1.5, 1.5),
    "relevance": LogNormalFamily(0.3, 0.2, 0.8),
}
RATES = len(FAMILIES) - 1
EXPECTED_PARENTS = 1.5
MODEL_ERROR_DURATION = 0.35  # how long an unmeasured cause persists
CAPTURE_SPREAD = 1 / 3  # a cell's age around its capture time, in sampling intervals


def family_of(slots: int) -> jax.Array:
    """Give the family of each of a target's log parameters."""
    return jnp.minimum(jnp.arange(RATES + slots), RATES)


def shared_prior() -> dist.Normal:
    """Give the prior of each family's mean and then of the lag, which is none where negative."""
    centre, uncertainty, _ = zip(*FAMILIES.values(), strict=True)
    return dist.Normal(jnp.array([*centre, 0.03]), jnp.array([*uncertainty, 0.06]))


def target_prior(shared: jax.Array, slots: int) -> dist.Normal:
    """Give the prior of one target's log parameters, given the shared means."""
    scatter = jnp.array([family.scatter for family in FAMILIES.values()])
    return dist.Normal(shared[family_of(slots)], scatter[family_of(slots)], validate_args=False)


def trend_prior() -> dist.Beta:
    """Give the prior of the share of genes that follow time, for want of a measured cause."""
    return dist.Beta(1.0, 4.0)


def noise_prior() -> dist.InverseGamma:
    """Give the prior of a gene's measurement variance."""
    return dist.InverseGamma(1.0, 1e-3)


def roughness_prior(step: jax.Array) -> dist.InverseGamma:
    """Give the prior of the variance of a trajectory's second differences, at this grid step."""
    return dist.InverseGamma(1.0, 10 * step**4, validate_args=False)
