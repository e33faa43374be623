"""The paper's scores. Each takes rows by regulators and rows by targets, and scores every pair."""

from collections.abc import Callable

import jax

from pgrn.scoring.divergences import marginals, profiles
from pgrn.scoring.divergences.distance_correlation import distance_correlation

Kernel = Callable[[jax.Array, jax.Array], jax.Array]

OF_PROFILES: dict[str, Kernel] = {
    "forward-kl": profiles.forward_kl,
    "symmetric-kl": profiles.symmetric_kl,
    "jensen-shannon": profiles.jensen_shannon,
    "pearson": profiles.pearson,
    "neyman": profiles.neyman,
    "symmetric-pearson": profiles.symmetric_pearson,
}
KERNELS: dict[str, Kernel] = OF_PROFILES | {
    "wasserstein": marginals.wasserstein,
    "energy": marginals.energy,
    "cramer": marginals.cramer,
    "distance-correlation": distance_correlation,
}
