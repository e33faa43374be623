"""Gibbs moves for the evidence from cells of one age: its strength, and the edges it favours."""

from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from minie_jax.model.cofluctuation import (
    STATES,
    edge_states,
    log_densities,
    log_factors,
    mean_log_score,
    pair_log_densities,
    size_classes,
    standardised,
    z_scores,
)
from minie_jax.model.edges import SIGNS, CurrentNetwork, Weighed
from minie_jax.model.hyperparameters import Hyperparameters
from minie_jax.model.measurement import NodeSums
from omicnets.compute.buckets import padded
from omicnets.compute.variates import Variates, needs, pick_by_logs


class Cofluctuation(eqx.Module):
    """The evidence from partial correlations between genes, among cells of one age."""

    products: jax.Array  # (gene, gene): see `z_scores`
    factors: jax.Array  # (strength, size, state): see `log_factors`
    of_pairs: jax.Array  # (strength, size · state · state): see `pair_log_densities`
    gain: jax.Array  # (strength, size): the owner's log Bayes factor from the size alone
    mean_log_score: jax.Array

    @classmethod
    def of(cls, filled: np.ndarray, hyper: Hyperparameters) -> "Cofluctuation":
        """Take the cells, with their gaps and dropouts filled in."""
        linked, unlinked = log_densities(hyper.cofluctuation_tail)
        factors = log_factors(linked - unlinked, hyper.cofluctuation_same_sign)
        of_pairs = pair_log_densities(unlinked, factors).reshape(len(factors), -1)
        expected = mean_log_score(hyper.cofluctuation_tail)
        return cls(filled.T @ filled, factors, of_pairs, linked - unlinked, expected)  # type: ignore[arg-type]

    def padded(self, genes: int) -> "Cofluctuation":
        """Add genes that never vary."""
        return replace(self, products=padded(self.products, genes, genes))  # type: ignore[arg-type]

    def needs(self, genes: int) -> tuple[Variates, Variates]:
        """State a number for each strength, and for each pair of genes."""
        return needs(uniform=len(self.gain)), needs(uniform=(genes, genes))

    def weigh(self, variates: tuple[Variates, Variates], network: CurrentNetwork) -> Weighed:
        """Go from sources to genes, draw, and go back."""
        wiring, rows, is_gene = network.wiring, network.regulators.rows, network.regulators.is_gene
        is_source = rows == jnp.arange(len(wiring.parents))[:, None]
        source = jnp.where(is_source.any(axis=1), is_source.argmax(axis=1), len(rows))
        edges = ((wiring.parents[:, :, None] == source) * wiring.signs[:, :, None]).sum(axis=1)
        allowed = network.allowed.at[:, source].get(mode="fill", fill_value=False)
        scores = z_scores(self.products, network.sums, network.is_real.sum())
        drawn = self.draw(variates, scores, edges, allowed, network.is_real)
        return Weighed(*(jnp.where(is_gene, part[..., rows], 0) for part in drawn))

    def draw(
        self,
        variates: tuple[Variates, Variates],
        scores: jax.Array,
        edges: jax.Array,
        allowed: jax.Array,
        is_real: jax.Array,
    ) -> tuple[jax.Array, jax.Array]:
        """Draw the strength and then the owners. Give log Bayes factors by sign, and votes.

        `scores`, `allowed` and `edges`, which holds signs, are targets by genes. Given the owners,
        no target depends on another's parents, so all can move at once.
        """
        (for_strength, _), (for_owners, _) = variates
        scores, size, state, fits = self._classified(scores, edges, allowed, is_real)
        strength = pick_by_logs(fits, for_strength)

        present = self.factors[strength, size, state]
        upper = jnp.triu(jnp.log(for_owners / (1 - for_owners)), 1)
        owns = (present - present.T + upper - upper.T > 0) | ~allowed.T
        if_added = edge_states(scores[:, None], jnp.asarray(SIGNS)[:, None], jnp.array(True))
        evidence = self.factors[strength, size[:, None], if_added]
        # A score's sign counts as far as the edge is needed to explain the score.
        votes = -jnp.sign(scores) * jnp.expm1(-jnp.maximum(self.gain[strength, size], 0))
        return jnp.where(owns[:, None], evidence, 0), owns * votes

    def at_network(
        self,
        sums: NodeSums,
        signs: jax.Array,
        present: jax.Array,
        allowed: jax.Array,
        is_real: jax.Array,
    ) -> tuple[jax.Array, jax.Array]:
        """Give each edge's z-score and log Bayes factor, with the other edges held as they are.

        The strength is the likeliest one, and the owner is summed out.
        """
        scores = z_scores(self.products, sums, is_real.sum())
        scores, size, state, fits = self._classified(scores, signs * present, allowed, is_real)
        densities = self.of_pairs[fits.argmax()].reshape(-1, len(STATES), len(STATES))
        with_edge, without = (edge_states(scores, own, allowed) for own in (signs, 0 * signs))
        return scores, densities[size, with_edge, state.T] - densities[size, without, state.T]

    def _classified(
        self, scores: jax.Array, edges: jax.Array, allowed: jax.Array, is_real: jax.Array
    ) -> tuple[jax.Array, ...]:
        """Give the standardised scores, their sizes, the edges' states and each strength's fit."""
        genes = jnp.arange(len(scores))
        is_pair = (genes[:, None] < genes) & is_real  # the padding comes last
        unlinked = (edges == 0) & (edges.T == 0) & (is_pair | is_pair.T)
        scores = standardised(scores, unlinked, self.mean_log_score)
        size, state = size_classes(scores), edge_states(scores, edges, allowed)
        kind = (size * len(STATES) + state) * len(STATES) + state.T
        counts = jnp.zeros(self.of_pairs.shape[1], dtype="int32").at[kind].add(is_pair)
        return scores, size, state, self.of_pairs @ counts.astype(float)
