"""Evidence from cells of one age: a gene that is high in a cell drags its targets with it.

Each pair of genes has a z-score, from its partial correlation within nodes. That says nothing
of direction, so it is credited to just one of the pair's two edges, its owner. The score has a
wider distribution when the owner is in the network, and then usually has its sign.
"""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist

from minie_jax.model.gaussian import whiten
from minie_jax.model.measurement import NodeSums
from omicnets.compute.batching import one_matrix_at_a_time

_TAIL = 6.0  # degrees of freedom: heavy tails bound what one pair's score can prove
_MEAN_LOG_SCORE = -0.547  # of |t| with that many degrees of freedom
_SAME_SIGN = 0.95
_SIZE_STEP = 0.1
SIZES = np.sinh(_SIZE_STEP * np.arange(64))


def z_scores(products: jax.Array, sums: NodeSums) -> jax.Array:
    """Score each pair of genes. `products` sums the outer products of the filled-in cells."""
    genes, cells = len(products), sums.cells.sum()
    scatter = products - (sums.filled / jnp.maximum(sums.cells, 1)) @ sums.filled.T
    size = jnp.sqrt(jnp.maximum(jnp.diag(scatter), 1e-6 * cells))
    # The ridge lets the matrix be inverted when genes outnumber cells.
    correlation = scatter / size[:, None] / size + (1e-3 + genes / cells) * jnp.eye(genes)
    (root,), _ = one_matrix_at_a_time(whiten)(correlation, jnp.eye(genes))
    precision = root.T @ root
    size = jnp.sqrt(jnp.diag(precision))
    return jnp.nan_to_num(-precision / size[:, None] / size * jnp.sqrt(cells))


def standardised(scores: jax.Array, unlinked: jax.Array) -> jax.Array:
    """Scale the scores by the unlinked pairs', which shared noise widens beyond the theory."""
    mean_log = jnp.where(unlinked, jnp.log(abs(scores) + 0.01), 0).sum() / (unlinked.sum() + 1)
    return scores / jnp.maximum(jnp.exp(mean_log - _MEAN_LOG_SCORE), 1)


def size_classes(scores: jax.Array) -> jax.Array:
    """Round the scores' sizes to one of `SIZES`, so that many pairs can be counted, not summed."""
    return jnp.minimum(jnp.round(jnp.arcsinh(abs(scores)) / _SIZE_STEP), len(SIZES) - 1).astype(int)


def log_densities(width: jax.Array, wide_share: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Give the log density of each size, on a last axis: with the owner present, and absent.

    Some unlinked pairs have wide scores too, such as two targets of one protein.
    """
    narrow, wide = (
        dist.StudentT(_TAIL, 0.0, scale, validate_args=False).log_prob(SIZES)
        for scale in (1.0, width[..., None])
    )
    share = wide_share[..., None]
    return wide, narrow + jnp.log(1 - share + share * jnp.exp(wide - narrow))


def log_agreement(scores: jax.Array, signs: jax.Array) -> jax.Array:
    """Give the log Bayes factor from a score's sign, which is usually that of its edge."""
    return jnp.where(scores * signs > 0, np.log(2 * _SAME_SIGN), np.log(2 - 2 * _SAME_SIGN))
