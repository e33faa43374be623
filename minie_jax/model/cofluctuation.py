"""Evidence from cells of one age: a gene that is high in a cell drags its targets with it.

Each pair of genes has a z-score, from its partial correlation within nodes. That says nothing
of direction, so it is credited to just one of the pair's two edges, its owner. The score has a
wider distribution when the owner is in the network, and then usually has its sign.
"""

import jax
import jax.numpy as jnp
import numpy as np
from scipy import special

from minie_jax.model.gaussian import whiten
from minie_jax.model.measurement import NodeSums
from omicnets.compute.batching import one_matrix_at_a_time

STATES = ("absent", "forbidden", "with the score's sign", "against it")  # of an edge
_SIZE_STEP = 0.1
SIZES = np.sinh(_SIZE_STEP * np.arange(64))
# A uniform prior on this grid. At a width of 1, only the scores' signs count.
_WIDTHS, _WIDE_SHARES = np.exp(np.linspace(0, 3.5, 15)), np.arange(8) * 0.06


def z_scores(products: jax.Array, sums: NodeSums, genes: jax.Array) -> jax.Array:
    """Score each pair. `products` sums the outer products of the filled-in cells.

    `genes` counts those that are not padding.
    """
    cells, identity = sums.cells.sum(), jnp.eye(len(products))
    scatter = products - (sums.filled / jnp.maximum(sums.cells, 1)) @ sums.filled.T
    size = jnp.sqrt(jnp.maximum(jnp.diag(scatter), 1e-6 * cells))
    # The ridge lets the matrix be inverted when genes outnumber cells.
    correlation = scatter / size[:, None] / size + (1e-3 + genes / cells) * identity
    (root,), _ = one_matrix_at_a_time(whiten)(correlation, identity)
    precision = root.T @ root
    size = jnp.sqrt(jnp.diag(precision))
    return jnp.nan_to_num(-precision / size[:, None] / size * jnp.sqrt(cells))


def standardised(scores: jax.Array, unlinked: jax.Array, expected: jax.Array) -> jax.Array:
    """Scale the scores by the unlinked pairs', which shared noise widens beyond the theory.

    In theory, the mean logarithm of their sizes is `expected`.
    """
    mean_log = jnp.where(unlinked, jnp.log(abs(scores) + 0.01), 0).sum() / (unlinked.sum() + 1)
    return scores / jnp.maximum(jnp.exp(mean_log - expected), 1)


def size_classes(scores: jax.Array) -> jax.Array:
    """Round the scores' sizes to one of `SIZES`, so that many pairs can be counted, not summed."""
    return jnp.minimum(jnp.round(jnp.arcsinh(abs(scores)) / _SIZE_STEP), len(SIZES) - 1).astype(int)


def mean_log_score(tail: float) -> float:
    """Give the mean of log |t|, for Student's t with so many degrees of freedom."""
    return (np.log(tail) + special.digamma(0.5) - special.digamma(tail / 2)) / 2


def log_densities(tail: float) -> tuple[np.ndarray, np.ndarray]:
    """Give the log density of each size at each strength: with the owner present, and absent.

    Both leave out the same constant. A strength is the width of a linked pair's scores, and the
    share of unlinked pairs that have wide scores too, such as two targets of one protein.
    """
    width, share = (axis.reshape(-1, 1) for axis in np.meshgrid(_WIDTHS, _WIDE_SHARES))
    narrow, wide = (
        -(tail + 1) / 2 * np.log1p((SIZES / scale) ** 2 / tail) - np.log(scale)
        for scale in (1.0, width)
    )
    return wide, narrow + np.log(1 - share + share * np.exp(wide - narrow))


def edge_states(scores: jax.Array, edges: jax.Array, allowed: jax.Array) -> jax.Array:
    """Give each edge's place in `STATES`. `edges` holds signs."""
    return jnp.where(edges == 0, 1 - allowed, 2 + (scores * edges <= 0))


def log_factors(gain: np.ndarray, same_sign: float) -> np.ndarray:
    """Give an owner's log Bayes factor in each state, on a new last axis, from its size's gain."""
    present = gain[..., None] + np.log([2 * same_sign, 2 - 2 * same_sign])
    return np.concatenate([np.zeros_like(present), present], axis=-1)


def pair_log_densities(unlinked: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Sum the owner out. Give a pair's log density by strength, size and its edges' two states."""
    may_own = np.array(STATES) != "forbidden"
    shares = may_own[:, None] / np.maximum(1.0 * may_own[:, None] + may_own, 1)
    shares[~may_own, ~may_own] = 0.5  # with no owner, the factor is 1 either way
    ratios = np.exp(factors)
    mean = shares * ratios[..., None] + shares.T * ratios[..., None, :]
    return unlinked[..., None, None] + np.log(mean)
