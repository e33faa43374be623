"""What a regulator's known targets say of each gene. No gene's own group ever has a say."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from omicnets.knowledge.hiding import NOBODY

_VOTE_POWER = 4
_UNDECIDED = 0.08  # the weight of the regulator's overall rate: that of one gene at r = 0.53
_KERNEL_SHARPNESS, _KERNEL_NOISE = 3.0, 1.0


class Following(NamedTuple):
    """How closely genes follow a regulator's activity."""

    correlation: np.ndarray  # of each gene
    coherence: np.ndarray  # about its visible targets' mean correlation: whether it acts at all


def vote_shares(votes: np.ndarray, totals: np.ndarray, rate: np.ndarray | float) -> np.ndarray:
    """Give a regulator's share of each gene's votes. With few voters it is near its usual rate."""
    return (votes + _UNDECIDED * rate) / (totals + _UNDECIDED)


@dataclass(frozen=True)
class Regulons:
    """Known edges. Every result is genes by regulators, and `profiles` have rows of length 1."""

    edges: np.ndarray  # (gene, regulator): 1 or 0
    groups: np.ndarray  # see `hidden_groups`

    @cached_property
    def known(self) -> np.ndarray:
        """The genes that have a known regulator."""
        return np.flatnonzero(self.groups[:, 0] != NOBODY)

    @cached_property
    def _hidden(self) -> list[np.ndarray]:
        """Each known gene's group, as positions among the known genes."""
        return [np.searchsorted(self.known, row[row != NOBODY]) for row in self.groups[self.known]]

    @cached_property
    def _visible(self) -> np.ndarray:
        visible = np.ones((len(self.edges), len(self.known)), dtype=np.float32)
        for gene, hidden in zip(self.known, self._hidden, strict=True):
            visible[gene, hidden] = 0
        return visible

    @cached_property
    def degree(self) -> np.ndarray:
        """The regulator's number of visible targets."""
        return self._visible @ self.edges[self.known]

    @cached_property
    def rate(self) -> np.ndarray:
        """The chance of an edge, from the out-degree alone."""
        return self.rate_of(self.degree)

    def rate_of(self, degree: np.ndarray) -> np.ndarray:
        """Give that chance for any sources, from their numbers of visible targets."""
        return (degree + 0.5) / (self._visible.sum(axis=1, keepdims=True) + 1)

    def voters(self, profiles: np.ndarray) -> np.ndarray:
        """Weigh each known gene by how much it resembles each gene, as genes by known genes."""
        similarity = np.maximum(profiles @ profiles[self.known].T, 0)
        return similarity**_VOTE_POWER * self._visible

    def votes(self, profiles: np.ndarray) -> np.ndarray:
        """Give the share of the genes like each gene that the regulator is known to act on."""
        voters = self.voters(profiles)
        totals = voters.sum(axis=1, keepdims=True)
        return vote_shares(voters @ self.edges[self.known], totals, self.rate)

    def smoothed(self, profiles: np.ndarray) -> np.ndarray:
        """Give that share by kernel ridge regression, which counts near-identical genes once."""
        kernel = np.exp(_KERNEL_SHARPNESS * (profiles @ profiles[self.known].T - 1))
        labels = np.c_[self.edges[self.known], np.ones(len(self.known), dtype=kernel.dtype)]
        noise = _KERNEL_NOISE * np.eye(len(labels), dtype=kernel.dtype)
        inverse = linalg.inv(kernel[self.known] + noise, assume_a="pos")
        weights = inverse @ labels
        fitted = kernel @ weights
        for gene, hidden in zip(self.known, self._hidden, strict=True):
            # The fit without a group follows from the inverse's block, with no new fit.
            residuals = np.linalg.solve(inverse[np.ix_(hidden, hidden)], weights[hidden])
            fitted[gene] = labels[hidden[0]] - residuals[0]
        return fitted[:, :-1] + self.rate * (1 - fitted[:, -1:])

    def with_activity(self, profiles: np.ndarray, loadings: np.ndarray) -> Following:
        """Compare genes with the sum of the regulator's visible targets, each with its sign."""
        own, loadings = profiles[self.known], loadings[self.known]
        activity = loadings.T @ own
        inner = profiles @ activity.T
        squares = np.tile((activity**2).sum(axis=1), (len(profiles), 1))
        whole = inner[self.known]
        for gene, hidden in zip(self.known, self._hidden, strict=True):
            overlap = own[hidden] @ own[hidden].T @ loadings[hidden]
            inner[gene] -= overlap[0]
            squares[gene] += (loadings[hidden] * (overlap - 2 * whole[hidden])).sum(axis=0)
        size = np.sqrt(np.maximum(squares, 1e-3))
        among_targets = np.maximum(squares - self.degree, 0) / np.maximum(size, 1)
        return Following(
            np.clip(inner / size, -1, 1) * (self.degree > 0), among_targets / (self.degree + 2)
        )
