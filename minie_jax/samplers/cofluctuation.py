"""Gibbs moves for the evidence from cells of one age: its strength, and the edges it favours."""

import jax
import jax.numpy as jnp

from minie_jax.model.cofluctuation import log_evidence, standardised

_LOG_WIDTHS = (0.0, 3.5, 15)  # a uniform prior on this grid; at 0 the scores are ignored


def draw_evidence(
    key: jax.Array, scores: jax.Array, edges: jax.Array, allowed: jax.Array, parent_genes: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Draw the width and then the owners, and give each edge's log Bayes factor and sign.

    `scores`, `edges` and `allowed` are targets by genes. `parent_genes` holds the same edges as
    each target's slots, negative where a slot has no gene. Given the owners, no target depends
    on another's parents, so all can move at once.
    """
    genes = jnp.arange(len(scores))
    scores = standardised(scores, ~(edges | edges.T) & (genes[:, None] != genes))
    noise = jax.random.logistic(key, (len(genes) + 1, max(len(genes), _LOG_WIDTHS[2])))

    # With the owners summed out, an edge counts in full unless its reverse may own the score.
    widths = jnp.exp(jnp.linspace(*_LOG_WIDTHS))
    pairs = (genes[:, None], parent_genes)
    evidence = log_evidence(scores[pairs], widths[:, None, None])
    mutual, contested = edges.T[pairs], allowed.T[pairs]
    evidence = jnp.select([mutual, contested], [evidence / 2, jax.nn.softplus(evidence)], evidence)
    log_posterior = jnp.where(parent_genes >= 0, evidence, 0).sum(axis=(1, 2))
    gumbel = -jnp.log(jax.nn.softplus(noise[-1, : len(widths)]))
    evidence = log_evidence(scores, widths[jnp.argmax(log_posterior + gumbel)])

    upper = jnp.triu(noise[:-1, : len(genes)], 1)
    owns = evidence * (edges.astype(float) - edges.T) + upper - upper.T > 0
    evidence = jnp.where(owns | ~allowed.T, evidence, 0)
    # A score's sign counts as far as the edge is needed to explain the score.
    return evidence, -jnp.sign(scores) * jnp.expm1(-jnp.maximum(evidence, 0))
