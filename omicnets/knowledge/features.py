"""The measures of an edge whose weights are learned from the known edges."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from omicnets.knowledge.moments import Moments
from omicnets.knowledge.regulons import Regulons
from omicnets.knowledge.specific import centred_rows, flattened, principal_coordinates, unit_rows

# The leading axes that are flattened. Broad patterns mislead in some data and inform in others.
BROAD, SPECIFIC, NARROW = 3, 10, 30
KINDS = {
    "known_targets": "the regulator's known targets",
    "coexpression": "co-expression with the regulator",
    "dynamics": "dynamics",
    "cofluctuation": "co-fluctuation",
}


class Feature(NamedTuple):
    """One measure, by gene and source. It may stop after the known regulators, and then is 0."""

    kind: str
    values: np.ndarray


@dataclass(frozen=True)
class Views:
    """The genes' principal coordinates in three aspects of the data."""

    levels: np.ndarray
    changes: np.ndarray  # from each time to the next
    fluctuations: np.ndarray | None  # among cells of one age

    @classmethod
    def of(cls, values: np.ndarray, moments: Moments, *, bulk: bool) -> "Views":
        """Take samples by genes."""

        def coordinates(rows: np.ndarray) -> np.ndarray:
            profiles = unit_rows(centred_rows(rows.T))
            return principal_coordinates(profiles).astype(np.float32)

        among_cells = None if bulk else coordinates(moments.residuals(values))
        return cls(coordinates(values), coordinates(moments.changes(values)), among_cells)


def logit(chance: np.ndarray) -> np.ndarray:
    """Give the log odds, which stay finite at 0 and 1."""
    chance = np.clip(chance, 1e-6, 1 - 1e-6)
    return np.log(chance / (1 - chance))


def with_own_gene(profiles: np.ndarray, own_gene: np.ndarray) -> np.ndarray:
    """Correlate each gene with each source's own gene, where that is measured and is another."""
    correlations = profiles @ profiles[own_gene].T
    return correlations * ((own_gene >= 0) & (np.arange(len(profiles))[:, None] != own_gene))


def measure(
    views: Views, regulons: Regulons, loadings: np.ndarray, own_gene: np.ndarray
) -> Iterator[Feature]:
    """Yield every feature. `own_gene` is each source's place among the genes, or -1."""
    rate, has_targets, voted = regulons.rate, regulons.degree > 0, regulons.votes

    def gain(chance: np.ndarray) -> np.ndarray:
        return (logit(chance) - logit(rate)) * has_targets

    def smoothed(profiles: np.ndarray) -> np.ndarray:
        return gain(0.8 * np.clip(regulons.smoothed(profiles), 0, 1) + 0.2 * rate)

    def activity(profiles: np.ndarray) -> np.ndarray:
        return abs(regulons.with_activity(profiles, loadings))

    def behind_best(values: np.ndarray) -> np.ndarray:
        return (values - values.max(axis=1, keepdims=True)) * has_targets

    specific, narrow = flattened(views.levels, SPECIFIC), flattened(views.levels, NARROW)
    vote, narrow_gain, follows = voted(specific), gain(voted(narrow)), activity(narrow)
    # How closely the regulator's visible targets follow its activity: whether it acts here at all.
    coherence = regulons.total(regulons.edges * follows) / (regulons.degree + 2)
    of_targets = [
        *(np.log(2 * regulons.degree + 1), 1 - 1 / (1 + regulons.degree)),
        *(gain(voted(flattened(views.levels, BROAD))), gain(vote), narrow_gain),
        *(vote * has_targets, vote / (vote.max(axis=1, keepdims=True) + 0.02) * has_targets),
        *(smoothed(flattened(views.levels, 0)), smoothed(narrow)),
        *(behind_best(activity(specific)), coherence, coherence * follows, coherence * narrow_gain),
    ]
    yield from (Feature("known_targets", values) for values in of_targets)

    own = abs(with_own_gene(specific, own_gene))
    # The fewer targets a regulator has to go by, the more its own mRNA counts.
    alone = own / (1 + np.pad(regulons.degree, ((0, 0), (0, len(own_gene) - rate.shape[1]))))
    yield from (Feature("coexpression", values) for values in (own, alone))

    for kind, view in [("dynamics", views.changes), ("cofluctuation", views.fluctuations)]:
        if view is not None:
            broad, specific = flattened(view, BROAD), flattened(view, SPECIFIC)
            yield Feature(kind, gain(voted(specific)))
            yield Feature(kind, smoothed(broad))
            yield Feature(kind, behind_best(activity(broad)))
            yield Feature(kind, abs(with_own_gene(specific, own_gene)))
