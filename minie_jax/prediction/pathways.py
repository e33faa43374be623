"""Drawing how the metabolites would follow a forced change, which the regression alone cannot say.

A correlation may run against a cause, as when a metabolite represses its own enzyme. And an enzyme
that is in excess shows no control until it is gone.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from minie_jax.metabolism.links import Links, damping, response_of, total_effects
from minie_jax.metabolism.mapping import enzyme_levels, made_causal
from minie_jax.prediction.response import Enzymes
from minie_jax.prediction.variables import unmodelled_levels
from minie_jax.problem.assemble import Problem
from minie_jax.problem.fit import gene_means

_TURNED = 0.2  # the share of draws in which a link with no known sign acts against the data
_MOST_CONTROL = 3.0  # the loss of an enzyme moves its metabolite by no more than so many levels


def links_of(problem: Problem) -> Links | None:
    """Give the posterior of the links. A run from before format 4 has only a ridge regression."""
    checked = problem.checked
    if problem.mapping is None:
        return None
    if checked.options.causal_mapping:
        return problem.mapping.links
    means = gene_means(checked, problem.fit.scaling)
    return made_causal(problem.mapping, means, checked.reactions, checked.hyper).links


class Metabolism:
    """The links into the metabolites, in the model's units."""

    def __init__(self, problem: Problem, variables: pd.DataFrame, solved: pd.Index) -> None:
        """Take the enzymes of which a subunit is among the `solved` variables."""
        self._links = links = links_of(problem)
        self._largest_feedback = problem.checked.hyper.largest_feedback
        self._metabolites = own = variables[variables["kind"] == "metabolite"]
        subunits = pd.DataFrame(dtype=float) if links is None else links.subunits
        genes, span = variables.loc[subunits.columns], np.ones(0)
        if links is not None:
            levels = enzyme_levels(gene_means(problem.checked, problem.fit.scaling), subunits)
            height = levels.mean() - subunits @ genes["off"]
            span = (levels.max() - levels.min()).clip(lower=1e-3 * height.abs() + 1e-9)
            is_amount = np.isfinite(own["floor"])
            usual = own["centre"].where(is_amount, 0).clip(lower=own["scale"] * ~is_amount)
            sizes = pd.concat([height.clip(lower=span / 10), usual]).clip(lower=1e-12)
            is_log = problem.course.scale != "as-is"
            abundance = (np.expm1(height) if is_log else height).clip(lower=1e-12)
            self._abundance = abundance.reindex(links.table["enzyme"], fill_value=1).to_numpy()
            # The slope at which a target is in proportion to its source.
            self._proportional = (
                sizes[links.table["target"]].to_numpy() / sizes[links.table["enzyme"]].to_numpy()
            )
        self._can_change = subunits.loc[:, subunits.columns.isin(solved)].any(axis=1).to_numpy(bool)
        self._span = np.asarray(span)[self._can_change]
        shares = subunits[self._can_change].div(self._span, axis=0)
        fixed = shares.columns.difference(solved)
        heights = (unmodelled_levels(problem)[fixed] - genes.loc[fixed, "off"]).clip(lower=0)
        members = [solved.get_indexer(shares.columns[row > 0]) for row in shares.to_numpy()]
        width = max(map(len, members), default=1)
        self.enzymes = Enzymes(
            np.array([np.resize(each, width) for each in members], int).reshape(-1, width).T,
            (shares * genes["scale"]).reindex(columns=solved, fill_value=0).to_numpy(float),
            heights.to_numpy(float) @ shares[fixed].to_numpy(float).T,
        )

    def draws(self, count: int, random: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield the enzymes' slopes in range and beyond it, and how a metabolite moves others."""
        links, scale = self._links, self._metabolites[["scale"]].to_numpy()
        for draw in range(count):
            if links is None:
                nothing = np.zeros((len(scale), 0))
                yield nothing, nothing, np.eye(len(scale))
                continue
            within, outside = self._slopes(links, links.weights[draw % len(links.weights)], random)
            (within, feedback), (outside, _) = map(links.matrices, (within, outside))
            response = response_of(feedback * damping(feedback, self._largest_feedback))
            signs = links.matrices(links.table["sign"].to_numpy())[0][:, self._can_change]
            within, outside = (
                total_effects(response, direct, signs, least=abs(direct)) * self._span / scale
                for direct in (within[:, self._can_change], outside[:, self._can_change])
            )
            yield within, outside, response * scale.T / scale

    def _slopes(
        self, links: Links, weights: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give each link's slope within its source's measured range, and beyond it."""
        known, size = links.table["sign"].to_numpy(), len(weights)
        target = pd.Index(links.metabolites).get_indexer(links.table["target"])
        is_enzyme = ~links.table["enzyme"].isin(links.metabolites).to_numpy()
        # That one metabolite raises the next is what a reaction does, so it needs no such doubt.
        is_doubted = (known == 0) & (is_enzyme | (weights < 0))
        weights = np.where(is_doubted & (random.random(size) < _TURNED), -weights, weights)
        sign = np.where(known == 0, random.choice([1, -1], size), known)
        # The makers of a metabolite share its supply, and the users its demand, as they abound.
        flux = self._abundance * random.exponential(size=size)
        rivals = 4 * target + 2 * is_enzyme + (sign > 0)
        by_flux = flux / np.bincount(rivals, flux)[rivals] * self._proportional
        # The less of a metabolite the regression explains, the less it can rule out.
        is_masked = random.random(size) < links.unexplained[target]
        sign = np.where(weights == 0, sign, np.sign(weights))
        # However little control an enzyme has shown, its share of the flux goes with it.
        least = by_flux * ((weights == 0) | (known != 0))
        return (
            np.where(weights == 0, sign * by_flux * is_masked, weights),
            sign * abs(weights).clip(least, _MOST_CONTROL * self._proportional),
        )
