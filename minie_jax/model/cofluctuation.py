"""Evidence from cells of one age: a gene that is high in a cell drags its targets with it.

Each pair of genes has a z-score, from its partial correlation within nodes. That says nothing
of direction, so it is credited to just one of the pair's two edges, its owner. The score has a
wider distribution when the owner is in the network than when it is not.
"""

import jax
import jax.numpy as jnp
import numpyro.distributions as dist

from minie_jax.model.gaussian import whiten
from minie_jax.model.measurement import NodeSums

_TAIL = 6.0  # degrees of freedom: heavy tails bound what one pair's score can prove
_MEAN_LOG_SCORE = -0.547  # of |t| with that many degrees of freedom


def z_scores(products: jax.Array, sums: NodeSums) -> jax.Array:
    """Score each pair of genes. `products` sums the outer products of the filled-in cells."""
    genes, cells = len(products), sums.cells.sum()
    scatter = products - (sums.filled / jnp.maximum(sums.cells, 1)) @ sums.filled.T
    size = jnp.sqrt(jnp.maximum(jnp.diag(scatter), 1e-6 * cells))
    # The ridge lets the matrix be inverted when genes outnumber cells.
    correlation = scatter / size[:, None] / size + (1e-3 + genes / cells) * jnp.eye(genes)
    (root,), _ = whiten(correlation, jnp.eye(genes))
    precision = root.T @ root
    size = jnp.sqrt(jnp.diag(precision))
    return jnp.nan_to_num(-precision / size[:, None] / size * jnp.sqrt(cells))


def standardised(scores: jax.Array, unlinked: jax.Array) -> jax.Array:
    """Scale the scores by the unlinked pairs', which shared noise widens beyond the theory."""
    mean_log = jnp.where(unlinked, jnp.log(abs(scores) + 0.01), 0).sum() / (unlinked.sum() + 1)
    return scores / jnp.maximum(jnp.exp(mean_log - _MEAN_LOG_SCORE), 1)


def log_evidence(scores: jax.Array, width: jax.Array) -> jax.Array:
    """Give the log Bayes factor for an owner's presence, if it widens the score by this much."""
    linked = dist.StudentT(_TAIL, 0.0, width, validate_args=False)
    return linked.log_prob(scores) - dist.StudentT(_TAIL, validate_args=False).log_prob(scores)
