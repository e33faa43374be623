"""The posterior of the links into metabolites, and what they add up to along pathways."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True)
class Links:
    """A link runs from an enzyme or a metabolite. An enzyme's level is the mean of its genes'."""

    reactions: pd.DataFrame  # source, target, sign and enzyme, with a row for each subunit
    metabolites: list[str]
    weights: np.ndarray  # (draw, link), in the user's units
    probability: np.ndarray  # (link,)
    unexplained: np.ndarray  # (metabolite,): the share of its change, beyond noise

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each link's `enzyme`, `target` and known `sign`."""
        return distinct_links(self.reactions)

    @cached_property
    def subunits(self) -> pd.DataFrame:
        """Each gene's share in each enzyme's level, as enzymes by genes."""
        return subunit_shares(self.reactions, self.metabolites)

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        sources = pd.Index([*self.subunits.index, *self.metabolites])
        targets = pd.Index(self.metabolites).get_indexer(self.table["target"])
        return targets, sources.get_indexer(self.table["enzyme"])

    def matrices(self, of_links: np.ndarray) -> list[np.ndarray]:
        """Lay numbers out as metabolites by enzymes, and as metabolites by metabolites."""
        matrix = np.zeros((len(self.metabolites), len(self.subunits) + len(self.metabolites)))
        matrix[self._places] = of_links
        return np.hsplit(matrix, [len(self.subunits)])

    def gammas(self, genes: pd.Index) -> Iterator[np.ndarray]:
        """Yield each draw of Γ, as metabolites by these genes."""
        shares = sparse.csr_array(self.subunits.reindex(columns=genes, fill_value=0))
        signs = self.gene_signs.reindex(index=self.metabolites, columns=genes).fillna(0).to_numpy()
        for weights in self.weights:
            direct, feedback = self.matrices(weights)
            yield total_effects(response_of(feedback), direct @ shares, signs, least=0)

    @cached_property
    def gene_signs(self) -> pd.DataFrame:
        """The known signs, as targets by sources. A gene has one only where its enzymes agree."""
        means = self.reactions.groupby(["target", "source"])["sign"].mean()
        return np.trunc(means).unstack()


def distinct_links(reactions: pd.DataFrame) -> pd.DataFrame:
    """Give one row for all the subunits of an enzyme."""
    return reactions[["enzyme", "target", "sign"]].drop_duplicates(ignore_index=True)


def subunit_shares(reactions: pd.DataFrame, metabolites: list[str]) -> pd.DataFrame:
    """Give the weights that average each enzyme's genes."""
    pairs = reactions.loc[~reactions["source"].isin(metabolites), ["enzyme", "source"]]
    members = (
        pairs.drop_duplicates()
        .assign(member=1.0)
        .pivot(index="enzyme", columns="source", values="member")
        .fillna(0)
    )
    return members.div(members.sum(axis=1), axis=0)


def damping(feedback: np.ndarray, largest: float) -> float:
    """Give the factor that brings a spectral radius down to at most `largest`."""
    looped = feedback.any(axis=0) & feedback.any(axis=1)
    radius = abs(np.linalg.eigvals(feedback[np.ix_(looped, looped)])).max(initial=0)
    return 1 / max(1, radius / largest)


def response_of(feedback: np.ndarray) -> np.ndarray:
    """Give (I - Ā)⁻¹: how a push on each metabolite moves all of them."""
    return np.linalg.inv(np.eye(len(feedback)) - feedback)


def total_effects(
    response: np.ndarray, direct: np.ndarray, signs: np.ndarray, least: np.ndarray | float
) -> np.ndarray:
    """Carry direct effects down the pathways, and keep each known sign with `least` to spare.

    Without its enzyme a substrate piles up, but that cannot raise the product: the way is shut.
    """

    def lacking(total: np.ndarray) -> np.ndarray:
        return signs * np.maximum(least - signs * total, 0)

    total = response @ direct
    total += response @ (lacking(total) / response.diagonal()[:, None])
    return total + lacking(total)
