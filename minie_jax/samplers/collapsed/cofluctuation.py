"""Gibbs moves for the evidence from cells of one age: its strength, and the edges it favours."""

import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.cofluctuation import (
    SIZES,
    log_agreement,
    log_densities,
    size_classes,
    standardised,
)
from minie_jax.samplers.collapsed.topology import SIGNS, pick

# A uniform prior on this grid. At a width of 1, only the scores' signs count.
WIDTHS, WIDE_SHARES = (
    axis.ravel() for axis in np.meshgrid(np.exp(np.linspace(0, 3.5, 15)), np.arange(8) * 0.06)
)


def draw_evidence(
    key: jax.Array, scores: jax.Array, edges: jax.Array, allowed: jax.Array, parent_genes: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """Draw the strength and then the owners. Give the edges' log Bayes factors by sign, and votes.

    `scores`, `allowed` and `edges`, which holds signs, are targets by genes. `parent_genes` holds
    the same edges as each target's slots, negative where a slot has no gene. Given the owners, no
    target depends on another's parents, so all can move at once.
    """
    genes = jnp.arange(len(scores))
    scores = standardised(scores, (edges == 0) & (edges.T == 0) & (genes[:, None] != genes))
    size = size_classes(scores)
    uniform = jax.random.uniform(key, scores.shape, minval=1e-300)
    linked, unlinked = log_densities(jnp.asarray(WIDTHS), jnp.asarray(WIDE_SHARES))
    gain = linked - unlinked

    # With the owners summed out, a pair's factor is the mean of those of its allowed edges.
    pairs = (genes[:, None], parent_genes)
    forth, back = (
        jnp.where(signs != 0, gain[:, size[pairs]] + log_agreement(scores[pairs], signs), 0)
        for signs in (edges[pairs], edges.T[pairs])
    )
    of_pair = jnp.where(allowed.T[pairs], jnp.logaddexp(forth, back) - jnp.log(2), forth)
    part = (parent_genes >= 0) / jnp.where(edges.T[pairs] != 0, 2, 1)
    counts = jnp.zeros(len(SIZES), dtype=int).at[size].add(genes[:, None] < genes)
    log_posterior = unlinked @ counts + (part * of_pair).sum(axis=(1, 2))
    gain = gain[pick(jax.nn.softmax(log_posterior), uniform[0, :1])[0]][size]

    present = jnp.where(edges != 0, gain + log_agreement(scores, edges), 0)
    upper = jnp.triu(jnp.log(uniform / (1 - uniform)), 1)
    owns = (present - present.T + upper - upper.T > 0) | ~allowed.T
    evidence = gain[:, None] + log_agreement(scores[:, None], jnp.asarray(SIGNS)[:, None])
    # A score's sign counts as far as the edge is needed to explain the score.
    votes = -jnp.sign(scores) * jnp.expm1(-jnp.maximum(gain, 0))
    return jnp.where(owns[:, None], evidence, 0), owns * votes
