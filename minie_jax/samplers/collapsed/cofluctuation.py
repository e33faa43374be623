"""Gibbs moves for the evidence from cells of one age: its strength, and the edges it favours."""

from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.cofluctuation import (
    SIZES,
    log_agreement,
    log_densities,
    mean_log_score,
    size_classes,
    standardised,
    z_scores,
)
from minie_jax.model.edges import EMPTY, SIGNS, CurrentNetwork, Weighed
from minie_jax.model.hyperparameters import Hyperparameters
from omicnets.compute.buckets import padded
from omicnets.compute.variates import Variates, needs, pick


class Cofluctuation(eqx.Module):
    """The evidence from partial correlations between genes, among cells of one age."""

    products: jax.Array  # (gene, gene): see `z_scores`
    gain: jax.Array  # (strength, size): the log Bayes factor for the owner
    unlinked: jax.Array  # (strength, size): the log density without it
    mean_log_score: jax.Array
    same_sign: float

    @classmethod
    def of(cls, filled: np.ndarray, hyper: Hyperparameters) -> "Cofluctuation":
        """Take the cells, with their gaps and dropouts filled in."""
        tail, same_sign = hyper.cofluctuation_tail, hyper.cofluctuation_same_sign
        linked, unlinked = log_densities(tail)
        return cls(filled.T @ filled, linked - unlinked, unlinked, mean_log_score(tail), same_sign)  # type: ignore[arg-type]

    def padded(self, genes: int) -> "Cofluctuation":
        """Add genes that never vary."""
        return replace(self, products=padded(self.products, genes, genes))  # type: ignore[arg-type]

    def needs(self, genes: int) -> Variates:
        """State a number for each pair of genes. One on the diagonal serves the strength."""
        return needs(uniform=(genes, genes))

    def weigh(self, variates: Variates, network: CurrentNetwork) -> Weighed:
        """Go from sources to genes, draw, and go back."""
        parents, signs = network.wiring.parents, network.wiring.signs
        rows, is_gene = network.regulators.rows, network.regulators.is_gene
        genes = jnp.arange(len(parents))
        parent_genes = jnp.where((parents != EMPTY) & is_gene[parents], rows[parents], EMPTY)
        edges = ((parent_genes[:, :, None] == genes) * signs[:, :, None]).sum(axis=1)
        is_source = rows == genes[:, None]
        allowed = network.allowed[:, is_source.argmax(axis=1)] & is_source.any(axis=1)
        scores = z_scores(self.products, network.sums, network.is_real.sum())
        drawn = self.draw(variates.uniform, scores, edges, allowed, parent_genes, network.is_real)
        return Weighed(*(jnp.where(is_gene, part[..., rows], 0) for part in drawn))

    def draw(
        self,
        uniform: jax.Array,
        scores: jax.Array,
        edges: jax.Array,
        allowed: jax.Array,
        parent_genes: jax.Array,
        is_real: jax.Array,
    ) -> tuple[jax.Array, jax.Array]:
        """Draw the strength and then the owners. Give log Bayes factors by sign, and votes.

        `scores`, `allowed` and `edges`, which holds signs, are targets by genes. `parent_genes`
        holds the same edges as each target's slots, negative where a slot has no gene. Given the
        owners, no target depends on another's parents, so all can move at once.
        """
        genes = jnp.arange(len(scores))
        is_pair = (genes[:, None] < genes) & is_real  # the padding comes last
        unlinked = (edges == 0) & (edges.T == 0) & (is_pair | is_pair.T)
        scores = standardised(scores, unlinked, self.mean_log_score)
        size = size_classes(scores)

        def agreement(scores: jax.Array, signs: jax.Array) -> jax.Array:
            return log_agreement(scores, signs, self.same_sign)

        # With the owners summed out, a pair's factor is the mean of those of its allowed edges.
        pairs = (genes[:, None], parent_genes)
        forth, back = (
            jnp.where(signs != 0, self.gain[:, size[pairs]] + agreement(scores[pairs], signs), 0)
            for signs in (edges[pairs], edges.T[pairs])
        )
        of_pair = jnp.where(allowed.T[pairs], jnp.logaddexp(forth, back) - jnp.log(2), forth)
        part = (parent_genes >= 0) / jnp.where(edges.T[pairs] != 0, 2, 1)
        counts = jnp.zeros(len(SIZES), dtype=int).at[size].add(is_pair)
        log_posterior = self.unlinked @ counts + (part * of_pair).sum(axis=(1, 2))
        gain = self.gain[pick(jax.nn.softmax(log_posterior), uniform[0, 0])][size]

        present = jnp.where(edges != 0, gain + agreement(scores, edges), 0)
        upper = jnp.triu(jnp.log(uniform / (1 - uniform)), 1)
        owns = (present - present.T + upper - upper.T > 0) | ~allowed.T
        evidence = gain[:, None] + agreement(scores[:, None], jnp.asarray(SIGNS)[:, None])
        # A score's sign counts as far as the edge is needed to explain the score.
        votes = -jnp.sign(scores) * jnp.expm1(-jnp.maximum(gain, 0))
        return jnp.where(owns[:, None], evidence, 0), owns * votes
